"""The wall-following reward."""

from __future__ import annotations

import math
from typing import Any, Callable

WALL_SEEN = 100
WALL_TOO_NEAR = 1000


def reward(
    left: float, right: float, strongest: float, contact: bool, real: Callable[..., Any] = float
) -> float:
    """Eq. 3.17, from the wheels' mean speeds and the largest of the eight readings.

    Unlike the thesis, a step with contact never earns anything: a sensor that faces away from a
    corner reads under 1000, and pushing into the wall would pay. Kernels pass float32 as `real`.
    """
    nothing: float = real(0)
    fast = (right + left) / real(20)
    straight = real(1) - math.sqrt(abs(right - left) / real(20))
    along_wall = (strongest > real(WALL_SEEN)) & (strongest < real(WALL_TOO_NEAR))
    earned: float = fast * straight if along_wall else nothing
    return min(earned, nothing) if contact else earned
