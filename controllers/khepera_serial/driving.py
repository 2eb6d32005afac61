"""The control loop: read, decide, drive, at the policy's pace."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from typing import Callable, NamedTuple, Sequence

from ..gnp_controller.runtime.policy import StoredPolicy
from ..gnp_controller.runtime.reward import WALL_TOO_NEAR
from ..gnp_controller.runtime.robot import MAX_SPEED, Robot
from ..gnp_controller.runtime.wheels import Wheels
from . import fitting
from .gauges import Gauge, SensedStep
from .high_sensors import HighSensorWatch, check_by_turning
from .khepera import SerialKhepera
from .link import RobotError
from .reckoning import PoseTracker
from .signals import StopRequest

STALL_SECONDS = 3.0
_SPEED_CHECK_STEPS = 8
_PUSHING = 2  # a commanded speed at which the robot must move


class DriveStep(NamedTuple):
    time: float  # seconds from the first step
    raw: Sequence[int]
    sent: tuple[int, int]  # in the robot's own units
    figures: Sequence[float]  # the gauge's, after the previous step, which these readings end
    busy: float  # seconds from the start of the step until its command was confirmed
    overrun: bool


@dataclass
class DriveTally:
    gauge: Gauge
    steps: int = 0
    overruns: int = 0
    faults: int = 0


class WholeSpeeds:
    """Rounds to whole numbers and carries the remainder, so that the mean speed is right."""

    def __init__(self, most: float) -> None:
        self._most = max(1, int(most + 1e-9))
        self._remainders = [0.0, 0.0]

    def round(self, speeds: Sequence[float]) -> tuple[int, int]:
        owed = [speed + remainder for speed, remainder in zip(speeds, self._remainders)]
        left, right = (max(-self._most, min(self._most, round(each))) for each in owed)
        self._remainders = [
            max(-0.5, min(0.5, each - sent)) for each, sent in zip(owed, (left, right))
        ]
        return left, right


class StallWatch:
    """Raises on a stall: wheels that do not turn, or that slip against a wall ahead."""

    def __init__(self, step_length: float, front: Sequence[int]) -> None:
        self._front = front
        steps = max(1, round(STALL_SECONDS / step_length))
        self._pinned = deque([False], maxlen=steps)
        self._blocked = deque([False], maxlen=max(2, steps // _SPEED_CHECK_STEPS))

    def see(self, readings: Sequence[float], command: Sequence[float]) -> None:
        ahead = max(readings[index] for index in self._front) >= WALL_TOO_NEAR
        self._pinned.append(ahead and sum(command) > 0)
        if all(self._pinned):
            raise RobotError(f"stalled: it has pushed against a wall for {STALL_SECONDS:g} s")

    def measure(self, sent: Sequence[int], measured: Sequence[int]) -> None:
        self._blocked.append(max(map(abs, measured)) < 0.2 * max(map(abs, sent)))
        if all(self._blocked):
            raise RobotError(f"stalled: its wheels have not turned for {STALL_SECONDS:g} s")


def drive(
    robot: SerialKhepera,
    policy: StoredPolicy,
    profile: Robot,
    duration: float,
    max_speed: int,
    request: StopRequest,
    on_step: Callable[[DriveStep], None],
    tally: DriveTally,
) -> None:
    """Run the policy until it arrives or its time is up. The caller stops the robot.

    Speeds are in proportion to `max_speed`. The goal, if there is one, is that of the gauge.
    """
    assert robot.dialect
    fitting.check_model(profile, robot.dialect)
    translate = fitting.ReadingConverter(profile, policy, robot.dialect)
    if not profile.calibrated:
        fitting.check_nominal_curve([robot.readings() for _ in range(5)], profile, translate)
    gauge = tally.gauge
    controller = policy.controller(gauge.goal)
    tracker = PoseTracker(robot, profile, policy.robot) if gauge.needs_pose else None
    check_by_turning(robot, policy, profile, translate, max_speed, request)
    reports_speeds = any(robot.measured_speeds() is not None for _ in range(2))
    clock, step_length = robot.link.clock, policy.robot.step_length
    unit = policy.robot.speed_unit / robot.dialect.speed_unit  # on the wire, for a speed of 1
    rounding, stall = WholeSpeeds(max_speed * unit), StallWatch(step_length, profile.front)
    high_sensors = HighSensorWatch(policy, profile)
    to_policy = profile.speed_unit / policy.robot.speed_unit
    wheels = Wheels(
        profile.acceleration and profile.acceleration * to_policy, profile.command_delay
    )
    sent, earlier_faults, spare = (0, 0), robot.faults, step_length
    began = due = now = clock.monotonic()
    while not (request.signal or controller.arrived) and due - began < duration - 1e-9:
        before, now, faults = now, clock.monotonic(), robot.faults
        pushing = max(map(abs, sent)) >= int(min(_PUSHING, max_speed) * unit)
        checks_speeds = reports_speeds and pushing and tally.steps % _SPEED_CHECK_STEPS == 0
        if checks_speeds and (measured := robot.measured_speeds()):
            stall.measure(sent, measured)
        if tracker:
            tracker.count(spare)
        sensing = clock.monotonic()
        raw = robot.readings()
        readings, ground = translate(raw), translate.ground(raw)
        held = sent if robot.faults == faults else (0, 0)  # a fault stops the wheels
        left, right = wheels.roll([speed / unit for speed in held], now - before)
        travel = policy.robot.speed_unit * (now - before)  # for a speed of 1
        high_sensors.see(readings, left * travel, right * travel)
        pose = (
            tracker.pose([speed * robot.dialect.speed_unit for speed in held]) if tracker else None
        )
        command = controller(readings + ground, pose)
        figures = gauge.see(SensedStep(left, right, readings, ground, pose, controller.arrived))
        stall.see(readings, command)
        sent = rounding.round([speed * unit * max_speed / MAX_SPEED for speed in command])
        sent = sent if robot.drive(*sent) else (0, 0)
        done = clock.monotonic()
        spare = step_length - (done - sensing)
        due += step_length
        tally.steps += 1
        tally.overruns += done > due
        tally.faults = robot.faults - earlier_faults
        on_step(DriveStep(now - began, raw, sent, figures, done - now, done > due))
        due = max(due, done)  # a late step is not made up for by hurrying the next
        clock.sleep(max(0, due - clock.monotonic()))
