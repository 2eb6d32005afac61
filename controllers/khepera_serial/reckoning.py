"""A Khepera's pose, from its wheels' counters."""

from __future__ import annotations

from typing import Sequence

from ..gnp_controller.runtime.odometry import Odometer, Pose
from ..gnp_controller.runtime.robot import MAX_SPEED, Robot
from .khepera import SerialKhepera
from .link import RobotError

_WRAP = 2**24  # differences are taken modulo this, which suits any counter of 24 bits or more
_RAREST = 4  # steps from one count to the next, on a link too slow for a count in each
_FAILURES_IN_A_ROW = 3
_LEEWAY = 0.1  # seconds by which a count may be older or newer than it seems


class PoseTracker:
    """Follows the robot from where it stands now. Between counts it goes by the speeds sent."""

    def __init__(self, robot: SerialKhepera, profile: Robot, made_for: Robot) -> None:
        assert robot.dialect
        self._robot, self._dialect, self._clock = robot, robot.dialect, robot.link.clock
        self._odometer = Odometer(profile.track)
        self._fastest = 1.5 * MAX_SPEED * made_for.speed_unit  # metres a second
        self._counts: Sequence[int] = ()
        self._counted = self._rolled = [0.0, 0.0]  # metres in all: at the last count, and by now
        self._counted_at = self._rolled_at = self._clock.monotonic()
        self._cost, self._skipped, self._failures = 0.0, 0, 0
        while not self._counts:
            self._read()
        self._skipped = _RAREST

    def count(self, spare: float) -> None:
        """Read the counters, if that takes no more than `spare` seconds or can wait no longer."""
        self._skipped += 1
        if self._cost <= spare or self._skipped >= _RAREST:
            self._read()

    def pose(self, speeds: Sequence[float]) -> Pose:
        """Give the pose now. The wheels have had these speeds, in metres a second, in this step."""
        now = self._clock.monotonic()
        seconds, self._rolled_at = now - self._rolled_at, now
        self._rolled = [rolled + speed * seconds for rolled, speed in zip(self._rolled, speeds)]
        return self._odometer.follow(*self._rolled)

    def _read(self) -> None:
        began = self._clock.monotonic()
        counts = self._robot.counters()
        pulses = [
            (now - before + _WRAP // 2) % _WRAP - _WRAP // 2
            for now, before in zip(counts or (), self._counts or counts or ())
        ]
        farthest = self._fastest * (began - self._counted_at + _LEEWAY)
        # Replies have no checksum, so a count that no wheel could have reached is dropped.
        if counts is None or max(map(abs, pulses)) * self._dialect.pulse > farthest:
            self._failures += 1
            if self._failures >= _FAILURES_IN_A_ROW:
                raise RobotError(
                    f"{self._failures} replies in a row to {self._dialect.counters}, which reads "
                    "the wheels' counters, were lost or impossible"
                )
            return
        self._counts, self._skipped, self._failures = counts, 0, 0
        self._counted = self._rolled = [
            metres + more * self._dialect.pulse for metres, more in zip(self._counted, pulses)
        ]
        self._counted_at = self._rolled_at = began
        self._cost = self._clock.monotonic() - began
        self._odometer.follow(*self._rolled)
