"""The robot simulator for Gymnasium: `gymnasium.make("pmbgnp.gym:Khepera-v0")`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pmbgnp.common.extras import need
from pmbgnp.controllers.gnp_controller.runtime.robot import (
    DEFAULT_ROBOT,
    MAX_SPEED,
    load_robot,
)
from pmbgnp.evolution.runs.layers import Layer, changed
from pmbgnp.evolution.tasks.base import fresh_seeds
from pmbgnp.sim.mazes.maze import TRAINING_MAZES, load_maze
from pmbgnp.sim.robot.conditions import Conditions
from pmbgnp.sim.robot.simulator import Simulator

gymnasium = need("gymnasium", "gym")
Vector = NDArray[np.float32]


class RobotEnvironment(gymnasium.Env):  # type: ignore[misc,name-defined]
    """The standard trial, with readings from 0 to 1 and wheel speeds from -1 to 1.

    The reward is Eq. 3.17. Further keywords change the trial, as `--set` does.
    """

    def __init__(
        self,
        mazes: str | Sequence[str] = TRAINING_MAZES,
        robot: str = DEFAULT_ROBOT,
        render_mode: None = None,
        **conditions: Any,
    ) -> None:
        profile = load_robot(robot)
        places = [load_maze(str(m), profile.maze_scale) for m in np.atleast_1d(mazes)]
        trial = changed(Conditions(), Layer("Khepera-v0", conditions))
        self._simulator = Simulator(profile, places, trial, threads=1)
        self._low, self._high = np.array([(each.low, each.high) for each in profile.sensors]).T
        self.observation_space = gymnasium.spaces.Box(0, 1, (len(profile.sensors),))
        self.action_space = gymnasium.spaces.Box(-1, 1, (2,))

    def reset(
        self, *, seed: int | None = None, options: Any = None
    ) -> tuple[Vector, dict[str, Any]]:
        super().reset(seed=seed)
        self._trial = self._simulator.episodes(fresh_seeds(1, self.np_random))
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
