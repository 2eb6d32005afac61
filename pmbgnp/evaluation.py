"""Measuring a policy: Eq. 3.18 over whole trials, with no training costs."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from controllers.gnp_controller.runtime.documents import choice
from controllers.gnp_controller.runtime.policy import Policy
from evolution.settings import assignment_layer, changed
from evolution.tasks.base import fresh_seeds
from sim.maze import HELD_OUT_MAZES, THESIS_MAZE, Maze, load_maze
from sim.presets import PRESETS, Conditions
from sim.simulator import Programs, Simulator

_TRIALS_AT_ONCE = 500_000


@dataclass(frozen=True)
class Measurement:
    name: str
    fitness: float
    standard_error: float
    contact_share: float  # of trials that touched a wall
    trials: int
    steps: int
    seconds: float  # simulating, without start-up


def trial_setup(
    policy: Policy, references: Sequence[str] | None, preset: str, assignments: Sequence[str] = ()
) -> tuple[list[Maze], Conditions]:
    name = choice(preset, "preset", PRESETS)
    default = (THESIS_MAZE,) if name == "thesis" else HELD_OUT_MAZES
    return [
        load_maze(reference, policy.robot.maze_scale) for reference in references or default
    ], changed(PRESETS[name], assignment_layer(assignments))


def measure(
    policy: Policy,
    mazes: Sequence[Maze],
    conditions: Conditions,
    trials: int,
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
) -> list[Measurement]:
    """One measurement per maze."""
    rng = np.random.default_rng(seed)
    simulators = (
        Simulator(policy.robot, [maze], conditions, threads=threads, device=device)
        for maze in mazes
    )
    return [
        measure_in(simulator, maze.name, policy, conditions.steps, trials, rng)
        for maze, simulator in zip(mazes, simulators, strict=True)
    ]


def measure_in(
    simulator: Simulator,
    name: str,
    policy: Policy,
    steps: int,
    trials: int,
    rng: np.random.Generator,
) -> Measurement:
    programs, parts = Programs.of(policy), []
    simulator.run(programs, np.zeros(1, np.uint64), counting=False)  # loads the kernel, untimed
    for done in range(0, trials, _TRIALS_AT_ONCE):
        seeds = fresh_seeds(min(_TRIALS_AT_ONCE, trials - done), rng)
        began = time.perf_counter()
        (outcomes,) = simulator.run(programs, seeds, counting=False).outcomes
        seconds = time.perf_counter() - began
        fitness = outcomes["reward"].astype(float) / steps
        error = float(fitness.std()) / math.sqrt(max(1, len(seeds) - 1))
        touched, total = float(np.mean(outcomes["contacts"] > 0)), int(outcomes["steps"].sum())
        parts.append(
            Measurement(name, float(fitness.mean()), error, touched, len(seeds), total, seconds)
        )
    return combine(parts, name)


def combine(rows: Sequence[Measurement], name: str = "all") -> Measurement:
    trials = sum(row.trials for row in rows)
    return Measurement(
        name=name,
        fitness=sum(row.fitness * row.trials for row in rows) / trials,
        standard_error=math.hypot(*(row.standard_error * row.trials for row in rows)) / trials,
        contact_share=sum(row.contact_share * row.trials for row in rows) / trials,
        trials=trials,
        steps=sum(row.steps for row in rows),
        seconds=sum(row.seconds for row in rows),
    )
