"""The trial loop on a GPU. A thread runs one trial, as the only lane of the CPU's stages.

Only the scheduling is its own: where the CPU avoids jumps, a thread simply loops.
"""

from functools import partial
from typing import Any

import numpy as np
from numba import cuda
from numpy import float32, uint32
from numpy.typing import NDArray
from pmbgnp.common.jit import cached, inlined
from pmbgnp.controllers.gnp_controller.runtime.graph import STEP_TIME
from pmbgnp.sim.robot import stages
from pmbgnp.sim.robot.grid import World
from pmbgnp.sim.robot.kernel import begin, finish, park
from pmbgnp.sim.robot.records import SENSOR_COUNT, SETUP, state_record

BLOCK = 128  # threads
_TALLY = 2048  # branches that a block counts in shared memory, where its threads queue less
_ROW = SENSOR_COUNT + 1  # odd, so that the threads use different banks of shared memory
_STATE = state_record(lanes=1, wall_slots=1)


@partial(cached, cuda.jit, fastmath=True)
def run_trials(
    world: World,
    setup_words: NDArray[np.uint32],
    nodes: NDArray[Any],
    starts: NDArray[np.uint32],
    seeds: NDArray[np.uint64],
    first: int,
    outcomes: NDArray[Any],
    visits: NDArray[np.int64],
) -> None:
    """Run trials from `first` on, and count their branches in `visits` unless it is empty.

    `nodes` holds one program after another, and `setup_words` is a SETUP record.
    """
    thread, size = cuda.threadIdx.x, len(nodes) // len(starts)
    first += cuda.blockIdx.x * BLOCK
    tally_start = uint32(2 * size * (first // len(seeds)))
    setups = cuda.shared.array(1, SETUP)
    tally = cuda.shared.array(_TALLY, uint32)
    for word in range(thread, len(setup_words), BLOCK):
        setups.view(uint32)[word] = setup_words[word]
    for place in range(thread, _TALLY, BLOCK):
        tally[place] = 0
    cuda.syncthreads()

    # The state stays in registers only while every index into it is a constant. Nodes choose their
    # sensor and wheel, so they work on copies.
    state = cuda.local.array(1, _STATE)[0]
    readings = cuda.shared.array((BLOCK, _ROW), float32)[thread]
    wheels = cuda.shared.array((BLOCK, 3), float32)[thread]
    wheels[0] = wheels[1] = 0
    if first + thread < len(outcomes):
        program, rank = divmod(first + thread, len(seeds))
        seed = _by_maze(rank, len(seeds), len(world.grids))
        base, at = uint32(program * size), starts[program]
        park(state)
        begin(state, 0, setups[0], world, seeds[seed])
        state.trial[0] = program * len(seeds) + seed
        while not _advance(state, setups[0], world):
            for sensor in range(SENSOR_COUNT):
                readings[sensor] = state.readings[sensor, 0]
            elapsed = uint32(0)
            while elapsed < uint32(STEP_TIME):
                node = nodes[uint32(base + at)]
                no, yes = node.next[0], node.next[1]  # loaded early, to shorten the wait
                elapsed = uint32(elapsed + node.time)
                branch = stages.run_node(node, readings, wheels)
                if len(visits):
                    _count(uint32(2 * (base + at) + branch), tally, tally_start, visits)
                at = yes if branch else no
            state.wheels[0, 0], state.wheels[1, 0] = wheels[0], wheels[1]
        finish(state, 0, outcomes)

    cuda.syncthreads()
    for place in range(thread, _TALLY, BLOCK):
        if tally[place]:
            cuda.atomic.add(visits, tally_start + place, tally[place])


@inlined
def _by_maze(rank: int, count: int, mazes: int) -> int:
    """Order 0 to count - 1 by their remainders, so that neighbouring threads see like walls.

    Consecutive seeds take the mazes in turn, and a warp waits for its thread with the most walls.
    """
    fewest, longer = divmod(count, mazes)  # the first `longer` mazes have one seed more
    if rank < longer * (fewest + 1):
        maze, turn = divmod(rank, fewest + 1)
    else:
        maze, turn = divmod(rank - longer, fewest)
    return turn * mazes + maze


@inlined
def _count(branch: uint32, tally: NDArray[Any], tally_start: uint32, visits: NDArray[Any]) -> None:
    place = uint32(branch - tally_start)
    if place < uint32(_TALLY):
        cuda.atomic.add(tally, place, 1)
    else:
        cuda.atomic.add(visits, branch, 1)


@inlined
def _advance(state: Any, setup: Any, world: World) -> bool:
    """Move, sense and score, and say whether the trial is over."""
    stages.move(state, setup)
    state.contact[0] = stages.push_out(state, 0, setup.radius, world.links)
    stages.find_cells(state)
    at = state.chain[0] = world.cells[uint32(state.cell[0])]
    stages.clear_rays(state)
    state.wall_count[0] = 1  # its one slot holds each wall in turn
    while at:
        link = world.links[at]
        stages.hold_wall(state, 0, 0, link)
        stages.cast_at_wall(state, setup, 0)
        at = link.rest
    _read_curves(state, setup)
    stages.add_noise(state, setup)
    return stages.score(state, setup, None)


@inlined
def _read_curves(state: Any, setup: Any) -> None:
    """Find each sensor's piece by bisection."""
    pieces = cuda.local.array(SENSOR_COUNT, uint32)
    for sensor in range(SENSOR_COUNT):
        state.distance[sensor, 0] *= state.inverse_scale[sensor, 0]
        pieces[sensor] = 0
    left = uint32(setup.pieces)
    while left > 1:
        half = uint32(left >> 1)
        for sensor in range(SENSOR_COUNT):
            middle = uint32(pieces[sensor] + half)
            if state.distance[sensor, 0] >= setup.curve_distance[sensor, middle]:
                pieces[sensor] = middle
        left = uint32(left - half)
    for sensor in range(SENSOR_COUNT):
        intercept, slope = stages.curve_line(setup, sensor, pieces[sensor])
        state.readings[sensor, 0] = intercept + slope * state.distance[sensor, 0]
