"""The same trials, and the same sensor readings, in Webots and in the built-in simulator."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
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
from pmbgnp.sim.mazes.maze import THESIS_MAZE, Maze, load_maze
from pmbgnp.sim.robot.conditions import PRESETS
from pmbgnp.sim.robot.simulator import Programs, Simulator
from pmbgnp.webots.process import run_world
from pmbgnp.webots.project import write_project
from pmbgnp.webots.staging import task_in
from pmbgnp.webots.venues import RebuiltMaze, Staging, Venue

SENSOR_TOLERANCE = 30  # counts, or 1.5 mm
_POSES = 12
_MOST_STEPS = 1_500_000  # in all trials, whose records pass through one JSON file


class WebotsLaunch(NamedTuple):
    """How Webots is started, and the folder for its project."""

    webots: Path
    folder: Path
    headless: bool
    timeout: float


class PlayedTrials(NamedTuple):
    frames: NDArray[Any]  # FRAME records, (trials, steps + 1)
    outcomes: NDArray[Any]


class Comparison:
    """A policy's own trial and reward in one venue. `assignments` change their settings."""

    def __init__(
        self, policy: StoredPolicy, source: str, venue: Venue, assignments: Sequence[str] | None
    ) -> None:
        self._build = partial(task_in, venue, policy, source, assignments)
        self.task = self._build()
        settings = self.task.settings
        if settings.steps > MAX_PATH_STEPS:
            raise InputError(f"a trial in Webots has at most {MAX_PATH_STEPS} steps; --set steps=N")
        # So that the controller's own result has the same reward.
        scoring = {key: getattr(settings, key, None) for key in ("band", "side", "reward")}
        own = policy.settings | {key: value for key, value in scoring.items() if value is not None}
        self._policy, self._venue = replace(policy, settings=own), venue
        self.maze = self.task.trials.places[0][0]
        self.trial_seconds = settings.steps * policy.robot.step_length

    def play(self, launch: WebotsLaunch, count: int, seed: int) -> dict[str, PlayedTrials]:
        """Give each side's trials, from the same starts and to the same goals.

        Where the robot in Webots goes by its wheels, so does the simulated one.
        """
        seeds, steps = fresh_seeds(count, np.random.default_rng(seed)), self.task.settings.steps
        if count * steps > _MOST_STEPS:
            raise InputError(f"at most {_MOST_STEPS // steps} trials of {steps} steps can be kept")
        starts = self.task.trials.simulator.starts(seeds)
        result = _play(launch, self._policy, self._venue, self.maze, steps, starts)
        if result["odometry"]:
            with warnings.catch_warnings(action="ignore"):  # they have been given
                self.task = self._build(drift_share=1.0)
        simulator, programs = self.task.trials.simulator, Programs.of(self._policy)
        logged = _frames_of(result["trials"], starts, steps)
        (outcomes,) = simulator.run(programs, seeds, counting=False).outcomes
        return {
            "webots": PlayedTrials(logged, simulator.episodes(seeds).replay(logged)),
            "simulator": PlayedTrials(simulator.trace(programs, seeds)[0], outcomes),
        }

    def scores(self, outcomes: NDArray[Any]) -> dict[str, float]:
        estimate, touched = self.task.trials.summed_up(outcomes)
        return {"fitness": estimate.fitness, "contact_share": touched} | self.task.shares_in(
            outcomes
        )


def _frames_of(trials: list[dict[str, Any]], starts: NDArray[Any], steps: int) -> NDArray[Any]:
    """Give the controller's records as FRAME records. A robot that has stopped stays as it is."""
    frames = np.zeros((len(starts), steps + 1), starts.dtype)
    frames[:] = starts[:, None]
    for row, trial in zip(frames[:, 1:], trials, strict=True):
        if not trial["steps"]:
            continue
        at = np.minimum(np.arange(steps), trial["steps"] - 1)
        path, sensed = np.array(trial["path"][1:], float)[at], np.array(trial["sensed"])[at]
        sensed[trial["steps"] :, :2] = 0
        row["x"], row["y"], row["heading"], _, row["contact"] = path.T
        row["left"], row["right"] = sensed.T[:2]
        row["believed_x"], row["believed_y"], row["believed_heading"] = sensed.T[2:5]
        row["readings"] = sensed[:, 5:]
    return frames


def sensor_readings(launch: WebotsLaunch, protos: Path | None) -> tuple[NDArray[Any], NDArray[Any]]:
    """Give what a Khepera1 reads in Webots at set poses, and what its profile says it should."""
    policy, maze = load_policy(EXAMPLE_POLICY), load_maze(THESIS_MAZE)
    venue = RebuiltMaze(policy, THESIS_MAZE, "webots-khepera1", protos)
    conditions = structs.replace(PRESETS["thesis"], start="near-wall", steps=1)
    starts = Simulator(venue.body, [maze], conditions).starts(np.arange(_POSES, dtype=np.uint64))
    trials = _play(launch, policy, venue, maze, 0, starts)["trials"]
    return np.array([trial["first_readings"] for trial in trials]), starts["readings"]


def _play(
    launch: WebotsLaunch,
    policy: StoredPolicy,
    venue: Venue,
    maze: Maze,
    steps: int,
    starts: NDArray[Any],
) -> dict[str, Any]:
    poses = starts[["x", "y", "heading"]].tolist()
    goals = starts[["goal_x", "goal_y"]].tolist() if policy.needs_goal else []
    world = write_project(launch.folder, policy, venue, Staging(maze, poses, goals, steps))
    return run_world(launch.webots, world, venue.robot_kind, launch.headless, launch.timeout)
