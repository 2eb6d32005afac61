"""The trials that `evaluate` numbers, played again."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from msgspec import structs
from numpy.typing import NDArray

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.evolution.tasks.base import Seeds
from pmbgnp.evolution.tasks.robots import standouts
from pmbgnp.evolution.tasks.robots.task import RobotTask
from pmbgnp.evolution.tasks.robots.trials import Measurement, RobotTrials, combine
from pmbgnp.figures.styles import style_of
from pmbgnp.machines.machine import Machine
from pmbgnp.recordings.recording import Decisions, Recording, as_written, outcome_words
from pmbgnp.sim.mazes.maze import Maze
from pmbgnp.sim.robot.drivers import driver_of
from pmbgnp.sim.robot.lockstep import RobotEpisodes


class NumberedTrials:
    """A policy's trials under one `seed`. They are ranked among the first `count` in each place."""

    def __init__(
        self,
        task: RobotTask,
        trials: RobotTrials,
        policy: StoredPolicy,
        machine: Machine | None,
        count: int,
        seed: int,
    ) -> None:
        self.trials, self.count = trials, 1 if trials.distinct == len(trials.places) else count
        self._task, self._driver, self._machine, self._seed = task, driver_of(policy), machine, seed

    @cached_property
    def measurements(self) -> list[Measurement]:
        rng = np.random.default_rng(self._seed)
        return self.trials.measure(self._driver, self.count, rng, self._task.own_shares)

    @cached_property
    def total(self) -> Measurement:
        return combine(self.measurements)

    def standouts(self) -> dict[str, int]:
        """Give the numbers of the typical and the worst trial, and of others that went wrong."""
        scored, failure = self.total.scored, self._task.failure_words
        named = {words: rank(scored) for words, rank in standouts.RANKS.items()}
        sorts = {"touched a wall": standouts.touched(scored), failure: standouts.failed(scored)}
        for words, numbers in sorts.items():
            if words and (others := [each for each in numbers if each not in named.values()]):
                named[words] = others[0]
        return named

    def _place_and_seed(self, number: int) -> tuple[RobotTrials, Seeds]:
        return self.trials.numbered(number, np.random.default_rng(self._seed))

    def frames(self, number: int) -> tuple[Maze, NDArray[Any]]:
        """Give a trial's maze, and a FRAME for each step that it may take."""
        trials, seeds = self._place_and_seed(number)
        return trials.maze_of(seeds[0]), trials.simulator.trace(self._driver, seeds)[0, 0]

    def recording(self, number: int) -> Recording:
        (trials, seeds), (maze, frames) = self._place_and_seed(number), self.frames(number)
        frames, job, machine = frames[frames["played"]], trials.job, self._machine
        # The kernel derives inputs again, since rounding them otherwise could fire other rules.
        episodes = trials.simulator.episodes(seeds, 0.0, machine.policy.derived if machine else ())
        inputs = _inputs_along(episodes, np.column_stack([frames["left"], frames["right"]])[1:])
        fitness = job.in_own_units(trials.fitness(episodes.outcomes)[0])
        failure = "" if episodes.outcomes["succeeded"][0] else self._task.failure_words
        return Recording(
            name=f"trial {number} in {maze.name}",
            outcome=outcome_words(f"{self._task.fitness_words} {fitness:.3g}", frames, failure),
            robot=trials.robot,
            maze=maze,
            style=style_of(self._task),
            frames=frames,
            times=np.arange(len(frames), dtype=np.float64) * trials.robot.step_length,
            rewards=job.zero + job.unit * frames["reward"][1:],
            decisions=Decisions.on(machine, as_written(inputs)) if machine else None,
        )


def _inputs_along(episodes: RobotEpisodes, speeds: NDArray[Any]) -> list[NDArray[np.float32]]:
    """Drive one trial at these speeds, and give its inputs before each step."""
    inputs = []
    for both in speeds:
        inputs.append(episodes.inputs[0].copy())
        episodes.step(both)
    return inputs


def only_maze(trials: RobotTrials, what: str) -> Maze:
    (maze, *others), *other_places = trials.places
    if others or other_places:
        raise InputError(f"{what} lies in one maze, so give that with --maze")
    return maze


def starting_from(trials: RobotTrials, pose: tuple[float, float, float]) -> RobotTrials:
    """Give the same trials, with their noise, from one pose."""
    maze, (x, y, _) = only_maze(trials, "a start"), pose
    if not shapely.contains_xy(maze.space, x, y):
        raise InputError(f"the start ({x:g}, {y:g}) is not on the free floor of {maze.name}")
    conditions = structs.replace(trials.conditions, start="fixed")
    return replace(trials, places=[(replace(maze, start=pose),)], conditions=conditions)
