"""Mazes as a kernel reads them: a grid whose cells list the walls within the robot's reach.

Each list is a chain of links. Cells that see the same walls share one chain, so a robot reloads
its walls only when they change, and a step costs the same in a maze of any size.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy import float32, int32, uint32
from numpy.typing import NDArray
from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.common.jit import inlined, kernel
from pmbgnp.sim.mazes.maze import Maze
from pmbgnp.sim.robot.conditions import Conditions
from pmbgnp.sim.robot.physics import FAR, offset_from_wall
from pmbgnp.sim.robot.records import GRID, LINK, MAX_NEARBY_WALLS

CELL = 0.02
NEAREST_START = 0.010  # between the body and the nearest wall
BESIDE_WALL_GAP = (0.020, 0.022)  # for the fixed start of a maze that names none
START_POOL = 16_384  # start poses drawn per maze; each trial picks one


class World(NamedTuple):
    """Several mazes in flat arrays. Coordinates count from the corner of each maze's grid."""

    grids: NDArray[Any]  # a GRID per maze
    cells: NDArray[np.uint32]  # each cell's first link
    links: NDArray[Any]
    starts: NDArray[np.float32]  # rows of x, y, cos, sin
    origins: NDArray[np.float64]  # each grid's corner in its maze's own coordinates


def build_world(
    mazes: Sequence[Maze], radius: float, sight: float, conditions: Conditions
) -> World:
    """`sight` is how far from the robot's centre a sensor can see."""
    parts = []
    for maze in mazes:
        with errors_from(maze.source):
            parts.append(_build_one(maze, radius, sight, conditions))
    cells = links = starts = 0
    for part in parts:
        part.grids["cell"], part.grids["start"] = cells, starts
        part.cells[part.cells > 0] += links
        part.links["rest"][part.links["rest"] > 0] += links
        cells += len(part.cells)
        links += len(part.links)
        starts += len(part.starts)
    return World(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))


def _build_one(maze: Maze, radius: float, sight: float, conditions: Conditions) -> World:
    reach = max(sight, 2 * radius, radius + conditions.farthest_start)
    walls = maze.walls()
    corners = walls.reshape(-1, 2)
    margin = reach + 3 * CELL  # the outermost cells are empty, and stand for all that lies beyond
    origin = corners.min(axis=0) - margin
    columns, rows = np.ceil((corners.max(axis=0) + margin - origin) / CELL).astype(int)
    cells = np.zeros((rows, columns), np.uint32)
    chains = _chain_walls(walls - np.tile(origin, 2), reach, cells)
    wall, rest, count = np.array(chains).T
    if count[-1] > MAX_NEARBY_WALLS:
        raise InputError(f"more than {MAX_NEARBY_WALLS} walls lie within sight of one place")
    edge = walls[wall, 2:] - walls[wall, :2]
    length = np.hypot(*edge.T)
    values = [*(walls[wall, :2] - origin).T, *(edge.T / length), length, rest, count]
    world = World(
        grids=np.array([(columns, rows, 0, 0, 0)], GRID),
        cells=cells.ravel(),
        links=np.asarray(np.rec.fromarrays(values, dtype=LINK)).view(LINK),
        starts=np.empty((0, 4), np.float32),
        origins=origin[None],
    )
    if conditions.start == "fixed":
        starts = _fixed_start(world, maze, radius)
    else:
        starts = _pool(world, maze, radius, conditions)
    world.grids["starts"] = len(starts)
    return world._replace(starts=starts.astype(np.float32))


def _pool(world: World, maze: Maze, radius: float, conditions: Conditions) -> NDArray[np.float64]:
    points = _places(world, maze, radius, (NEAREST_START, conditions.farthest_start))
    if count := round(conditions.open_share * len(points)):
        points[:count] = np.resize(
            _places(world, maze, radius, (NEAREST_START, math.inf)), (count, 2)
        )
    heading = np.random.default_rng(1).uniform(-math.pi, math.pi, len(points))
    return np.column_stack([points, np.cos(heading), np.sin(heading)])


def _fixed_start(world: World, maze: Maze, radius: float) -> NDArray[np.float64]:
    """The maze's own start, or else a place with a wall along the robot's right."""
    if maze.start is None:
        point = _places(world, maze, radius, BESIDE_WALL_GAP)[:1]
        dx, dy = _offsets(world, point)[0]
        heading = math.atan2(-dx, dy)
    else:
        point, heading = np.array([maze.start[:2]]) - world.origins, maze.start[2]
        if np.hypot(*_offsets(world, point)[0]) < radius:
            raise InputError("no room for the robot at start: it would overlap a wall")
    return np.array([[*point[0], math.cos(heading), math.sin(heading)]])


def _places(
    world: World, maze: Maze, radius: float, gap: tuple[float, float]
) -> NDArray[np.float64]:
    """Points drawn uniformly from where the body is `gap` from the nearest wall."""
    rng = np.random.default_rng(0)
    cells = np.flatnonzero(world.cells) if gap[1] < math.inf else len(world.cells)
    found: list[NDArray[np.float64]] = []
    while sum(map(len, found)) < START_POOL and len(found) < 100:
        row, column = np.divmod(rng.choice(cells, START_POOL), world.grids["columns"][0])
        points = (np.column_stack([column, row]) + rng.random((START_POOL, 2))) * CELL
        clear = np.hypot(*_offsets(world, points).T) - radius
        points = points[(gap[0] <= clear) & (clear <= gap[1])]
        found.append(points[shapely.contains_xy(maze.space, points + world.origins)])
    if not any(map(len, found)):
        raise InputError(
            f"no room for the robot: it is {2000 * radius:g} mm wide and starts "
            f"{1000 * gap[0]:g} mm clear of every wall"
        )
    return np.concatenate(found)[:START_POOL]


@inlined
def cell_index(x: float32, y: float32, columns: int32, rows: int32) -> int32:
    column = int32(min(max(x * float32(1 / CELL), float32(0)), float32(int32(columns - 1))))
    row = int32(min(max(y * float32(1 / CELL), float32(0)), float32(int32(rows - 1))))
    return int32(row * columns + column)


@inlined
def nearest_offset(links: NDArray[Any], at: uint32, x: float32, y: float32) -> tuple[
    float32, float32
]:  # fmt: skip
    """The vector to (x, y) from the nearest wall of the chain that begins at link `at`."""
    best_x, best_y = FAR, FAR
    while at:
        wall = links[at]
        dx, dy = offset_from_wall(x, y, wall.x, wall.y, wall.cos, wall.sin, wall.length)
        if dx * dx + dy * dy < best_x * best_x + best_y * best_y:
            best_x, best_y = dx, dy
        at = wall.rest
    return best_x, best_y


@kernel
def _offsets(world: World, points: NDArray[np.float64]) -> NDArray[np.float64]:
    offsets = np.empty((len(points), 2))
    grid = world.grids[0]
    for index in range(len(points)):
        x, y = float32(points[index, 0]), float32(points[index, 1])
        at = world.cells[cell_index(x, y, int32(grid.columns), int32(grid.rows))]
        offsets[index, 0], offsets[index, 1] = nearest_offset(world.links, at, x, y)
    return offsets


@kernel
def _chain_walls(
    walls: NDArray[np.float64], reach: float, cells: NDArray[np.uint32]
) -> list[tuple[int, int, int]]:
    """Add each wall to the cells that face it within `reach`; return links as (wall, rest, count).

    Stops at the first chain that is longer than the limit.
    """
    links = [(0, 0, 0)]
    extended = [0]  # for each link, the newest one made in front of it
    half_diagonal = CELL * 0.71
    reach += half_diagonal
    for wall in range(len(walls)):
        x0, y0, x1, y1 = walls[wall, 0], walls[wall, 1], walls[wall, 2], walls[wall, 3]
        length = math.hypot(x1 - x0, y1 - y0)
        cos, sin = (x1 - x0) / length, (y1 - y0) / length
        for row in range(int((min(y0, y1) - reach) / CELL), int((max(y0, y1) + reach) / CELL) + 1):
            y = (row + 0.5) * CELL
            low, high = min(x0, x1) - reach, max(x0, x1) + reach
            if abs(sin) > 1e-3:  # of a slanting wall, only a short stretch is near this row
                middle, width = x0 + (y - y0) * cos / sin, reach / abs(sin)
                low, high = max(low, middle - width), min(high, middle + width)
            for column in range(int(low / CELL), int(high / CELL) + 1):
                place: Any = ((column + 0.5) * CELL, y, x0, y0, cos, sin, length)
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
