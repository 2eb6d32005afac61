"""Measuring a wall follower: Eq. 3.18 over whole trials, with no training costs."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.evolution.programs.graphs import Floats
from pmbgnp.evolution.tasks.base import Estimate, fresh_seeds
from pmbgnp.sim.mazes.maze import Maze
from pmbgnp.sim.robot.conditions import Conditions
from pmbgnp.sim.robot.coverage import followed_share
from pmbgnp.sim.robot.own_reward import Reward
from pmbgnp.sim.robot.simulator import Programs, Simulator

_TRIALS_AT_ONCE = 500_000
_TRACED_STEPS = 8_000  # in each maze, for the share of the wall


@dataclass(frozen=True)
class Measurement:
    name: str
    fitness: float
    standard_error: float
    contact_share: float  # of trials that touched a wall
    wall_share: float  # of the walls' length, that a trial follows
    trials: int
    steps: int
    seconds: float  # simulating, without start-up


@dataclass(frozen=True)
class WallTrials:
    """A robot in some mazes, under some conditions."""

    robot: Robot
    mazes: Sequence[Maze]
    conditions: Conditions
    reward: Reward = field(default_factory=Reward)
    device: str = "cpu"
    threads: int | None = None

    def simulator(self, patience: int | None = None) -> Simulator:
        setup = self.robot, self.mazes, self.conditions
        return Simulator(*setup, patience, self.threads, self.device, self.reward.pointer)

    def mean_rewards(self, outcomes: NDArray[Any]) -> Floats:
        """Give each trial's fitness (Eq. 3.18), on the scale of Eq. 3.17."""
        return np.asarray(outcomes["reward"].astype(float) / self.conditions.steps)

    def summed_up(self, outcomes: NDArray[Any]) -> tuple[Estimate, float]:
        """Give the fitness in the reward's own units, and the share of trials with contact."""
        fitness, error, trials = Estimate.of(self.mean_rewards(outcomes))
        estimate = Estimate(self.reward.in_own_units(fitness), self.reward.unit * error, trials)
        return estimate, float(np.mean(outcomes["contacts"] > 0))

    def estimate(
        self, programs: Programs, trials: int, rng: np.random.Generator
    ) -> tuple[Estimate, float]:
        """Sum up `trials` in each maze, or the one that there is without noise."""
        seeds = fresh_seeds((trials if self.conditions.noisy else 1) * len(self.mazes), rng)
        return self.summed_up(self.simulator().run(programs, seeds, counting=False).outcomes)

    def measure(
        self, programs: Programs, trials: int, rng: np.random.Generator
    ) -> list[Measurement]:
        """Give one measurement for each maze."""
        return [self._measure_in(maze, programs, trials, rng) for maze in self.mazes]

    def _measure_in(
        self, maze: Maze, programs: Programs, trials: int, rng: np.random.Generator
    ) -> Measurement:
        simulator, parts = replace(self, mazes=[maze]).simulator(), []
        traced = fresh_seeds(min(trials, max(1, _TRACED_STEPS // self.conditions.steps)), rng)
        followed = followed_share(maze, simulator.trace(programs, traced)[0])
        simulator.run(programs, traced[:1], counting=False)  # loads the kernel, outside the timing
        for done in range(0, trials, _TRIALS_AT_ONCE):
            seeds = fresh_seeds(min(_TRIALS_AT_ONCE, trials - done), rng)
            began = time.perf_counter()
            outcomes = simulator.run(programs, seeds, counting=False).outcomes
            cost = len(seeds), int(outcomes["steps"].sum()), time.perf_counter() - began
            (fitness, error, _), touched = self.summed_up(outcomes)
            parts.append(Measurement(maze.name, fitness, error, touched, followed, *cost))
        return combine(parts, maze.name)


def combine(rows: Sequence[Measurement], name: str = "all") -> Measurement:
    trials = sum(row.trials for row in rows)
    return Measurement(
        name=name,
        fitness=sum(row.fitness * row.trials for row in rows) / trials,
        standard_error=math.hypot(*(row.standard_error * row.trials for row in rows)) / trials,
        contact_share=sum(row.contact_share * row.trials for row in rows) / trials,
        wall_share=sum(row.wall_share * row.trials for row in rows) / trials,
        trials=trials,
        steps=sum(row.steps for row in rows),
        seconds=sum(row.seconds for row in rows),
    )
