"""The trial loop on a GPU. A thread runs one trial, as the only lane of the CPU's stages.

Only the scheduling is its own: where the CPU avoids jumps, a thread simply loops.

The kernel is compiled for each job and number of inputs, and cached unless the reward is a user's.
Mazes and the robot are sent once. A batch sends programs and seeds, and gets 24 bytes a trial.

- The state lives in registers only while every index into it is a constant once loops are unrolled.
- Numba's CUDA simulator runs this as plain Python, where `uint32(-1)` is an error and a line may
  hold only one `cuda.shared.array`. tests/sim/robot/test_gpu.py compares the two kernels in it.
"""

import os
from functools import cache
from typing import Any
from unittest import mock

import numba
import numpy as np
from numba import cuda
from numpy import float32, uint32
from numpy.typing import NDArray

from pmbgnp.common.jit import cached, inlined
from pmbgnp.controllers.gnp_controller.runtime.graph import STEP_TIME
from pmbgnp.sim.robot import deciding, moving, rays, stages
from pmbgnp.sim.robot.gpu import KernelFit
from pmbgnp.sim.robot.grid import Floors, chain_at
from pmbgnp.sim.robot.kernel import begin, finish, park
from pmbgnp.sim.robot.lanes import sensors
from pmbgnp.sim.robot.readings import line_of
from pmbgnp.sim.robot.records import BEGIN, NOISE_LINE, READING_LINE, SETUP, state_record

BLOCK = 128  # threads, unless their inputs would not fit in shared memory
_SIMULATED = os.environ.get("NUMBA_ENABLE_CUDASIM") == "1"
MAX_REGISTERS = 168  # so few let three blocks share a multiprocessor
_LIMITS = {} if _SIMULATED else {"max_registers": MAX_REGISTERS}  # the simulator lacks it
_TALLY = 2048  # branches that a block counts in shared memory, where its threads queue less
_SHARED_INPUTS = (48 * 1024 - SETUP.itemsize) // 4 - _TALLY  # that fit in a block, beside the rest


def compile_checked(function: Any, argument: Any) -> None:
    """Compile a user's function ahead of the kernel, which then finds it ready.

    Numba's CUDA target has no option to check indices, though it has the code that does so.
    """
    if _SIMULATED:
        return
    from numba.cuda.descriptor import cuda_target

    typing, target = cuda_target.typing_context, cuda_target.target_context
    typing.refresh()
    with mock.patch.object(type(target), "enable_boundscheck", True):
        device_function = typing.resolve_value_type(function).dispatcher
        device_function.compile_device((numba.typeof(argument),))


@cache
def trial_kernel(
    pay: stages.Stage, keep: bool, fit: KernelFit, derived_count: int
) -> tuple[Any, int]:
    """Give the kernel for a job and so many inputs, and the number of threads in its blocks.

    With `keep` it is cached on disk.
    """
    ranges, ground, words, drifts = fit
    sensor_count = ranges + ground
    advance = stages.step_function(_collide, _cast_rays, _read_curves, pay)
    row = (sensor_count + derived_count) | 1  # odd, so that threads use different memory banks
    block = min(BLOCK, _SHARED_INPUTS // row // 32 * 32)
    state_type = state_record(lanes=1, wall_slots=1, sensors=ranges, ground=ground, derived=0)

    def run_trials(
        floors: Floors,
        setup_words: NDArray[np.uint32],
        curves: NDArray[np.float32],
        nodes: NDArray[Any],
        starts: NDArray[np.uint32],
        terms: NDArray[Any],
        seeds: NDArray[np.uint64],
        first: int,
        outcomes: NDArray[Any],
        visits: NDArray[np.int64],
    ) -> None:
        """Run trials from `first` on, and count their branches in `visits` unless it is empty.

        `nodes` holds one program after another, and `setup_words` is a SETUP record.
        """
        thread, size = cuda.threadIdx.x, len(nodes) // len(starts)
        first += cuda.blockIdx.x * block
        tally_start = uint32(2 * size * (first // len(seeds)))
        setups = cuda.shared.array(1, SETUP)
        tally = cuda.shared.array(_TALLY, uint32)
        for word in range(thread, len(setup_words), block):
            setups.view(uint32)[word] = setup_words[word]
        for place in range(thread, _TALLY, block):
            tally[place] = 0
        cuda.syncthreads()

        # The state stays in registers only while every index into it is a constant. Nodes choose
        # their input, so they work on a copy.
        state = cuda.local.array(1, state_type)[0]
        visited = cuda.local.array((1, words), uint32)
        inputs = cuda.shared.array((block, row, 1), float32)[thread]
        for place in range(row):
            inputs[place, 0] = 0
        if first + thread < len(outcomes):
            program, rank = divmod(first + thread, len(seeds))
            seed = _by_maze(rank, len(seeds), len(floors.grids))
            base, at = uint32(program * size), starts[program]
            park(state)
            begin(state, 0, setups[0], floors, seeds[seed])
            if not drifts:  # as a constant, it frees the registers of odometry
                state.drifts[0] = 0
            state.trial[0] = program * len(seeds) + seed
            while not advance(state, setups[0], floors, curves, visited):
                for sensor in range(sensor_count):
                    inputs[sensor, 0] = state.inputs[sensor, 0]
                deciding.derive(state, inputs, terms)
                elapsed = uint32(0)
                while elapsed < uint32(STEP_TIME):
                    node = nodes[uint32(base + at)]
                    no, yes = node.next[0], node.next[1]  # loaded early, to shorten the wait
                    elapsed = uint32(elapsed + node.time)
                    branch = deciding.run_node(state, 0, node, inputs[:, 0])
                    if len(visits):
                        _count(uint32(2 * (base + at) + branch), tally, tally_start, visits)
                    at = yes if branch else no
                deciding.send_commands(state)
            finish(state, 0, outcomes)

        cuda.syncthreads()
        for place in range(thread, _TALLY, block):
            if tally[place]:
                cuda.atomic.add(visits, tally_start + place, tally[place])

    options = {"fastmath": True, **_LIMITS}
    if not keep:
        return cuda.jit(**options)(run_trials), block
    name = pay.__module__.rpartition(".")[2], *fit, derived_count
    run_trials.__qualname__ += "".join(f"_{part}" for part in name)  # for a file of its own
    return cached(cuda.jit, run_trials, **options), block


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
def _collide(state: Any, setup: Any, floors: Floors) -> None:
    state.contact[0] = moving.push_out(state, 0, setup.radius, floors.links)


@inlined
def _cast_rays(state: Any, setup: Any, floors: Floors) -> None:
    """Walk the cell's chain, with each wall in turn in the lane's one slot."""
    at = state.chain[0] = chain_at(floors, state.tile[0], state.cell[0])
    state.wall_count[0] = 1
    while at:
        link = floors.links[at]
        moving.hold_wall(state, 0, 0, link)
        rays.cast_at_wall(state, setup, 0)
        at = link.rest


@inlined
def _read_curves(state: Any, setup: Any, curves: NDArray[Any]) -> None:
    """Find each sensor's piece by bisection."""
    for sensor in sensors(state, setup):
        state.piece[sensor, 0] = 0
    left = uint32(curves.shape[1])
    while left > 1:
        half = uint32(left >> 1)
        for sensor in sensors(state, setup):
            middle = uint32(state.piece[sensor, 0] + half)
            if state.distance[sensor, 0] >= curves[sensor, middle, BEGIN]:
                state.piece[sensor, 0] = middle
        left = uint32(left - half)
    for sensor in sensors(state, setup):
        piece, distance = state.piece[sensor, 0], state.distance[sensor, 0]
        intercept, slope = line_of(curves[sensor], piece, READING_LINE)
        state.inputs[sensor, 0] = intercept + slope * distance
        if not setup.in_counts[sensor]:
            intercept, slope = line_of(curves[sensor], piece, NOISE_LINE)
            state.relative_noise[sensor, 0] = intercept + slope * distance
