"""The stage that finds how far each sensor is from a wall, and where the nearest wall lies."""

import math
from typing import Any

from numpy import float32, int32

from pmbgnp.common.jit import inlined
from pmbgnp.sim.mazes.reflectivity import UNSEEN
from pmbgnp.sim.robot.lanes import lanes, sensors
from pmbgnp.sim.robot.physics import FAR, Pair, half_length, ray_distance, rotate

_UNSEEN = float32(UNSEEN[1])


@inlined
def clear_rays(state: Any, setup: Any) -> None:
    for lane in lanes(state):
        state.nearest[lane], state.leftward[lane] = FAR, 0
    for sensor in sensors(state, setup):
        for lane in lanes(state):
            state.distance[sensor, lane] = FAR
        if _depends_on_surface(setup, sensor):
            for lane in lanes(state):
                state.hit[sensor, lane] = FAR


@inlined
def cast_at_wall(state: Any, setup: Any, slot: int) -> None:
    """Shorten the rays that meet the wall in one slot."""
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
    if setup.band_far or setup.band_side:
        _note_nearest(state)
    if setup.wide_beam_share:
        _face_wide_beams(state)
    if setup.dull_walls:
        for lane in lanes(state):
            state.wall_stretch[lane] = float32(1) / wall[5, lane]
            state.wall_half[lane] *= float32(wall[5, lane] > _UNSEEN)  # by any kind of sensor
    for sensor in sensors(state, setup):
        mount_x, mount_y = setup.sensor_x[sensor], setup.sensor_y[sensor]
        if not _depends_on_surface(setup, sensor):
            for lane in lanes(state):
                distance, _ = _ray(state, sensor, lane, mount_x, mount_y)
                state.distance[sensor, lane] = min(state.distance[sensor, lane], distance)
            continue
        # A wall that gives no echo, or a dull one, still hides those behind it.
        least_cosine, dimmed = setup.least_cosine[sensor], setup.dimmed[sensor]
        for lane in lanes(state):
            hit, cosine = _ray(state, sensor, lane, mount_x, mount_y)
            stretched = hit * state.wall_stretch[lane]
            seen = (stretched if dimmed else hit) if cosine > least_cosine else FAR
            earlier_hit, earlier = state.hit[sensor, lane], state.distance[sensor, lane]
            state.distance[sensor, lane] = seen if hit < earlier_hit else earlier
            state.hit[sensor, lane] = min(earlier_hit, hit)


@inlined
def _depends_on_surface(setup: Any, sensor: int) -> bool:
    return bool(setup.least_cosine[sensor] > 0 or setup.dimmed[sensor] != 0)


@inlined
def _ray(state: Any, sensor: int, lane: int, mount_x: float32, mount_y: float32) -> Pair:
    return ray_distance(
        state.ray_cos[sensor, lane], state.ray_sin[sensor, lane],
        state.wall_x[lane] - mount_x, state.wall_y[lane] - mount_y,
        state.wall_cos[lane], state.wall_sin[lane], state.wall_half[lane],
    )  # fmt: skip


@inlined
def _nearest_point(state: Any, lane: int) -> Pair:
    """Give the wall's point that is nearest to the robot's centre, in the robot's frame."""
    x, y, half = state.wall_x[lane], state.wall_y[lane], state.wall_half[lane]
    cos, sin = state.wall_cos[lane], state.wall_sin[lane]
    along = min(max(-(x * cos + y * sin), -half), half)
    return x + along * cos, y + along * sin


@inlined
def _note_nearest(state: Any) -> None:
    for lane in lanes(state):
        x, y = _nearest_point(state, lane)
        square, earlier, earlier_y = x * x + y * y, state.nearest[lane], state.leftward[lane]
        nearer = (square < earlier) & (state.wall_half[lane] > float32(0))
        state.nearest[lane] = square if nearer else earlier
        state.leftward[lane] = y if nearer else earlier_y


@inlined
def _face_wide_beams(state: Any) -> None:
    """Turn the wall into a flat one through its nearest point, as a wide beam sees a corner."""
    for lane in lanes(state):
        x, y, half = state.wall_x[lane], state.wall_y[lane], state.wall_half[lane]
        cos, sin = state.wall_cos[lane], state.wall_sin[lane]
        near_x, near_y = _nearest_point(state, lane)
        inverse = float32(1) / math.sqrt(near_x * near_x + near_y * near_y)
        wide = (state.wide_beams[lane] != 0) & (half > float32(0))
        state.wall_x[lane] = near_x if wide else x
        state.wall_y[lane] = near_y if wide else y
        state.wall_cos[lane] = -near_y * inverse if wide else cos
        state.wall_sin[lane] = near_x * inverse if wide else sin
        state.wall_half[lane] = float32(1) if wide else half
