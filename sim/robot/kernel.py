"""The trial loop. A thread runs LANES trials side by side, and refills a lane when one ends."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy import float32, uint64
from numpy.typing import NDArray
from pmbgnp.common.jit import inlined, kernel
from pmbgnp.sim.noise import draw, skip, stream_key, symmetric, uniform
from pmbgnp.sim.paths import Paths, add_reward
from pmbgnp.sim.robot import stages
from pmbgnp.sim.robot.grid import World
from pmbgnp.sim.robot.records import LANES, MAX_READING, SENSOR_COUNT

_DRAWS_PER_TRIAL = 40


class Batch(NamedTuple):
    """Every program on every seed: trial t is program t // len(seeds) on seed t % len(seeds)."""

    nodes: NDArray[Any]  # NODE records of all programs; links are positions in this array
    entries: NDArray[np.uint32]  # each program's first node
    seeds: NDArray[np.uint64]
    outcomes: NDArray[Any]  # filled with an OUTCOME per trial
    frames: NDArray[Any]  # filled with a FRAME per trial and step, unless it is empty
    paths: Paths  # likewise, with an episode per trial


@kernel
def run_trials(
    world: World,
    setups: NDArray[Any],
    batch: Batch,
    first: int,
    stride: int,
    states: NDArray[Any],
    visits: NDArray[np.int64],
    own_reward: Any,
) -> None:
    """Run trials first, first + stride, ... and count in `visits` the branches that they take.

    `visits` may be empty. `setups` and `states` hold one record each, and the state is all zeros.
    """
    setup, state = setups[0], states[0]
    park(state)
    upcoming, running, slots, refill = first, 0, 0, True
    while True:
        if refill:
            for lane in range(LANES):
                if stages.is_over(state, setup, lane):
                    finish(state, lane, batch.outcomes)
                    running -= 1
                if state.trial[lane] < 0 and upcoming < len(batch.outcomes):
                    program, seed = divmod(upcoming, len(batch.seeds))
                    begin(state, lane, setup, world, batch.seeds[seed])
                    state.trial[lane], state.node[lane] = upcoming, batch.entries[program]
                    upcoming += stride
                    running += 1
            if running == 0:
                return
        stages.decide(state, batch.nodes, visits, batch.paths)
        stages.move(state, setup)
        stages.collide(state, setup, world, slots)
        slots = stages.locate(state, world)
        stages.cast_rays(state, setup, slots)
        stages.read_sensors(state, setup)
        refill = stages.score(state, setup, own_reward)
        if len(batch.frames):
            _record(state, batch.frames)
        if len(batch.paths.lengths):
            for lane in range(LANES):
                if state.trial[lane] >= 0:
                    add_reward(batch.paths, state.trial[lane], state.earned[lane])


@inlined
def park(state: Any) -> None:
    """Make every lane idle."""
    for lane in stages.lanes(state):
        _rest(state, lane)
        state.columns[lane], state.rows[lane], state.first_cell[lane] = 1, 1, 0


@inlined
def begin(state: Any, lane: int, setup: Any, world: World, seed: uint64) -> None:
    """Draw a trial from its seed. In step -1 the robot stands still and only senses."""
    grid = world.grids[seed % uint64(len(world.grids))]
    key = stream_key(seed)
    state.key[lane] = skip(key, _DRAWS_PER_TRIAL)
    state.columns[lane], state.rows[lane] = grid.columns, grid.rows
    state.first_cell[lane], state.last_reward[lane] = grid.cell, setup.search_steps
    start = world.starts[grid.start + draw(key, 1) % grid.starts]
    state.x[lane], state.y[lane] = start[0], start[1]
    state.cos[lane], state.sin[lane] = start[2], start[3]
    harsh = float32(uniform(draw(key, 2)) < setup.harsh_share)
    delay = setup.delay + harsh * setup.extra_delay * uniform(draw(key, 3))
    state.delay[lane] = min(delay, float32(1))
    state.noise[lane] = setup.sensor_noise + harsh * setup.extra_noise * uniform(draw(key, 4))
    state.wide_beams[lane] = uniform(draw(key, 7)) < harsh * setup.wide_beam_share
    for wheel in range(2):
        gain = float32(1) + setup.gain_spread * symmetric(draw(key, 5 + wheel))
        state.gain[wheel, lane] = gain * setup.unit_travel
    scale_spread = setup.scale_spread + harsh * setup.extra_scale_spread
    for sensor in range(SENSOR_COUNT):
        scale = float32(1) + scale_spread * symmetric(draw(key, 10 + sensor))
        state.inverse_scale[sensor, lane] = float32(1) / scale
        idle = setup.idle_level + harsh * setup.extra_idle * uniform(draw(key, 30 + sensor)) ** 3
        state.idle[sensor, lane] = min(idle, float32(MAX_READING))
        error = harsh * setup.mounting_error * symmetric(draw(key, 20 + sensor))
        heading = setup.sensor_heading[sensor] + error
        state.ray_cos[sensor, lane] = math.cos(heading)
        state.ray_sin[sensor, lane] = math.sin(heading)


@inlined
def finish(state: Any, lane: int, outcomes: NDArray[Any]) -> None:
    outcome = outcomes[state.trial[lane]]
    outcome.reward, outcome.contacts = state.total[lane], state.contacts[lane]
    outcome.steps = state.step[lane]
    _rest(state, lane)


@inlined
def _rest(state: Any, lane: int) -> None:
    """Park the lane in an empty cell, with its wheels at rest."""
    state.trial[lane], state.step[lane] = -1, -1
    state.total[lane], state.contacts[lane], state.last_reward[lane] = 0, 0, 0
    state.x[lane], state.y[lane], state.chain[lane], state.wall_count[lane] = 0, 0, 0, 0
    for wheel in range(2):
        state.wheels[wheel, lane], state.old_wheels[wheel, lane] = 0, 0
        state.speed[wheel, lane] = 0


@inlined
def _record(state: Any, frames: NDArray[Any]) -> None:
    for lane in range(LANES):
        if state.trial[lane] >= 0:
            frame = frames[state.trial[lane], state.step[lane]]
            frame.x, frame.y = state.x[lane], state.y[lane]
            frame.heading = math.atan2(state.sin[lane], state.cos[lane])
            frame.left, frame.right = state.wheels[0, lane], state.wheels[1, lane]
            frame.reward, frame.contact = state.earned[lane], state.contact[lane] != 0
            for sensor in range(SENSOR_COUNT):
                frame.readings[sensor] = state.readings[sensor, lane]
