"""What wheels that ramp, or get their commands late, really do."""

from __future__ import annotations

from typing import Any, Callable, Sequence


def ramp(
    speed: float, target: float, acceleration: float, time: float, real: Callable[..., Any] = float
) -> tuple[float, float]:
    """Return a wheel's speed and travel after `time`. Kernels pass float32 as `real`."""
    most = acceleration * time
    change = min(max(target - speed, -most), most)
    shortfall = change * abs(change) * (real(0.5) / acceleration)
    return speed + change, (speed + change) * time - shortfall


class Wheels:
    """Works out two wheels' speeds from their commands. They start at rest.

    `acceleration` is in the commands' units a second, or None for no ramp. `delay` is in seconds.
    """

    def __init__(self, acceleration: float | None, delay: float) -> None:
        self._acceleration, self._delay = acceleration, delay
        self._speeds = [0.0, 0.0]
        self._last_command: Sequence[float] = (0.0, 0.0)

    def roll(self, command: Sequence[float], seconds: float) -> tuple[float, float]:
        """Return each wheel's mean speed over a step that began with this command."""
        waiting = min(self._delay, seconds)
        left, right = (
            self._travel(wheel, self._last_command[wheel], waiting)
            + self._travel(wheel, command[wheel], seconds - waiting)
            for wheel in range(2)
        )
        self._last_command = command
        if not seconds or (self._acceleration is None and not waiting):
            return self._speeds[0], self._speeds[1]
        return left / seconds, right / seconds

    def _travel(self, wheel: int, target: float, seconds: float) -> float:
        if self._acceleration is None:
            self._speeds[wheel] = target
            return target * seconds
        self._speeds[wheel], travel = ramp(self._speeds[wheel], target, self._acceleration, seconds)
        return travel
