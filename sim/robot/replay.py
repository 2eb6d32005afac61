"""Paying for steps that were driven elsewhere, such as in Webots, by the job's own stage."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pmbgnp.common.jit import inlined, kernel
from pmbgnp.sim.robot import moving, stages
from pmbgnp.sim.robot.grid import Floors, chain_at, nearest_offset
from pmbgnp.sim.robot.kernel import fill_outcome
from pmbgnp.sim.robot.records import LANES


@kernel
def pay_frames(
    floors: Floors,
    setup: Any,
    state: Any,
    visited: NDArray[np.uint32],
    origins: NDArray[np.float64],
    frames: NDArray[Any],
    outcomes: NDArray[Any],
) -> None:
    """Take one block of begun trials through their FRAME records, (trials, steps + 1).

    Each frame gets its reward, and those after a trial's end repeat its last. `origins` holds the
    corner of each trial's grid.
    """
    trials = min(len(frames), LANES)
    for step in range(1, frames.shape[1]):
        for lane in range(trials):
            _put(state, lane, setup, origins[lane], frames[lane, step])
        moving.find_cells(state, setup)
        for lane in range(trials):
            chain = chain_at(floors, state.tile[lane], state.cell[lane])
            dx, dy = nearest_offset(floors.links, chain, state.x[lane], state.y[lane])
            state.nearest[lane] = dx * dx + dy * dy
            state.leftward[lane] = dx * state.sin[lane] - dy * state.cos[lane]
        stages.pay(state, setup, floors.marks, visited)
        stages.count_step(state, setup)
        for lane in range(trials):
            frame, over = frames[lane, step], outcomes[lane].steps > 0
            if over:
                frames[lane, step] = frames[lane, step - 1]
                frame.contact = False
            elif stages.is_over(state, setup, lane):
                fill_outcome(outcomes[lane], state, lane)
            frame.reward, frame.played = 0.0 if over else state.earned[lane], not over


@inlined
def _put(state: Any, lane: int, setup: Any, origin: NDArray[np.float64], frame: Any) -> None:
    """Make a lane's robot as a frame has it, whose `left` and `right` are the mean speeds."""
    corner_x, corner_y = origin[0], origin[1]
    state.old_x[lane], state.old_y[lane] = state.x[lane], state.y[lane]
    state.x[lane], state.y[lane] = frame.x - corner_x, frame.y - corner_y
    state.cos[lane], state.sin[lane] = math.cos(frame.heading), math.sin(frame.heading)
    state.believed_x[lane] = frame.believed_x - corner_x
    state.believed_y[lane] = frame.believed_y - corner_y
    state.believed_cos[lane] = math.cos(frame.believed_heading)
    state.believed_sin[lane] = math.sin(frame.believed_heading)
    state.mean_speed[0, lane], state.mean_speed[1, lane] = frame.left, frame.right
    state.wheels[0, lane], state.wheels[1, lane] = frame.left, frame.right
    state.contact[lane], state.strongest[lane] = frame.contact, 0
    for sensor in range(setup.sensors + setup.ground):
        state.inputs[sensor, lane] = frame.readings[sensor]
    for sensor in range(setup.sensors):
        state.strongest[lane] = max(state.strongest[lane], frame.readings[sensor])
