"""Measuring a policy: Eq. 3.18 over whole trials, with no training costs."""

import math
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from controllers.gnp_controller.runtime.documents import blame, choice, whole
from controllers.gnp_controller.runtime.policy import TASK, Policy, parse_policy, task_of
from controllers.gnp_controller.runtime.robot import load_robot
from evolution.settings import Layer, changed
from evolution.stored import TaskPolicy, open_policy
from evolution.tasks.base import fresh_seeds
from pmbgnp import task_report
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


class WallTrials(NamedTuple):
    policy: Policy
    mazes: list[Maze]
    conditions: Conditions
    device: str


class _Places(Struct, frozen=True):
    mazes: tuple[str, ...] = ()
    robot: str = ""
    preset: str = "standard"
    device: str = "cpu"


def wall_trials(policy: Policy, changes: Sequence[Layer] = ()) -> WallTrials:
    """By default, the standard trial in the mazes that are kept out of training."""
    places, keys = _Places(), _Places.__struct_fields__
    for layer in changes:
        places = changed(places, layer.only(lambda key: key in keys))
    name = choice(places.preset, "preset", PRESETS)
    conditions = PRESETS[name]
    for layer in changes:
        conditions = changed(conditions, layer.only(lambda key: key not in keys))
    policy = replace(policy, robot=load_robot(places.robot)) if places.robot else policy
    references = places.mazes or ((THESIS_MAZE,) if name == "thesis" else HELD_OUT_MAZES)
    mazes = [load_maze(reference, policy.robot.maze_scale) for reference in references]
    return WallTrials(policy, mazes, conditions, places.device)


def open_any(
    document: Any, source: str, changes: Sequence[Layer], threads: int | None = None
) -> "WallTrials | TaskPolicy":
    with blame(source):
        policy = parse_policy(document) if task_of(document) == TASK else None
    return (
        wall_trials(policy, changes) if policy else open_policy(document, source, changes, threads)
    )


def evaluate(
    document: Any,
    source: str,
    changes: Sequence[Layer],
    trials: int,
    seed: int,
    threads: int | None,
) -> dict[str, Any]:
    """The measures of a policy for any task."""
    whole(trials, "trials", 1, 10**9)
    opened = open_any(document, source, changes, threads)
    if isinstance(opened, TaskPolicy):
        return task_report.measure(opened, trials, seed)
    policy, mazes, conditions, device = opened
    rows = measure(policy, mazes, conditions, trials, seed, threads, device)
    return {**asdict(combine(rows)), "mazes": [asdict(row) for row in rows]}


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
