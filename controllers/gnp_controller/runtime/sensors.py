"""A robot's range sensor, and its entry in a profile. Metres and radians."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass
from typing import Any

from .curves import Curve, convert, strongest_point
from .documents import choice, fields, items, number, text, whole
from .errors import InputError
from .reward import WALL_SEEN

INFRA_RED, SONAR, GENERIC = KINDS = ("infra-red", "sonar", "generic")
MAX_SENSORS, MAX_CURVE_POINTS = 32, 64
KHEPERA_RANGE = (0.0, 1023.0)  # the scale of Eq. 3.17, and of a trial's noise in counts
SHARED_KEYS = ("kind", "height", "tilt", "range", "curve", "raw_curve")  # a robot may give these
_FARTHEST, _LARGEST, _LARGEST_RAW = 100, 10**9, 4095
_AHEAD = math.radians(55)
_DEVIATIONS = 3  # a reading this near to that for nothing is taken for noise


@dataclass(frozen=True)
class Sensor:
    """A distance sensor, modelled as one ray.

    Its origin and heading are in the robot's frame: x forward, y to the left.
    """

    name: str  # of the policy's input
    kind: str
    x: float
    y: float
    height: float  # above the floor
    heading: float
    tilt: float  # upward
    low: float  # the range of its readings, which relative noise can pass
    high: float
    curve: Curve  # on the policy's scale
    noise: tuple[float, ...]  # the relative deviation at each point; if empty, the trial's counts
    channel: int  # its place in a physical robot's readings
    raw_curve: Curve | None  # what a physical robot sends, if that is not `curve`

    @property
    def nothing(self) -> float:
        """The reading with nothing in range."""
        return self.curve[-1][1]

    @property
    def nothing_margin(self) -> float:
        """How far the sensor's own noise moves the reading for nothing."""
        return _DEVIATIONS * self.noise[-1] * abs(self.nothing) if self.noise else 0.0

    @property
    def nearer_is_higher(self) -> bool:
        return self.curve[strongest_point(self.curve)][1] >= self.nothing

    @property
    def reach(self) -> float:
        """How far along the floor it sees."""
        return self.curve[-1][0] * math.cos(self.tilt)

    @property
    def off_centre(self) -> float:
        """The angle between its ray and straight ahead, from 0 to pi."""
        return abs(math.remainder(self.heading, math.tau))

    @property
    def looks_ahead(self) -> bool:
        return self.off_centre < _AHEAD

    @property
    def has_khepera_scale(self) -> bool:
        falls = all(far[1] <= near[1] for near, far in zip(self.curve, self.curve[1:]))
        return falls and (self.low, self.high) == KHEPERA_RANGE

    @property
    def in_counts(self) -> bool:
        """Whether a trial's noise in counts applies to it as it stands."""
        return self.has_khepera_scale and not self.noise

    @property
    def strongest(self) -> float:
        """The reading that is least like that for nothing."""
        return self.high if self.in_counts else self.curve[strongest_point(self.curve)][1]

    def sees(self, reading: float) -> bool:
        """Say whether a reading stands out from those for nothing."""
        if self.in_counts:
            return reading > WALL_SEEN
        change = reading - self.nothing if self.nearer_is_higher else self.nothing - reading
        return change > self.nothing_margin

    def converted(self, reading: float, target: Sensor) -> float:
        """Give what `target` would read where this sensor gave `reading`."""
        if self.noise and self.curve == target.curve:
            return reading
        return convert(reading, self.curve, target.curve, self.nothing_margin)

    def to_document(self) -> dict[str, Any]:
        table = asdict(self)
        if noise := table.pop("noise"):
            table["curve"] = [(*point, each) for point, each in zip(self.curve, noise)]
        table["range"] = table.pop("low"), table.pop("high")
        return table


def parse_sensor(entry: Any, index: int, robot: dict[str, Any], radius: float) -> Sensor:
    """Read a sensor's entry. What it lacks of the SHARED_KEYS is taken from the robot's."""
    shared = {key: robot[key] for key in SHARED_KEYS if key in robot}
    table = {**shared, **fields(entry, ("name", "x", "y", "heading"), ("channel", *SHARED_KEYS))}
    x, y = (number(table[axis], f"{axis} (metres)", -radius, radius) for axis in "xy")
    if math.hypot(x, y) > radius * 1.000001:
        raise InputError("lies outside the body")
    low, high = -_LARGEST, _LARGEST
    if "range" in table:
        ends = items(table["range"], "range", 2, 2)
        low, high = (number(end, "range", low, high) for end in ends)  # type: ignore[assignment]
    curve, noise = _parse_curve(table.get("curve"), "curve", low, high)
    readings = [reading for _, reading in curve]
    bounds = (low, high) if "range" in table else (min(0.0, *readings), max(readings))
    if bounds[0] >= bounds[1]:
        raise InputError("its readings have no range")
    raw_curve = table.get("raw_curve")
    if raw_curve is not None:
        raw_curve, _ = _parse_curve(raw_curve, "raw_curve", 0, _LARGEST_RAW)
        if any(far[1] > near[1] for near, far in zip(raw_curve, raw_curve[1:])):
            raise InputError("along raw_curve the readings must not rise")
    return Sensor(
        name=text(table["name"], "name"),
        kind=choice(table.get("kind", INFRA_RED), "kind", KINDS),
        x=x,
        y=y,
        height=number(table.get("height", radius / 2), "height (metres)", 0, 5),
        heading=number(table["heading"], "heading (radians)", -6.3, 6.3),
        tilt=number(table.get("tilt", 0), "tilt (radians)", -0.8, 0.8),
        low=bounds[0],
        high=bounds[1],
        curve=curve,
        noise=noise,
        channel=whole(table.get("channel", index), "channel", 0, MAX_SENSORS - 1),
        raw_curve=raw_curve,
    )


def _parse_curve(value: Any, what: str, low: float, high: float) -> tuple[Curve, tuple[float, ...]]:
    """Give the points, and the column of noise if there is one."""
    rows = [
        items(row, f"a point of {what}", 2, 3) for row in items(value, what, 2, MAX_CURVE_POINTS)
    ]
    if len(set(map(len, rows))) > 1:
        raise InputError(f"every point of {what} must have a noise, or none")
    curve = tuple(
        (number(row[0], "distance (metres)", 0, _FARTHEST), number(row[1], "reading", low, high))
        for row in rows
    )
    if any(far[0] - near[0] < 1e-6 for near, far in zip(curve, curve[1:])):
        raise InputError(f"along {what} the distances must rise")
    return curve, tuple(number(row[2], "noise", 0, 10) for row in rows if len(row) == 3)
