"""The stages that move the robots, keep them out of walls and find the walls near them."""

import math
from typing import Any

from numpy import float32, int32, uint32
from numpy.typing import NDArray

from pmbgnp.common.jit import inlined
from pmbgnp.controllers.gnp_controller.runtime.wheels import ramp
from pmbgnp.sim.noise import draw, skip, symmetric
from pmbgnp.sim.robot.grid import Floors, chain_at, nearest_offset, tile_and_cell
from pmbgnp.sim.robot.lanes import lanes
from pmbgnp.sim.robot.physics import FAR, drive, offset_from_wall

_MAX_PUSHES = 32  # a wedge pushes the robot to and fro
_SKIN = float32(1e-5)  # a pushed robot ends this far clear, so that rounding leaves it outside


@inlined
def _roll(state: Any, setup: Any, wheel: int, lane: int) -> float32:
    """Give a wheel's travel in this step. The last command holds until the new one arrives."""
    delay, command = state.delay[lane], state.wheels[wheel, lane]
    speed, early = ramp(
        state.speed[wheel, lane], state.old_wheels[wheel, lane], setup.acceleration, delay, float32
    )
    speed, late = ramp(speed, command, setup.acceleration, float32(1) - delay, float32)
    state.speed[wheel, lane], state.old_wheels[wheel, lane] = speed, command
    state.mean_speed[wheel, lane] = early + late
    slip = float32(1) + setup.slip_spread * symmetric(draw(state.key[lane], setup.sensors + wheel))
    return float32((early + late) * state.gain[wheel, lane] * slip)


@inlined
def move(state: Any, setup: Any) -> None:
    """Drive through any walls. A step has a random number for each sensor, then each wheel."""
    for lane in lanes(state):
        state.key[lane] = skip(state.key[lane], setup.sensors + 2)
        left, right = _roll(state, setup, 0, lane), _roll(state, setup, 1, lane)
        dx, dy, cos, sin = drive(state.cos[lane], state.sin[lane], left, right, setup.track)
        state.cos[lane], state.sin[lane] = cos, sin
        state.old_x[lane], state.old_y[lane] = state.x[lane], state.y[lane]
        state.x[lane] += dx
        state.y[lane] += dy


@inlined
def reckon(state: Any, setup: Any) -> None:
    """Update the pose that graphs are told. Encoders count a wheel's turning, and miss its slip."""
    if not setup.drift_share:
        for lane in lanes(state):
            state.believed_x[lane], state.believed_y[lane] = state.x[lane], state.y[lane]
            state.believed_cos[lane], state.believed_sin[lane] = state.cos[lane], state.sin[lane]
        return
    track = setup.track
    for lane in lanes(state):
        left = state.mean_speed[0, lane] * state.gain[0, lane] * state.wheel_size[0, lane]
        right = state.mean_speed[1, lane] * state.gain[1, lane] * state.wheel_size[1, lane]
        dx, dy, cos, sin = drive(
            state.believed_cos[lane], state.believed_sin[lane], left, right, track
        )
        x, y = state.believed_x[lane] + dx, state.believed_y[lane] + dy
        true_x, true_y = state.x[lane], state.y[lane]
        true_cos, true_sin = state.cos[lane], state.sin[lane]
        drifts = (state.drifts[lane] != 0) & (state.step[lane] >= 0)
        state.believed_x[lane] = x if drifts else true_x
        state.believed_y[lane] = y if drifts else true_y
        state.believed_cos[lane] = cos if drifts else true_cos
        state.believed_sin[lane] = sin if drifts else true_sin


@inlined
def collide(state: Any, setup: Any, floors: Floors) -> None:
    """Note which robots overlap a wall, and push those out."""
    for lane in lanes(state):
        state.nearest[lane] = FAR
    for slot in range(state.slots[0]):
        wall = state.walls[slot]
        for lane in lanes(state):
            dx, dy = offset_from_wall(
                state.x[lane], state.y[lane],
                wall[0, lane], wall[1, lane], wall[2, lane], wall[3, lane], wall[4, lane],
            )  # fmt: skip
            square = dx * dx + dy * dy if int32(slot) < state.wall_count[lane] else FAR
            state.nearest[lane] = min(state.nearest[lane], square)
    touching = uint32(0)
    for lane in lanes(state):
        state.contact[lane] = state.nearest[lane] < setup.radius * setup.radius
        touching |= state.contact[lane]
    if touching:
        for lane in lanes(state):
            if state.contact[lane]:
                push_out(state, lane, setup.radius, floors.links)


@inlined
def push_out(state: Any, lane: int, radius: float32, links: NDArray[Any]) -> bool:
    """Slide out of the walls, and say whether the robot touched one.

    Where sliding fails, as deep in a wedge, the robot stays put.
    """
    x, y = state.x[lane], state.y[lane]
    state.x[lane], state.y[lane] = state.old_x[lane], state.old_y[lane]
    for pushes in range(_MAX_PUSHES):
        dx, dy = nearest_offset(links, state.chain[lane], x, y)
        distance = float32(math.sqrt(dx * dx + dy * dy))
        if distance >= radius:
            state.x[lane], state.y[lane] = x, y
            return pushes > 0
        push = (radius + _SKIN - distance) / distance
        x, y = x + dx * push, y + dy * push
    return True


@inlined
def find_cells(state: Any, setup: Any) -> None:
    cells_a_metre = setup.cells_a_metre
    for lane in lanes(state):
        x, y = state.x[lane] * cells_a_metre, state.y[lane] * cells_a_metre
        tile, state.cell[lane] = tile_and_cell(x, y, state.columns[lane], state.rows[lane])
        state.tile[lane] = state.first_tile[lane] + tile


@inlined
def hold_wall(state: Any, slot: int, lane: int, link: Any) -> None:
    """Copy a LINK's wall into one of a lane's slots."""
    wall = state.walls[slot]
    wall[0, lane], wall[1, lane], wall[4, lane] = link.x, link.y, link.length
    wall[2, lane], wall[3, lane] = link.cos, link.sin
    wall[5, lane] = link.dullest + state.finish[lane] * (link.brightest - link.dullest)


@inlined
def load_walls(state: Any, floors: Floors) -> None:
    """Reload the walls of the lanes whose cell lists others than they hold."""
    changed = uint32(0)
    for lane in lanes(state):
        chain = chain_at(floors, state.tile[lane], state.cell[lane])
        state.queue[changed] = lane
        changed = uint32(changed + uint32(chain != state.chain[lane]))
        state.chain[lane] = chain
    for place in range(changed):
        lane = state.queue[place]
        link = floors.links[state.chain[lane]]
        state.wall_count[lane] = link.count
        for slot in range(link.count):
            hold_wall(state, slot, lane, link)
            link = floors.links[link.rest]
    slots = int32(0)
    for lane in lanes(state):
        slots = max(slots, state.wall_count[lane])
    state.slots[0] = slots
