"""One simulated robot that runs on the caller's clock, for a virtual Khepera."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pmbgnp.common.jit import kernel
from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.sim.mazes.maze import Maze
from pmbgnp.sim.robot import stages
from pmbgnp.sim.robot.conditions import Conditions
from pmbgnp.sim.robot.grid import Floors
from pmbgnp.sim.robot.kernel import begin, park
from pmbgnp.sim.robot.scene import scene_of

TICK = 0.004  # seconds


class LiveRobot:
    """Runs trial `seed` of the conditions, with wheels that the caller sets."""

    def __init__(self, robot: Robot, maze: Maze, conditions: Conditions, seed: int) -> None:
        ticking = replace(robot, step_length=TICK, command_delay=0)
        self._scene = scene_of(ticking, [maze], conditions, patience=1)
        self._states, self._visited = self._scene.blank_blocks()
        self._state = self._states[0]
        self._spare_time = 0.0
        self.blocked = False  # whether a wall held it in the last tick
        _start(self._scene.floors, self._scene.setups, self._states, np.uint64(seed))
        self.advance(TICK)

    @property
    def pose(self) -> tuple[float, float, float]:
        state = self._state
        x, y = self._scene.floors.origins[0] + (state["x"][0], state["y"][0])
        return float(x), float(y), math.atan2(state["sin"][0], state["cos"][0])

    @property
    def contacts(self) -> int:
        """The ticks in which it touched a wall."""
        return int(self._state["contacts"][0])

    @property
    def readings(self) -> list[float]:
        return list(self._state["inputs"][: len(self._scene.curves), 0].tolist())

    def drive(self, left: float, right: float) -> None:
        self._state["wheels"][:, 0] = left, right

    def advance(self, seconds: float) -> None:
        ticks, self._spare_time = divmod(self._spare_time + seconds, TICK)
        state = self._state
        if not ticks:
            return
        if not state["wheels"][:, 0].any() and not state["speed"][:, 0].any():
            ticks = 1  # at rest, however long, only the noise changes
        _advance(*self._scene, self._states, self._visited, int(ticks))
        moved = math.hypot(state["x"][0] - state["old_x"][0], state["y"][0] - state["old_y"][0])
        wanted = abs(state["wheels"][:, 0].mean()) * self._scene.setups[0]["unit_travel"]
        self.blocked = bool(state["contact"][0]) and moved < 0.2 * wanted


@kernel
def _start(floors: Floors, setups: NDArray[Any], states: NDArray[Any], seed: np.uint64) -> None:
    park(states[0])
    begin(states[0], 0, setups[0], floors, seed)


@kernel
def _advance(
    floors: Floors,
    setups: NDArray[Any],
    curves: NDArray[Any],
    states: NDArray[Any],
    visited: NDArray[np.uint32],
    ticks: int,
) -> None:
    for _ in range(ticks):
        stages.advance(states[0], setups[0], floors, curves, visited[0])
