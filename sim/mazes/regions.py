"""The free region that a maze's outlines leave to the robot, and the walls round it.

Gaps under 0.5 mm count as shut, since they are the rounding errors of walls that should touch.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from pmbgnp.common.documents import items, number
from pmbgnp.common.errors import InputError

MAX_SPAN = 50  # metres
MAX_OVERLAPS = 100_000  # pairs of obstacles that touch or cross

_MAX_COORDINATE = 10**7
_CRACK = 0.0005  # a narrower gap is shut: it is the rounding error of two walls meant to touch
_OPEN_MARGIN = 0.5  # floor kept around the obstacles of an open world
_ON_WALL = 1e-5  # a point this near a wall lies on it
_MILLIMETRES = 150  # a larger span was probably not meant as metres
_BATCH = 100  # obstacles whose overlaps are counted at once


class FreeRegion(NamedTuple):
    space: shapely.Polygon
    enclosed: bool  # if not, the outside of `space` is more floor and not a wall

    def holds(self, x: float, y: float) -> bool:
        """Whether the point is on this floor, its rim included."""
        beyond = not self.enclosed and not shapely.contains_xy(self.space.envelope, x, y)
        return beyond or bool(self.space.distance(shapely.points(x, y)) < _ON_WALL)


def parse_coordinates(value: Any, what: str, count: int) -> list[float]:
    values = items(value, what, count, count)
    return [number(value, "a coordinate", -_MAX_COORDINATE, _MAX_COORDINATE) for value in values]


def free_region(
    arena: shapely.Polygon | None,
    obstacles: Sequence[shapely.Polygon],
    start: Sequence[float] | None,
    covered: shapely.Polygon | None = None,
) -> FreeRegion:
    """Find the free region that holds `start`, or else the largest enclosed one.

    The floor of an open world takes in `covered` too.
    """
    bounds = shapely.total_bounds([*obstacles, covered] if arena is None else arena)
    strays = [] if arena is None else [each for each in obstacles if each.disjoint(arena)]
    extents = np.vstack([bounds, shapely.bounds(strays).reshape(-1, 4)])
    span = (extents[:, 2:] - extents[:, :2]).max()
    if span > MAX_SPAN:
        advice = "; give metres, not millimetres" if span >= _MILLIMETRES else ""
        raise InputError(f"is {span:g} m across and the limit is {MAX_SPAN} m{advice}")
    _refuse_tangle(obstacles)
    floor = arena or shapely.box(*(bounds[:2] - _OPEN_MARGIN), *(bounds[2:] + _OPEN_MARGIN))
    solid = shapely.disjoint_subset_union_all(obstacles)
    pieces = shapely.get_parts(shapely.difference(floor, solid))
    # Piece by piece, since shrinking them as one shape takes time by the square of their number.
    cores = shapely.get_parts(shapely.buffer(pieces, -_CRACK / 2, join_style="mitre"))
    cores = cores[~shapely.is_empty(cores)]
    if not len(cores):
        raise InputError("no room for the robot: there is no free floor")
    enclosed = (arena is not None) | (shapely.bounds(cores)[:, 0] > floor.bounds[0] + _CRACK)

    def region(index: int) -> FreeRegion:
        parts = shapely.get_parts(cores[index].buffer(_CRACK / 2, join_style="mitre"))
        space = shapely.simplify(max(parts, key=shapely.area), 1e-6)
        return FreeRegion(space, bool(enclosed[index]))

    if start is not None:
        near = shapely.dwithin(cores, shapely.points(start[:2]), _CRACK) | ~enclosed
        for candidate in map(region, np.flatnonzero(near).tolist()):
            if candidate.holds(*start[:2]):
                return candidate
    return region(np.lexsort((-shapely.area(cores), ~enclosed))[0])


def _refuse_tangle(obstacles: Sequence[shapely.Polygon]) -> None:
    tree, pairs = shapely.STRtree(obstacles), 0
    for first in range(0, len(obstacles), _BATCH):
        one, other = tree.query(obstacles[first : first + _BATCH], "intersects")
        pairs += int(np.count_nonzero(one + first != other))
        if pairs > 2 * MAX_OVERLAPS:
            raise InputError(f"more pairs of obstacles overlap than the limit of {MAX_OVERLAPS}")


def ring_edges(rings: Sequence[shapely.LinearRing]) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Give every side as a row of (x0, y0, x1, y1), and the number of each side's ring."""
    points, ring = shapely.get_coordinates(rings, return_index=True)
    within = ring[:-1] == ring[1:]
    return np.hstack([points[:-1], points[1:]]).compress(within, axis=0), ring[1:][within]


class Surfaces:
    """The sides of a maze's outlines, each with its outline's reflectivity."""

    def __init__(self, outlines: Sequence[shapely.Polygon], reflectivity: NDArray[np.float64]):
        self._sides, outline = ring_edges(shapely.get_exterior_ring(outlines))
        self._tree = shapely.STRtree(shapely.linestrings(self._sides.reshape(-1, 2, 2)))
        self._reflectivity = reflectivity[outline]

    def along(self, walls: NDArray[np.float64]) -> NDArray[np.float64]:
        """Give the reflectivity at the middle of each wall."""
        return self._at(shapely.points((walls[:, :2] + walls[:, 2:]) / 2))

    def divide(self, space: shapely.Polygon) -> shapely.Polygon:
        """Add a corner wherever the reflectivity changes along a straight wall."""
        sides, ring = ring_edges(shapely.get_rings(space))
        lines = shapely.linestrings(sides.reshape(-1, 2, 2))
        corners = shapely.points(self._sides[:, :2])
        side, corner = shapely.STRtree(corners).query(lines, "dwithin", _ON_WALL)
        reach = shapely.line_locate_point(lines[side], corners[corner]).round(4)
        side, reach = np.unique(np.column_stack([side, reach]), axis=0).T
        side, step = side.astype(int), _CRACK / 2
        before, at, after = (
            shapely.line_interpolate_point(lines[side], reach + each) for each in (-step, 0, step)
        )
        inner = (reach > _CRACK) & (reach < shapely.length(lines[side]) - _CRACK)
        cut = inner & (self._at(before) != self._at(after)).any(axis=1)
        points = np.insert(sides[:, :2], side[cut] + 1, shapely.get_coordinates(at[cut]), axis=0)
        rings = shapely.linearrings(points, indices=np.insert(ring, side[cut] + 1, ring[side[cut]]))
        return shapely.Polygon(rings[0], list(rings[1:]))

    def _at(self, points: NDArray[np.object_]) -> NDArray[np.float64]:
        found: NDArray[np.float64] = self._reflectivity[self._tree.nearest(points)]
        return found
