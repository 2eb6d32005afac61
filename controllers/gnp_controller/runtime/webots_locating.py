"""Where a robot in Webots takes itself to be, with no supervisor. Places are complex."""

from __future__ import annotations

import cmath
import math
from typing import Any, Sequence

from .errors import InputError
from .odometry import Odometer, Pose
from .webots_fitting import model_of
from .webots_robot import WebotsDrive

# What the first guesses count for: a drive of a millimetre, and a turn of a tenth of a radian.
_FIRST_DRIVE, _FIRST_TURN = 0.001**2, 0.1**2


class WheelLocator:
    """Counts from the start, by the wheels' position sensors."""

    def __init__(self, drive: WebotsDrive) -> None:
        self._sensors = [motor.getPositionSensor() for motor in drive.motors]
        if None in self._sensors:
            raise InputError(
                "to find its goal the robot needs a GPS and a Compass, or a PositionSensor on "
                "each wheel"
            )
        drive.enable(self._sensors)
        self._profile, model = drive.profile, model_of(drive.profile)
        self._metres = [way * model.wheel_radius for way in model.directions]  # for a radian

    def begin(self, start: Sequence[float] | None) -> None:
        if start is None:
            raise InputError(
                "with no GPS and Compass the robot must be told where it starts; add "
                "--start=X,Y,HEADING to controllerArgs"
            )
        self._odometer = Odometer(self._profile.track, start)

    def pose(self, speeds: Sequence[float]) -> Pose:
        pairs = zip(self._sensors, self._metres)
        return self._odometer.follow(*(sensor.getValue() * metres for sensor, metres in pairs))


class GpsLocator:
    """Takes the place from a GPS, and turns from a compass, however these are mounted.

    The compass's upright axis is the one about which north turns as the wheels steer. The error of
    the first heading, and the GPS's offset from the axle, are fitted by least squares: each move of
    the GPS is `error * drive + offset * swing`, where `swing` is the change of the unit heading.
    """

    def __init__(self, drive: WebotsDrive, gps: Any, compass: Any, y_up: bool) -> None:
        self._gps, self._compass, self._y_up = gps, compass, y_up
        self._travel = drive.profile.speed_unit * drive.profile.step_length  # for a speed of 1
        drive.enable([gps, compass])

    def begin(self, start: Sequence[float] | None) -> None:
        self._first_facing = self._facing = cmath.rect(1, start[2] if start else 0)
        self._first_north = self._north = self._read_north()
        self._fix, self._up, self._offset = self._read_fix(), [0.0, 0.0, 0.0], 0j
        # Sums of products of the drives, the swings and the moves.
        self._drive_drive, self._swing_swing = _FIRST_DRIVE, _FIRST_TURN
        self._drive_move, self._swing_move, self._drive_swing = complex(_FIRST_DRIVE), 0j, 0j

    def pose(self, speeds: Sequence[float]) -> Pose:
        """Give the pose after a step in which the wheels had these mean speeds."""
        fix, facing = self._read_fix(), self._first_facing * self._turn(speeds[1] - speeds[0])
        drive = sum(speeds) / 2 * self._travel * (facing + self._facing) / 2
        swing, move = facing - self._facing, fix - self._fix
        self._fix, self._facing = fix, facing
        self._drive_drive += abs(drive) ** 2
        self._swing_swing += abs(swing) ** 2
        self._drive_move += drive.conjugate() * move
        self._swing_move += swing.conjugate() * move
        self._drive_swing += drive.conjugate() * swing
        error = (self._drive_move - self._drive_swing * self._offset) / self._drive_drive
        unexplained = self._swing_move - self._drive_swing.conjugate() * error
        self._offset = unexplained / self._swing_swing
        place = fix - self._offset * facing
        return place.real, place.imag, cmath.phase(error * facing)

    def _turn(self, steering: float) -> complex:
        """Give the turn since the start, as a unit vector."""
        north = self._read_north()
        self._up = [up + steering * now for up, now in zip(self._up, _cross(north, self._north))]
        self._north = north
        sine = _dot(_cross(north, self._first_north), self._up) / (math.hypot(*self._up) or 1)
        return cmath.rect(1, math.atan2(sine, _dot(north, self._first_north)))

    def _read_fix(self) -> complex:
        x, y, z = self._gps.getValues()
        return complex(x, -z if self._y_up else y)

    def _read_north(self) -> list[float]:
        """Read the compass. An axis that is switched off gives NaN."""
        return [0.0 if math.isnan(each) else each for each in self._compass.getValues()]


def locator_of(
    api: Any, drive: WebotsDrive, odometry: bool, y_up: bool
) -> GpsLocator | WheelLocator:
    """Use a GPS and a compass if the robot has both, unless `odometry` is asked for."""
    devices = [api.getDeviceByIndex(at) for at in range(api.getNumberOfDevices())]
    kinds = {type(device).__name__: device for device in reversed(devices)}
    if odometry or not {"GPS", "Compass"} <= kinds.keys():
        return WheelLocator(drive)
    return GpsLocator(drive, kinds["GPS"], kinds["Compass"], y_up)


def _dot(a: Sequence[float], b: Sequence[float]) -> float:
    return sum(one * other for one, other in zip(a, b))


def _cross(a: Sequence[float], b: Sequence[float]) -> list[float]:
    return [a[at - 2] * b[at - 1] - a[at - 1] * b[at - 2] for at in range(3)]
