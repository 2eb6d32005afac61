"""Trials that the caller drives, a step at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pmbgnp.common.jit import kernel
from pmbgnp.controllers.gnp_controller.runtime.derived import Derived
from pmbgnp.sim.robot import stages
from pmbgnp.sim.robot.deciding import derive
from pmbgnp.sim.robot.grid import Floors
from pmbgnp.sim.robot.kernel import begin, park
from pmbgnp.sim.robot.programs import terms_of
from pmbgnp.sim.robot.records import LANES
from pmbgnp.sim.robot.scene import RobotScene, blank_states


class RobotEpisodes:
    """Robot trials that advance together, as `sim.paths.Episodes`.

    The outputs are the left and right speeds.
    """

    agents = 1

    def __init__(
        self,
        scene: RobotScene,
        seeds: NDArray[np.uint64],
        contact_cost: float,
        own_reward: Any,
        derived: tuple[Derived, ...],
    ) -> None:
        sensors = len(scene.curves)
        self.inputs = np.zeros((len(seeds), sensors + len(derived)), np.float32)
        self.rewards = np.zeros(len(seeds), np.float32)
        self.running = np.ones(len(seeds), np.bool_)
        self.steps = 0
        states, terms = blank_states(-(-len(seeds) // LANES)), terms_of(derived, sensors)
        self._arguments = (*scene, states, terms, seeds.copy(), contact_cost, own_reward)
        self.step(np.zeros((len(seeds), 2), np.float32))  # only senses
        self.steps = 0

    def step(self, outputs: NDArray[np.float32]) -> None:
        self.steps += _step(*self._arguments, outputs, self.inputs, self.rewards, self.running)


@kernel
def _step(
    floors: Floors,
    setups: NDArray[Any],
    curves: NDArray[np.float32],
    states: NDArray[Any],
    terms: NDArray[Any],
    seeds: NDArray[np.uint64],
    contact_cost: float,
    own_reward: Any,
    outputs: NDArray[np.float32],
    inputs: NDArray[np.float32],
    rewards: NDArray[np.float32],
    running: NDArray[np.bool_],
) -> int:
    """Make one move in every row, and give the number of rows that were running."""
    setup, moved = setups[0], 0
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
        stages.advance(state, setup, floors, curves, own_reward)
        derive(state, state.inputs, terms)
        for lane in range(lanes):
            row = first + lane
            moved += running[row]
            rewards[row] = (state.earned[lane] - contact_cost * state.contact[lane]) * running[row]
            running[row] &= not stages.is_over(state, setup, lane)
            for place in range(inputs.shape[1]):
                inputs[row, place] = state.inputs[place, lane]
    return moved
