"""The picture on the floor as kernels hold it, and the stage in which ground sensors read it."""

from typing import Any

import numpy as np
from numpy import float32, uint32

from pmbgnp.common.jit import inlined
from pmbgnp.sim.mazes.floors import FloorPicture
from pmbgnp.sim.noise import draw, normal_and_uniform
from pmbgnp.sim.robot.conditions import STANDARD
from pmbgnp.sim.robot.grid import TILE, Floors, in_tiles, tile_and_cell
from pmbgnp.sim.robot.lanes import ground_rows, lanes
from pmbgnp.sim.robot.physics import rotate
from pmbgnp.sim.robot.records import PICTURE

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
def hold_picture(state: Any, lane: int, picture: Any) -> None:
    """Copy a PICTURE into a lane."""
    state.picture_x[lane], state.picture_y[lane] = picture.x, picture.y
    state.picture_columns[lane], state.picture_rows[lane] = picture.columns, picture.rows
    state.picture_tile[lane], state.blank[lane] = picture.first_tile, picture.blank
    state.pixels_a_metre[lane] = picture.pixels_a_metre


@inlined
def read_ground(state: Any, setup: Any, floors: Floors) -> None:
    rows = ground_rows(state, setup)
    for row in rows:
        sensor = row - rows.start
        _find_spots(state, setup.ground_x[sensor], setup.ground_y[sensor])
        for lane in lanes(state):
            first = floors.picture_tiles[uint32(state.spot_tile[lane])]
            difference = floors.pixels[uint32(first + uint32(state.spot_pixel[lane]))]
            shade = uint32(difference ^ state.blank[lane])
            state.inputs[row, lane] = floors.shade_readings[uint32(sensor), shade]
        deviation = setup.ground_noise[sensor] * float32(1 / _STANDARD_NOISE)
        for lane in lanes(state):
            normal, _ = normal_and_uniform(draw(draw(state.key[lane], 0), 2 + sensor))
            clean = state.inputs[row, lane] * state.ground_gain[sensor, lane]
            state.inputs[row, lane] = clean + normal * deviation * state.noise[lane]


@inlined
def _find_spots(state: Any, mount_x: float32, mount_y: float32) -> None:
    """Find the pixel under one sensor."""
    for lane in lanes(state):
        dx, dy = rotate(mount_x, mount_y, state.cos[lane], state.sin[lane])
        x, y = (
            state.x[lane] + dx - state.picture_x[lane],
            state.y[lane] + dy - state.picture_y[lane],
        )
        scale = state.pixels_a_metre[lane]
        columns, rows = state.picture_columns[lane], state.picture_rows[lane]
        tile, state.spot_pixel[lane] = tile_and_cell(x * scale, y * scale, columns, rows)
        state.spot_tile[lane] = state.picture_tile[lane] + tile
