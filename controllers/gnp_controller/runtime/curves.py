"""Carrying a reading from one sensor's response curve over to another's."""

from __future__ import annotations

import math
from typing import Sequence, Tuple

Curve = Sequence[Tuple[float, float]]  # (distance, reading), the reading falling with distance


def reading_at(curve: Curve, distance: float) -> float:
    """Linear between the points, and level beyond the ends."""
    for (near, high), (far, low) in zip(curve, curve[1:]):
        if distance < far:
            return high + (low - high) * max(distance - near, 0) / (far - near)
    return curve[-1][1]


def distance_at(curve: Curve, reading: float) -> float:
    """The nearest distance that gives this reading; infinite when nothing is in sight."""
    if reading <= curve[-1][1]:
        return math.inf
    for (near, high), (far, low) in zip(curve, curve[1:]):
        if low < reading < high:
            return near + (far - near) * (high - reading) / (high - low)
        if reading >= high:
            return near
    return math.inf


def convert(reading: float, source: Curve, target: Curve) -> float:
    """What `target` would read at the distance at which `source` gave this reading."""
    return reading_at(target, distance_at(source, reading))
