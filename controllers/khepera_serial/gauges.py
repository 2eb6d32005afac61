"""What a physical robot can tell of how well it does each task. It cannot feel contact."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import NamedTuple, Sequence

from ..gnp_controller.runtime.documents import number
from ..gnp_controller.runtime.errors import InputError
from ..gnp_controller.runtime.odometry import Pose
from ..gnp_controller.runtime.policy import StoredPolicy
from ..gnp_controller.runtime.reward import reward
from ..gnp_controller.runtime.robot import MAX_SPEED

_POSE = ("x", "y", "heading")
_SQUARE_A_SCALE = 0.1 / 1.5  # metres along a square of floor, for a `maze_scale` of 1
_LOST_AFTER = 3.0  # seconds with no sight of the line


class SensedStep(NamedTuple):
    left: float  # each wheel's mean speed over the step that has just ended
    right: float
    readings: Sequence[float]
    ground: Sequence[float]
    pose: Pose | None
    arrived: bool


class Gauge(ABC):
    """Sums up one run. `status` is for the line that shows progress, and `result` for the end."""

    columns: tuple[str, ...]  # of the log; the last is the one to plot
    needs_pose = False
    usual_duration = 60.0  # seconds
    status = result = ""

    def __init__(self, policy: StoredPolicy, goal: Sequence[float] | None) -> None:
        self._policy, self.goal = policy, goal

    @abstractmethod
    def see(self, step: SensedStep) -> tuple[float, ...]:
        """Take in a step, and give its figure for each column."""


class WallGauge(Gauge):
    """The mean reward (Eq. 3.18). The last step's reward is never seen."""

    columns = ("reward",)
    fitness, _total, _steps = 0.0, 0.0, -1

    def see(self, step: SensedStep) -> tuple[float, ...]:
        earned = reward(step.left, step.right, max(step.readings), contact=False)
        self._total, self._steps = self._total + earned, self._steps + 1
        self.fitness = self._total / max(1, self._steps)
        self.status, self.result = f"fitness {self.fitness:.2f}", f"Fitness {self.fitness:.3f}"
        return (earned,)


class GoalGauge(Gauge):
    columns = (*_POSE, "goal_x", "goal_y", "goal_distance")
    needs_pose, usual_duration = True, 200.0
    arrived = False

    def see(self, step: SensedStep) -> tuple[float, ...]:
        assert step.pose and self.goal
        distance, self.arrived = math.dist(step.pose[:2], self.goal), step.arrived
        self.status = f"{distance:.2f} m to go"
        verdict = "Arrived" if step.arrived else "Did not arrive"
        self.result = f"{verdict}: by its odometry it came to {distance:.3f} m from the goal"
        return (*step.pose, *self.goal, distance)


class FloorGauge(Gauge):
    """Counts squares of floor, and not their share, since the floor's size is not known."""

    columns, needs_pose = (*_POSE, "squares"), True

    def __init__(self, policy: StoredPolicy, goal: Sequence[float] | None) -> None:
        super().__init__(policy, goal)
        square = number(policy.settings.get("square", 0), "square (metres)", 0, 100)
        self._square = square or _SQUARE_A_SCALE * policy.robot.maze_scale
        self._entered: set[tuple[int, ...]] = set()

    def see(self, step: SensedStep) -> tuple[float, ...]:
        assert step.pose
        self._entered.add(tuple(round(each / self._square) for each in step.pose[:2]))
        self.status = f"{len(self._entered)} squares"
        self.result = f"By its odometry it entered {self.status} of {self._square:.2g} m"
        return (*step.pose, len(self._entered))


class LineGauge(Gauge):
    """Counts the way driven up to each sight of the line, unless it was unseen for too long.

    The line is taken to be dark, unless the policy looks for the lightest reading.
    """

    columns = ("sees_line", "share_of_top_speed")
    _followed = _unseen = 0.0  # the way driven, in steps at top speed
    _steps, _last_seen = -1, 0

    def see(self, step: SensedStep) -> tuple[float, ...]:
        robot = self._policy.robot
        light = any(each.name == "lightest" for each in self._policy.derived)
        sees = any(
            (abs(reading - sensor.curve[0][1]) < abs(reading - sensor.curve[-1][1])) != light
            for reading, sensor in zip(step.ground, robot.ground)
        )
        self._steps += 1
        self._unseen += (step.left + step.right) / 2 / MAX_SPEED
        lost = (self._steps - self._last_seen) * robot.step_length > _LOST_AFTER
        if sees:
            self._followed, self._unseen = self._followed + self._unseen * (not lost), 0.0
            self._last_seen = self._steps
        share = self._followed / max(1, self._steps)
        self.status = f"{share:.2f} of top speed"
        verdict = "It has lost the line, after" if lost and not sees else "It followed the line at"
        self.result = f"{verdict} {share:.3f} of top speed"
        return float(sees), share


_GAUGES: dict[str, type[Gauge]] = {"exploration": FloorGauge, "line-following": LineGauge}


def gauge_of(policy: StoredPolicy, goal: Sequence[float] | None = None) -> Gauge:
    if policy.needs_goal and goal is None:
        raise InputError(
            "the policy seeks a goal; give --goal X,Y, in metres ahead of the robot and to its left"
        )
    if goal is not None and not policy.needs_goal:
        raise InputError("--goal is for a policy that seeks one")
    return (GoalGauge if goal else _GAUGES.get(policy.task, WallGauge))(policy, goal)
