"""Robot profiles: geometry, drive and a response curve per sensor. Metres, radians, seconds."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from .curves import Curve
from .documents import check_version, choice, fields, items, number, read_json, text, whole
from .errors import InputError, errors_from
from .files import json_text

FORMAT_VERSION = 1
DEFAULT_ROBOT = "khepera1"
MODELS = ("khepera1", "khepera2", "khepera3", "khepera4")
MAX_CURVE_POINTS = 64
WHEELS = ("left", "right")
SENSOR_NAMES = (
    "left",
    "left diagonal",
    "front left",
    "front right",
    "right diagonal",
    "right",
    "rear right",
    "rear left",
)
SENSOR_COUNT = len(SENSOR_NAMES)
MAX_READING = 1023
MAX_SPEED = 10
_PROFILES = Path(__file__).with_name("robots")


@dataclass(frozen=True)
class Sensor:
    """One ray. Its origin and heading are in the robot's frame: x forward, y to the left."""

    x: float
    y: float
    heading: float
    curve: Curve  # on the policy's scale of 0 to 1023
    channel: int  # its place in a physical robot's readings
    raw_curve: Curve | None  # what a physical robot sends, if that is not `curve`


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
    model: str | None  # the physical robot, if it describes one
    calibrated: bool  # measured on one robot, and not nominal
    noise_scale: float  # its sensors' noise on the policy's scale, against the trial's
    maze_scale: float  # by how much shipped mazes grow to fit it
    sensors: tuple[Sensor, ...]

    def to_document(self) -> dict[str, Any]:
        return {"version": FORMAT_VERSION, **asdict(self)}

    def to_json(self) -> str:
        return json_text(self.to_document(), rows="sensors")


def robot_names() -> list[str]:
    return sorted(path.stem for path in _PROFILES.glob("*.json"))


def is_robot_file(reference: str) -> bool:
    return reference.lower().endswith(".json")


def load_robot(reference: str) -> Robot:
    """A shipped profile by name, or a profile file."""
    if not is_robot_file(reference):
        return _shipped(reference)
    with errors_from(reference):
        return parse_robot(read_json(Path(reference)))


def parse_robot(document: Any) -> Robot:
    """A profile from its JSON object, or from the name of a shipped one."""
    if isinstance(document, str):
        return _shipped(document)
    check_version(document, FORMAT_VERSION)
    table = fields(
        document,
        ("name", "radius", "track", "speed_unit", "step_length", "sensors"),
        (
            "version",
            "description",
            "acceleration",
            "command_delay",
            "curve",
            "raw_curve",
            "model",
            "calibrated",
            "noise_scale",
            "maze_scale",
        ),
    )
    radius = number(table["radius"], "radius (metres)", 0.01, 0.25)
    step_length = number(table["step_length"], "step_length (seconds)", 0.001, 1)
    acceleration = table.get("acceleration")
    if acceleration is not None:
        acceleration = number(acceleration, "acceleration", 0.01, 10**6)
    sensors = []
    for index, entry in enumerate(items(table["sensors"], "sensors", SENSOR_COUNT, SENSOR_COUNT)):
        with errors_from(f"sensor {index}"):
            sensors.append(_parse_sensor(entry, index, table, radius))
    robot = Robot(
        name=text(table["name"], "name"),
        description=text(table.get("description", ""), "description"),
        radius=radius,
        track=number(table["track"], "track (metres)", 0.01, 0.5),
        speed_unit=number(table["speed_unit"], "speed_unit (metres a second)", 0.0001, 1),
        acceleration=acceleration,
        command_delay=number(table.get("command_delay", 0), "command_delay", 0, step_length),
        step_length=step_length,
        model=None if table.get("model") is None else choice(table["model"], "model", MODELS),
        calibrated=table.get("calibrated") is True,
        noise_scale=number(table.get("noise_scale", 1), "noise_scale", 0, 10),
        maze_scale=number(table.get("maze_scale", 1), "maze_scale", 1, 10),
        sensors=tuple(sensors),
    )
    # Short steps are what keep the simulated robot from jumping a wall.
    if MAX_SPEED * robot.speed_unit * step_length > min(radius, robot.track) / 2:
        raise InputError("a step at full speed exceeds half the radius or track; shorten the step")
    return robot


def _shipped(name: str) -> Robot:
    return parse_robot(read_json(_PROFILES / f"{choice(name, 'robot', robot_names())}.json"))


def _parse_sensor(entry: Any, index: int, robot: dict[str, Any], radius: float) -> Sensor:
    """A curve that the sensor lacks is the robot's."""
    table = fields(entry, ("x", "y", "heading"), ("curve", "channel", "raw_curve"))
    x, y = (number(table[axis], f"{axis} (metres)", -radius, radius) for axis in "xy")
    if math.hypot(x, y) > radius * 1.000001:
        raise InputError("lies outside the body")
    raw_curve = table.get("raw_curve", robot.get("raw_curve"))
    return Sensor(
        x=x,
        y=y,
        heading=number(table["heading"], "heading (radians)", -6.3, 6.3),
        curve=_parse_curve(table.get("curve", robot.get("curve")), "curve", MAX_READING),
        channel=whole(table.get("channel", index), "channel", 0, 11),
        raw_curve=None if raw_curve is None else _parse_curve(raw_curve, "raw_curve", 4095),
    )


def _parse_curve(value: Any, what: str, most: int) -> Curve:
    pairs = [
        items(point, f"a point of {what}", 2, 2)
        for point in items(value, what, 2, MAX_CURVE_POINTS)
    ]
    curve = tuple(
        (number(distance, "distance (metres)", 0, 0.5), number(counts, "reading", 0, most))
        for distance, counts in pairs
    )
    if any(far[0] - near[0] < 1e-6 or far[1] > near[1] for near, far in zip(curve, curve[1:])):
        raise InputError(f"along {what} the distances must rise and the readings must not")
    return curve
