"""Scoring and recording the steps that a supervisor sees."""

from __future__ import annotations

from typing import Any, Sequence

from .policy import StoredPolicy
from .reward import reward
from .webots_supervisor import NearbyWalls, SupervisedBody

MAX_PATH_STEPS = 20_000  # later steps count, but are not kept
_TOUCHING = 0.0002


class StepJudge:
    """Tells whether the robot touches a wall, and what a step earns as wall following."""

    def __init__(
        self,
        policy: StoredPolicy,
        body: SupervisedBody,
        radius: float,
        walls: Sequence[Sequence[float]],
    ) -> None:
        self.body, self._radius = body, radius
        self._band = policy.settings.get("band") or policy.robot.band
        self._walls = NearbyWalls(walls, radius + (self._band[1] if self._band else radius))
        self.own_reward = bool(policy.settings.get("reward"))
        self.why_unscored = ""
        if self.own_reward:
            self.why_unscored = "the policy was evolved for a reward of your own"
        elif self._band and not walls:
            self.why_unscored = "the reward needs the walls, and no plan gives them"

    def judge(
        self, speeds: Sequence[float], readings: Sequence[float]
    ) -> tuple[float, float, float, float | None, bool]:
        """Give x, y, heading, reward and contact."""
        x, y, heading = self.body.pose()
        gap = abs(self._walls.offset(complex(x, y))) - self._radius
        contact = gap < _TOUCHING or self.body.has_contact()  # kinematic robots may report none
        if self.why_unscored:
            return x, y, heading, None, contact
        strongest = max(readings)
        if self._band:
            strongest = 500 * (self._band[0] <= gap <= self._band[1])
        return x, y, heading, reward(speeds[0], speeds[1], strongest, contact), contact


class TrialRecord:
    """One trial's path and totals."""

    def __init__(self, judge: StepJudge, first_readings: Sequence[float]) -> None:
        self._judge, self._first_readings = judge, first_readings
        self._steps = self._contacts = 0
        self._total = 0.0
        self._path: list[Any] = [(*judge.body.pose(), 0.0, False)]
        self._sensed: list[Any] = []  # all else that a user's reward takes

    def add_step(self, speeds: Sequence[float], readings: Sequence[float]) -> None:
        row = self._judge.judge(speeds, readings)
        self._steps += 1
        self._total += row[3] or 0
        self._contacts += row[4]
        if self._steps <= MAX_PATH_STEPS:
            self._path.append(row)
            if self._judge.own_reward:
                self._sensed.append((*speeds, *readings))

    @property
    def fitness(self) -> float | None:
        """The mean reward (Eq. 3.18), if there is one."""
        return None if self._judge.why_unscored else self._total / max(self._steps, 1)

    def to_document(self) -> dict[str, Any]:
        return {
            "fitness": self.fitness,
            "steps": self._steps,
            "contacts": self._contacts,
            "first_readings": self._first_readings,
            "path": self._path,
            **({"sensed": self._sensed} if self._judge.own_reward else {}),
        }
