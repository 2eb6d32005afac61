"""Measuring a robot over whole trials, with no training costs."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.evolution.programs.graphs import Floats
from pmbgnp.evolution.tasks.base import Estimate, Seeds, fresh_seeds
from pmbgnp.evolution.tasks.robots.standouts import ScoredTrials, scored_trials, thinned
from pmbgnp.sim.mazes.maze import Maze
from pmbgnp.sim.mazes.places import Place, in_turn, name_of
from pmbgnp.sim.robot.conditions import Conditions
from pmbgnp.sim.robot.drivers import Driver
from pmbgnp.sim.robot.jobs.base import Job
from pmbgnp.sim.robot.jobs.walls import FOLLOW_WALLS
from pmbgnp.sim.robot.simulator import Simulator

_TRIALS_AT_ONCE = 500_000
# The words for each measure that tasks give beside the fitness. All are from 0 to 1.
SHARE_WORDS = {
    "contact_share": "touched a wall",
    "wall_share": "wall followed",
    "arrived_share": "arrived",
    "drift_arrived_share": "arrived on odometry",
    "drift_fitness": "SPL on odometry",
    "lost_share": "lost the line",
}
Shares = dict[str, float]


def share_text(key: str, value: float) -> str:
    return format(value, ".1%" if key.endswith("share") else ".3f")


@dataclass(frozen=True)
class Measurement:
    name: str
    fitness: float
    standard_error: float
    shares: Shares
    trials: int
    steps: int
    seconds: float  # simulating, without start-up
    scored: ScoredTrials = field(compare=False, repr=False)  # those worth looking at

    def as_table(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in ("shares", "scored")} | self.shares


@dataclass(frozen=True)
class RobotTrials:
    """A robot at a job in some places, under some conditions."""

    robot: Robot
    places: Sequence[Place]
    conditions: Conditions
    job: Job = FOLLOW_WALLS
    patience: int | None = None
    device: str = "cpu"
    threads: int | None = None

    @cached_property
    def simulator(self) -> Simulator:
        setup = self.robot, in_turn(self.places), self.conditions
        return Simulator(*setup, self.patience, self.threads, self.device, self.job)

    @cached_property
    def each_place(self) -> list["RobotTrials"]:
        return [replace(self, places=[place]) for place in self.places]

    def maze_of(self, seed: np.uint64) -> Maze:
        mazes = in_turn(self.places)
        return mazes[int(seed) % len(mazes)]

    def numbered(self, number: int, rng: np.random.Generator) -> tuple["RobotTrials", Seeds]:
        """Give the place and the one seed of the trial to which `measure` gives this number."""
        turn, place = divmod(number, len(self.places))
        return self.each_place[place], self._first_seeds(rng)[place] + np.uint64(turn)

    def _first_seeds(self, rng: np.random.Generator) -> list[Seeds]:
        return [fresh_seeds(1, rng) for _ in self.places]

    @property
    def distinct(self) -> int | None:
        """How many consecutive seeds cover all trials, or None if they are endless."""
        fixed = not self.conditions.noisy and not self.job.draws_trials
        return len(in_turn(self.places)) if fixed else None

    def fitness(self, outcomes: NDArray[Any]) -> Floats:
        return self.job.fitness(outcomes, self.conditions.steps)

    def summed_up(self, outcomes: NDArray[Any]) -> tuple[Estimate, float]:
        """Give the fitness in the reward's own units, and the share of trials with contact."""
        fitness, error, trials = Estimate.of(self.fitness(outcomes))
        estimate = Estimate(self.job.in_own_units(fitness), self.job.unit * error, trials)
        return estimate, float(np.mean(outcomes["contacts"] > 0))

    def play(self, programs: Driver, trials: int, rng: np.random.Generator) -> NDArray[Any]:
        """Give the outcomes of `trials` in each place, or of all that there are without noise."""
        seeds = fresh_seeds(self.distinct or trials * len(self.places), rng)
        return self.simulator.run(programs, seeds, counting=False).outcomes

    def estimate(
        self, programs: Driver, trials: int, rng: np.random.Generator
    ) -> tuple[Estimate, float]:
        return self.summed_up(self.play(programs, trials, rng))

    def measure(
        self, programs: Driver, trials: int, rng: np.random.Generator, own_shares: "OwnShares"
    ) -> list[Measurement]:
        """Give one measurement for each place. Places take turns in numbering trials, from 0."""
        count = len(self.places)
        places = enumerate(zip(self.each_place, self._first_seeds(rng), strict=True))
        return [
            each._measure(programs, first, range(at, count * trials, count), own_shares)
            for at, (each, first) in places
        ]

    def _measure(
        self, programs: Driver, first_seed: Seeds, numbers: range, own_shares: "OwnShares"
    ) -> Measurement:
        name, parts = name_of(self.places[0]), []
        self.simulator.run(programs, np.zeros(1, np.uint64), False)  # loads the kernel, untimed
        for done in range(0, len(numbers), _TRIALS_AT_ONCE):
            part = numbers[done : done + _TRIALS_AT_ONCE]
            seeds = np.arange(done, done + len(part), dtype=np.uint64)
            seeds += first_seed
            began = time.perf_counter()
            outcomes = self.simulator.run(programs, seeds, counting=False).outcomes
            cost = len(seeds), int(outcomes["steps"].sum()), time.perf_counter() - began
            (fitness, error, _), touched = self.summed_up(outcomes)
            shares = {"contact_share": touched} | own_shares(self, programs, seeds, outcomes)
            numbered = np.arange(part.start, part.stop, part.step)
            scored = thinned(scored_trials(numbered, self.fitness(outcomes), outcomes))
            parts.append(Measurement(name, fitness, error, shares, *cost, scored))
        return combine(parts, name)


# Gives a task's own measures from the trials in one place, a program, its seeds and their outcomes.
OwnShares = Callable[[RobotTrials, Driver, NDArray[np.uint64], NDArray[Any]], Shares]


def combine(rows: Sequence[Measurement], name: str = "all") -> Measurement:
    trials = sum(row.trials for row in rows)
    return Measurement(
        name=name,
        fitness=sum(row.fitness * row.trials for row in rows) / trials,
        standard_error=math.hypot(*(row.standard_error * row.trials for row in rows)) / trials,
        shares={
            key: sum(row.shares[key] * row.trials for row in rows) / trials
            for key in rows[0].shares
        },
        trials=trials,
        steps=sum(row.steps for row in rows),
        seconds=sum(row.seconds for row in rows),
        scored=thinned(np.concatenate([row.scored for row in rows])),
    )
