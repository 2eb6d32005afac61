"""Which of Webots' robots a policy can drive, and through which of its devices."""

from __future__ import annotations

from dataclasses import replace
from typing import Sequence

from .errors import InputError
from .robot import Robot, load_robot, robot_names
from .webots_model import WebotsModel

_SAME_SIZE = 0.7, 1.4  # the least and the most that one radius may be of the other


def model_of(robot: Robot) -> WebotsModel:
    """Give the `webots` part of a profile that must have one."""
    if robot.webots is None:
        raise InputError(f"the profile {robot.name} does not say how Webots builds it")
    return robot.webots


def is_built_in_file(robot: Robot) -> bool:
    return robot.webots is not None and not robot.webots.proto


def stock_robots() -> list[Robot]:
    """List the shipped profiles of Webots' own robots."""
    return [robot for robot in map(load_robot, robot_names()) if robot.webots]


def fitted(own: Robot, body: Robot) -> Robot:
    """Give `body` with a sensor and a device for each input of a policy that was made for `own`.

    A body of another size, or with other sensors, is refused.
    """
    model = model_of(body)
    if not _SAME_SIZE[0] < body.radius / own.radius < _SAME_SIZE[1]:
        raise InputError(f"the policy is for {own.name}, which is of another size than {body.name}")
    if own.webots and model.proto and own.webots.proto == model.proto:
        sensors, devices = own.sensors, own.webots.devices
    else:
        places = _matching_sensors(own, body)
        if not places:
            raise InputError(f"the policy is for {own.name}, whose sensors {body.name} lacks")
        sensors = tuple(body.sensors[place] for place in places)
        devices = tuple(model.devices[place] for place in places)
    return replace(body, sensors=sensors, webots=replace(model, devices=devices))


def _matching_sensors(own: Robot, body: Robot) -> Sequence[int]:
    """Give the place in `body` of each of the sensors of `own`, or nothing if they differ."""
    model, count = model_of(body), len(body.sensors)
    if own.webots and not (own.webots.proto and model.proto):  # one is built in a file
        same = set(own.webots.devices) <= set(model.devices)
        places = [model.devices.index(name) for name in own.webots.devices if same]
        pairs = zip(own.sensors, places)
        return places if all(mine.curve == body.sensors[at].curve for mine, at in pairs) else []
    if len(own.sensors) == count and all(
        sensor.has_khepera_scale and not sensor.noise for sensor in own.sensors + body.sensors
    ):
        return range(count)  # the Khepera I and II, whose sensors come in one order
    channels = [sensor.channel for sensor in own.sensors]
    return channels if own.model == model.stands_for and max(channels) < count else []
