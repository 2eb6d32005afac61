"""What the colours of a robot's path mean in each task, and what is drawn with it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pmbgnp.evolution.tasks.robots.exploration import Exploration
from pmbgnp.evolution.tasks.robots.go_to_goal import GoToGoal
from pmbgnp.evolution.tasks.robots.line_following import LineFollowing
from pmbgnp.evolution.tasks.robots.task import RobotTask
from pmbgnp.evolution.tasks.robots.wall_following import WallFollowing
from pmbgnp.figures.paths import PathStyle
from pmbgnp.sim.mazes.maze import Maze


class WallStyle(PathStyle):
    words = ("following a wall", "not following")


class LineStyle(PathStyle):
    words = ("moving along the line", "no progress")
    paths = 1


class GoalStyle(PathStyle):
    words = ("nearer than ever", "on a detour")
    paths = 1

    def __init__(self, task: GoToGoal) -> None:
        self.arrival = task.job(task.settings).arrival


class CoverStyle(PathStyle):
    words = ("path",)
    paths = 1

    def __init__(self, task: Exploration) -> None:
        self._job = task.job(task.settings)
        self.square = self._job.square

    def covered(self, maze: Maze | None, frames: NDArray[Any]) -> NDArray[np.float64]:
        corner = self._job.squares(maze)[0] if maze else -self.square / 2
        squares = (np.column_stack([frames["x"], frames["y"]]) - corner) // self.square
        entries = np.sort(np.unique(squares, axis=0, return_index=True)[1])
        return np.column_stack([entries, corner + squares[entries] * self.square])


_STYLES: dict[type, type[PathStyle]] = {
    WallFollowing: WallStyle,
    GoToGoal: GoalStyle,
    Exploration: CoverStyle,
    LineFollowing: LineStyle,
}


def style_of(task: RobotTask) -> PathStyle:
    kind = next((style for each, style in _STYLES.items() if isinstance(task, each)), PathStyle)
    style = kind(task)
    if task.settings.reward:  # which may pay for anything
        style.words = PathStyle.words
    return style
