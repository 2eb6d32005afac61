"""A sensor that looks down at the floor, and its entry in a profile."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .curves import Curve, convert
from .documents import fields, items, number, text, whole
from .errors import InputError
from .sensors import MAX_SENSORS

MAX_GROUND_SENSORS = 8
_BOOM = 4  # it may stand out on a boom, to this many radii
_MAX_POINTS, _LARGEST = 64, 10**9


@dataclass(frozen=True)
class GroundSensor:
    """Reads the floor's brightness at one point of the robot's frame: x forward, y to the left."""

    name: str  # of the policy's input, and of its device in Webots
    x: float
    y: float
    curve: Curve  # the reading by brightness, from 0 for black to 1 for white
    noise: float  # a reading's deviation
    channel: int | None = None  # its place in a physical robot's readings

    @property
    def low(self) -> float:
        return min(0.0, *(reading for _, reading in self.curve))

    @property
    def high(self) -> float:
        return max(reading for _, reading in self.curve)

    def converted(self, reading: float, target: GroundSensor) -> float:
        """Give what `target` would read over the floor on which this sensor gave `reading`."""
        return reading if self.curve == target.curve else convert(reading, self.curve, target.curve)


def parse_ground_sensor(entry: Any, radius: float, usual_curve: Any = None) -> GroundSensor:
    table = fields(entry, ("name", "x", "y"), ("curve", "noise", "channel"))
    reach = _BOOM * radius
    x, y = (number(table[axis], f"{axis} (metres)", -reach, reach) for axis in "xy")
    rows = items(table.get("curve", usual_curve), "curve", 2, _MAX_POINTS)
    curve = tuple(
        (number(brightness, "brightness", 0, 1), number(reading, "reading", -_LARGEST, _LARGEST))
        for brightness, reading in (items(row, "a point of curve", 2, 2) for row in rows)
    )
    if any(later[0] <= earlier[0] for earlier, later in zip(curve, curve[1:])):
        raise InputError("along curve the brightness must rise")
    if len({reading for _, reading in curve}) == 1:
        raise InputError("its readings have no range")
    noise = number(table.get("noise", 0), "noise", 0, _LARGEST)
    channel = table.get("channel")
    if channel is not None:
        channel = whole(channel, "channel", 0, MAX_SENSORS - 1)
    return GroundSensor(text(table["name"], "name"), x, y, curve, noise, channel)
