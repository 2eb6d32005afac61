"""The same trials, and the same sensor readings, in Webots and in the built-in simulator."""

from collections.abc import Sequence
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
from pmbgnp.evolution.runs.layers import flag_layers
from pmbgnp.evolution.runs.opening import task_of
from pmbgnp.evolution.tasks.base import fresh_seeds
from pmbgnp.evolution.tasks.robots.wall_following import WallFollowing
from pmbgnp.sim.mazes.maze import THESIS_MAZE, Maze, load_maze
from pmbgnp.sim.robot.conditions import PRESETS
from pmbgnp.sim.robot.jobs.own import OwnReward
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


class Comparison:
    """A policy's own trial and reward in one venue. `assignments` change their settings."""

    def __init__(
        self, policy: StoredPolicy, source: str, venue: Venue, assignments: Sequence[str] | None
    ) -> None:
        task = task_of(policy, source, flag_layers({"mazes": [venue.entry]}, assignments))
        if not isinstance(task, WallFollowing):
            raise InputError(f"{source}: a policy for {policy.task} cannot be measured in Webots")
        settings = task.settings
        if list(settings.mazes) != [venue.entry] or settings.robot:
            raise InputError("--set: give the maze and robot with --maze, --world and --robot")
        if settings.steps > MAX_PATH_STEPS:
            raise InputError(f"a trial in Webots has at most {MAX_PATH_STEPS} steps; --set steps=N")
        scoring = {key: getattr(settings, key) for key in ("band", "side", "reward")}
        self._policy = replace(policy, settings=policy.settings | scoring)
        self._venue, self._trials = venue, task.trials
        self.maze, self.measured = task.trials.places[0][0], task.description()
        self.trial_seconds = settings.steps * policy.robot.step_length

    def frames(self, launch: WebotsLaunch, count: int, seed: int) -> dict[str, NDArray[Any]]:
        """Give each side's frames, (trials, steps + 1), from the same starts."""
        seeds, reward = fresh_seeds(count, np.random.default_rng(seed)), self._trials.job
        (built_in,) = self._trials.simulator.trace(Programs.of(self._policy), seeds)
        steps = self._trials.conditions.steps
        result = _play(launch, self._policy, self._venue, self.maze, steps, built_in[:, 0])
        paths = np.array([trial["path"] for trial in result], float)
        in_webots = np.zeros_like(built_in)
        in_webots["played"] = True
        for column, name in enumerate(("x", "y", "heading", "reward", "contact")):
            in_webots[name] = paths[..., column]
        if isinstance(reward, OwnReward):  # which the controller does not have
            for frames, trial in zip(in_webots[:, 1:], result, strict=True):
                sensed = zip(trial["sensed"], frames["contact"].tolist(), strict=True)
                earned = [reward.function(*row[:2], tuple(row[2:]), hit) for row, hit in sensed]
                frames["reward"] = (np.array(earned) - reward.zero) / reward.unit
        return {"webots": in_webots, "simulator": built_in}

    def scores(self, frames: NDArray[Any]) -> dict[str, float]:
        return {
            "fitness": self._trials.job.in_own_units(float(frames["reward"][:, 1:].mean())),
            "contact_share": float(frames["contact"].any(axis=1).mean()),
        }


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
