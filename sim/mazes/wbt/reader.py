"""A Webots world as a maze document, read for the robot that stands in it."""

import math
import warnings
from collections import defaultdict
from collections.abc import Collection
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from pmbgnp.common.errors import InputError
from pmbgnp.sim.mazes.files import FloorReading
from pmbgnp.sim.mazes.image_floors import parse_image_floor
from pmbgnp.sim.mazes.reflectivity import FULL, UNSEEN, written_reflectivity
from pmbgnp.sim.mazes.regions import MAX_SPAN, free_region
from pmbgnp.sim.mazes.unread import UnreadKind
from pmbgnp.sim.mazes.wbt.floor_painter import paint_floor
from pmbgnp.sim.mazes.wbt.goals import find_goal
from pmbgnp.sim.mazes.wbt.ground import Ground, find_ground, floor_outline, let_loose_objects_fall
from pmbgnp.sim.mazes.wbt.ground_sensors import ground_sensor_height
from pmbgnp.sim.mazes.wbt.obstacles import Obstacle, WorldSlicer, arena_walls, uncovered
from pmbgnp.sim.mazes.wbt.protos import load_world
from pmbgnp.sim.mazes.wbt.robots import WorldRobot, sort_out_robots
from pmbgnp.sim.mazes.wbt.scene import ARENAS, UnknownShape, WorldScene
from pmbgnp.sim.mazes.wbt.stock_robots import DEFAULT_HEIGHTS, STOCK_HEIGHTS, TALL_HEIGHTS
from pmbgnp.sim.mazes.wbt.syntax import WorldNode

_POSTER = 0.002  # a shape within this of the arena's wall only decorates it
_FALLEN = 1.0  # a robot this far under its floor has fallen off
_PEN = 0.5  # the share of the ground that a world's walls span, which a pen takes up


def read_world(
    path: Path,
    set_aside: Collection[str] = (),
    floor: FloorReading = "skip",
    goal: str | None = None,
) -> dict[str, Any]:
    """Read a world, with one warning for each kind of thing that is not as it is in Webots.

    Objects of unknown shape, and those of the kinds in `set_aside`, are listed under `unread`.
    The node that `goal` names is the goal and no obstacle. If that is empty, it is the node called
    goal, if there is one. If it is None, that node is the goal and stays in the world.
    """
    scene = WorldScene.of_world(load_world(path), set_aside)
    robots = sort_out_robots(scene)
    marker = find_goal(scene, goal or "")
    if marker and goal is not None and all(each.node is not marker.node for each in robots):
        scene = WorldScene.of_world(scene.world, set_aside, marker.node)
        robots = sort_out_robots(scene)
    robot = robots[0] if robots else None
    ground = find_ground(scene, robot)
    let_loose_objects_fall(scene, ground.height)
    place = shapely.points(robot.pose[:2]) if robot else None
    heights = robot.heights if robot else None
    slicer = WorldSlicer(ground.height, heights or DEFAULT_HEIGHTS, place)
    arena, walls = _enclosure(scene, ground, slicer, place)
    obstacles = _on_the_floor(slicer.obstacles(scene.objects, scene.unknown), arena) + walls
    if (
        arena
        and place
        and not arena.outline.intersects(place)
        and _is_shut_in(place, [arena, *obstacles])
    ):
        obstacles.insert(0, arena)  # the robot has a pen of its own
        arena = None
    start = _start(robot, arena, obstacles, slicer, bool(ground.platform)) if robot else None
    pen = arena.outline if arena else None
    slicer.note_unseen([each for each in obstacles if not pen or pen.intersects(each.outline)])
    slicer.notes["another robot, which is left out"] += [each.node for each in robots[1:]]
    if robot and not heights:
        met = WorldSlicer(ground.height, TALL_HEIGHTS, place).obstacles(scene.objects, [])
        if uncovered(_on_the_floor(met, arena), [each.outline for each in obstacles]):
            note = "its size is not known; a robot taller than a Khepera1 meets more than is read"
            slicer.notes[note].append(robot.node)
    copies = [robot.node] if robot and robot.node.kind in STOCK_HEIGHTS else []
    slicer.notes["a local PROTO, read as the stock one of that name"] += [
        node for node in scene.local_copies + copies if node.why_unread
    ]
    _warn(path, slicer.notes)
    document: dict[str, Any] = {
        "arena": arena and _corners(arena.outline),
        "obstacles": [_corners(each.outline) for each in obstacles],
    }
    if start:
        document["start"] = [round(value, 7) for value in start]
    if marker:
        document["goal"] = list(marker.place)
    if floor != "skip":
        with suppress(InputError) if floor == "try" else nullcontext():
            picture = paint_floor(scene, ground.height, ground_sensor_height(robot), pen)
            if floor == "need" or parse_image_floor(picture, 1).line:
                document["floor"] = picture
    if arena and arena.reflectivity != FULL:
        document["arena_reflectivity"] = written_reflectivity(arena.reflectivity)
    if any(each.reflectivity != FULL for each in obstacles):
        finishes = [written_reflectivity(each.reflectivity) for each in obstacles]
        document["obstacle_reflectivity"] = finishes
    if unread := [shape for shape in scene.unknown if slicer.may_block(shape, pen)]:
        document["unread"] = _unread(unread)
    return document


def _enclosure(
    scene: WorldScene, ground: Ground, slicer: WorldSlicer, robot: shapely.Point | None
) -> tuple[Obstacle | None, list[Obstacle]]:
    """Give the outline that holds the robot, and the walls and pits of floors inside it."""
    arenas = [
        (floor, Obstacle(outline, reflectivity))
        for floor in scene.floors
        if floor.node.kind in ARENAS
        and (outline := floor_outline(floor))
        and (reflectivity := slicer.wall_reflectivity(floor))
    ]
    arenas.sort(key=lambda each: not each[1].outline.intersects(robot))
    if ground.platform:
        rim, *pits = map(shapely.Polygon, shapely.get_rings(ground.platform))
        arena, walls = Obstacle(rim, UNSEEN), [Obstacle(pit, UNSEEN) for pit in pits]
    elif arenas:
        arena, walls = arenas.pop(0)[1], []
    else:
        return None, []
    inside = arena.outline.buffer(_POSTER if ground.platform else -_POSTER)
    for floor, other in arenas:
        walls += [w for w in arena_walls(floor, other.reflectivity) if w.outline.intersects(inside)]
    return arena, walls


def _on_the_floor(obstacles: list[Obstacle], arena: Obstacle | None) -> list[Obstacle]:
    """Leave out what the physics has thrown far away, and pictures on the arena's walls."""
    obstacles = [each for each in obstacles if each.outline.area]  # else lost in rounding
    outlines = [each.outline for each in ([arena] if arena else obstacles)]
    centres = shapely.get_coordinates(shapely.centroid(outlines))
    middle = shapely.points(np.quantile(centres, 0.5, 0, method="nearest")) if outlines else None
    lining = arena.outline.exterior.buffer(_POSTER) if arena else shapely.Polygon()
    shapely.prepare(lining)

    def is_kept(outline: shapely.Polygon, solid: Any) -> bool:
        farthest = MAX_SPAN if solid.loose else 100 * MAX_SPAN
        return outline.distance(middle) < farthest and (solid.felt or not lining.covers(outline))

    return [each for each in obstacles if is_kept(each.outline, each.source)]


def _start(
    robot: WorldRobot,
    arena: Obstacle | None,
    obstacles: list[Obstacle],
    slicer: WorldSlicer,
    on_platform: bool,
) -> tuple[float, float, float] | None:
    """Give the robot's pose, unless it is parked outside the pen or has been thrown out of it."""
    pose, height = robot.pose, robot.upright.origin[2] - slicer.ground
    outlines, place = [each.outline for each in obstacles], shapely.points(pose[:2])
    outside = not -_FALLEN < height < MAX_SPAN or math.hypot(*pose[:2]) > 1e7
    try:
        if arena is None:
            outside = outside or _is_outside_a_pen(outlines, place)
        elif not arena.outline.intersects(place):
            outside = True
        elif on_platform and _reaches_the_edge(arena.outline, outlines, pose):
            note = "it can fall from what it stands on; the edge is read as a wall that is unseen"
            slicer.notes[note].append(robot.node)
    except InputError:
        pass  # which reading the document raises again
    if outside:
        note = "it stands outside the walls, so their inside is read, with no start"
        slicer.notes[note].append(robot.node)
    return None if outside else pose


def _is_shut_in(robot: shapely.Point, obstacles: list[Obstacle]) -> bool:
    outlines = [each.outline for each in obstacles]
    if not shapely.geometrycollections(outlines).convex_hull.contains(robot):
        return False
    try:
        region = free_region(None, outlines, (robot.x, robot.y))
    except InputError:  # too large, with all that lies outside the arena
        return False
    return region.enclosed and region.holds(robot.x, robot.y)


def _reaches_the_edge(
    platform: shapely.Polygon, outlines: list[shapely.Polygon], start: tuple[float, ...]
) -> bool:
    edges = free_region(platform, outlines, start).space.boundary
    return not shapely.union_all(outlines).buffer(_POSTER).covers(edges)


def _is_outside_a_pen(outlines: list[shapely.Polygon], robot: shapely.Point) -> bool:
    if not outlines:
        return False
    spanned = shapely.geometrycollections(outlines).convex_hull
    if spanned.contains(robot):
        return False
    pen = free_region(None, outlines, None)
    return bool(pen.enclosed and pen.space.area > _PEN * spanned.area)


def _corners(outline: shapely.Polygon) -> list[list[float]]:
    """List an outline's corners, without those that a box tilted by a rounding error doubles."""
    rounded = shapely.transform(outline, lambda xy: xy.round(7))
    if outline.convex_hull.area < outline.area * (1 + 1e-9):
        rounded = rounded.convex_hull
    plain = shapely.simplify(rounded, min(1e-5, outline.area / outline.length / 10))
    best = plain if plain.area and plain.is_valid else outline
    return list(shapely.get_coordinates(best)[:-1].tolist())


def _unread(shapes: list[UnknownShape]) -> list[dict[str, Any]]:
    """Group the shapes by kind, with each one's place and the heading of its own x axis."""
    places: dict[str, dict[tuple[float, ...], None]] = defaultdict(dict)
    reasons: dict[str, str] = {}
    for shape in shapes:
        (x, y, _), (ahead_x, ahead_y, _) = shape.at.origin.tolist(), shape.at.axes[:, 0]
        place = tuple(round(value, 7) for value in (x, y, math.atan2(ahead_y, ahead_x)))
        places[shape.node.kind][place] = None
        reasons.setdefault(shape.node.kind, f"{shape.reason} (line {shape.node.line})"[-1000:])
    return [UnreadKind(kind, reasons[kind], tuple(places[kind])).to_document() for kind in places]


def _warn(path: Path, notes: dict[str, list[WorldNode]]) -> None:
    for note, nodes in notes.items():
        kinds = defaultdict(list)
        for node in dict.fromkeys(node.written for node in nodes):
            kinds[node.kind].append(node)
        for first, *rest in kinds.values():
            others = f" and {len(rest)} more" if rest else ""
            warnings.warn(f"{path}: {first}{others}: {note}", stacklevel=3)
