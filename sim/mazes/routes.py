"""Where a round robot can drive in a maze, and the shortest paths there."""

import numpy as np
import shapely
from numpy.typing import NDArray

from pmbgnp.common.errors import InputError
from pmbgnp.common.jit import helper, kernel
from pmbgnp.sim.mazes.maze import Maze

MAX_TURNING_POINTS = 40_000  # an outer corner has about four
_CLEAR = 1e-7  # metres that a turning point is moved off its corner

Points = NDArray[np.float64]


def drivable_region(maze: Maze, radius: float) -> shapely.Polygon:
    """Give where the robot's centre can get to from the maze's start, or else the largest part."""
    parts = shapely.get_parts(maze.space.buffer(-0.999 * radius, quad_segs=3))
    if shapely.is_empty(parts).all():
        raise InputError(f"no room for the robot: it is {2000 * radius:g} mm wide")
    gaps = shapely.distance(parts, shapely.Point(maze.start[:2])) if maze.start else None
    region = parts[shapely.area(parts).argmax() if gaps is None else gaps.argmin()]
    shapely.prepare(region)
    return region


def path_lengths(region: shapely.Polygon, sources: Points, targets: Points) -> Points:
    """Give the shortest path's length inside a region from each source to each target.

    Such a path is straight except at corners that jut into the region, which it only grazes.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    rings = shapely.get_rings(shapely.orient_polygons(shapely.remove_repeated_points(region)))
    loops = [shapely.get_coordinates(ring)[:-1] @ [1, 1j] for ring in rings]
    before, corners, after = (
        np.concatenate([np.roll(loop, shift) for loop in loops]) for shift in (1, 0, -1)
    )
    back, onward = before - corners, after - corners
    juts = (onward / -back).imag < 0
    if juts.sum() > MAX_TURNING_POINTS:
        raise InputError(f"has over {MAX_TURNING_POINTS // 4} outer corners to find paths round")
    outward = 1j * (onward / np.abs(onward) - back / np.abs(back))
    ends = np.vstack([sources, targets]) @ [1, 1j]
    points = np.append((corners + _CLEAR * outward)[juts], ends)
    back, onward = (np.append(side[juts], 0 * ends) for side in (back, onward))
    first_target = len(points) - len(targets)
    one, other = np.array(_sight_lines(points, back, onward, first_target, corners, after)).T
    graph = csr_array((np.abs(points[one] - points[other]), (one, other)), (len(points),) * 2)
    origins = np.arange(first_target - len(sources), first_target)
    return np.asarray(dijkstra(graph, directed=False, indices=origins)[:, first_target:])


@kernel
def _sight_lines(
    points: NDArray[np.complex128],
    back: NDArray[np.complex128],
    onward: NDArray[np.complex128],
    first_target: int,
    begins: NDArray[np.complex128],
    ends: NDArray[np.complex128],
) -> list[tuple[int, int]]:
    """Give the pairs of points that graze their corners and have no edge between them."""
    pairs, edge = [(0, 0)], 0
    for one in range(first_target):
        for other in range(one + 1, len(points)):
            way = points[other] - points[one]
            if _cuts(way, back[one], onward[one]) or _cuts(way, back[other], onward[other]):
                continue
            for _ in range(len(begins)):  # from the last edge that was in the way, as it often is
                begin, end = begins[edge] - points[one], ends[edge] - points[one]
                if _splits(way, begin, end) and _splits(end - begin, begin, begin - way):
                    break
                edge = edge + 1 if edge + 1 < len(begins) else 0
            else:
                pairs.append((one, other))
    return pairs


@helper
def _splits(line: complex, one: complex, other: complex) -> bool:
    """Say whether two vectors point to different sides of a line."""
    sides = (one * line.conjugate()).imag * (other * line.conjugate()).imag
    return sides < 0


@helper
def _cuts(way: complex, back: complex, onward: complex) -> bool:
    """Say whether a line through a corner heads into it. One along either side does not."""
    one, other = back * way.conjugate(), onward * way.conjugate()
    return one.imag * other.imag < -1e-3 * abs(one.real * other.real)
