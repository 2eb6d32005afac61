"""Khepera trials that the caller drives, a step at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pmbgnp.common.jit import kernel
from pmbgnp.sim.robot import stages
from pmbgnp.sim.robot.grid import World
from pmbgnp.sim.robot.kernel import begin, park
from pmbgnp.sim.robot.records import LANES, SENSOR_COUNT, STATE


class KheperaEpisodes:
    """Implements `sim.paths.Episodes`. The outputs are the left and right speeds."""

    agents = 1

    def __init__(
        self,
        world: World,
        setups: NDArray[Any],
        seeds: NDArray[np.uint64],
        contact_cost: float,
        own_reward: Any,
    ) -> None:
        self.inputs = np.zeros((len(seeds), SENSOR_COUNT), np.float32)
        self.rewards = np.zeros(len(seeds), np.float32)
        self.running = np.ones(len(seeds), np.bool_)
        self.steps = 0
        states = np.zeros(-(-len(seeds) // LANES), STATE)
        self._arguments = (world, setups, states, seeds.copy(), contact_cost, own_reward)
        self.step(np.zeros((len(seeds), 2), np.float32))  # only senses
        self.steps = 0

    def step(self, outputs: NDArray[np.float32]) -> None:
        self.steps += _step(*self._arguments, outputs, self.inputs, self.rewards, self.running)


@kernel
def _step(
    world: World,
    setups: NDArray[Any],
    states: NDArray[Any],
    seeds: NDArray[np.uint64],
    contact_cost: float,
    own_reward: Any,
    outputs: NDArray[np.float32],
    inputs: NDArray[np.float32],
    rewards: NDArray[np.float32],
    running: NDArray[np.bool_],
) -> int:
    setup, moved = setups[0], 0
    for block in range(len(states)):
        state, first = states[block], block * LANES
        lanes = min(LANES, len(seeds) - first)
        if state.columns[0] == 0:
            park(state)
            for lane in range(lanes):
                begin(state, lane, setup, world, seeds[first + lane])
                state.trial[lane] = first + lane
        slots = 0
        for lane in range(lanes):
            slots = max(slots, state.wall_count[lane])
            for wheel in range(2):
                state.wheels[wheel, lane] = outputs[first + lane, wheel] * running[first + lane]
        stages.move(state, setup)
        stages.collide(state, setup, world, slots)
        stages.cast_rays(state, setup, stages.locate(state, world))
        stages.read_sensors(state, setup)
        stages.score(state, setup, own_reward)
        for lane in range(lanes):
            row = first + lane
            moved += running[row]
            rewards[row] = (state.earned[lane] - contact_cost * state.contact[lane]) * running[row]
            running[row] &= not stages.is_over(state, setup, lane)
            for sensor in range(SENSOR_COUNT):
                inputs[row, sensor] = state.readings[sensor, lane]
    return moved
