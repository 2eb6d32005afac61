"""Robot profiles: geometry, drive and a response curve per sensor. Metres, radians, seconds."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from .documents import (
    InputError,
    blame,
    check_version,
    choice,
    fields,
    items,
    number,
    read_json,
    text,
)
from .graph import MAX_READING, MAX_SPEED, SENSOR_COUNT

FORMAT_VERSION = 1
DEFAULT_ROBOT = "khepera1"
MAX_CURVE_POINTS = 64
_PROFILES = Path(__file__).with_name("robots")


@dataclass(frozen=True)
class Sensor:
    """One ray. Its origin and heading are in the robot's frame: x forward, y to the left."""

    x: float
    y: float
    heading: float
    curve: tuple[tuple[float, float], ...]  # (distance from the sensor, reading)


@dataclass(frozen=True)
class Robot:
    name: str
    description: str
    radius: float
    track: float
    speed_unit: float  # metres a second for a speed of 1
    acceleration: float | None  # speed units a second; None is no ramp
    command_delay: float
    step_length: float
    sensors: tuple[Sensor, ...]

    def to_document(self) -> dict[str, Any]:
        return {"version": FORMAT_VERSION, **asdict(self)}


def robot_names() -> list[str]:
    return sorted(path.stem for path in _PROFILES.glob("*.json"))


def is_robot_file(reference: str) -> bool:
    return reference.lower().endswith(".json")


def load_robot(reference: str) -> Robot:
    """A shipped profile by name, or a profile file."""
    if not is_robot_file(reference):
        return _shipped(reference)
    with blame(reference):
        return parse_robot(read_json(Path(reference)))


def parse_robot(document: Any) -> Robot:
    """A profile from its JSON object, or from the name of a shipped one."""
    if isinstance(document, str):
        return _shipped(document)
    check_version(document, FORMAT_VERSION)
    table = fields(
        document,
        ("name", "radius", "track", "speed_unit", "step_length", "sensors"),
        ("version", "description", "acceleration", "command_delay", "curve"),
    )
    radius = number(table["radius"], "radius (metres)", 0.01, 0.25)
    step_length = number(table["step_length"], "step_length (seconds)", 0.001, 1)
    acceleration = table.get("acceleration")
    if acceleration is not None:
        acceleration = number(acceleration, "acceleration", 0.01, 10**6)
    sensors = []
    for index, entry in enumerate(items(table["sensors"], "sensors", SENSOR_COUNT, SENSOR_COUNT)):
        with blame(f"sensor {index}"):
            sensors.append(_parse_sensor(entry, table.get("curve"), radius))
    robot = Robot(
        name=text(table["name"], "name"),
        description=text(table.get("description", ""), "description"),
        radius=radius,
        track=number(table["track"], "track (metres)", 0.01, 0.5),
        speed_unit=number(table["speed_unit"], "speed_unit (metres a second)", 0.0001, 1),
        acceleration=acceleration,
        command_delay=number(table.get("command_delay", 0), "command_delay", 0, step_length),
        step_length=step_length,
        sensors=tuple(sensors),
    )
    # Short steps are what keep the simulated robot from jumping a wall.
    if MAX_SPEED * robot.speed_unit * step_length > min(radius, robot.track) / 2:
        raise InputError("a step at full speed exceeds half the radius or track; shorten the step")
    return robot


def _shipped(name: str) -> Robot:
    return parse_robot(read_json(_PROFILES / f"{choice(name, 'robot', robot_names())}.json"))


def _parse_sensor(entry: Any, shared_curve: Any, radius: float) -> Sensor:
    table = fields(entry, ("x", "y", "heading"), ("curve",))
    x, y = (number(table[axis], f"{axis} (metres)", -radius, radius) for axis in "xy")
    if math.hypot(x, y) > radius * 1.000001:
        raise InputError("lies outside the body")
    points = items(table.get("curve", shared_curve), "curve", 2, MAX_CURVE_POINTS)
    pairs = [items(point, "a curve point", 2, 2) for point in points]
    curve = tuple(
        (number(distance, "distance (metres)", 0, 0.5), number(counts, "reading", 0, MAX_READING))
        for distance, counts in pairs
    )
    if any(far[0] - near[0] < 1e-6 or far[1] > near[1] for near, far in zip(curve, curve[1:])):
        raise InputError("along a curve the distances must rise and the readings must not")
    return Sensor(x, y, number(table["heading"], "heading (radians)", -6.3, 6.3), curve)
