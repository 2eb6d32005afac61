"""Carrying a reading from one sensor's response curve over to another's."""

from __future__ import annotations

import math
from typing import Sequence, Tuple

Curve = Sequence[Tuple[float, float]]  # (distance, reading); the last reading is that for nothing


def reading_at(curve: Curve, distance: float) -> float:
    """Give the reading at a distance: linear between the points, and level beyond the ends."""
    for (near, first), (far, second) in zip(curve, curve[1:]):
        if distance < far:
            return first + (second - first) * max(distance - near, 0) / (far - near)
    return curve[-1][1]


def strongest_point(curve: Curve) -> int:
    """Give the place of the first point whose reading is least like that for nothing."""
    return max(range(len(curve)), key=lambda at: abs(curve[at][1] - curve[-1][1]))


def distance_at(curve: Curve, reading: float, margin: float = 0.0) -> float:
    """Give the nearest distance, from the strongest point on, that has this reading.

    It is infinite for a reading that is within `margin` of that for nothing, or beyond it.
    """
    curve = curve[strongest_point(curve) :]
    sign = 1 if curve[0][1] >= curve[-1][1] else -1
    if sign * (reading - curve[-1][1]) <= margin:
        return math.inf
    for (near, first), (far, second) in zip(curve, curve[1:]):
        if sign * reading >= sign * first:
            return near
        if sign * reading > sign * second:
            return near + (far - near) * (first - reading) / (first - second)
    return math.inf


def convert(reading: float, source: Curve, target: Curve, margin: float = 0.0) -> float:
    """Give what `target` would read at the distance at which `source` gave this reading."""
    return reading_at(target, distance_at(source, reading, margin))
