"""Trials that the caller drives, a step at a time."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pmbgnp.common.errors import InputError
from pmbgnp.common.jit import kernel
from pmbgnp.controllers.gnp_controller.runtime.derived import Derived
from pmbgnp.sim.robot import stages
from pmbgnp.sim.robot.deciding import derive
from pmbgnp.sim.robot.grid import Floors
from pmbgnp.sim.robot.jobs.base import Job
from pmbgnp.sim.robot.kernel import begin, fill_frame, fill_outcome, park
from pmbgnp.sim.robot.programs import terms_of
from pmbgnp.sim.robot.records import FRAME, LANES, OUTCOME
from pmbgnp.sim.robot.replay import pay_frames
from pmbgnp.sim.robot.scene import RobotScene


class RobotEpisodes:
    """Robot trials that advance together, as `sim.paths.Episodes`.

    The inputs are the readings and then the `derived` ones, or those at the places `shown`. The
    outputs are the left and right speeds.
    """

    agents = 1

    def __init__(
        self,
        scene: RobotScene,
        job: Job,
        seeds: NDArray[np.uint64],
        contact_cost: float,
        derived: tuple[Derived, ...],
        shown: Sequence[int] | None,
    ) -> None:
        rows = np.arange(scene.readings + len(derived)) if shown is None else np.array(shown)
        self.inputs = np.zeros((len(seeds), len(rows)), np.float32)
        self.rewards = np.zeros(len(seeds), np.float32)
        self.running = np.ones(len(seeds), np.bool_)
        self.outcomes = np.zeros(len(seeds), OUTCOME)  # each is filled as its trial ends
        self.steps = 0
        self._scene, self._job, self._seeds = scene, job, seeds.copy()
        self._states, visited = scene.blank_blocks(-(-len(seeds) // LANES))
        self._pose_fields = [self._states[name] for name in ("x", "y", "cos", "sin")]
        self._origins = scene.floors.origins[seeds % np.uint64(len(scene.floors.origins))].tolist()
        terms = terms_of(derived, scene.readings)
        self._outputs = np.zeros((len(seeds), 2), np.float32)
        given = *scene, self._states, visited, terms, rows, self._seeds, float(contact_cost)
        results = self.inputs, self.rewards, self.running, self.outcomes
        self._arguments = (*given, self._outputs, *results)
        _step(*self._arguments)  # only senses
        self._step = _with_known_types(_step)

    def step(self, outputs: ArrayLike) -> None:
        self._outputs[:] = outputs
        moved, paid = self._step(*self._arguments)
        self.steps += moved
        if not math.isfinite(paid):
            self._check(self.rewards)

    def _check(self, rewards: NDArray[np.float32]) -> None:
        if not np.isfinite(rewards).all():
            raise InputError(self._job.failure(self._scene.setups[0]))

    def pose(self, row: int) -> tuple[float, float, float]:
        """Give one trial's x, y and heading, far sooner than `frames` would."""
        (x, y, cos, sin), (left, bottom) = self._pose_fields, self._origins[row]
        at = divmod(row, LANES)
        return left + x.item(at), bottom + y.item(at), math.atan2(sin.item(at), cos.item(at))

    def goal(self, row: int) -> tuple[float, float]:
        """Give one trial's goal, or NaN."""
        at, (left, bottom) = divmod(row, LANES), self._origins[row]
        return left + self._states["goal_x"].item(at), bottom + self._states["goal_y"].item(at)

    def was_ended(self, row: int) -> bool:
        """Say whether its job or a contact has ended a trial, and not a lack of time."""
        return bool(self._states["ended"][divmod(row, LANES)])

    def frames(self) -> NDArray[Any]:
        """Give each trial's FRAME for the last step."""
        frames = np.zeros(len(self._seeds), FRAME)
        _fill_frames(self._scene.setups, self._states, frames)
        return self._scene.in_mazes(frames[:, None], self._seeds)[:, 0]

    def replay(self, frames: NDArray[Any]) -> NDArray[Any]:
        """Play these fresh trials out as FRAME records have them, and give their outcomes.

        The frames, (trials, steps + 1), get their rewards, and repeat the last after a trial's end.
        """
        floors, setups, _, states, visited, *_ = self._arguments
        origins = floors.origins[self._seeds % np.uint64(len(floors.origins))]
        for block, first in enumerate(range(0, len(frames), LANES)):
            rows = origins[first:], frames[first:].view(FRAME), self.outcomes[first:]
            pay_frames(floors, setups[0], states[block], visited[block], *rows)
        self._check(self.outcomes["reward"])
        self.running[:] = False
        return self.outcomes


def _with_known_types(function: Any) -> Callable[..., Any]:
    """Give a kernel's only compiled form, for arguments that it has just been called with.

    Finding their types again would take longer than a step of one trial.
    """
    forms = [each.entry_point for each in getattr(function, "overloads", {}).values()]
    known: Callable[..., Any] = forms[0] if len(forms) == 1 else function
    return known


@kernel
def _fill_frames(setups: NDArray[Any], states: NDArray[Any], frames: NDArray[Any]) -> None:
    for row in range(len(frames)):
        fill_frame(frames[row], states[row // LANES], setups[0], row % LANES)


@kernel
def _step(
    floors: Floors,
    setups: NDArray[Any],
    curves: NDArray[np.float32],
    states: NDArray[Any],
    visited: NDArray[np.uint32],
    terms: NDArray[Any],
    shown: NDArray[np.intp],
    seeds: NDArray[np.uint64],
    contact_cost: float,
    outputs: NDArray[np.float32],
    inputs: NDArray[np.float32],
    rewards: NDArray[np.float32],
    running: NDArray[np.bool_],
    outcomes: NDArray[Any],
) -> tuple[int, float]:
    """Make one move in every row. Give the number that were running, and the sum of rewards."""
    setup, moved, paid = setups[0], 0, 0.0
    for block in range(len(states)):
        state, first = states[block], block * LANES
        lanes = min(LANES, len(seeds) - first)
        if state.columns[0] == 0:
            park(state)
            for lane in range(lanes):
                begin(state, lane, setup, floors, seeds[first + lane])
                state.trial[lane] = first + lane
        for lane in range(lanes):
            for wheel in range(2):
                state.wheels[wheel, lane] = outputs[first + lane, wheel] * running[first + lane]
        stages.advance(state, setup, floors, curves, visited[block])
        derive(state, state.inputs, terms)
        for lane in range(lanes):
            row = first + lane
            moved += running[row]
            rewards[row] = (state.earned[lane] - contact_cost * state.contact[lane]) * running[row]
            paid += rewards[row]
            if running[row] and stages.is_over(state, setup, lane):
                running[row] = False
                fill_outcome(outcomes[row], state, lane)
            for place in range(inputs.shape[1]):
                inputs[row, place] = state.inputs[shown[place], lane]
    return moved, paid
