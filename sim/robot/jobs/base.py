"""The interface of a job."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.sim.mazes.maze import Maze
from pmbgnp.sim.robot.grid import Floors
from pmbgnp.sim.robot.starts import Site


class Job(ABC):
    """Lays out a task's trials, and pays their steps. A perfect trial earns 1 for each step."""

    # An `inlined` function of the state, the setup, the marks and the visited squares, for the CPU
    # and the GPU. It sets each lane's `earned`, and perhaps `ended` and `succeeded`. Step -1 begins
    # a trial, or is that of an idle lane, and must neither pay nor end.
    pay: Callable[[Any, Any, NDArray[Any], NDArray[Any]], None]
    reads_ground = False
    draws_trials = False  # whether its trials differ even without noise
    zero, unit = 0.0, 1.0  # what a fitness of 0 is in the user's own units, and 1 more
    cached = True  # whether its compiled stage may be kept on disk
    is_whole_score = False  # whether a trial's total is its score, with no training costs

    @abstractmethod
    def lay_out(self, site: Site) -> Floors:
        """Give one maze's arrays, with its starts and any marks."""

    def suits(self, maze: Maze) -> bool:
        """Say whether a maze that the user did not choose has what the reward needs."""
        return True

    def describe(self, setup: Any, robot: Robot, floors: Floors) -> None:
        """Fill its own fields of the SETUP record."""
        return

    def gaps(self, robot: Robot) -> Sequence[float]:
        """Give any distances between body and wall that it needs measured."""
        return ()

    def fitness(self, outcomes: NDArray[Any], steps: int) -> NDArray[np.float64]:
        """Give the measure of each OUTCOME, which by default is the mean reward (Eq. 3.18)."""
        return np.asarray(outcomes["reward"].astype(float) / steps)

    def compile_for(self, compile_call: Callable[[Any, Any], None], where: str) -> None:
        """Give any user's function, and a sample of its argument, to another device's compiler."""
        return

    def failure(self, setup: Any) -> str:
        """Say why the trial last played earned no finite reward."""
        return "the reward is not a finite number"

    def in_own_units(self, fitness: float) -> float:
        return self.zero + self.unit * fitness
