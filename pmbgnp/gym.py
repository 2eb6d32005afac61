"""The robot simulator for Gymnasium: `gymnasium.make("pmbgnp.gym:Khepera-v0")`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pmbgnp.api.policy import arguments
from pmbgnp.common.errors import InputError
from pmbgnp.common.extras import need
from pmbgnp.controllers.gnp_controller.runtime.robot import MAX_SPEED
from pmbgnp.evolution.runs.layers import Layer
from pmbgnp.evolution.runs.settings import resolve
from pmbgnp.evolution.tasks.base import fresh_seeds
from pmbgnp.evolution.tasks.robots.task import RobotTask

gymnasium = need("gymnasium", "gym")
Vector = NDArray[np.float32]


class RobotEnvironment(gymnasium.Env):  # type: ignore[misc,name-defined]
    """A robot's task in its standard trial, with inputs from 0 to 1 and wheel speeds from -1 to 1.

    Further keywords are settings, as for `--set`.
    """

    def __init__(
        self, task: str = "wall-following", render_mode: None = None, **settings: Any
    ) -> None:
        layer = arguments({"task": task, "preset": "standard"} | settings)
        built = resolve([layer, Layer("Khepera-v0", {"rich_nodes": False})]).build_task(threads=1)
        if not isinstance(built, RobotTask):
            raise InputError(f"{task} is not a robot's task")
        self._task = built
        self._low, self._high = np.array([each.finite_range for each in built.signature.inputs]).T
        self.observation_space = gymnasium.spaces.Box(0, 1, (len(self._low),))
        self.action_space = gymnasium.spaces.Box(-1, 1, (2,))

    def reset(
        self, *, seed: int | None = None, options: Any = None
    ) -> tuple[Vector, dict[str, Any]]:
        super().reset(seed=seed)
        self._trial = self._task.episodes(fresh_seeds(1, self.np_random))
        return self._observation(), {}

    def step(self, action: Any) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        speeds = np.asarray(action, np.float32).reshape(1, 2)
        if not np.isfinite(speeds).all():
            raise ValueError(f"an action must be two finite numbers, not {action}")
        self._trial.step(MAX_SPEED * speeds.clip(-1, 1))
        return (
            self._observation(),
            float(self._trial.rewards[0]),
            False,
            not self._trial.running[0],
            {},
        )

    def _observation(self) -> Vector:
        shares = (self._trial.inputs[0] - self._low) / (self._high - self._low)
        return np.asarray(shares.clip(0, 1), np.float32)


gymnasium.register("Khepera-v0", entry_point="pmbgnp.gym:RobotEnvironment")
