"""The trial loop. A thread runs LANES trials side by side, and refills a lane when one ends.

stages.py holds the order of a step's stages, and records.py says what the state's fields mean. Each
stage is a loop over the lanes with no jumps, which compiles to SIMD. A trial's random numbers are a
hash of its seed and a counter, so neither the lane nor the thread count changes a result.

When you edit it:

- A bare 0.5 turns float32 into float64. Write float32(0.5).
- A record taken from an array that the kernel made does not keep that array alive. Pass it in.
- Pass plain arrays. A record type whose shape depends on a setting compiles anew for each value.
- Check the speed with benchmarks/speed.py, since one jump in a loop can cost its SIMD.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy import float32, uint64
from numpy.typing import NDArray

from pmbgnp.common.jit import inlined, kernel
from pmbgnp.sim.noise import draw, skip, stream_key, symmetric, uniform
from pmbgnp.sim.paths import Paths, add_reward
from pmbgnp.sim.robot import deciding, stages
from pmbgnp.sim.robot.conditions import FULL_COUNT
from pmbgnp.sim.robot.grid import Floors
from pmbgnp.sim.robot.ground import hold_picture
from pmbgnp.sim.robot.lanes import ground_rows, lanes, sensors
from pmbgnp.sim.robot.physics import FAR
from pmbgnp.sim.robot.records import LANES

# A trial's random numbers come in blocks, one for every ten sensors. These are places in a block.
_START, _HARSH, _DELAY, _NOISE, _GAINS, _WIDE_BEAMS, _FINISH = 1, 2, 3, 4, 5, 7, 8
_GROUND, _ODOMETRY = 0, 9  # keys to further numbers
_SCALES, _HEADINGS, _IDLE_LEVELS = 10, 20, 30
_BLOCK_SENSORS, _BLOCK_DRAWS = 10, 40


class Batch(NamedTuple):
    """Every program on every seed: trial t is program t // len(seeds) on seed t % len(seeds)."""

    nodes: NDArray[Any]  # NODE records of all programs; links are positions in this array
    entries: NDArray[np.uint32]  # each program's first node
    terms: NDArray[Any]  # TERM records of the derived inputs
    seeds: NDArray[np.uint64]
    order: NDArray[np.intp]  # in which a program takes the seeds
    outcomes: NDArray[Any]  # filled with an OUTCOME per trial
    frames: NDArray[Any]  # filled with a FRAME per trial and step, unless it is empty
    paths: Paths  # likewise, with an episode per trial


@kernel
def run_trials(
    floors: Floors,
    setups: NDArray[Any],
    curves: NDArray[np.float32],
    states: NDArray[Any],
    visited: NDArray[np.uint32],
    batch: Batch,
    first: int,
    stride: int,
    visits: NDArray[np.int64],
) -> None:
    """Run trials first, first + stride, ... and count in `visits` the branches that they take.

    `visits` may be empty. `setups` holds one record. `states` and `visited` are one blank block.
    """
    setup, state = setups[0], states[0]
    park(state)
    upcoming, running, refill = first, 0, True
    while True:
        if refill:
            for lane in range(LANES):
                if stages.is_over(state, setup, lane):
                    finish(state, lane, batch.outcomes)
                    running -= 1
                if state.trial[lane] < 0 and upcoming < len(batch.outcomes):
                    program, turn = divmod(upcoming, len(batch.seeds))
                    seed = batch.order[turn]
                    begin(state, lane, setup, floors, batch.seeds[seed])
                    state.trial[lane] = program * len(batch.seeds) + seed
                    state.node[lane] = batch.entries[program]
                    upcoming += stride
                    running += 1
            if running == 0:
                return
        deciding.derive(state, state.inputs, batch.terms)
        deciding.decide(state, batch.nodes, visits, batch.paths)
        refill = stages.advance(state, setup, floors, curves, visited[0])
        if len(batch.frames):
            for lane in range(LANES):
                if state.trial[lane] >= 0:
                    frame = batch.frames[state.trial[lane], state.step[lane]]
                    fill_frame(frame, state, setup, lane)
        if len(batch.paths.lengths):
            for lane in range(LANES):
                if state.trial[lane] >= 0:
                    add_reward(batch.paths, state.trial[lane], state.earned[lane])


@inlined
def park(state: Any) -> None:
    """Make every lane idle."""
    for lane in lanes(state):
        _rest(state, lane)
        state.columns[lane], state.rows[lane], state.first_tile[lane] = 1, 1, 0
        state.picture_columns[lane], state.picture_rows[lane], state.picture_tile[lane] = 1, 1, 0


@inlined
def begin(state: Any, lane: int, setup: Any, floors: Floors, seed: uint64) -> None:
    """Draw a trial from its seed. In step -1 the robot stands still and only senses."""
    maze = seed % uint64(len(floors.grids))
    grid = floors.grids[maze]
    if len(floors.pictures):
        hold_picture(state, lane, floors.pictures[maze])
    state.origin_x[lane], state.origin_y[lane] = floors.origins[maze, 0], floors.origins[maze, 1]
    key = stream_key(seed)
    state.key[lane] = skip(key, ((setup.sensors - 1) // _BLOCK_SENSORS + 1) * _BLOCK_DRAWS)
    state.columns[lane], state.rows[lane] = grid.columns, grid.rows
    state.first_tile[lane], state.last_reward[lane] = grid.first_tile, setup.search_steps
    state.reward_x[lane], state.reward_y[lane] = -FAR, -FAR
    place = draw(key, _START) % grid.starts
    start = floors.starts[grid.first_start + place]
    state.x[lane], state.y[lane] = start.x, start.y
    state.cos[lane], state.sin[lane] = start.cos, start.sin
    state.goal_x[lane], state.goal_y[lane] = start.goal_x, start.goal_y
    state.par[lane], state.mark[lane] = start.par, start.mark
    state.drifts[lane] = uniform(draw(draw(key, _ODOMETRY), 2)) < setup.drift_share
    harsh = float32(uniform(draw(key, _HARSH)) < setup.harsh_share)
    delay = setup.delay + harsh * setup.extra_delay * uniform(draw(key, _DELAY))
    state.delay[lane] = min(delay, float32(1))
    state.noise[lane] = setup.sensor_noise + harsh * setup.extra_noise * uniform(draw(key, _NOISE))
    # The last starts head for corners, which only a narrow ray can miss.
    may_be_wide = harsh * (place < (1 - setup.corner_share) * grid.starts)
    state.wide_beams[lane] = uniform(draw(key, _WIDE_BEAMS)) < may_be_wide * setup.wide_beam_share
    finish = float32(1) + setup.finish_spread * symmetric(draw(key, _FINISH))
    state.finish[lane] = float32(0.5) * finish
    for wheel in range(2):
        gain = float32(1) + setup.gain_spread * symmetric(draw(key, _GAINS + wheel))
        state.gain[wheel, lane] = gain * setup.unit_travel
        size_error = setup.wheel_size_spread * symmetric(draw(draw(key, _ODOMETRY), wheel))
        state.wheel_size[wheel, lane] = float32(1) + size_error
    rows, ground_spread = ground_rows(state, setup), harsh * setup.extra_scale_spread
    for row in rows:
        error = ground_spread * symmetric(draw(draw(key, _GROUND), row))
        state.ground_gain[row - rows.start, lane] = float32(1) + error
    for sensor in sensors(state, setup):
        own_key = skip(key, sensor // _BLOCK_SENSORS * _BLOCK_DRAWS + sensor % _BLOCK_SENSORS)
        scale_spread = setup.sensor_scale_spread[sensor] + harsh * setup.extra_scale_spread
        scale = float32(1) + scale_spread * symmetric(draw(own_key, _SCALES))
        state.inverse_scale[sensor, lane] = float32(1) / scale
        extra_idle = harsh * setup.extra_idle * uniform(draw(own_key, _IDLE_LEVELS)) ** 3
        idle = setup.sensor_idle_level[sensor] + extra_idle
        state.idle[sensor, lane] = min(idle, float32(FULL_COUNT))
        error = harsh * setup.mounting_error * symmetric(draw(own_key, _HEADINGS))
        heading = setup.sensor_heading[sensor] + error
        state.ray_cos[sensor, lane] = math.cos(heading)
        state.ray_sin[sensor, lane] = math.sin(heading)


@inlined
def finish(state: Any, lane: int, outcomes: NDArray[Any]) -> None:
    """Store a trial's outcome, and free its lane."""
    fill_outcome(outcomes[state.trial[lane]], state, lane)
    _rest(state, lane)


@inlined
def fill_outcome(outcome: Any, state: Any, lane: int) -> None:
    outcome.reward, outcome.contacts = state.total[lane], state.contacts[lane]
    outcome.steps, outcome.succeeded = state.step[lane], state.succeeded[lane]
    outcome.driven, outcome.par = state.driven[lane], state.par[lane]


@inlined
def _rest(state: Any, lane: int) -> None:
    """Park the lane in an empty cell, with its wheels at rest."""
    state.trial[lane], state.step[lane], state.command[lane] = -1, -1, 0
    state.total[lane], state.contacts[lane], state.last_reward[lane] = 0, 0, 0
    state.ended[lane], state.succeeded[lane], state.driven[lane] = 0, 0, 0
    state.x[lane], state.y[lane], state.chain[lane], state.wall_count[lane] = 0, 0, 0, 0
    for wheel in range(2):
        state.wheels[wheel, lane], state.old_wheels[wheel, lane] = 0, 0
        state.speed[wheel, lane] = 0


@inlined
def fill_frame(frame: Any, state: Any, setup: Any, lane: int) -> None:
    frame.x, frame.y = state.x[lane], state.y[lane]
    frame.heading = math.atan2(state.sin[lane], state.cos[lane])
    frame.left, frame.right = state.wheels[0, lane], state.wheels[1, lane]
    frame.reward, frame.contact = state.earned[lane], state.contact[lane] != 0
    frame.believed_x, frame.believed_y = state.believed_x[lane], state.believed_y[lane]
    frame.believed_heading = math.atan2(state.believed_sin[lane], state.believed_cos[lane])
    frame.goal_x, frame.goal_y, frame.played = state.goal_x[lane], state.goal_y[lane], True
    for sensor in range(setup.sensors + setup.ground):
        frame.readings[sensor] = state.inputs[sensor, lane]
