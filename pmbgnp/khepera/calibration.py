"""Measuring a real robot's sensors against the user's wall.

The robot starts touching the wall, and backs away in steps. At each gap it turns once round and
back, so that every sensor faces the wall and the heading ends where it began.

Distances come from its speed and the clock. The result puts each sensor's idle level at 0 on the
policy's scale, and 1000 at about 17 mm, as on a Khepera I. For a steep sensor that magnifies the
readings, by at most about 2.5, and the measured noise with them.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.reward import WALL_TOO_NEAR
from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.controllers.gnp_controller.runtime.sensors import Sensor
from pmbgnp.controllers.khepera_serial import fitting
from pmbgnp.controllers.khepera_serial.khepera import SerialKhepera
from pmbgnp.controllers.khepera_serial.link import RobotError
from pmbgnp.controllers.khepera_serial.signals import StopRequest
from pmbgnp.sim.robot.conditions import Conditions

GAPS = (0.002, 0.005, 0.009, 0.013, 0.017, 0.021, 0.026, 0.032, 0.04, 0.052, 0.07)  # for a I or II
_BACKING_SPEED, _TURNING_SPEED = 2, 5
_AT_REST = 20  # readings at each gap, for their noise
_REFRESH = 0.02  # seconds between new readings
_TOO_NEAR = 0.017  # metres from the sensor
_MOST_GAIN = 2.5
_LEAST_RESPONSE = 0.1  # of the full scale


class Survey(NamedTuple):
    gaps: NDArray[np.float64]  # between body and wall
    peaks: NDArray[np.float64]  # raw, (gaps, sensors)
    idle: NDArray[np.float64]
    noise: float  # the deviation of a front sensor's raw reading, where it sees the wall


def survey(
    robot: SerialKhepera, profile: Robot, request: StopRequest, on_gap: Callable[[float], None]
) -> Survey:
    """Back away from a wall, and at each gap turn on the spot to find the sensors' peaks.

    `on_gap` is called with the robot at rest.
    """
    assert robot.dialect
    fitting.check_model(profile, robot.dialect)
    channels = [sensor.channel for sensor in profile.sensors]
    first = np.array(robot.readings())[channels]
    if first[profile.front].min() < first.min() + _LEAST_RESPONSE * robot.dialect.most:
        raise InputError(
            "the front sensors see no wall, so nothing was moved; set its front against one"
        )
    gaps = np.array(GAPS) * profile.maze_scale
    half_circle = math.pi * profile.track  # what each wheel rolls in one turn on the spot
    peaks, deviations = [], []
    for gap, retreat in zip(gaps, np.diff(gaps, prepend=0), strict=True):
        on_gap(float(gap))
        _roll(robot, profile, (-_BACKING_SPEED, -_BACKING_SPEED), retreat, request)
        deviations.append(
            np.std([_paced_readings(robot) for _ in range(_AT_REST)], axis=0)[channels][
                profile.front
            ]
        )
        there = _roll(robot, profile, (-_TURNING_SPEED, _TURNING_SPEED), half_circle, request)
        back = _roll(robot, profile, (_TURNING_SPEED, -_TURNING_SPEED), half_circle, request)
        samples = np.array(there + back)[:, channels]
        steady = np.median(sliding_window_view(samples, 5, axis=0), axis=-1)  # drops spikes
        peaks.append(steady.max(axis=0))
    noise = float(np.percentile(deviations, 70))
    # At the last gap, a sensor faces away from the wall for most of the turn.
    return Survey(gaps, np.array(peaks), np.median(samples, axis=0), noise)


def _paced_readings(robot: SerialKhepera) -> list[int]:
    clock = robot.link.clock
    due = clock.monotonic() + _REFRESH
    readings = robot.readings()
    clock.sleep(max(0, due - clock.monotonic()))
    return readings


def _roll(
    robot: SerialKhepera,
    profile: Robot,
    speeds: tuple[int, int],
    length: float,
    request: StopRequest,
) -> list[list[int]]:
    """Roll each wheel that far, by the clock, and return the readings on the way."""
    assert robot.dialect
    clock, faults = robot.link.clock, robot.faults
    left, right = (round(speed * profile.speed_unit / robot.dialect.speed_unit) for speed in speeds)
    end = clock.monotonic() + length / (abs(left) * robot.dialect.speed_unit)
    robot.drive(left, right)
    samples = []
    while robot.faults == faults and clock.monotonic() < end - robot.link.slack:
        request.raise_if_made()
        samples.append(_paced_readings(robot))
    clock.sleep(max(0, end - clock.monotonic()))
    robot.drive(0, 0)
    if robot.faults != faults:
        raise RobotError("a link fault left the robot's place unknown; calibrate again")
    return samples


def calibrated(profile: Robot, found: Survey, name: str, most: int) -> Robot:
    """Give the profile with the curves that a survey found.

    `most` is the largest raw reading that the model can give.
    """
    sensors, gains = [], []
    for index, (sensor, peaks, idle) in enumerate(
        zip(profile.sensors, found.peaks.T, found.idle, strict=True)
    ):
        if (
            peaks.max() - idle < _LEAST_RESPONSE * most
            or peaks[-1] - idle > (peaks.max() - idle) / 2
        ):
            raise RobotError(
                f"sensor {index} hardly follows the distance (idle {idle:.0f}, nearest "
                f"{peaks[0]:.0f}, farthest {peaks[-1]:.0f}); is the wall light and matt, and can "
                "the robot move freely?"
            )
        distances = [_least_distance(sensor, profile.radius + gap) for gap in found.gaps]
        distances.append(distances[-1] * 1.2)
        raw = np.maximum.accumulate(np.append(np.minimum(peaks, most), idle)[::-1])[::-1]
        # The policy's scale runs from the idle level up to "too near". That is put as far out as
        # on a Khepera I, where the noise allows: a steep curve would leave too narrow a band.
        too_near = np.interp(_TOO_NEAR * profile.maze_scale, distances, raw) - idle
        span = min(max(too_near, most / _MOST_GAIN), 0.95 * (raw[0] - idle))  # the top is noisy
        gains.append(WALL_TOO_NEAR / span)
        scaled = np.minimum((raw - idle) * gains[-1], sensor.high)
        curve, raw_curve = (
            tuple(zip(np.round(distances, 5).tolist(), values.round().tolist(), strict=True))
            for values in (scaled, raw)
        )
        sensors.append(replace(sensor, curve=curve, raw_curve=raw_curve))
    noise = found.noise * float(np.mean(gains))
    description = f"A calibrated {profile.model}"
    return replace(
        profile,
        name=name,
        description=description,
        calibrated=True,
        noise_scale=round(min(max(noise / Conditions().sensor_noise, 1), 10), 2),
        sensors=tuple(sensors),
    )


def _least_distance(sensor: Sensor, from_centre: float) -> float:
    """Give the shortest that the sensor's ray gets, to a wall that far off, as the robot turns."""
    slants = np.radians(np.arange(-60, 61))
    towards_wall = sensor.heading + slants
    depth = sensor.x * np.cos(towards_wall) + sensor.y * np.sin(towards_wall)
    return float(((from_centre - depth) / np.cos(slants)).min())
