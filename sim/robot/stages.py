"""The stages of a step, each for all lanes at once: decide, move, collide, locate, sense, score.

`state` is a STATE record and `setup` a SETUP record. Loops over lanes hold no jumps, so they
compile to SIMD code; what only a few lanes need goes through `state.queue`.
"""

import math
from typing import Any

from numpy import float32, int32, uint32
from numpy.typing import NDArray
from pmbgnp.common.jit import inlined
from pmbgnp.controllers.gnp_controller.runtime.graph import STEP_TIME
from pmbgnp.controllers.gnp_controller.runtime.reward import reward
from pmbgnp.controllers.gnp_controller.runtime.wheels import ramp
from pmbgnp.sim import noise
from pmbgnp.sim.noise import draw, normal_and_uniform, skip, symmetric
from pmbgnp.sim.paths import Paths, add_passage
from pmbgnp.sim.robot.grid import World, cell_index, nearest_offset
from pmbgnp.sim.robot.physics import (
    FAR,
    Pair,
    drive,
    half_length,
    offset_from_wall,
    ray_distance,
    rotate,
)
from pmbgnp.sim.robot.records import MAX_READING, SENSOR_COUNT

_DRAWS_PER_STEP = SENSOR_COUNT + 2
_MAX_PUSHES = 32  # a wedge pushes the robot to and fro
_SKIN = float32(1e-5)  # a pushed robot ends this far clear, so that rounding leaves it outside


@inlined
def lanes(state: Any) -> range:
    return range(len(state.x))


@inlined
def run_node(node: Any, readings: NDArray[Any], wheels: NDArray[Any]) -> int:
    """Carry out one node and give the branch that it takes."""
    wheels[node.wheel] = node.speed
    return 1 if readings[node.sensor] >= node.threshold else 0


@inlined
def decide(state: Any, nodes: NDArray[Any], visits: NDArray[Any], paths: Paths) -> None:
    """The runtime's `step`, one node a lane in turn so that the lanes hide each other's latency.

    `visits` and `paths` are filled unless they are empty.
    """
    waiting = uint32(0)
    for lane in lanes(state):
        state.queue[waiting] = lane
        state.elapsed[lane] = 0
        waiting = uint32(waiting + uint32(state.step[lane] >= 0))
    while waiting:
        running, waiting = waiting, uint32(0)
        for place in range(running):
            lane = state.queue[place]
            at = state.node[lane]
            node = nodes[at]
            branch = run_node(node, state.readings[:, lane], state.wheels[:, lane])
            elapsed = state.elapsed[lane] + node.time
            state.node[lane] = node.next[branch]
            state.elapsed[lane] = elapsed
            if len(visits):
                visits[2 * at + branch] += 1
            if len(paths.lengths):
                add_passage(paths, state.trial[lane], 2 * at + branch)
            state.queue[waiting] = lane
            waiting = uint32(waiting + uint32(elapsed < STEP_TIME))


@inlined
def _roll(state: Any, setup: Any, wheel: int, lane: int) -> float32:
    """How far a wheel rolls in this step. The last command holds until the new one arrives."""
    delay, command = state.delay[lane], state.wheels[wheel, lane]
    speed, early = ramp(
        state.speed[wheel, lane], state.old_wheels[wheel, lane], setup.acceleration, delay, float32
    )
    speed, late = ramp(speed, command, setup.acceleration, float32(1) - delay, float32)
    state.speed[wheel, lane], state.old_wheels[wheel, lane] = speed, command
    state.mean_speed[wheel, lane] = early + late
    slip = float32(1) + setup.slip_spread * symmetric(draw(state.key[lane], SENSOR_COUNT + wheel))
    return float32((early + late) * state.gain[wheel, lane] * slip)


@inlined
def move(state: Any, setup: Any) -> None:
    for lane in lanes(state):
        state.key[lane] = skip(state.key[lane], _DRAWS_PER_STEP)
        left, right = _roll(state, setup, 0, lane), _roll(state, setup, 1, lane)
        dx, dy, cos, sin = drive(state.cos[lane], state.sin[lane], left, right, setup.track)
        state.cos[lane], state.sin[lane] = cos, sin
        state.old_x[lane], state.old_y[lane] = state.x[lane], state.y[lane]
        state.x[lane] += dx
        state.y[lane] += dy


@inlined
def collide(state: Any, setup: Any, world: World, slots: int) -> None:
    for lane in lanes(state):
        state.nearest[lane] = FAR
    for slot in range(slots):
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
                push_out(state, lane, setup.radius, world.links)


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
def find_cells(state: Any) -> None:
    for lane in lanes(state):
        cell = cell_index(state.x[lane], state.y[lane], state.columns[lane], state.rows[lane])
        state.cell[lane] = state.first_cell[lane] + cell


@inlined
def hold_wall(state: Any, slot: int, lane: int, link: Any) -> None:
    wall = state.walls[slot]
    wall[0, lane], wall[1, lane], wall[4, lane] = link.x, link.y, link.length
    wall[2, lane], wall[3, lane] = link.cos, link.sin


@inlined
def locate(state: Any, world: World) -> int:
    """Reload the walls of lanes whose cell lists others; return the most that any lane has."""
    find_cells(state)
    changed = uint32(0)
    for lane in lanes(state):
        chain = world.cells[uint32(state.cell[lane])]
        state.queue[changed] = lane
        changed = uint32(changed + uint32(chain != state.chain[lane]))
        state.chain[lane] = chain
    for place in range(changed):
        lane = state.queue[place]
        link = world.links[state.chain[lane]]
        state.wall_count[lane] = link.count
        for slot in range(link.count):
            hold_wall(state, slot, lane, link)
            link = world.links[link.rest]
    slots = int32(0)
    for lane in lanes(state):
        slots = max(slots, state.wall_count[lane])
    return int(slots)


@inlined
def cast_rays(state: Any, setup: Any, slots: int) -> None:
    clear_rays(state)
    for slot in range(slots):
        cast_at_wall(state, setup, slot)


@inlined
def clear_rays(state: Any) -> None:
    for sensor in range(SENSOR_COUNT):
        for lane in lanes(state):
            state.distance[sensor, lane] = FAR


@inlined
def cast_at_wall(state: Any, setup: Any, slot: int) -> None:
    wall = state.walls[slot]
    for lane in lanes(state):  # the wall in the robot's frame
        cos, sin, length = wall[2, lane], wall[3, lane], wall[4, lane]
        x = wall[0, lane] - state.x[lane] + float32(0.5) * length * cos
        y = wall[1, lane] - state.y[lane] + float32(0.5) * length * sin
        back_cos, back_sin = state.cos[lane], -state.sin[lane]
        state.wall_x[lane], state.wall_y[lane] = rotate(x, y, back_cos, back_sin)
        state.wall_cos[lane], state.wall_sin[lane] = rotate(cos, sin, back_cos, back_sin)
        present = int32(slot) < state.wall_count[lane]
        state.wall_half[lane] = half_length(length) if present else float32(0)
    if setup.wide_beam_share:
        _face_wide_beams(state)
    for sensor in range(SENSOR_COUNT):
        mount_x, mount_y = setup.sensor_x[sensor], setup.sensor_y[sensor]
        for lane in lanes(state):
            distance = ray_distance(
                state.ray_cos[sensor, lane], state.ray_sin[sensor, lane],
                state.wall_x[lane] - mount_x, state.wall_y[lane] - mount_y,
                state.wall_cos[lane], state.wall_sin[lane], state.wall_half[lane],
            )  # fmt: skip
            state.distance[sensor, lane] = min(state.distance[sensor, lane], distance)


@inlined
def _face_wide_beams(state: Any) -> None:
    """A wide beam sees a wall's nearest point, even a corner, as it would a flat wall there."""
    for lane in lanes(state):
        x, y, half = state.wall_x[lane], state.wall_y[lane], state.wall_half[lane]
        cos, sin = state.wall_cos[lane], state.wall_sin[lane]
        along = min(max(-(x * cos + y * sin), -half), half)
        near_x, near_y = x + along * cos, y + along * sin
        inverse = float32(1) / math.sqrt(near_x * near_x + near_y * near_y)
        wide = (state.wide_beams[lane] != 0) & (half > float32(0))
        state.wall_x[lane] = near_x if wide else x
        state.wall_y[lane] = near_y if wide else y
        state.wall_cos[lane] = -near_y * inverse if wide else cos
        state.wall_sin[lane] = near_x * inverse if wide else sin
        state.wall_half[lane] = float32(1) if wide else half


@inlined
def read_sensors(state: Any, setup: Any) -> None:
    """Turn distances into noisy readings. Every lane tries every piece of the curve."""
    for sensor in range(SENSOR_COUNT):
        for lane in lanes(state):
            state.distance[sensor, lane] *= state.inverse_scale[sensor, lane]
            state.readings[sensor, lane] = setup.curve_intercept[sensor, 0]
        for piece in range(1, setup.pieces):
            begin = setup.curve_distance[sensor, piece]
            intercept, slope = curve_line(setup, sensor, piece)
            for lane in lanes(state):
                distance, earlier = state.distance[sensor, lane], state.readings[sensor, lane]
                reading = intercept + slope * distance
                state.readings[sensor, lane] = reading if distance >= begin else earlier
    add_noise(state, setup)


@inlined
def curve_line(setup: Any, sensor: int, piece: int) -> Pair:
    return setup.curve_intercept[sensor, piece], setup.curve_slope[sensor, piece]


@inlined
def add_noise(state: Any, setup: Any) -> None:
    for sensor in range(SENSOR_COUNT):
        for lane in lanes(state):
            normal, uniform = normal_and_uniform(draw(state.key[lane], sensor))
            reading = state.readings[sensor, lane]
            noisy = reading + normal * state.noise[lane]
            unsaturated = (reading > float32(0)) & (reading < float32(MAX_READING))
            reading = min(noisy if unsaturated else reading, float32(MAX_READING))
            state.readings[sensor, lane] = max(reading, uniform * state.idle[sensor, lane])
        if setup.spike_share:
            for lane in lanes(state):
                if noise.uniform(draw(draw(state.key[lane], sensor), 1)) < setup.spike_share:
                    state.readings[sensor, lane] = MAX_READING


@inlined
def score(state: Any, setup: Any, own_reward: Any) -> bool:
    """Add up the step's reward, and say whether any trial is over."""
    over = uint32(0)
    for lane in lanes(state):
        strongest = state.readings[0, lane]
        for sensor in range(1, SENSOR_COUNT):
            strongest = max(strongest, state.readings[sensor, lane])
        left, right = state.mean_speed[0, lane], state.mean_speed[1, lane]
        earned = reward(left, right, strongest, state.contact[lane] != 0, float32)
        if own_reward is not None:  # decided when compiling
            seen = state.readings[:, lane]
            contact = float32(state.contact[lane])
            earned = own_reward(
                left,
                right,
                contact,
                seen[0],
                seen[1],
                seen[2],
                seen[3],
                seen[4],
                seen[5],
                seen[6],
                seen[7],
            )
            earned = earned if state.step[lane] >= 0 else 0.0
        state.earned[lane] = earned
        state.total[lane] += earned
        state.contacts[lane] += state.contact[lane]
        step = int32(state.step[lane] + (state.trial[lane] >= 0))
        state.step[lane] = step
        last_reward = state.last_reward[lane]
        state.last_reward[lane] = step if earned > float32(0) else last_reward
        over = uint32(over | uint32(is_over(state, setup, lane)))
    return bool(over)


@inlined
def is_over(state: Any, setup: Any, lane: int) -> bool:
    step = state.step[lane]
    return bool((step >= setup.steps) | (int32(step - state.last_reward[lane]) >= setup.patience))
