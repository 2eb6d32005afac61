"""A step of the simulation: the order of its stages."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import float32, int32, uint32
from numpy.typing import NDArray

from pmbgnp.common.jit import call_at, inlined
from pmbgnp.sim.robot import ground, moving, rays, readings
from pmbgnp.sim.robot.grid import Floors
from pmbgnp.sim.robot.lanes import lanes

Stage = Callable[..., None]


def step_function(
    collide: Stage, cast_rays: Stage, read_curves: Stage, pay: Stage
) -> Callable[..., bool]:
    """Make a device's step from the stages that each device schedules in its own way."""

    @inlined
    def advance(
        state: Any, setup: Any, floors: Floors, curves: NDArray[Any], visited: NDArray[np.uint32]
    ) -> bool:
        """Carry out the wheels' commands, sense and score; and say whether any trial is over."""
        moving.move(state, setup)
        collide(state, setup, floors)
        moving.reckon(state, setup)
        moving.find_cells(state, setup)
        rays.clear_rays(state, setup)
        cast_rays(state, setup, floors)
        readings.distort_distances(state, setup)
        read_curves(state, setup, curves)
        readings.add_noise(state, setup)
        ground.read_ground(state, setup, floors)
        pay(state, setup, floors.marks, visited)
        return count_step(state, setup)

    return advance


@inlined
def _cast_rays(state: Any, setup: Any, floors: Floors) -> None:
    moving.load_walls(state, floors)
    for slot in range(state.slots[0]):
        rays.cast_at_wall(state, setup, slot)


@inlined
def pay(state: Any, setup: Any, marks: NDArray[Any], visited: NDArray[np.uint32]) -> None:
    """Call the job's stage by its address, so that one cached kernel serves every job."""
    call_at(setup.pay_address, (state, setup, marks, visited))


advance = step_function(moving.collide, _cast_rays, readings.read_curves, pay)  # on the CPU


@inlined
def count_step(state: Any, setup: Any) -> bool:
    """Add the step to each trial's totals, and say whether any trial is over."""
    over, ends = uint32(0), setup.contact_ends
    for lane in lanes(state):
        state.total[lane] += state.earned[lane]
        state.contacts[lane] += state.contact[lane]
        state.ended[lane] |= state.contact[lane] & ends
        step = int32(state.step[lane] + (state.trial[lane] >= 0))
        state.step[lane] = step
        _renew_patience(state, setup, lane)
        over = uint32(over | uint32(is_over(state, setup, lane)))
    return bool(over)


@inlined
def _renew_patience(state: Any, setup: Any, lane: int) -> None:
    """Count patience from this step, if it paid and the robot has made headway."""
    x, y, last_x, last_y = state.x[lane], state.y[lane], state.reward_x[lane], state.reward_y[lane]
    gone = (x - last_x) * (x - last_x) + (y - last_y) * (y - last_y)
    counts = (state.earned[lane] > float32(0)) & (gone >= setup.headway * setup.headway)
    step, last_step = state.step[lane], state.last_reward[lane]
    state.last_reward[lane] = step if counts else last_step
    state.reward_x[lane] = x if counts else last_x
    state.reward_y[lane] = y if counts else last_y


@inlined
def is_over(state: Any, setup: Any, lane: int) -> bool:
    step = state.step[lane]
    waited = int32(step - state.last_reward[lane])
    return bool((step >= setup.steps) | (waited >= setup.patience) | (state.ended[lane] != 0))
