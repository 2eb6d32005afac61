"""A step of the simulation: the order of its stages, and its reward."""

import math
from collections.abc import Callable
from typing import Any

from numpy import float32, int32, uint32
from numpy.typing import NDArray

from pmbgnp.common.jit import inlined
from pmbgnp.controllers.gnp_controller.runtime.reward import reward
from pmbgnp.sim.robot import moving, rays, readings
from pmbgnp.sim.robot.grid import Floors
from pmbgnp.sim.robot.lanes import lanes

Stage = Callable[..., None]


def step_function(collide: Stage, cast_rays: Stage, read_curves: Stage) -> Callable[..., bool]:
    """Make a device's step from the three stages that each device schedules in its own way."""

    @inlined
    def advance(
        state: Any, setup: Any, floors: Floors, curves: NDArray[Any], own_reward: Any
    ) -> bool:
        """Carry out the wheels' commands, sense and score; and say whether any trial is over."""
        moving.move(state, setup)
        collide(state, setup, floors)
        moving.find_cells(state, setup)
        rays.clear_rays(state, setup)
        cast_rays(state, setup, floors)
        readings.distort_distances(state, setup)
        read_curves(state, setup, curves)
        readings.add_noise(state, setup)
        _pay(state, setup, own_reward)
        return _count_step(state, setup)

    return advance


@inlined
def _cast_rays(state: Any, setup: Any, floors: Floors) -> None:
    moving.load_walls(state, floors)
    for slot in range(state.slots[0]):
        rays.cast_at_wall(state, setup, slot)


advance = step_function(moving.collide, _cast_rays, readings.read_curves)  # on the CPU


@inlined
def _pay(state: Any, setup: Any, own_reward: Any) -> None:
    """Work out the step's reward."""
    if own_reward is not None:  # decided when compiling
        for lane in lanes(state):
            left, right = state.mean_speed[0, lane], state.mean_speed[1, lane]
            seen = state.inputs[0, lane:].ctypes
            earned = own_reward(left, right, float32(state.contact[lane]), seen)
            state.earned[lane] = earned if state.step[lane] >= 0 else 0.0
        return
    band, radius = (setup.band_near, setup.band_far, setup.band_side), setup.radius
    for lane in lanes(state):
        left, right = state.mean_speed[0, lane], state.mean_speed[1, lane]
        wall = math.sqrt(state.nearest[lane]) - radius, state.leftward[lane]
        contact = state.contact[lane] != 0
        state.earned[lane] = reward(
            left, right, state.strongest[lane], contact, band, wall, float32
        )


@inlined
def _count_step(state: Any, setup: Any) -> bool:
    """Add the step to each trial's totals, and say whether any trial is over."""
    over = uint32(0)
    for lane in lanes(state):
        state.total[lane] += state.earned[lane]
        state.contacts[lane] += state.contact[lane]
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
    return bool((step >= setup.steps) | (int32(step - state.last_reward[lane]) >= setup.patience))
