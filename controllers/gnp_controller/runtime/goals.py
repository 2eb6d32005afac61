"""Where a goal lies from a robot, and when the robot has arrived. Kernels compile these too."""

from __future__ import annotations

from .derived import Offset


def goal_offset(dx: float, dy: float, cos: float, sin: float) -> Offset:
    """Turn the vector to the goal into the frame of a robot whose heading has this cos and sin."""
    return dx * cos + dy * sin, dy * cos - dx * sin


def has_arrived(distance: float, nearest: float, arrival: float) -> bool:
    """Say whether to stop, given the distance to the goal now and the least in earlier steps.

    Within `arrival` the robot drives on while that brings it nearer, which leaves room for drift.
    """
    return (nearest <= arrival) & (distance >= nearest)
