"""The infra-red sensors with which a world's robot looks at the floor."""

from contextlib import suppress
from typing import Any

import numpy as np

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.ground import MAX_GROUND_SENSORS
from pmbgnp.sim.mazes.wbt.appearances import BLACK_FACTOR
from pmbgnp.sim.mazes.wbt.built_robots import lookup_table
from pmbgnp.sim.mazes.wbt.robots import WorldRobot, ray_of, sensor_type
from pmbgnp.sim.mazes.wbt.scene import Placement, SceneObject, WorldScene
from pmbgnp.sim.mazes.wbt.stock_robots import GROUND_SENSOR_HEIGHTS
from pmbgnp.sim.mazes.wbt.syntax import WorldNode

_SLOT, _STOCK_SET = "groundSensorsSlot", "E-puckGroundSensors"
_SLOT_ORIGIN = np.array([0.03, 0, 0.0003])
_OLD_SLOT_AXES = np.array([[0.0, 0, -1], [0, -1, 0], [-1, 0, 0]])  # before R2022a its x was down
_DOWN = -0.7  # the sine of the least steep ray
_FACTORS = 1 / np.linspace(1 / BLACK_FACTOR, 1, 25)  # even steps of apparent distance


def lacks_ground_sensors(robot: WorldRobot) -> bool:
    """Tell whether it is an E-puck with nothing in the slot for them."""
    return robot.node.kind == "E-puck" and not robot.node.fields.get(_SLOT)


def ground_sensor_height(robot: WorldRobot | None) -> float:
    """Give the height of its ground sensors, or of an E-puck's if that is more."""
    usual = GROUND_SENSOR_HEIGHTS["E-puck"]
    if robot is None:
        return usual
    heights = [_height(each, robot) for each in _looking_down(robot)]
    return max(float(np.median(heights or GROUND_SENSOR_HEIGHTS.get(robot.node.kind, 0))), usual)


def ground_entries(robot: WorldRobot, taken: list[str]) -> list[dict[str, Any]]:
    """Give a profile's entries for the ground sensors that the world's text builds.

    One whose name is `taken`, or that cannot tell shades apart, is left out. Of too many, those
    nearest the robot's middle line are kept.
    """
    entries, names = [], {name.strip().lower() for name in taken}
    for sensor in _looking_down(robot):
        with suppress(InputError):
            entry = _entry(sensor, robot)
            name = entry["name"].strip().lower()
            if name not in names and len({reading for _, reading in entry["curve"]}) > 1:
                names.add(name)
                entries.append(entry)
    return sorted(entries, key=lambda entry: abs(entry["y"]))[:MAX_GROUND_SENSORS]


def _looking_down(robot: WorldRobot) -> list[SceneObject]:
    parts = robot.parts
    if robot.node.kind == "E-puck":
        nodes = robot.node.nodes(_SLOT)
        if any(each.written.kind == _STOCK_SET for each in nodes):
            return []
        parts = WorldScene(parts.world)
        slot = Placement(_OLD_SLOT_AXES if parts.y_up else np.eye(3), _SLOT_ORIGIN)
        parts.add_solid(WorldNode("Solid", robot.node.line, {"children": nodes}), slot)
    return [
        part
        for part in parts.objects
        if part.node.kind == "DistanceSensor"
        and sensor_type(part.node) == "infra-red"
        and ray_of(part)[2] < _DOWN
        and _height(part, robot) > 0
    ]


def _height(sensor: SceneObject, robot: WorldRobot) -> float:
    return float(sensor.at.origin[2] - robot.extent[0])


def _entry(sensor: SceneObject, robot: WorldRobot) -> dict[str, Any]:
    ray = ray_of(sensor)
    distance = _height(sensor, robot) / -ray[2]
    spot = complex(*(sensor.at.origin + distance * ray - robot.middle)[:2])
    spot /= 1 if robot.stock_kind else complex(*robot.forward)
    distances, values, noise = np.transpose(lookup_table(sensor.node))
    apparent = distance * (1 + (1 / _FACTORS - 1) * sensor.node.number("redColorSensitivity", 1))
    readings = np.interp(apparent, distances, values)
    brightness = np.interp(_FACTORS, [BLACK_FACTOR, 1], [0, 1])
    deviations = np.abs(readings * np.interp(apparent, distances, noise))
    return {
        "name": sensor.node.string("name", "distance sensor"),
        "x": round(spot.real, 6),
        "y": round(spot.imag, 6),
        "curve": np.column_stack([brightness, readings]).round(6).tolist(),
        "noise": round(float(deviations[[0, -1]].max()), 6),
    }
