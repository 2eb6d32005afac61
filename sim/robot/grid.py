"""Mazes as a kernel reads them: a grid whose cells list the walls within the robot's reach.

Each list is a chain of links. Cells that see the same walls share one chain, so a robot reloads
its walls only when they change, and a step costs the same in a maze of any size. Cells are stored
in square tiles, and all tiles that see no wall are one, so empty floor takes almost no memory.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy import float32, int32, uint32
from numpy.typing import NDArray

from pmbgnp.common.errors import InputError
from pmbgnp.common.jit import inlined, kernel
from pmbgnp.sim.mazes.maze import Maze
from pmbgnp.sim.robot.physics import FAR, offset_from_wall
from pmbgnp.sim.robot.records import GRID, LINK, MARK, MAX_NEARBY_WALLS, PICTURE, START

_SMALLEST_CELL = 0.02  # metres
_CELLS_IN_REACH = 8  # at most, so that a far-sighted robot's walls are listed in few cells
SHADES = 256
_TILE_BITS = 4
TILE = 2**_TILE_BITS  # cells along a tile's side


class Floors(NamedTuple):
    """Several mazes in flat arrays. Coordinates count from the corner of each maze's grid."""

    grids: NDArray[Any]  # a GRID per maze
    tiles: NDArray[np.uint32]  # the place of each tile's first cell
    cells: NDArray[np.uint32]  # each cell's first link
    links: NDArray[Any]
    starts: NDArray[Any]
    marks: NDArray[Any]
    pictures: NDArray[Any]  # a PICTURE per maze, or none if no sensor looks at the floor
    picture_tiles: NDArray[np.uint32]  # as `tiles`
    pixels: NDArray[np.uint8]
    shade_readings: NDArray[np.float32]  # what each ground sensor reads of each shade
    origins: NDArray[np.float64]  # each grid's corner in its maze's own coordinates

    def in_order(self, mazes: Sequence[int]) -> "Floors":
        """Give the mazes at these places. One that comes twice shares its arrays."""
        pictures = self.pictures[mazes] if len(self.pictures) else self.pictures
        return self._replace(
            grids=self.grids[mazes], pictures=pictures, origins=self.origins[mazes]
        )


class Floor(NamedTuple):
    """One maze's grid, before it has starts."""

    arrays: Floors
    cell: float  # the length of a cell's side
    listing: NDArray[np.bool_]  # whether a cell lists any wall, (rows, columns)

    def offsets(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """Give the vector to each point from its nearest wall, which is long if none is listed."""
        return _offsets(self.arrays, points, float32(1 / self.cell))

    @property
    def origin(self) -> NDArray[np.float64]:
        return np.asarray(self.arrays.origins[0])

    def with_starts(self, poses: NDArray[np.float64], **fields: Any) -> Floors:
        """Give the arrays with a START for each row of x, y, cos and sin. Goals default to NaN."""
        starts = np.zeros(len(poses), START)
        pose = dict(zip(("x", "y", "cos", "sin"), poses.T, strict=True))
        for name, values in ({"goal_x": np.nan, "goal_y": np.nan} | pose | fields).items():
            starts[name] = values
        self.arrays.grids["starts"] = len(starts)
        return self.arrays._replace(starts=starts)


def cell_size(reach: float) -> float:
    return max(_SMALLEST_CELL, reach / _CELLS_IN_REACH)


def floor_of(maze: Maze, reach: float) -> Floor:
    """List in each cell the walls that face it within `reach`."""
    walls, cell = maze.walls(), cell_size(reach)
    corners = walls.reshape(-1, 2)
    margin = reach + 3 * cell  # the outermost cells are empty, and stand for all that lies beyond
    origin = corners.min(axis=0) - margin
    columns, rows = np.ceil((corners.max(axis=0) + margin - origin) / cell).astype(int)
    cells = np.zeros((rows + -rows % TILE, columns + -columns % TILE), np.uint32)
    wall, rest, count = np.array(_chain_walls(walls - np.tile(origin, 2), reach, cell, cells)).T
    if count[-1] > MAX_NEARBY_WALLS:
        raise InputError(f"more than {MAX_NEARBY_WALLS} walls lie within sight of one place")
    edge = walls[wall, 2:] - walls[wall, :2]
    length = np.hypot(*edge.T)
    shapes = [*(walls[wall, :2] - origin).T, *(edge.T / length), length]
    links = np.rec.fromarrays([*shapes, *maze.reflectivity()[wall].T, rest, count], dtype=LINK)
    arrays = Floors(
        np.array([(cells.shape[1], cells.shape[0], 0, 0, 0)], GRID),
        *in_tiles(cells),
        links=np.asarray(links).view(LINK),
        starts=np.zeros(0, START),
        marks=np.zeros(0, MARK),
        pictures=np.zeros(0, PICTURE),
        picture_tiles=np.zeros(0, np.uint32),
        pixels=np.zeros(0, np.uint8),
        shade_readings=np.zeros((0, SHADES), np.float32),
        origins=origin[None],
    )
    return Floor(arrays, cell, cells[:rows, :columns] > 0)


def in_tiles(cells: NDArray[Any]) -> tuple[NDArray[np.uint32], NDArray[Any]]:
    """Give the tiles, and the cells of an empty tile followed by those of each other one."""
    squares = cells.reshape(len(cells) // TILE, TILE, -1, TILE)
    used = squares.max(axis=1).any(axis=2)
    tiles = (np.cumsum(used) * used.ravel() * TILE**2).astype(np.uint32)
    return tiles, np.append(np.zeros(TILE**2, cells.dtype), squares.swapaxes(1, 2)[used])


def joined(parts: Sequence[Floors]) -> Floors:
    """Put single mazes one after another. Their arrays are changed."""
    tiles = cells = links = starts = marks = picture_tiles = pixels = 0
    for part in parts:
        part.grids["first_tile"], part.grids["first_start"] = tiles, starts
        part.tiles[:] += cells
        part.cells[part.cells > 0] += links
        part.links["rest"][part.links["rest"] > 0] += links
        part.starts["mark"] += marks
        part.pictures["first_tile"] = picture_tiles
        part.picture_tiles[:] += pixels
        marks += len(part.marks)
        picture_tiles += len(part.picture_tiles)
        pixels += len(part.pixels)
        tiles += len(part.tiles)
        cells += len(part.cells)
        links += len(part.links)
        starts += len(part.starts)
    return Floors(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))


@inlined
def tile_and_cell(x: float32, y: float32, columns: int32, rows: int32) -> tuple[int32, int32]:
    """Give the tile, and the cell within it, of a place that is measured in cells."""
    column = int32(min(max(x, float32(0)), float32(int32(columns - 1))))
    row = int32(min(max(y, float32(0)), float32(int32(rows - 1))))
    tile = int32(row >> _TILE_BITS) * int32(columns >> _TILE_BITS) + int32(column >> _TILE_BITS)
    return int32(tile), int32((row & (TILE - 1)) * TILE + (column & (TILE - 1)))


@inlined
def chain_at(floors: Floors, tile: int32, cell: int32) -> uint32:
    return uint32(floors.cells[uint32(floors.tiles[uint32(tile)] + uint32(cell))])


@inlined
def nearest_offset(links: NDArray[Any], at: uint32, x: float32, y: float32) -> tuple[
    float32, float32
]:  # fmt: skip
    """Give the vector to (x, y) from the nearest wall of the chain that begins at link `at`."""
    best_x, best_y = FAR, FAR
    while at:
        wall = links[at]
        dx, dy = offset_from_wall(x, y, wall.x, wall.y, wall.cos, wall.sin, wall.length)
        if dx * dx + dy * dy < best_x * best_x + best_y * best_y:
            best_x, best_y = dx, dy
        at = wall.rest
    return best_x, best_y


@kernel
def _offsets(
    floors: Floors, points: NDArray[np.float64], cells_a_metre: float32
) -> NDArray[np.float64]:
    offsets = np.empty((len(points), 2))
    columns, rows = int32(floors.grids[0].columns), int32(floors.grids[0].rows)
    for index in range(len(points)):
        x, y = float32(points[index, 0]), float32(points[index, 1])
        tile, cell = tile_and_cell(x * cells_a_metre, y * cells_a_metre, columns, rows)
        at = chain_at(floors, tile, cell)
        offsets[index, 0], offsets[index, 1] = nearest_offset(floors.links, at, x, y)
    return offsets


@kernel
def _chain_walls(
    walls: NDArray[np.float64], reach: float, cell: float, cells: NDArray[np.uint32]
) -> list[tuple[int, int, int]]:
    """Add each wall to the cells that face it within `reach`; return links as (wall, rest, count).

    Stops at the first chain that is longer than the limit.
    """
    links = [(0, 0, 0)]
    extended = [0]  # for each link, the newest one made in front of it
    half_diagonal = cell * 0.71
    reach += half_diagonal
    for wall in range(len(walls)):
        x0, y0, x1, y1 = walls[wall, 0], walls[wall, 1], walls[wall, 2], walls[wall, 3]
        length = math.hypot(x1 - x0, y1 - y0)
        cos, sin = (x1 - x0) / length, (y1 - y0) / length
        for row in range(int((min(y0, y1) - reach) / cell), int((max(y0, y1) + reach) / cell) + 1):
            y = (row + 0.5) * cell
            low, high = min(x0, x1) - reach, max(x0, x1) + reach
            if abs(sin) > 1e-3:  # of a slanting wall, only a short stretch is near this row
                middle, width = x0 + (y - y0) * cos / sin, reach / abs(sin)
                low, high = max(low, middle - width), min(high, middle + width)
            for column in range(int(low / cell), int(high / cell) + 1):
                place: Any = ((column + 0.5) * cell, y, x0, y0, cos, sin, length)
                dx, dy = offset_from_wall(*place)
                if dx * dx + dy * dy > reach * reach or dy * cos - dx * sin < -half_diagonal:
                    continue
                rest = int(cells[row, column])
                if extended[rest] == 0 or links[extended[rest]][0] != wall:
                    extended[rest] = len(links)
                    extended.append(0)
                    links.append((wall, rest, links[rest][2] + 1))
                    if links[-1][2] > MAX_NEARBY_WALLS:
                        return links
                cells[row, column] = extended[rest]
    return links
