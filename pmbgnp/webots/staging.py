"""A policy's task in one venue, and where its robot is put for someone to watch."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.evolution.runs.layers import Layer, flag_layers
from pmbgnp.evolution.runs.opening import task_of
from pmbgnp.evolution.tasks.base import fresh_seeds
from pmbgnp.evolution.tasks.robots.settings import RobotSettings
from pmbgnp.evolution.tasks.robots.task import RobotTask
from pmbgnp.webots.venues import Staging, Venue

_ENDLESS = 100_000  # steps


def task_in(
    venue: Venue,
    policy: StoredPolicy,
    source: str,
    assignments: Sequence[str] | None = None,
    **settings: Any,
) -> RobotTask:
    """Build the task that measures a policy in a venue. `assignments` override `settings`."""
    given = {"mazes": [venue.entry], "goal": venue.goal}
    layers = [Layer("the venue", settings), *flag_layers(given, assignments)]
    task = task_of(policy, source, layers)
    if not isinstance(task, RobotTask):
        raise InputError(f"{source}: a policy for {policy.task} cannot be measured in Webots")
    if list(task.settings.mazes) != [venue.entry] or task.settings.robot:
        raise InputError("--set: give the maze and robot with --maze, --world and --robot")
    return task


def staged_to_watch(venue: Venue, policy: StoredPolicy, source: str, seed: int) -> Staging:
    """Give the maze, and a start and a goal if the policy depends on them.

    These are the maze's own, or else are drawn as in a trial.
    """
    if not (policy.needs_goal or policy.reads_ground):
        return Staging(venue.maze())
    plain = {k: v for k, v in policy.settings.items() if k not in RobotSettings.CODE_KEYS}
    trials = task_in(venue, replace(policy, settings=plain), source, steps=_ENDLESS).trials
    maze, seeds = trials.places[0][0], fresh_seeds(1, np.random.default_rng(seed))
    fixed = replace(trials, conditions=structs.replace(trials.conditions, start="fixed"))
    drawn = replace(trials, conditions=structs.replace(trials.conditions, start="near-wall"))
    try:
        (frame,) = (fixed if maze.start else drawn).simulator.starts(seeds)
    except InputError:
        if policy.needs_goal:
            raise
        (frame,) = drawn.simulator.starts(seeds)  # the maze's start is not on its line
    start = tuple(round(float(frame[name]), 5) for name in ("x", "y", "heading"))
    goal = maze.goal or (round(float(frame["goal_x"]), 3), round(float(frame["goal_y"]), 3))
    if not policy.needs_goal:
        return Staging(maze, [start])
    return Staging(replace(maze, goal=goal), [start], [goal])
