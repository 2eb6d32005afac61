"""Robot profiles: a body, two wheels and range sensors. Metres, radians, seconds."""

from __future__ import annotations

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Sequence

from .documents import check_version, choice, fields, items, number, read_json, text
from .errors import InputError, errors_from
from .files import json_text
from .ground import MAX_GROUND_SENSORS, GroundSensor, parse_ground_sensor
from .sensors import INFRA_RED, KHEPERA_RANGE, MAX_SENSORS, SHARED_KEYS, Sensor, parse_sensor
from .webots_model import WebotsModel, parse_webots_model

FORMAT_VERSION = 2
DEFAULT_ROBOT = "khepera1"
MODELS = ("khepera1", "khepera2", "khepera3", "khepera4")
WHEELS = ("left", "right")
MAX_SPEED = 10
MAX_BAND = 10  # metres
_PROFILES = Path(__file__).with_name("robots")
_REQUIRED = ("name", "radius", "track", "speed_unit", "step_length", "sensors")
_OPTIONAL = ("version", "description", "acceleration", "command_delay", "model", "calibrated")
_GROUND = ("ground", "ground_curve")
_USUAL_BAND = (0.135, 1.75)  # in radii, as on the e-puck
_VERSION_1_SENSORS = (
    *("left", "left diagonal", "front left", "front right"),
    *("right diagonal", "right", "rear right", "rear left"),
)


@dataclass(frozen=True)
class Robot:
    """A differential drive, whose body is the disc about the axle's middle that holds it."""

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
    band: tuple[float, float] | None  # the gaps to a wall that pay; None tests the readings
    webots: WebotsModel | None
    sensors: tuple[Sensor, ...]
    ground: tuple[GroundSensor, ...] = ()  # from left to right

    @property
    def sensor_names(self) -> list[str]:
        return [sensor.name for sensor in self.sensors]

    @property
    def front(self) -> list[int]:
        """The places of the two sensors, or the only one, that look most nearly ahead."""
        places = range(len(self.sensors))
        return sorted(sorted(places, key=lambda at: self.sensors[at].off_centre)[:2])

    @property
    def ahead(self) -> list[int]:
        """The places of the sensors that look ahead, or else of those that come nearest to it."""
        return [at for at, sensor in enumerate(self.sensors) if sensor.looks_ahead] or self.front

    @property
    def has_wide_beams(self) -> bool:
        """Whether its sensors are real infra-red ones, which see a corner that one ray misses."""
        real = all(sensor.kind == INFRA_RED and not sensor.noise for sensor in self.sensors)
        return real and self.webots is None

    def to_document(self) -> dict[str, Any]:
        sensors = [sensor.to_document() for sensor in self.sensors]
        document = {"version": FORMAT_VERSION, **asdict(self), "sensors": sensors}
        return dict(json.loads(json.dumps(document)))  # with lists, which its reader needs

    def to_json(self) -> str:
        return json_text(self.to_document(), rows="sensors ground")


def robot_names() -> list[str]:
    return sorted(path.stem for path in _PROFILES.glob("*.json"))


def is_robot_file(reference: str) -> bool:
    return reference.lower().endswith(".json")


def load_robot(reference: str) -> Robot:
    """Read a shipped profile by name, or a profile file."""
    if not is_robot_file(reference):
        return _shipped(reference)
    with errors_from(reference):
        return parse_robot(read_json(Path(reference)))


def parse_robot(document: Any) -> Robot:
    """Make a profile from its JSON object, or from the name of a shipped one."""
    if isinstance(document, str):
        return _shipped(document)
    check_version(document, FORMAT_VERSION)
    optional = (*_OPTIONAL, "noise_scale", "maze_scale", "band", "webots", *_GROUND, *SHARED_KEYS)
    table = _upgraded(fields(document, _REQUIRED, optional))
    radius = number(table["radius"], "radius (metres)", 0.01, 2)
    step_length = number(table["step_length"], "step_length (seconds)", 0.001, 1)
    acceleration, webots = table.get("acceleration"), table.get("webots")
    if acceleration is not None:
        acceleration = number(acceleration, "acceleration", 0.01, 10**6)
    sensors = _parse_sensors(table, radius)
    if webots is not None:
        with errors_from("webots"):
            webots = parse_webots_model(webots, [sensor.name for sensor in sensors])
    band = table["band"] if "band" in table else _usual_band(radius, sensors)
    robot = Robot(
        name=text(table["name"], "name"),
        description=text(table.get("description", ""), "description"),
        radius=radius,
        track=number(table["track"], "track (metres)", 0.01, 4),
        speed_unit=number(table["speed_unit"], "speed_unit (metres a second)", 0.0001, 1),
        acceleration=acceleration,
        command_delay=number(table.get("command_delay", 0), "command_delay", 0, step_length),
        step_length=step_length,
        model=None if table.get("model") is None else choice(table["model"], "model", MODELS),
        calibrated=table.get("calibrated") is True,
        noise_scale=number(table.get("noise_scale", 1), "noise_scale", 0, 10),
        maze_scale=number(table.get("maze_scale", 1), "maze_scale", 1, 40),
        band=None if band is None else parse_band(band),
        webots=webots,
        sensors=sensors,
        ground=_parse_ground(table, radius, sensors),
    )
    # Short steps are what keep the simulated robot from jumping a wall.
    if MAX_SPEED * robot.speed_unit * step_length > min(radius, robot.track) / 2:
        raise InputError("a step at full speed exceeds half the radius or track; shorten the step")
    if (robot.model or not robot.band) and not all(each.has_khepera_scale for each in sensors):
        raise InputError(
            "with a model or with no band, the range must be 0 to 1023, and along each curve the "
            "readings must not rise"
        )
    return robot


def parse_band(value: Any) -> tuple[float, float]:
    """Check a pair of distances between a body and a wall."""
    near, far = (number(each, "band (metres)", 0, MAX_BAND) for each in items(value, "band", 2, 2))
    if near >= far:
        raise InputError("the first distance of band must be less than the second")
    return near, far


def _usual_band(radius: float, sensors: Sequence[Sensor]) -> list[float]:
    """Give a band in proportion to the body, which ends where the sensors' reach does."""
    sight = max(math.hypot(sensor.x, sensor.y) + sensor.reach for sensor in sensors) - radius
    near, far = (share * radius for share in _USUAL_BAND)
    return [round(near, 4), round(min(far, max(sight, 2 * near)), 4)]


def _shipped(name: str) -> Robot:
    return parse_robot(read_json(_PROFILES / f"{choice(name, 'robot', robot_names())}.json"))


def _parse_sensors(table: dict[str, Any], radius: float) -> tuple[Sensor, ...]:
    sensors: dict[str, Sensor] = {}
    for index, entry in enumerate(items(table["sensors"], "sensors", 1, MAX_SENSORS)):
        with errors_from(f"sensor {index}"):
            sensor = parse_sensor(entry, index, table, radius)
            if sensors.setdefault(sensor.name.strip().lower(), sensor) is not sensor:
                raise InputError(f"the name '{sensor.name}' is used twice")
    return tuple(sensors.values())


def _parse_ground(
    table: dict[str, Any], radius: float, others: Sequence[Sensor]
) -> tuple[GroundSensor, ...]:
    entries = items(table.get("ground", []), "ground", 0, MAX_GROUND_SENSORS)
    with errors_from("a ground sensor"):
        ground = [parse_ground_sensor(each, radius, table.get("ground_curve")) for each in entries]
        names = [each.name.strip().lower() for each in others]
        for sensor in ground:
            if sensor.name.strip().lower() in names:
                raise InputError(f"the name '{sensor.name}' is used twice")
            names.append(sensor.name.strip().lower())
    return tuple(sorted(ground, key=lambda sensor: -sensor.y))


def _upgraded(table: dict[str, Any]) -> dict[str, Any]:
    """Rewrite a profile of version 1, which describes a Khepera's eight sensors on its scale."""
    if table.get("version", 1) != 1:
        return table
    count = len(_VERSION_1_SENSORS)
    entries = items(table["sensors"], 'without "version": 2, sensors', count, count)
    sensors = [
        {"name": name, **entry} if isinstance(entry, dict) else entry
        for name, entry in zip(_VERSION_1_SENSORS, entries)
    ]
    return {"range": list(KHEPERA_RANGE), "band": None, **table, "sensors": sensors}
