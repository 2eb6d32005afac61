"""One simulated robot that runs on the caller's clock, for a virtual Khepera."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from pmbgnp.common.jit import kernel
from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.sim.mazes.maze import Maze
from pmbgnp.sim.robot import stages
from pmbgnp.sim.robot.conditions import Conditions
from pmbgnp.sim.robot.grid import Floors
from pmbgnp.sim.robot.ground import with_picture
from pmbgnp.sim.robot.jobs.walls import FollowWalls
from pmbgnp.sim.robot.kernel import begin, park
from pmbgnp.sim.robot.scene import scene_of
from pmbgnp.sim.robot.starts import Site

TICK = 0.004  # seconds
WHEEL_SIZE_SPREAD = 0.002  # the error in each wheel's size


@dataclass(frozen=True)
class _Roam(FollowWalls):
    """Drives about, and looks at the floor's picture if there is one. Its pay is not used."""

    reads_ground: bool = False
    wheel_size_spread: float = 0.0

    def lay_out(self, site: Site) -> Floors:
        floors, picture = super().lay_out(site), site.maze.floor
        return with_picture(floors, picture) if picture and self.reads_ground else floors

    def describe(self, setup: Any, robot: Robot, floors: Floors) -> None:
        setup.wheel_size_spread = self.wheel_size_spread


class LiveRobot:
    """Runs trial `seed` of the conditions, with wheels that the caller sets.

    `rolled` is the metres that each wheel has rolled, as its encoder has it.
    """

    def __init__(
        self,
        robot: Robot,
        maze: Maze,
        conditions: Conditions,
        seed: int,
        wheel_size_spread: float = WHEEL_SIZE_SPREAD,
    ) -> None:
        ticking = replace(robot, step_length=TICK, command_delay=0)
        # Slip is drawn anew in each tick, and must add up over a step to the trial's.
        slip = conditions.slip_spread * math.sqrt(robot.step_length / TICK)
        job = _Roam((), "either", bool(maze.floor and robot.ground), wheel_size_spread)
        conditions = structs.replace(conditions, slip_spread=slip)
        self._scene = scene_of(ticking, [maze], conditions, patience=1, job=job)
        self._states, self._visited = self._scene.blank_blocks()
        self._state = self._states[0]
        self._spare_time = 0.0
        self.rolled = np.zeros(2)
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
        """Those of its range sensors, and then of its ground sensors if the floor has a picture."""
        return list(self._state["inputs"][: self._scene.readings, 0].tolist())

    def drive(self, left: float, right: float) -> None:
        self._state["wheels"][:, 0] = left, right

    def advance(self, seconds: float) -> None:
        ticks, self._spare_time = divmod(self._spare_time + seconds, TICK)
        state = self._state
        if not ticks:
            return
        if not state["wheels"][:, 0].any() and not state["speed"][:, 0].any():
            ticks = 1  # at rest, however long, only the noise changes
        self.blocked = _advance(*self._scene, self._states, self._visited, int(ticks), self.rolled)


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
    rolled: NDArray[np.float64],
) -> bool:
    """Run some ticks, add to `rolled`, and say whether a wall held the robot in the last one.

    Wheels go on counting while the robot slides along a wall. While it is held they count only
    its turning.
    """
    state, blocked = states[0], False
    for _ in range(ticks):
        stages.advance(state, setups[0], floors, curves, visited[0])
        left = state.mean_speed[0, 0] * state.gain[0, 0] * state.wheel_size[0, 0]
        right = state.mean_speed[1, 0] * state.gain[1, 0] * state.wheel_size[1, 0]
        moved = math.hypot(state.x[0] - state.old_x[0], state.y[0] - state.old_y[0])
        forward = (left + right) / 2
        blocked = state.contact[0] != 0 and moved < 0.2 * abs(forward)
        rolled[0] += left - forward * blocked
        rolled[1] += right - forward * blocked
    return blocked
