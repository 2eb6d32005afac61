"""Scoring and recording the steps that a supervisor sees.

The result has `measured`, `fitness`, `contact_share`, `finished`, `odometry` and `trials`. A trial
has `fitness`, `steps`, `contacts`, `arrived`, `goal`, `first_readings`, `commands`, `path` (x, y,
heading, reward and contact, for up to 20,000 steps) and `sensed` (both speeds, the believed pose
and the readings after each step; `first_sensed` is before the first). Places are the axle's.

Contact is a contact point in Webots, or the disc touching one of the plan's walls, since kinematic
mode may report none. Speeds are worked out from the commands and the wheels' ramp, since position
sensors are too coarse. Fitness is null where a band or side needs walls that no plan gives.
"""

from __future__ import annotations

import math
from typing import Any, Sequence

from .documents import choice
from .odometry import Pose
from .policy import StoredPolicy
from .reward import SIDES, NearestWall, band_of, nearest_wall, reward
from .robot import parse_band
from .webots_supervisor import SupervisedBody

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
        settings, own = policy.settings, policy.robot
        gaps = parse_band(settings["band"]) if settings.get("band") else own.band
        self._band = band_of(gaps, choice(settings.get("side", "either"), "side", SIDES))
        self.body, self._radius = body, radius
        self._walls = self._nearby = walls
        self._reach = gaps[1] if gaps else max(sensor.reach for sensor in own.sensors)
        self._centre = math.inf, math.inf  # of the nearby walls
        self.why_unscored = ""
        if settings.get("reward"):
            self.why_unscored = "the policy was evolved for a reward of your own"
        elif policy.task != "wall-following":
            self.why_unscored = f"it takes 'pmbgnp webots run' to measure {policy.task}"
        elif any(self._band) and not walls:
            self.why_unscored = "the reward needs the walls, and no plan gives them"

    def judge(
        self, speeds: Sequence[float], readings: Sequence[float]
    ) -> tuple[float, float, float, float | None, bool]:
        """Give x, y, heading, reward and contact."""
        pose = self.body.pose()
        wall = self._nearest_wall(pose)
        contact = wall[0] < _TOUCHING or self.body.has_contact()  # kinematic robots may report none
        earned = reward(speeds[0], speeds[1], max(readings), contact, self._band, wall)
        return (*pose, None if self.why_unscored else earned, contact)

    def _nearest_wall(self, pose: Sequence[float]) -> NearestWall:
        """Look only among the walls that can matter until the robot has moved by its reach."""
        if math.dist(pose[:2], self._centre) > self._reach:
            self._centre = pose[0], pose[1]
            gaps = ((nearest_wall([wall], pose, self._radius)[0], wall) for wall in self._walls)
            self._nearby = [wall for gap, wall in gaps if gap <= 2 * self._reach]
        return nearest_wall(self._nearby, pose, self._radius)


class TrialRecord:
    """One trial's path and totals, with what the robot sensed and was told to do."""

    def __init__(
        self, judge: StepJudge, first_readings: Sequence[float], goal: Sequence[float] | None
    ) -> None:
        self._judge, self._first_readings, self._goal = judge, first_readings, goal
        self.arrived = False  # as the controller believes
        self._steps = self._contacts = 0
        self._total = 0.0
        self._path: list[Any] = [(*judge.body.pose(), 0.0, False)]
        self._sensed: list[Any] = []  # for each row of the path
        self._commands: list[Sequence[float]] = []

    def sense(
        self, speeds: Sequence[float], readings: Sequence[float], believed: Pose | None
    ) -> None:
        """Keep the wheels' mean speeds, the pose and the readings, for the path's last row."""
        sensed = *speeds, *(believed or self._path[-1][:3]), *readings
        self._sensed.append([round(each, 9) for each in sensed])

    def add_step(
        self,
        command: Sequence[float],
        speeds: Sequence[float],
        readings: Sequence[float],
        believed: Pose | None,
    ) -> None:
        row = self._judge.judge(speeds, readings)
        self._steps += 1
        self._total += row[3] or 0
        self._contacts += row[4]
        if self._steps <= MAX_PATH_STEPS:
            self._path.append(row)
            self._commands.append(command)
            self.sense(speeds, readings, believed)

    @property
    def fitness(self) -> float | None:
        """The mean reward (Eq. 3.18), if there is one."""
        return None if self._judge.why_unscored else self._total / max(self._steps, 1)

    def to_document(self) -> dict[str, Any]:
        return {
            "fitness": self.fitness,
            "steps": self._steps,
            "contacts": self._contacts,
            "arrived": self.arrived,
            "goal": self._goal,
            "first_readings": self._first_readings,
            "path": self._path,
            "first_sensed": self._sensed[0],
            "sensed": self._sensed[1:],
            "commands": self._commands,
        }
