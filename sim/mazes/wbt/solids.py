"""The shapes of Webots' geometry nodes and stock objects, as points in their own frames.

Before R2022a objects were built with y up, and since then with z up.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from pmbgnp.common.errors import InputError
from pmbgnp.sim.mazes.wbt.syntax import Node

Points = NDArray[np.float64]

Z_UP_TO_Y_UP = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
STOCK_BOXES = ("Wall", "SolidBox", "WoodenBox", "CardboardBox")
ARENAS = ("RectangleArena", "CircleArena")
_CUBE = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
_SHEET = 0.0005  # half the thickness given to a surface that has none
_MOST_SIDES = 360


class Solid(NamedTuple):
    """A shape with straight sides, unless it has `edges` or `faces` along which to cut it."""

    points: Points
    edges: NDArray[np.intp] | None = None  # of a convex shape
    faces: list[list[int]] | None = None

    def outlines(self, height: float) -> list[shapely.Polygon]:
        """What the shape covers at that height, seen from above."""
        z = self.points[:, 2]
        if not z.min() <= height < z.max():
            return []
        if self.faces is not None:
            return self._mesh_outlines(self.faces, height)
        flat = self.points[:, :2] if self.edges is None else self._crossings(self.edges, height)
        hull = shapely.convex_hull(shapely.linestrings(np.vstack([flat, flat[:1]])))
        if hull.area > hull.length * 1e-6:
            return [hull]
        return [hull.buffer(_SHEET, cap_style="square", join_style="mitre")]

    def _crossings(self, edges: NDArray[np.intp], height: float) -> Points:
        ends = self.points[edges]
        a, b = ends[(ends[:, 0, 2] > height) != (ends[:, 1, 2] > height)].transpose(1, 0, 2)
        share = (height - a[:, 2:]) / (b[:, 2:] - a[:, 2:])
        crossings: Points = (a + share * (b - a))[:, :2]
        return crossings

    def _mesh_outlines(self, faces: list[list[int]], height: float) -> list[shapely.Polygon]:
        """One thin wall for each cut through a face, so that hollow meshes stay hollow."""
        walls = []
        for face in faces:
            cut = self._crossings(np.column_stack([face, np.roll(face, 1)]), height)
            if len(cut):
                cut = cut[np.argsort(cut[:, np.ptp(cut, axis=0).argmax()])]
                walls += list(shapely.linestrings(cut.reshape(-1, 2, 2)))
        return list(shapely.buffer(np.array(walls, object), _SHEET, cap_style="square"))


def geometry(node: Node, y_up: bool) -> Solid | None:
    """None for a node whose shape is unknown."""
    match node.kind:
        case "Box":
            return Solid(_CUBE * node.numbers("size", 2, 2, 2))
        case "IndexedFaceSet":
            return _mesh(node)
        case "Plane":
            solid = Solid(_CUBE * [*node.numbers("size", 1, 1), 0])
        case "Cylinder":
            radius, half = node.number("radius", 1), node.number("height", 2) / 2
            solid = Solid(_lathe([(radius, -half), (radius, half)], _sides(node, 36)).points)
        case "Cone":
            half = node.number("height", 2) / 2
            solid = _lathe([(node.number("bottomRadius", 1), -half), (0, half)], _sides(node, 12))
        case "Sphere" | "Capsule":
            radius = node.number("radius", 1)
            half = node.number("height", 2) / 2 if node.kind == "Capsule" else 0
            cap = [
                (radius * math.cos(a), half + radius * math.sin(a))
                for a in np.radians(range(0, 91, 6))
            ]
            solid = _lathe([(r, -z) for r, z in cap[::-1]] + cap, 36)
        case _:
            return None
    return solid._replace(points=solid.points @ Z_UP_TO_Y_UP.T) if y_up else solid


def stock_box(node: Node, y_up: bool) -> Solid:
    if node.kind == "Wall":  # it stands on its origin
        size = node.numbers("size", *((1, 2.4, 0.2) if y_up else (0.2, 1, 2.4)))
        return Solid((_CUBE + ((0, 0.5, 0) if y_up else (0, 0, 0.5))) * size)
    if node.kind == "SolidBox":
        return Solid(_CUBE * node.numbers("size", 2, 2, 2))
    sides = np.clip(
        node.numbers("size", 0.6, 0.6, 0.6), 0.01, 3 if node.kind == "WoodenBox" else 2.5
    )
    if node.kind == "CardboardBox" and sides.prod() > 1:
        sides[:] = 0.6
    return Solid(_CUBE * sides)


def default_translation(kind: str, y_up: bool) -> tuple[float, float, float]:
    if kind in ("WoodenBox", "CardboardBox"):
        return (0, 0.3, 0) if y_up else (0, 0, 0.3)
    return (0, 0, 1) if kind == "SolidBox" and not y_up else (0, 0, 0)


def floor_outline(node: Node, y_up: bool) -> Points:
    """The rim of a Floor, or of the free floor inside an arena's walls."""
    if node.kind == "CircleArena":
        rim = _lathe([(node.number("radius", 1), 0)], _sides(node, 48)).points
    else:
        size = (
            node.numbers("size", 10, 10)
            if node.kind == "Floor"
            else node.numbers("floorSize", 1, 1)
        )
        rim = _CUBE[[0, 4, 6, 2]] * [*size, 0]
    return rim @ Z_UP_TO_Y_UP.T if y_up else rim


def _sides(node: Node, default: int) -> int:
    return min(max(int(node.number("subdivision", default)), 3), _MOST_SIDES)


def _lathe(profile: list[tuple[float, float]], sides: int) -> Solid:
    """A profile of (radius, z), turned about the z axis."""
    radius, z = np.array(profile).T
    rings = np.outer(radius, np.exp(2j * math.pi * np.arange(sides) / sides))
    points = np.column_stack([rings.real.ravel(), rings.imag.ravel(), np.repeat(z, sides)])
    index = np.arange(len(points)).reshape(rings.shape)
    around = np.column_stack([index.ravel(), np.roll(index, 1, axis=1).ravel()])
    along = np.column_stack([index[:-1].ravel(), index[1:].ravel()])
    return Solid(points, edges=np.vstack([around, along]))


def _mesh(node: Node) -> Solid | None:
    flat = [number for coord in node.nodes("coord") for number in coord.numbers("point")]
    indices = [int(index) for index in node.numbers("coordIndex")]
    if len(flat) % 3 or max(indices, default=-1) >= len(flat) // 3:
        raise InputError(f"{node}: coordIndex does not fit the points of coord")
    runs = itertools.groupby(indices, lambda index: index >= 0)
    faces = [list(face) for real, face in runs if real]
    return Solid(np.reshape(flat, (-1, 3)), faces=faces) if faces else None
