"""The profile of the robot that stands in a world.

For a robot that is built in the file, a speed of 10 is the motors' maxVelocity, or less if a step
of 64 ms would then cover over a quarter of its radius or track. Steep sensors are left out, except
for up to eight infra-red ones that look down, which are its ground sensors.
"""

import math
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.controllers.gnp_controller.runtime import robot as profiles
from pmbgnp.controllers.gnp_controller.runtime.robot import MAX_SPEED, Robot
from pmbgnp.controllers.gnp_controller.runtime.sensors import GENERIC, KINDS
from pmbgnp.sim.mazes.wbt.built_robots import BuiltRobot, describe_robot
from pmbgnp.sim.mazes.wbt.ground_sensors import ground_entries
from pmbgnp.sim.mazes.wbt.robots import WorldRobot, find_robot

_STEP_LENGTH = 0.064
_LONGEST_STEP = 0.25  # of the radius or the track; the shipped profiles' are a little shorter
_KHEPERA_RADIUS = 0.0285  # for which the shipped mazes are drawn
_KINEMATIC = "kinematic TRUE"
_KINEMATIC_RAMP = 10  # radians a second squared
# In kinematic mode Webots adds up the distances from the robot's origin to its wheels' centres.
_KINEMATIC_TRACKS = {"E-puck": 2 * math.hypot(0.026, 0.02)}


def robot_in_world(path: Path) -> Robot | None:
    """Give the profile of the robot that drives in a world file, or None if it has no robot.

    A robot that cannot be modelled is refused with the reason.
    """
    robot = find_robot(path)
    with errors_from(path):
        return profile_of(robot) if robot else None


def profile_of(robot: WorldRobot) -> Robot:
    """Give a stock robot's shipped profile, or make one for a robot that is built from parts."""
    if stock := _stock_profile(robot):
        return _with_own_ground_sensors(stock, robot)
    built = describe_robot(robot)
    with errors_from(f"{robot.node} cannot be modelled"):
        profile = profiles.parse_robot(_built_profile(built, robot))
    return _with_own_ground_sensors(profile, robot)


def _with_own_ground_sensors(profile: Robot, robot: WorldRobot) -> Robot:
    """Add those that the world's text builds. They never stop a robot from being modelled."""
    with suppress(InputError):
        if entries := ground_entries(robot, profile.sensor_names):
            document: dict[str, Any] = {**profile.to_document(), "ground": entries}
            document["webots"] |= {"ground_slot": "", "ground_path": ""}
            return profiles.parse_robot(document)
    return profile


def _stock_profile(robot: WorldRobot) -> Robot | None:
    kind = robot.node.kind
    modes = {
        _KINEMATIC in each.webots.fields: each
        for each in map(profiles.load_robot, profiles.robot_names())
        if each.webots and each.webots.proto == kind
    }
    if not modes:
        return None
    kinematic = robot.node.flag("kinematic", False)
    profile = modes.get(kinematic, modes[False])
    if not (kinematic and kind in _KINEMATIC_TRACKS and profile.webots):
        return profile
    return replace(
        profile,
        name=f"{profile.name}-kinematic",
        track=_KINEMATIC_TRACKS[kind],
        acceleration=_KINEMATIC_RAMP * profile.webots.wheel_radius / profile.speed_unit,
        webots=replace(profile.webots, fields=(*profile.webots.fields, _KINEMATIC)),
    )


def _built_profile(built: BuiltRobot, robot: WorldRobot) -> dict[str, Any]:
    from_origin = sum(float(np.linalg.norm(wheel.centre)) for wheel in robot.wheels)
    track = from_origin if built.kinematic else built.track
    fastest = _LONGEST_STEP * min(built.radius, track) / _STEP_LENGTH
    speed_unit = min(built.top_speed * built.wheel_radius, fastest) / MAX_SPEED
    if speed_unit <= 0:
        raise InputError("its motors' maxVelocity is 0")
    return {
        "version": profiles.FORMAT_VERSION,
        "name": built.name,
        "description": "Built in a Webots world from joints and sensors",
        "radius": built.radius,
        "track": track,
        "speed_unit": speed_unit,
        "acceleration": built.acceleration and built.acceleration * built.wheel_radius / speed_unit,
        "step_length": _STEP_LENGTH,
        "maze_scale": min(max(math.ceil(2 * built.radius / _KHEPERA_RADIUS) / 2, 1), 40),
        "sensors": [
            {
                "name": sensor.name,
                "kind": sensor.type if sensor.type in KINDS else GENERIC,
                **{key: getattr(sensor, key) for key in ("x", "y", "height", "heading", "tilt")},
                "curve": list(map(list, sensor.lookup_table)),
            }
            for sensor in built.sensors
        ],
        "webots": {
            "models": [robot.node.string("model", "")],
            "origin_height": -robot.extent[0],
            "motors": [built.left.name, built.right.name],
            "directions": [built.left.direction, built.right.direction],
            "wheel_radius": built.wheel_radius,
        },
    }
