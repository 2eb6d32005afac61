"""The same trials, and the same sensor readings, in Webots and in the built-in simulator."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from pmbgnp.bundle import EXAMPLE_POLICY
from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.controllers.gnp_controller.runtime.policy_file import load_policy
from pmbgnp.controllers.gnp_controller.runtime.webots_scoring import MAX_PATH_STEPS
from pmbgnp.evolution.tasks.base import fresh_seeds
from pmbgnp.evolution.tasks.walls.trials import WallTrials
from pmbgnp.sim.mazes.maze import THESIS_MAZE, Maze, load_maze
from pmbgnp.sim.robot.conditions import PRESETS
from pmbgnp.sim.robot.simulator import Programs, Simulator
from pmbgnp.webots.process import run_world
from pmbgnp.webots.project import write_project
from pmbgnp.webots.venues import RebuiltMaze, Venue

SENSOR_TOLERANCE = 30  # counts, or 1.5 mm
_POSES = 12


class WebotsLaunch(NamedTuple):
    """How Webots is started, and the folder for its project."""

    webots: Path
    folder: Path
    headless: bool
    timeout: float


def replay(
    launch: WebotsLaunch,
    policy: StoredPolicy,
    venue: Venue,
    trials: WallTrials,
    count: int,
    seed: int,
    own_reward: Callable[..., float] | None = None,
) -> dict[str, NDArray[Any]]:
    """Give each side's frames, (trials, steps + 1), from the same starts.

    Rewards are on the kernel's scale, which `trials.reward` turns into a user's own units.
    """
    steps = trials.conditions.steps
    if steps > MAX_PATH_STEPS:
        raise InputError(f"a trial in Webots has at most {MAX_PATH_STEPS} steps; add --set steps=N")
    seeds = fresh_seeds(count, np.random.default_rng(seed))
    (built_in,) = trials.simulator().trace(Programs.of(policy), seeds)
    result = _play(launch, policy, venue, trials.mazes[0], steps, built_in[:, 0])
    paths = np.array([trial["path"] for trial in result], float)
    in_webots = np.zeros_like(built_in)
    for column, name in enumerate(("x", "y", "heading", "reward", "contact")):
        in_webots[name] = paths[..., column]
    if own_reward:
        for frames, trial in zip(in_webots[:, 1:], result, strict=True):
            sensed = zip(trial["sensed"], frames["contact"].tolist(), strict=True)
            earned = np.array([own_reward(*row[:2], tuple(row[2:]), hit) for row, hit in sensed])
            frames["reward"] = (earned - trials.reward.zero) / trials.reward.unit
    return {"webots": in_webots, "simulator": built_in}


def sensor_readings(launch: WebotsLaunch, protos: Path | None) -> tuple[NDArray[Any], NDArray[Any]]:
    """Give what a Khepera1 reads in Webots at set poses, and what its profile says it should."""
    policy, maze = load_policy(EXAMPLE_POLICY), load_maze(THESIS_MAZE)
    venue = RebuiltMaze(policy, THESIS_MAZE, "webots-khepera1", protos)
    conditions = structs.replace(PRESETS["thesis"], start="near-wall", steps=1)
    starts = Simulator(venue.body, [maze], conditions).starts(np.arange(_POSES, dtype=np.uint64))
    result = _play(launch, policy, venue, maze, 0, starts)
    return np.array([trial["first_readings"] for trial in result]), starts["readings"]


def _play(
    launch: WebotsLaunch,
    policy: StoredPolicy,
    venue: Venue,
    maze: Maze,
    steps: int,
    starts: NDArray[Any],
) -> list[dict[str, Any]]:
    poses = starts[["x", "y", "heading"]].tolist()
    world = write_project(launch.folder, policy, venue, maze, steps, poses)
    result = run_world(launch.webots, world, venue.robot_kind, launch.headless, launch.timeout)
    return list(result["trials"])
