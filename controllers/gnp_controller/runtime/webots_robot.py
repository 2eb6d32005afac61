"""A robot's motors and sensors, through Webots' Python API (R2025a)."""

from __future__ import annotations

import math
import reprlib
from typing import Any, Sequence

from .errors import InputError
from .policy import StoredPolicy
from .robot import MAX_SPEED, Robot
from .webots_fitting import fitted, is_built_in_file, model_of, stock_robots
from .wheels import Wheels

_STOPPING_TIME = 1.1  # seconds, unless the wheels' ramp needs more


class SimulationEnded(Exception):
    """Raised when Webots is quitting or resetting, and must not be stepped again."""


class WebotsDrive:
    """Drives the robot that this controller runs on, for a policy."""

    def __init__(self, api: Any, policy: StoredPolicy) -> None:
        own = policy.robot
        self.profile = _recognised(api, own)
        self._api, self._own, self._model = api, own, model_of(self.profile)
        self.motors = [_device(api, name, "setVelocity", own) for name in self._model.motors]
        self._sensors = [_device(api, name, "getAperture", own) for name in self._model.devices]
        if is_built_in_file(self.profile):
            self._check_sensor_ranges()
        self._ground = policy.ground_pairs(self.profile)
        self._sensors += [self._ground_device(sensor.name) for sensor, _ in self._ground]
        self._basic_step = api.getBasicTimeStep() / 1000
        # Where steps cannot be as short as the policy's, it goes slower and keeps to its path.
        self.pace = min(1.0, own.step_length / self._basic_step)
        self._unit = self.profile.speed_unit / self._model.wheel_radius  # rad/s for a speed of 1
        self._most = min(motor.getMaxVelocity() for motor in self.motors)
        self._share = min(self.pace, self._most / (MAX_SPEED * self._unit))  # of the speeds asked
        # The wheels' own sensors count too coarsely for Eq. 3.17, and some robots have none.
        self._wheels = Wheels(self.profile.acceleration, self.profile.command_delay)
        self._command = (0.0, 0.0)
        self._owed = 0.0  # seconds
        self._ended = False
        for motor in self.motors:
            motor.setPosition(float("inf"))  # speed control
            motor.setVelocity(0.0)
        self.enable(self._sensors)

    def enable(self, sensors: Sequence[Any]) -> None:
        for sensor in sensors:
            sensor.enable(_whole_milliseconds(self._basic_step))

    def step(self) -> tuple[float, float]:
        """Advance one step, and return each wheel's mean speed over it, as if at full pace.

        Where the basic step does not divide the policy's, steps are right on average.
        """
        self._owed += self._own.step_length / self.pace
        began, basic_steps = self._api.getTime(), max(1, round(self._owed / self._basic_step))
        # Webots runs whole basic steps until the time asked for has passed.
        if self._api.step(_whole_milliseconds(basic_steps * self._basic_step)) == -1:
            self._ended = True
            raise SimulationEnded
        seconds = max(self._api.getTime() - began, 0)  # a reset puts the clock back
        self._owed = max(min(self._owed - seconds, self._basic_step), -self._basic_step)
        left, right = self._wheels.roll(self._command, seconds)
        return left / self.pace, right / self.pace

    def drive(self, left: float, right: float) -> None:
        """Set the wheels' speeds, from -10 to 10, for the next step."""
        self._command = left * self._share, right * self._share
        for motor, speed, direction in zip(self.motors, self._command, self._model.directions):
            motor.setVelocity(max(-self._most, min(self._most, direction * speed * self._unit)))

    def stop(self) -> None:
        """Stop for good. Wheels outlive their controller, and only a step sends them a speed."""
        self.drive(0, 0)
        if not self._ended:
            self._ended = self._api.step(_whole_milliseconds(self._basic_step)) == -1

    def come_to_rest(self) -> None:
        self.drive(0, 0)
        ramp = MAX_SPEED / (self.profile.acceleration or math.inf)
        for _ in range(math.ceil(_STOPPING_TIME * max(1, ramp) / self._own.step_length)):
            self.step()

    def raw_readings(self) -> list[float]:
        return [sensor.getValue() for sensor in self._sensors]

    def readings(self) -> list[float]:
        """Read the sensors, on the curves that the policy was evolved on."""
        pairs: list[Any] = [*zip(self.profile.sensors, self._own.sensors), *self._ground]
        return [ours.converted(raw, own) for raw, (ours, own) in zip(self.raw_readings(), pairs)]

    def _ground_device(self, name: str) -> Any:
        model = self._model
        advice = f"; put {model.ground_proto} in its {model.ground_slot}" * bool(model.ground_slot)
        return _device(self._api, name, "getAperture", self._own, advice)

    def _check_sensor_ranges(self) -> None:
        """Tell a robot without a make from another that has the same devices."""
        for device, sensor in zip(self._sensors, self.profile.sensors):
            largest = max(reading for _, reading in sensor.curve)
            if not math.isclose(device.getMaxValue(), largest, rel_tol=1e-3, abs_tol=1e-9):
                raise InputError(
                    f"the policy is for {self._own.name}, whose {reprlib.repr(sensor.name)} has "
                    "another lookupTable than this robot's"
                )


def _recognised(api: Any, own: Robot) -> Robot:
    """Give the profile of the robot that the controller runs on, fitted to the policy."""
    make = api.getModel()
    bodies = [robot for robot in stock_robots() if make in model_of(robot).models]
    claimed = own.webots is not None and make in own.webots.models
    if is_built_in_file(own) and (claimed or not bodies):
        return own
    if claimed:
        for body in bodies:
            fitted(own, body)  # which refuses a profile whose size is not that of its make
        bodies.insert(0, own)
    elif not bodies:
        raise InputError(
            f"the policy is for {own.name}, and this robot's model is {reprlib.repr(make)}; make "
            "a policy for it with: pmbgnp evolve --maze WORLD.wbt"
        )
    # Only a supervisor can see a mode such as `kinematic`, and only its rewards depend on it.
    modes = {line for body in bodies for line in model_of(body).fields if line.endswith(" TRUE")}
    switched_on = {line for line in modes if api.getSupervisor() and _is_on(api, line.split()[0])}
    body = max(bodies, key=lambda each: modes.intersection(model_of(each).fields) == switched_on)
    return own if body is own else fitted(own, body)


def _is_on(api: Any, name: str) -> bool:
    field = api.getSelf().getField(name)
    return field is not None and bool(field.getSFBool())


def _device(api: Any, name: str, method: str, own: Robot, advice: str = "") -> Any:
    """Find a device, which must be of the kind that has this method."""
    device = api.getDevice(name)
    if not hasattr(device, method):
        raise InputError(f"the policy is for {own.name}, and this robot lacks its {name!r}{advice}")
    return device


def _whole_milliseconds(seconds: float) -> int:
    return max(1, int(1000 * seconds + 1e-6))
