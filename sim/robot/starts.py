"""The poses from which trials start."""

import math
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.sim.mazes.maze import Maze
from pmbgnp.sim.robot.conditions import STANDARD, Conditions
from pmbgnp.sim.robot.grid import Floor

START_POOL = 16_384  # start poses drawn per maze; each trial picks one
_NEAREST = 0.010
_BESIDE_WALL = (0.020, 0.022)
_SHARP = math.radians(50)  # the least turn of a wall that counts as a corner
_CORNER_RUN_UP = 2.5  # the farthest start from a corner, as a multiple of that from a wall

Gaps = tuple[float, float]  # the least and the most metres between the body and the nearest wall


class StartGaps(NamedTuple):
    near_wall: Gaps
    fixed: Gaps  # in a maze that names no start

    @classmethod
    def of(cls, robot: Robot, conditions: Conditions) -> "StartGaps":
        """Scale a Khepera's gaps, so that standard starts end where the robot's own band does."""
        if robot.band is None:
            return cls((_NEAREST, conditions.farthest_start), _BESIDE_WALL)
        scale = robot.band[1] / STANDARD.farthest_start
        farthest = scale * conditions.farthest_start
        nearest = min(max(_NEAREST, robot.radius / 4), farthest / 2)
        return cls((nearest, farthest), (scale * _BESIDE_WALL[0], scale * _BESIDE_WALL[1]))


class Site(NamedTuple):
    """One maze, made ready for a robot's trials."""

    floor: Floor
    maze: Maze
    robot: Robot
    conditions: Conditions
    pool: int  # how many starts to draw


def start_poses(site: Site) -> NDArray[np.float64]:
    """Give rows of x, y, cos and sin, in the grid's coordinates."""
    floor, maze, robot, conditions, pool = site
    gaps = StartGaps.of(robot, conditions)
    if conditions.start == "fixed":
        return _fixed_start(floor, maze, robot.radius, gaps.fixed)
    points = _places(floor, maze, robot.radius, gaps.near_wall, pool)
    if count := round(conditions.open_share * len(points)):
        anywhere = _places(floor, maze, robot.radius, (gaps.near_wall[0], math.inf), pool)
        points[:count] = np.resize(anywhere, (count, 2))
    heading = np.random.default_rng(1).uniform(-math.pi, math.pi, len(points))
    if conditions.corner_share:
        aimed = _toward_corners(floor, maze, robot.radius, gaps.near_wall, pool)
        count = round(conditions.corner_share * len(points)) if len(aimed) else 0
        aimed = np.resize(aimed, (count, 3))
        points[len(points) - count :], heading[len(points) - count :] = aimed[:, :2], aimed[:, 2]
    return np.column_stack([points, np.cos(heading), np.sin(heading)])


def _toward_corners(
    floor: Floor, maze: Maze, radius: float, gaps: Gaps, pool: int
) -> NDArray[np.float64]:
    """Draw rows of x, y and heading, from which driving straight on would hit an outer corner."""
    rings = shapely.get_rings(shapely.orient_polygons(maze.space))[0 if maze.enclosed else 1 :]
    corners = []
    for ring in rings:
        points = shapely.get_coordinates(ring) @ [1, 1j]
        sides = np.diff(points)
        corners += list(points[:-1][np.angle(sides / np.roll(sides, 1)) < -_SHARP])
    if not corners:
        return np.zeros((0, 3))
    rng = np.random.default_rng(2)
    distance = radius + rng.uniform(gaps[0], _CORNER_RUN_UP * gaps[1], pool)
    bearing = rng.uniform(-math.pi, math.pi, pool)
    places = rng.choice(corners, pool) - distance * np.exp(1j * bearing)
    heading = bearing + np.arcsin(rng.uniform(-radius, radius, pool) / distance)
    points = np.column_stack([places.real, places.imag]) - floor.arrays.origins
    free = np.hypot(*floor.offsets(points).T) >= radius + gaps[0]
    free &= shapely.contains_xy(maze.space, places.real, places.imag)
    return np.asarray(np.column_stack([points, heading])[free])


def _fixed_start(floor: Floor, maze: Maze, radius: float, gaps: Gaps) -> NDArray[np.float64]:
    """Give the maze's own start, or else a place with a wall along the robot's right."""
    if maze.start is None:
        point = _places(floor, maze, radius, gaps, START_POOL)[:1]
        dx, dy = floor.offsets(point)[0]
        heading = math.atan2(-dx, dy)
    else:
        point, heading = np.array([maze.start[:2]]) - floor.arrays.origins, maze.start[2]
        if np.hypot(*floor.offsets(point)[0]) < radius:
            raise InputError("no room for the robot at start: it would overlap a wall")
    return np.array([[*point[0], math.cos(heading), math.sin(heading)]])


def _places(floor: Floor, maze: Maze, radius: float, gaps: Gaps, pool: int) -> NDArray[np.float64]:
    """Draw points uniformly from where the body is within `gaps` of the nearest wall."""
    rng = np.random.default_rng(0)
    cells = np.flatnonzero(floor.listing) if gaps[1] < math.inf else floor.listing.size
    found: list[NDArray[np.float64]] = []
    while sum(map(len, found)) < pool and len(found) < 100:
        row, column = np.divmod(rng.choice(cells, pool), floor.listing.shape[1])
        points = (np.column_stack([column, row]) + rng.random((pool, 2))) * floor.cell
        clear = np.hypot(*floor.offsets(points).T) - radius
        points = points[(gaps[0] <= clear) & (clear <= gaps[1])]
        found.append(points[shapely.contains_xy(maze.space, points + floor.arrays.origins)])
    if not any(map(len, found)):
        raise InputError(
            f"no room for the robot: it is {2000 * radius:g} mm wide and starts "
            f"{1000 * gaps[0]:g} mm clear of every wall"
        )
    return np.concatenate(found)[:pool]


def within(region: shapely.Polygon, site: Site, poses: NDArray[np.float64]) -> NDArray[np.float64]:
    """Keep the poses that lie in a region, which is in the maze's own coordinates."""
    kept = poses[shapely.contains_xy(region, poses[:, :2] + site.floor.origin)]
    if not len(kept):
        raise InputError("no room for the robot to drive from where it starts")
    return np.asarray(kept)
