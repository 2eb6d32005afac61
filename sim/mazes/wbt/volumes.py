"""The shapes of Webots' geometry nodes, as points in their own frames.

Before R2022a objects were built with y up, and since then with z up.
"""

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from pmbgnp.common.errors import InputError
from pmbgnp.sim.mazes.reflectivity import FULL, Reflectivity
from pmbgnp.sim.mazes.wbt.syntax import WorldNode

Points = NDArray[np.float64]

Z_UP_TO_Y_UP = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
_CUBE = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
_SHEET = 0.0005  # half the thickness given to a surface that has none
_FLAT = 0.003  # ground that rises less than this is level
_MOST_SIDES = 360


class Volume(NamedTuple):
    """A shape with straight sides, unless it has `edges` or `faces` along which to cut it."""

    points: Points
    edges: NDArray[np.intp] | None = None  # of a convex shape
    faces: list[list[int]] | None = None
    reflectivity: Reflectivity = FULL

    @property
    def heights(self) -> tuple[float, float]:
        """Its lowest and highest z."""
        z = self.points[:, 2]
        return float(z.min()), float(z.max())

    def plan(self) -> shapely.Geometry:
        """Outline all of it, seen from above."""
        return _hull(self.points[:, :2])

    def top_under(self, x: float, y: float, z: float) -> float | None:
        """Give the height of its top, or of a mesh's highest face, straight under that point."""
        place, (bottom, top) = shapely.points(x, y), self.heights
        if bottom >= z or not self.plan().intersects(place):
            return None
        if self.faces is None:
            return top if top < z else None
        under = (self.points[:, 2] < z).tolist()
        faces = (Volume(self.points[f]) for f in self.faces if all(under[at] for at in f))
        return max((f.heights[1] for f in faces if f.plan().intersects(place)), default=None)

    def outlines(self, height: float, robot: shapely.Point | None = None) -> list[shapely.Polygon]:
        """Outline what it covers at that height. A mesh round the robot is taken to be hollow."""
        bottom, top = self.heights
        if not bottom <= height < top:
            return []
        if self.faces is not None:
            return self._mesh_outlines(self.faces, height, robot)
        hull = self.plan() if self.edges is None else _hull(self._crossings(self.edges, height))
        if hull.area > hull.length * 1e-6:
            return [hull]
        return [hull.buffer(_SHEET, cap_style="square", join_style="mitre")]

    def _crossings(self, edges: NDArray[np.intp], height: float) -> Points:
        ends = self.points[edges]
        a, b = ends[(ends[:, 0, 2] > height) != (ends[:, 1, 2] > height)].transpose(1, 0, 2)
        share = (height - a[:, 2:]) / (b[:, 2:] - a[:, 2:])
        crossings: Points = (a + share * (b - a))[:, :2]
        return crossings

    def _mesh_outlines(
        self, faces: list[list[int]], height: float, robot: shapely.Point | None
    ) -> list[shapely.Polygon]:
        """Fill the cut through a closed mesh. Of an open one, each cut face is a thin wall."""
        cuts, above = [], (self.points[:, 2] > height).tolist()
        for face in faces:
            if len({above[corner] for corner in face}) == 2:
                cut = self._crossings(np.column_stack([face, np.roll(face, 1)]), height).round(7)
                cut = cut[np.argsort(cut[:, np.ptp(cut, axis=0).argmax()])]
                cuts += list(shapely.linestrings(cut.reshape(-1, 2, 2)))
        if cuts and self._is_closed(faces):
            rim = shapely.multilinestrings(cuts)
            area = shapely.build_area(rim)
            if area.is_valid and area.length > rim.length - 1e-6 and not area.contains(robot):
                return [piece for part in shapely.get_parts(area) for piece in _unholed(part)]
        return list(shapely.buffer(np.array(cuts, object), _SHEET, cap_style="square"))

    def _is_closed(self, faces: list[list[int]]) -> bool:
        place = np.unique(self.points.round(7), axis=0, return_inverse=True)[1].ravel().tolist()
        sides = Counter(
            frozenset((place[a], place[b]))
            for face in faces
            for a, b in itertools.pairwise([*face, face[0]])
        )
        return all(count % 2 == 0 for side, count in sides.items() if len(side) == 2)


def _hull(flat: Points) -> shapely.Geometry:
    return shapely.convex_hull(shapely.linestrings(np.vstack([flat, flat[:1]])))


def _unholed(area: shapely.Polygon) -> list[shapely.Polygon]:
    area = shapely.simplify(area, 1e-6)
    pieces = shapely.constrained_delaunay_triangles(area) if area.interiors else area
    return list(shapely.get_parts(pieces))


def box(size: ArrayLike, centre: ArrayLike = (0, 0, 0)) -> Volume:
    return Volume(_CUBE * np.asarray(size) + np.asarray(centre))


def cylinder(radius: float, bottom: float, top: float, sides: int = 36) -> Volume:
    return Volume(lathe([(radius, bottom), (radius, top)], sides).points)


def capsule(radius: float, height: float = 0) -> Volume:
    """Make a sphere about the origin, drawn out along z by `height`."""
    angles = np.radians(range(0, 91, 6))
    cap = [(radius * math.cos(a), height / 2 + radius * math.sin(a)) for a in angles]
    return lathe([(r, -z) for r, z in cap[::-1]] + cap, 36)


def lathe(profile: Sequence[tuple[float, float]], sides: int) -> Volume:
    """Turn a profile of (radius, z) about the z axis."""
    radius, z = np.array(profile).T
    rings = np.outer(radius, np.exp(2j * math.pi * np.arange(sides) / sides))
    points = np.column_stack([rings.real.ravel(), rings.imag.ravel(), np.repeat(z, sides)])
    index = np.arange(len(points)).reshape(rings.shape)
    around = np.column_stack([index.ravel(), np.roll(index, 1, axis=1).ravel()])
    along = np.column_stack([index[:-1].ravel(), index[1:].ravel()])
    return Volume(points, edges=np.vstack([around, along]))


def subdivision(node: WorldNode, default: int) -> int:
    return min(max(int(node.number("subdivision", default)), 3), _MOST_SIDES)


def geometry(node: WorldNode, y_up: bool) -> Volume | str | None:
    """Give a geometry node's shape, or why that is not read; or None for any other node."""
    match node.kind:
        case "Box":
            size = node.numbers("size", 2, 2, 2)
            return box(size if min(size) > 0 else (1, 1, 1))  # as Webots resets it
        case "IndexedFaceSet":
            return _mesh(node)
        case "ElevationGrid":
            return _level_ground(node, y_up)
        case "Plane":
            volume = box([*node.numbers("size", 1, 1), 0])
        case "Cylinder":
            half = node.number("height", 2) / 2
            volume = cylinder(node.number("radius", 1), -half, half, subdivision(node, 36))
        case "Cone":
            half = node.number("height", 2) / 2
            profile = [(node.number("bottomRadius", 1), -half), (0, half)]
            volume = lathe(profile, subdivision(node, 12))
        case "Sphere":
            volume = capsule(node.number("radius", 1))
        case "Capsule":
            volume = capsule(node.number("radius", 1), node.number("height", 2))
        case _:
            return None
    return volume._replace(points=volume.points @ Z_UP_TO_Y_UP.T) if y_up else volume


def floor_rim(node: WorldNode, y_up: bool) -> Points:
    """Give the rim of a Floor, or of the free floor inside an arena's walls."""
    if node.kind == "CircleArena":
        rim = lathe([(node.sizes("radius", 1)[0], 0)], subdivision(node, 48)).points
    elif node.kind == "Floor":
        rim = _CUBE[[0, 4, 6, 2]] * [*node.numbers("size", 10, 10), 0]
    else:
        rim = _CUBE[[0, 4, 6, 2]] * [*node.sizes("floorSize", 1, 1), 0]
    return rim @ Z_UP_TO_Y_UP.T if y_up else rim


def _level_ground(node: WorldNode, y_up: bool) -> Volume | str:
    heights = node.numbers("height") or [0.0]
    if max(heights) - min(heights) > _FLAT:
        return "uneven ground is not read"
    length, width = (
        (node.number(f"{axis}Dimension", 0) - 1) * node.number(f"{axis}Spacing", 1)
        for axis in ("xz" if y_up else "xy")
    )
    points = box((length, width, 0), (length / 2, width / 2, max(heights))).points
    return Volume(points[:, [0, 2, 1]] if y_up else points)


def _mesh(node: WorldNode) -> Volume:
    flat = [number for coord in node.nodes("coord") for number in coord.numbers("point")]
    indices = [int(index) for index in node.numbers("coordIndex")]
    if len(flat) % 3 or max(indices, default=-1) >= len(flat) // 3:
        raise InputError(f"{node}: coordIndex does not fit the points of coord")
    runs = itertools.groupby(indices, lambda index: index >= 0)
    faces = [list(face) for real, face in runs if real]
    return Volume(np.reshape(flat or [0.0] * 3, (-1, 3)), faces=faces)
