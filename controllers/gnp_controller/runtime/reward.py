"""The wall-following reward."""

from __future__ import annotations

import math
from typing import Any, Callable, Iterable, Sequence, Tuple

WALL_SEEN = 100
WALL_TOO_NEAR = 1000
SIDES = {"either": 0.0, "left": 1.0, "right": -1.0}

# Where following pays: the least and the most metres between body and wall, and one of SIDES.
# Where the most is 0, the readings are tested instead.
Band = Tuple[float, float, float]
# The nearest wall: the metres between it and the body, and how far to the left it lies.
NearestWall = Tuple[float, float]


def band_of(gaps: Sequence[float] | None, side: str = "either") -> Band:
    """Give the band for a pair of gaps, such as a robot's `band`, or for none."""
    near, far = gaps or (0.0, 0.0)
    return near, far, SIDES[side]


def nearest_wall(
    walls: Iterable[Sequence[float]], pose: Sequence[float], radius: float
) -> NearestWall:
    """Find the nearest of walls (x0, y0, x1, y1) to a body at (x, y, heading)."""
    centre, offsets = complex(pose[0], pose[1]), []
    for x0, y0, x1, y1 in walls:
        edge, corner = complex(x1 - x0, y1 - y0), complex(x0, y0) - centre
        offsets.append(corner + edge * min(max(-(corner / edge).real, 0), 1) if edge else corner)
    if not offsets:
        return math.inf, 0.0
    offset = min(offsets, key=abs)
    return abs(offset) - radius, offset.imag * math.cos(pose[2]) - offset.real * math.sin(pose[2])


def reward(
    left: float,
    right: float,
    strongest: float,
    contact: bool,
    band: Band = (0.0, 0.0, 0.0),
    wall: NearestWall = (math.inf, 0.0),
    real: Callable[..., Any] = float,
) -> float:
    """Give Eq. 3.17, from the wheels' mean speeds, and the largest reading or the nearest wall.

    Unlike the thesis, a step with contact never earns anything: a sensor that faces away from a
    corner reads under 1000, and pushing into the wall would pay. Kernels pass float32 as `real`.
    """
    (near, far, side), (gap, leftward) = band, wall
    nothing: float = real(0)
    fast = (right + left) / real(20)
    straight = real(1) - math.sqrt(abs(right - left) / real(20))
    seen = (strongest > real(WALL_SEEN)) & (strongest < real(WALL_TOO_NEAR))
    within = (gap >= near) & (gap <= far)
    along_wall = (within if far > nothing else seen) & (side * leftward >= nothing)
    earned: float = fast * straight if along_wall else nothing
    return min(earned, nothing) if contact else earned
