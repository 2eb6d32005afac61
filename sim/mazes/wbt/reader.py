"""A Webots world as a maze document: what stands at the height of a Khepera's sensors."""

import math
import warnings
from collections import defaultdict
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import shapely
from pmbgnp.common.documents import read_text
from pmbgnp.common.errors import InputError
from pmbgnp.sim.mazes.wbt.scene import Body, Placed, Scene
from pmbgnp.sim.mazes.wbt.solids import ARENAS, STOCK_BOXES
from pmbgnp.sim.mazes.wbt.syntax import Node, parse_world

SENSOR_HEIGHT = 0.0145
_BODY_HEIGHTS = (0.003, 0.021)  # near the bottom and top of the Khepera1's collision cylinder
_TOLERANCE = 0.001

Doubts = dict[str, list[Node]]  # what the user should know, and of which objects


def read_world(path: Path) -> dict[str, Any]:
    """Warns of every object that may block the robot and is not in the maze as it is in Webots."""
    world = parse_world(read_text(path))
    scene = Scene(world)
    doubts: Doubts = defaultdict(list)
    doubts["its shape is unknown, so it is left out"] += scene.unknown
    doubts["another robot, which is left out"] += [robot.node for robot in scene.robots[1:]]
    local = {PurePosixPath(url).stem for url in world.protos if "://" not in url}
    placed = [body.node for body in scene.bodies] + [floor.node for floor in scene.floors]
    doubts["a local PROTO, read as the stock one of that name"] += [
        node for node in placed if node.kind in local and node.kind in (*STOCK_BOXES, *ARENAS)
    ]
    robot = scene.robots[0] if scene.robots else None
    arenas = [floor for floor in scene.floors if floor.node.kind in ARENAS]
    arenas.sort(key=lambda arena: not (robot and _is_under(arena.points, robot)))
    arena = _outline(arenas[0]) if arenas else None
    ground = _ground_height(scene, arenas, robot)
    obstacles = [each for body in scene.bodies for each in _obstacles(body, ground, doubts)]
    for other in arenas[1:]:
        obstacles += _walls_within(other, arena, ground)
        doubts["a second arena; its walls count only inside the first"].append(other.node)
    _warn(path, doubts)
    document = {"arena": arena and _corners(arena), "obstacles": list(map(_corners, obstacles))}
    if robot:
        (x, y, _), (ahead_x, ahead_y, _) = robot.points.tolist()
        document["start"] = [
            round(value, 7) for value in (x, y, math.atan2(ahead_y - y, ahead_x - x))
        ]
    return document


def _is_under(points: np.ndarray, robot: Placed) -> bool:
    place = robot.points[0, :2]
    return bool(
        (points[:, :2].min(axis=0) <= place).all() and (place <= points[:, :2].max(axis=0)).all()
    )


def _outline(arena: Placed) -> shapely.Polygon:
    outline = shapely.polygons(arena.points[:, :2])
    if np.ptp(arena.points[:, 2]) > 0.02 * outline.length or outline.area == 0:
        raise InputError(
            f"{arena.node}: does not lie flat; check its rotation and coordinateSystem"
        )
    return outline


def _ground_height(scene: Scene, arenas: list[Placed], robot: Placed | None) -> float:
    """The highest surface under the robot, such as a floor or a table top; else the first floor."""
    floors = [(floor.points, floor.points[:, 2].mean()) for floor in (*arenas, *scene.floors)]
    if robot is None:
        return float(floors[0][1]) if floors else 0.0
    tops = [
        (solid.points, solid.points[:, 2].max()) for body in scene.bodies for solid in body.felt
    ]
    height = robot.points[0, 2]
    under = [z for points, z in floors + tops if z < height + 0.005 and _is_under(points, robot)]
    return float(max(under, default=floors[0][1] if floors else min(height, 0)))


def _obstacles(body: Body, ground: float, doubts: Doubts) -> list[shapely.Polygon]:
    seen, felt = (
        [outline for solid in solids for outline in solid.outlines(ground + SENSOR_HEIGHT)]
        for solids in (body.seen, body.felt)
    )
    doubt = None
    if seen and felt and seen != felt:
        if not shapely.union_all(seen).buffer(_TOLERANCE).covers(shapely.union_all(felt)):
            doubt = "its boundingObject is larger than its shape, which is what is read"
    elif felt and not seen:
        doubt = "no shape is seen, so its boundingObject is read"
    elif not seen and any(solid.outlines(ground + z) for solid in body.felt for z in _BODY_HEIGHTS):
        doubt = "it may block the robot but is not at sensor height, so it is left out"
    if doubt:
        doubts[doubt].append(body.node)
    return seen or felt


def _walls_within(other: Placed, arena: shapely.Polygon, ground: float) -> list[shapely.Polygon]:
    rise = ground + SENSOR_HEIGHT - other.points[:, 2].mean()
    if not 0 <= rise <= other.node.number("wallHeight", 0.1):
        return []
    ring = shapely.get_coordinates(shapely.orient_polygons(_outline(other)))
    sides = shapely.linestrings(np.stack([ring[:-1], ring[1:]], axis=1))
    walls = shapely.buffer(sides, -other.node.number("wallThickness", 0.01), single_sided=True)
    return list(walls[shapely.intersects(walls, arena.buffer(-_TOLERANCE))])


def _corners(outline: shapely.Polygon) -> list[list[float]]:
    """Of a convex outline, without the doubled corners of a box tilted by a rounding error."""
    rounded = shapely.convex_hull(shapely.transform(outline, lambda xy: xy.round(7)))
    plain = shapely.simplify(rounded, min(1e-5, outline.area / outline.length / 10))
    return list(shapely.get_coordinates(plain if plain.area else outline)[:-1].tolist())


def _warn(path: Path, doubts: Doubts) -> None:
    for doubt, nodes in doubts.items():
        for node in dict.fromkeys(nodes):
            warnings.warn(f"{path}: {node}: {doubt}", stacklevel=3)
