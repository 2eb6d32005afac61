"""The picture on the floor as kernels hold it, and the stage in which ground sensors read it."""

from typing import Any

import numpy as np
from numpy import float32, int32, uint32

from pmbgnp.common.jit import inlined
from pmbgnp.sim.mazes.floors import FloorPicture
from pmbgnp.sim.noise import draw, normal_and_uniform
from pmbgnp.sim.robot.conditions import STANDARD
from pmbgnp.sim.robot.grid import TILE, Floors, in_tiles, tile_and_cell
from pmbgnp.sim.robot.lanes import ground_rows, lanes
from pmbgnp.sim.robot.physics import rotate
from pmbgnp.sim.robot.records import PICTURE, SHADE_STEPS

_STANDARD_NOISE = STANDARD.sensor_noise


def with_picture(floors: Floors, picture: FloorPicture) -> Floors:
    """Add one maze's picture. A border of plain floor stands for all that lies beyond it."""
    blank = picture.beyond
    padding = [(1, 1 + -(size + 2) % TILE) for size in picture.shades.shape]
    differences = np.pad(picture.shades ^ np.uint8(blank), padding)
    corner = np.subtract(picture.origin, picture.pixel) - floors.origins[0]
    record = (*corner, 1 / picture.pixel, *differences.shape[::-1], 0, blank)
    tiles, pixels = in_tiles(differences)
    return floors._replace(pictures=np.array([record], PICTURE), picture_tiles=tiles, pixels=pixels)


@inlined
def read_ground(state: Any, setup: Any, floors: Floors) -> None:
    rows = ground_rows(state, setup)
    for row in rows:
        sensor = row - rows.start
        mount_x, mount_y = setup.ground_x[sensor], setup.ground_y[sensor]
        for lane in lanes(state):
            dx, dy = rotate(mount_x, mount_y, state.cos[lane], state.sin[lane])
            shade = _shade_at(floors, state.maze[lane], state.x[lane] + dx, state.y[lane] + dy)
            place = float32(shade) * float32(SHADE_STEPS / 255.001)
            piece = uint32(place)
            low, high = setup.ground_curve[sensor, piece], setup.ground_curve[sensor, piece + 1]
            state.inputs[row, lane] = low + (high - low) * (place - float32(piece))
        deviation = setup.ground_noise[sensor] * float32(1 / _STANDARD_NOISE)
        for lane in lanes(state):
            normal, _ = normal_and_uniform(draw(draw(state.key[lane], 0), 2 + sensor))
            clean = state.inputs[row, lane] * state.ground_gain[sensor, lane]
            state.inputs[row, lane] = clean + normal * deviation * state.noise[lane]


@inlined
def _shade_at(floors: Floors, maze: uint32, x: float32, y: float32) -> int32:
    picture = floors.pictures[maze]
    column, row = (x - picture.x) * picture.pixels_a_metre, (y - picture.y) * picture.pixels_a_metre
    tile, pixel = tile_and_cell(column, row, picture.columns, picture.rows)
    first = floors.picture_tiles[uint32(picture.first_tile + tile)]
    return int32(floors.pixels[uint32(first + uint32(pixel))] ^ picture.blank)
