"""A robot's pose, reckoned from how far its wheels have rolled."""

from __future__ import annotations

import math
from typing import Sequence, Tuple

Pose = Tuple[float, float, float]  # x, y and heading


class Odometer:
    """Follows the middle of the axle from `start`. `driven` is the length of its path."""

    def __init__(self, track: float, start: Sequence[float] = (0.0, 0.0, 0.0)) -> None:
        self.pose: Pose = start[0], start[1], start[2]
        self.driven = 0.0
        self._track = track
        self._rolled: tuple[float, float] | None = None

    def follow(self, left: float, right: float) -> Pose:
        """Take the metres that each wheel has rolled in all. The first call only sets their zero.

        Between two calls the robot is taken to have driven along an arc.
        """
        left_before, right_before = self._rolled or (left, right)
        self._rolled = left, right
        left, right = left - left_before, right - right_before
        along, half_turn = (left + right) / 2, (right - left) / self._track / 2
        chord = along * math.sin(half_turn) / half_turn if half_turn else along
        x, y, heading = self.pose
        self.pose = (
            x + chord * math.cos(heading + half_turn),
            y + chord * math.sin(heading + half_turn),
            math.remainder(heading + 2 * half_turn, math.tau),
        )
        self.driven += abs(along)
        return self.pose
