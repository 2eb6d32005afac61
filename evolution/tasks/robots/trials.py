"""Measuring a robot over whole trials, with no training costs."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.evolution.programs.graphs import Floats
from pmbgnp.evolution.tasks.base import Estimate, fresh_seeds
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


@dataclass(frozen=True)
class Measurement:
    name: str
    fitness: float
    standard_error: float
    shares: Shares
    trials: int
    steps: int
    seconds: float  # simulating, without start-up

    def as_table(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if key != "shares"} | self.shares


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
        """Give one measurement for each place."""
        each_place = (replace(self, places=[place]) for place in self.places)
        return [each._measure(programs, trials, rng, own_shares) for each in each_place]

    def _measure(
        self, programs: Driver, trials: int, rng: np.random.Generator, own_shares: "OwnShares"
    ) -> Measurement:
        name, parts = name_of(self.places[0]), []
        self.simulator.run(programs, np.zeros(1, np.uint64), False)  # loads the kernel, untimed
        for done in range(0, trials, _TRIALS_AT_ONCE):
            seeds = fresh_seeds(min(_TRIALS_AT_ONCE, trials - done), rng)
            began = time.perf_counter()
            outcomes = self.simulator.run(programs, seeds, counting=False).outcomes
            cost = len(seeds), int(outcomes["steps"].sum()), time.perf_counter() - began
            (fitness, error, _), touched = self.summed_up(outcomes)
            shares = {"contact_share": touched} | own_shares(self, programs, seeds, outcomes)
            parts.append(Measurement(name, fitness, error, shares, *cost))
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
    )
