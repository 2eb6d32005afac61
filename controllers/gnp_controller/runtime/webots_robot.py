"""A stock Khepera1 or Khepera2, through Webots' Python API (R2025a)."""

from __future__ import annotations

import math
from typing import Any, Sequence

from .errors import InputError
from .robot import WHEELS, load_robot
from .wheels import Wheels

_PROFILES = {"Khepera": "webots-khepera1", "Khepera II": "webots-khepera2"}
_KINEMATIC = "webots-khepera1-kinematic"
_STOPPING_TIME = 1.1  # seconds; kinematic wheels need 1 from full speed
_ABOVE_FLOOR = 0.001  # a contact higher than this is not with the floor
_TOUCHING = 0.0002


class Ended(Exception):
    """Webots is quitting or resetting, and must not be stepped again."""


class WebotsKhepera:
    def __init__(self, api: Any, step_length: float) -> None:
        model = api.getModel()
        if model not in _PROFILES:
            raise InputError(f"this controller drives Khepera1 and Khepera2, not '{model}'")
        self._node = api.getSelf() if api.getSupervisor() else None
        # Only a supervisor can see the mode, and only a supervisor records rewards.
        mode = self._node.getField("kinematic") if self._node and model == "Khepera" else None
        self.profile = load_robot(_KINEMATIC if mode and mode.getSFBool() else _PROFILES[model])
        # The wheels' own sensors count in steps of 0.03 rad, which is too coarse for Eq. 3.17.
        self._wheels = Wheels(self.profile.acceleration, self.profile.command_delay)
        self._command = (0.0, 0.0)
        self._api = api
        self._step_length = step_length
        self._basic_step = int(api.getBasicTimeStep())
        if not 1 <= self._basic_step == api.getBasicTimeStep() <= 1000 * step_length + 1e-6:
            raise InputError(f"basicTimeStep must be a whole number up to {1000 * step_length:g}")
        self._owed = 0.0  # milliseconds
        self._motors = [api.getDevice(f"{wheel} wheel motor") for wheel in WHEELS]
        for motor in self._motors:
            motor.setPosition(float("inf"))  # speed control
            motor.setVelocity(0.0)
        assert self.profile.webots
        self._sensors = [api.getDevice(name) for name in self.profile.webots.devices]
        for sensor in self._sensors:
            sensor.enable(self._basic_step)

    def step(self) -> tuple[float, float]:
        """Advance one step, and return each wheel's mean speed over it.

        Where the basic step does not divide the policy's, steps are right on average.
        """
        self._owed += 1000 * self._step_length
        milliseconds = max(1, round(self._owed / self._basic_step)) * self._basic_step
        self._owed -= milliseconds
        if self._api.step(milliseconds) == -1:
            raise Ended
        return self._wheels.roll(self._command, milliseconds / 1000)

    def drive(self, left: float, right: float) -> None:
        """A speed unit is 1 rad/s."""
        self._command = left, right
        for motor, speed in zip(self._motors, self._command):
            motor.setVelocity(float(speed))

    def raw_readings(self) -> list[float]:
        return [sensor.getValue() for sensor in self._sensors]

    # The rest is for supervisors only.

    def pose(self) -> tuple[float, float, float]:
        assert self._node
        (x, y, _), axes = self._node.getPosition(), self._node.getOrientation()
        return x, y, math.atan2(axes[3], axes[0])

    def put_at(self, x: float, y: float, heading: float) -> None:
        assert self._node
        self.drive(0, 0)
        for _ in range(math.ceil(_STOPPING_TIME / self._step_length)):
            self.step()
        self._node.getField("translation").setSFVec3f([x, y, 0.0])
        self._node.getField("rotation").setSFRotation([0.0, 0.0, 1.0, heading])
        self._node.resetPhysics()

    def touches(self, walls: Sequence[Sequence[float]]) -> bool:
        """Kinematic mode may report no contact points, so any known walls are measured too."""
        assert self._node
        x, y, floor = self._node.getPosition()
        if any(at.point[2] > floor + _ABOVE_FLOOR for at in self._node.getContactPoints()):
            return True
        reach = self.profile.radius + _TOUCHING
        return any(_distance(complex(x, y), *wall) < reach for wall in walls)


def _distance(point: complex, x0: float, y0: float, x1: float, y1: float) -> float:
    edge, offset = complex(x1 - x0, y1 - y0), point - complex(x0, y0)
    return abs(offset - edge * min(max((offset / edge).real, 0), 1))
