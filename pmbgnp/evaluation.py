"""Measuring a policy: Eq. 3.18 over whole trials, with no training costs."""

import math
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from pmbgnp.common.documents import choice, whole
from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.controllers.gnp_controller.runtime.policy import TASK, Policy, parse_policy, task_of
from pmbgnp.evolution.runs.settings import Layer, changed
from pmbgnp.evolution.runs.stored import TaskPolicy, open_policy
from pmbgnp.evolution.tasks import user_code
from pmbgnp.evolution.tasks.base import Estimate, fresh_seeds
from pmbgnp.reports import task_report
from pmbgnp.sim.mazes.maze import HELD_OUT_MAZES, THESIS_MAZE, Maze, load_maze
from pmbgnp.sim.robot.conditions import PRESETS, Conditions
from pmbgnp.sim.robot.coverage import followed_share
from pmbgnp.sim.robot.own_reward import Reward, compile_reward
from pmbgnp.sim.robot.simulator import Programs, Simulator

_TRIALS_AT_ONCE = 500_000
_TRIALS_A_FAULT = 1_000  # at most, in each maze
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


class WallTrials(NamedTuple):
    policy: Policy
    mazes: list[Maze]
    conditions: Conditions
    device: str = "cpu"
    reward: Reward = Reward()

    def simulator(self, mazes: Sequence[Maze], threads: int | None) -> Simulator:
        robot, conditions = self.policy.robot, self.conditions
        return Simulator(robot, mazes, conditions, None, threads, self.device, self.reward.pointer)


class _Places(Struct, frozen=True):
    mazes: tuple[str, ...] = ()
    robot: str = ""
    preset: str = "standard"
    device: str = "cpu"
    reward: str = ""


def wall_trials(policy: Policy, changes: Sequence[Layer] = ()) -> WallTrials:
    """By default, the standard trial in the mazes that are kept out of training."""
    places, keys = _Places(), _Places.__struct_fields__
    for layer in changes:
        places = changed(places, layer.only(lambda key: key in keys))
    name = choice(places.preset, "preset", PRESETS)
    conditions = PRESETS[name]
    for layer in changes:
        conditions = changed(conditions, layer.only(lambda key: key not in keys))
    policy = replace(policy, robot=policy.robot_or(places.robot))
    references = places.mazes or ((THESIS_MAZE,) if name == "thesis" else HELD_OUT_MAZES)
    mazes = [load_maze(reference, policy.robot.maze_scale) for reference in references]
    reward = Reward()
    if places.reward:
        objects = {key: value for layer in changes for key, value in layer.objects.items()}
        with errors_from(f"the reward {places.reward}"):
            code = user_code.load(places.reward, user_code.find(places.reward), objects)
            reward = compile_reward(code)
    return WallTrials(policy, mazes, conditions, places.device, reward)


def open_any(
    document: Any, source: str, changes: Sequence[Layer], threads: int | None = None
) -> "WallTrials | TaskPolicy":
    with errors_from(source):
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
    faults: bool = False,
) -> dict[str, Any]:
    """The measures of a policy for any task."""
    whole(trials, "trials", 1, 10**9)
    opened = open_any(document, source, changes, threads)
    if isinstance(opened, TaskPolicy):
        if faults:
            raise InputError("faults can be measured only for a wall follower")
        return task_report.measure(opened, trials, seed)
    rows = measure(opened, trials, seed, threads)
    measures = {**asdict(combine(rows)), "mazes": [asdict(row) for row in rows]}
    if faults:
        from pmbgnp.faults import fitness_under_faults

        measures["faults"] = fitness_under_faults(
            opened, min(trials, _TRIALS_A_FAULT), seed, threads
        )
    return measures


def measure(
    setup: WallTrials, trials: int, seed: int = 0, threads: int | None = None
) -> list[Measurement]:
    """One measurement per maze."""
    rng = np.random.default_rng(seed)
    return [measure_in(setup.simulator([m], threads), m, setup, trials, rng) for m in setup.mazes]


def mean_fitness(setup: WallTrials, trials: int, seed: int, threads: int | None) -> float:
    """The fitness alone, with `trials` in each maze."""
    seeds = fresh_seeds(trials * len(setup.mazes), np.random.default_rng(seed))
    results = setup.simulator(setup.mazes, threads).run(Programs.of(setup.policy), seeds, False)
    mean = float(results.outcomes["reward"].mean(dtype=float) / setup.conditions.steps)
    return setup.reward.in_own_units(mean)


def measure_in(
    simulator: Simulator, maze: Maze, setup: WallTrials, trials: int, rng: np.random.Generator
) -> Measurement:
    programs, steps, parts = Programs.of(setup.policy), setup.conditions.steps, []
    traced = fresh_seeds(min(trials, max(1, _TRACED_STEPS // steps)), rng)
    followed = followed_share(maze, simulator.trace(programs, traced)[0])
    simulator.run(programs, traced[:1], counting=False)  # loads the kernel, outside the timing
    for done in range(0, trials, _TRIALS_AT_ONCE):
        seeds = fresh_seeds(min(_TRIALS_AT_ONCE, trials - done), rng)
        began = time.perf_counter()
        (outcomes,) = simulator.run(programs, seeds, counting=False).outcomes
        seconds = time.perf_counter() - began
        fitness = np.asarray(setup.reward.in_own_units(outcomes["reward"].astype(float) / steps))
        error = Estimate.of(fitness).standard_error
        shares = float(np.mean(outcomes["contacts"] > 0)), followed
        counts = len(seeds), int(outcomes["steps"].sum())
        parts.append(
            Measurement(maze.name, float(fitness.mean()), error, *shares, *counts, seconds)
        )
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
