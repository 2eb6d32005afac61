"""Where a goal lies from a robot, when it has arrived, and its reward. Kernels compile these."""

from __future__ import annotations

from typing import Any, Callable

from .derived import Offset

# A trial's reward, of 1 at most, is in three parts: for coming nearer than ever before, for
# arriving, and for a short path.
_APPROACH, _ARRIVAL, _SHORT_PATH = 0.1, 0.4, 0.5
THERE, DRAWN_AWAY = 0.2, 0.04  # shares of the arrival distance


def goal_offset(dx: float, dy: float, cos: float, sin: float) -> Offset:
    """Turn the vector to the goal into the frame of a robot whose heading has this cos and sin."""
    return dx * cos + dy * sin, dy * cos - dx * sin


def has_arrived(distance: float, nearest: float, arrival: float) -> bool:
    """Say whether to stop, given the distance to the goal now and the least in earlier steps.

    Within `arrival` the robot drives on until it is all but there, or draws away again. That
    leaves room for drift.
    """
    draws_away = (nearest <= arrival) & (distance > nearest + DRAWN_AWAY * arrival)
    return draws_away | (distance <= THERE * arrival)


def goal_reward(
    gained: float, arrives: bool, shortest: float, driven: float, real: Callable[..., Any] = float
) -> float:
    """Give a step's share of a trial's reward. `gained` is how much nearer than ever it came."""
    at_end = real(_ARRIVAL) + real(_SHORT_PATH) * shortest / max(shortest, driven)
    earned: float = real(_APPROACH) * gained / shortest + (at_end if arrives else real(0))
    return earned
