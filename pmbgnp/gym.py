"""The robot simulator for Gymnasium: `gymnasium.make("pmbgnp.gym:Khepera-v0")`."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pmbgnp.api.policy import arguments
from pmbgnp.common.documents import choice
from pmbgnp.common.errors import InputError
from pmbgnp.common.extras import need
from pmbgnp.controllers.gnp_controller.runtime.robot import MAX_SPEED
from pmbgnp.evolution.runs.layers import Layer
from pmbgnp.evolution.runs.settings import resolve
from pmbgnp.evolution.tasks.base import fresh_seeds
from pmbgnp.evolution.tasks.robots.task import RobotTask

if TYPE_CHECKING:
    from pmbgnp.figures.animation import TrialPainter

gymnasium = need("gymnasium", "gym")
Vector = NDArray[np.float32]


class RobotEnvironment(gymnasium.Env):  # type: ignore[misc,name-defined]
    """A robot's task in its standard trial, with inputs from 0 to 1 and wheel speeds from -1 to 1.

    Further keywords are settings, as for `--set`. An episode is terminated where the task ends it,
    as at a goal, and truncated where its time runs out.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(
        self, task: str = "wall-following", render_mode: str | None = None, **settings: Any
    ) -> None:
        layer = arguments({"task": task, "preset": "standard"} | settings)
        built = resolve([layer, Layer("Khepera-v0", {"rich_nodes": False})]).build_task(threads=1)
        if not isinstance(built, RobotTask):
            raise InputError(f"{task} is not a robot's task")
        self._task, modes = built, self.metadata["render_modes"]
        self.render_mode = render_mode and choice(render_mode, "render_mode", modes)
        self.metadata = self.metadata | {"render_fps": 1 / built.robot.step_length}
        ranges = np.array([each.finite_range for each in built.signature.inputs], np.float32)
        self._low, self._high, self._span = *ranges.T, np.ptp(ranges, axis=1)
        self.observation_space = gymnasium.spaces.Box(0, 1, (len(ranges),))
        self.action_space = gymnasium.spaces.Box(-1, 1, (2,))

    def reset(
        self, *, seed: int | None = None, options: Any = None
    ) -> tuple[Vector, dict[str, Any]]:
        super().reset(seed=seed)
        self._seeds = fresh_seeds(1, self.np_random)
        self._trial = self._task.episodes(self._seeds)
        self._goal = self._trial.goal(0)
        self._unpainted = [self._trial.frames()] if self.render_mode else []
        self._painter: TrialPainter | None = None
        return self._observation(), self._info()

    def step(self, action: Any) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        speeds, trial = np.asarray(action, np.float32).ravel().tolist(), self._trial
        if len(speeds) != 2 or not math.isfinite(sum(speeds)):
            raise ValueError(f"an action must be two finite numbers, not {action}")
        left, right = speeds
        trial.step((MAX_SPEED * min(max(left, -1), 1), MAX_SPEED * min(max(right, -1), 1)))
        if self.render_mode:
            self._unpainted.append(trial.frames())
        over, info = not trial.running[0], self._info()
        terminated = over and trial.was_ended(0)
        if over and self._task.failure_words:
            info["is_success"] = bool(trial.outcomes["succeeded"][0])
        return self._observation(), trial.rewards.item(), terminated, over and not terminated, info

    def render(self) -> NDArray[np.uint8] | None:
        from pmbgnp.figures.animation import TrialPainter
        from pmbgnp.figures.mazes import view
        from pmbgnp.figures.styles import style_of

        if not self.render_mode:
            return None
        if not self._painter:
            task, maze = self._task, self._task.trials.maze_of(self._seeds[0])
            self._painter = TrialPainter(maze, task.robot, style_of(task), view(maze))
        if self._unpainted:
            self._picture = self._painter.picture(np.concatenate(self._unpainted)).convert("RGB")
            self._unpainted.clear()
        return np.array(self._picture)

    def _observation(self) -> Vector:
        inputs = np.minimum(np.maximum(self._trial.inputs[0], self._low), self._high)
        return np.asarray((inputs - self._low) / self._span)

    def _info(self) -> dict[str, Any]:
        pose = {"pose": np.array(self._trial.pose(0))}
        return pose if math.isnan(self._goal[0]) else pose | {"goal": np.array(self._goal)}


gymnasium.register("Khepera-v0", entry_point="pmbgnp.gym:RobotEnvironment")
