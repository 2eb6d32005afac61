"""The centre of a line on the floor."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

USUAL_WIDTH = 0.02
_POINTS_A_WIDTH = 4


class Line(NamedTuple):
    """A line to follow, with its gaps bridged. It may cross itself."""

    points: NDArray[np.float64]  # (n, 2), evenly spaced, in driving order; none is repeated
    closed: bool  # whether the first point follows the last
    width: float
    shade: int
    floor_shade: int

    @property
    def length(self) -> float:
        return float(distances_along(chain(self.points, self.closed))[-1])

    @property
    def start(self) -> tuple[float, float, float]:
        """The x, y and heading of a robot at its first point."""
        (x, y), (next_x, next_y) = self.points[:2].tolist()
        return x, y, math.atan2(next_y - y, next_x - x)


def even_line(
    corners: NDArray[np.float64], closed: bool, width: float, shade: int, floor_shade: int
) -> Line:
    """Give the line through these corners, with points about a quarter of its width apart."""
    points = evenly_spaced(corners, closed, width / _POINTS_A_WIDTH)
    return Line(points, closed, width, shade, floor_shade)


def chain(corners: NDArray[np.float64], closed: bool) -> NDArray[np.float64]:
    """Give the corners with the first repeated at the end, if the line is closed."""
    return np.vstack([corners, corners[:1]]) if closed else corners


def distances_along(points: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.concatenate([[0], np.hypot(*np.diff(points, axis=0).T).cumsum()])


def evenly_spaced(corners: NDArray[np.float64], closed: bool, step: float) -> NDArray[np.float64]:
    points = chain(corners, closed)
    along = distances_along(points)
    at = np.linspace(0, along[-1], max(round(along[-1] / step), 3), endpoint=not closed)
    return np.column_stack([np.interp(at, along, axis) for axis in points.T])
