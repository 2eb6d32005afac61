"""What a world's objects are to a robot of a given height: outlines that it sees or runs into.

Heights count from the surface under the robot, which is a Khepera1 if its size is not known. There
is then a warning if a robot as tall as a Pioneer would meet more.

- A shape at the sensors' height is a wall, with or without a boundingObject. Box, Cylinder and
  Plane give their outline from above, and other shapes a cut. A mesh that cannot be read gives way
  to its solid's boundingObject.
- A boundingObject that only the body meets is an unseen wall, as is the edge of a raised floor.
- A loose object in the air is lowered, and one that was thrown over 50 m away is left out.
- An unknown stock object raises no alarm if its origin is over 0.25 m above the robot or over 2 m
  outside the arena. If one of its size fields is larger, that is the margin instead.
"""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import shapely

from pmbgnp.sim.mazes.reflectivity import FULL, TEXTURED, UNSEEN, Reflectivity
from pmbgnp.sim.mazes.wbt.appearances import reflectivity_of
from pmbgnp.sim.mazes.wbt.ground import floor_height, floor_outline
from pmbgnp.sim.mazes.wbt.scene import SceneFloor, SceneObject, UnknownShape
from pmbgnp.sim.mazes.wbt.stock_robots import RobotHeights
from pmbgnp.sim.mazes.wbt.syntax import WorldNode
from pmbgnp.sim.mazes.wbt.volumes import Volume

_TOLERANCE = 0.001
_UNSEEN_NOTE = "it blocks the robot, whose sensors do not see it"


class Obstacle(NamedTuple):
    outline: shapely.Polygon
    reflectivity: Reflectivity
    source: SceneObject | None = None


class WorldSlicer:
    """Cuts a world at the heights of one robot, and keeps notes of what the user should know."""

    def __init__(self, ground: float, heights: RobotHeights, robot: shapely.Point | None) -> None:
        self.ground, self.heights, self._robot = ground, heights, robot
        self.notes: dict[str, list[WorldNode]] = defaultdict(list)

    def obstacles(self, objects: list[SceneObject], unknown: list[UnknownShape]) -> list[Obstacle]:
        """Outline what the sensors see, and then whatever else the body would run into."""
        meshes = {each.owner: each.reflectivity for each in unknown if each.owner}
        seen, hidden = [], []
        for solid in objects:
            shown = [
                Obstacle(outline, volume.reflectivity, solid)
                for volume in solid.seen
                for outline in self._cut(volume)
            ]
            cuts = [(volume, self._cut(volume)) for volume in solid.felt]
            felt = [outline for _, outlines in cuts for outline in outlines]
            if shown:
                self._compare([each.outline for each in shown], felt, solid)
            elif solid in meshes:
                shown = [Obstacle(outline, meshes[solid], solid) for outline in felt]
            else:
                finish = UNSEEN if self.heights.infra_red else FULL
                hidden += [Obstacle(outline, finish, solid) for outline in felt]
            seen += shown
            missed = [outline for v, outlines in cuts if not outlines for outline in self._graze(v)]
            hidden += [Obstacle(outline, UNSEEN, solid) for outline in missed]
        return seen + uncovered(hidden, [each.outline for each in seen])

    def _cut(self, volume: Volume) -> list[shapely.Polygon]:
        return volume.outlines(self.ground + self.heights.sensors, self._robot)

    def _graze(self, volume: Volume) -> list[shapely.Polygon]:
        """Cut it half way up the part that lies within the body's height."""
        bottom, top = volume.heights
        low = max(bottom, self.ground + self.heights.lowest)
        high = min(top, self.ground + self.heights.top)
        outlines = volume.outlines((low + high) / 2, self._robot) if high - low > 1e-6 else []
        return [outline for outline in outlines if not outline.contains(self._robot)]

    def _compare(
        self, seen: list[shapely.Polygon], felt: list[shapely.Polygon], solid: SceneObject
    ) -> None:
        if felt and seen != felt:
            shown = shapely.union_all(seen).buffer(_TOLERANCE, join_style="mitre")
            if not shown.covers(shapely.union_all(felt)):
                note = "its boundingObject is larger than its shape, which is what is read"
                self.notes[note].append(solid.node)

    def note_unseen(self, obstacles: list[Obstacle]) -> None:
        self.notes[_UNSEEN_NOTE] += [
            each.source.node for each in obstacles if each.source and each.reflectivity == UNSEEN
        ]

    def wall_reflectivity(self, arena: SceneFloor) -> Reflectivity | None:
        """Give that of an arena's walls, or None if the robot passes over or under them."""
        bottom = floor_height(arena) - self.ground
        top = bottom + arena.node.sizes("wallHeight", 0.1)[0]
        if top <= self.heights.lowest or bottom >= self.heights.top:
            return None
        if top <= self.heights.sensors:
            self.notes["its walls are too low for the robot's sensors to see"].append(arena.node)
            return UNSEEN
        given = "wallAppearance" in arena.node.fields
        return reflectivity_of(arena.node.nodes("wallAppearance")) if given else TEXTURED

    def may_block(self, shape: UnknownShape, floor: shapely.Polygon | None) -> bool:
        """Tell whether something of unknown shape may reach the robot's floor."""
        if shape.owner and shape.owner.felt:
            return False  # its boundingObject is read instead
        x, y, z = shape.at.origin
        sizes = [
            abs(value)
            for name, values in shape.node.fields.items()
            if name.lower().endswith(("size", "height", "radius", "length"))
            for value in values
            if isinstance(value, float)
        ]
        stretch = max(1, np.abs(shape.at.axes).max())
        down, aside = (stretch * max([least, *sizes]) for least in (0.25, 2))
        if shape.anywhere:
            down = aside = 1000
        elif z < self.ground - 0.5:  # on a lower floor, as a chair beside the robot's table is
            aside = 0
        near = (
            math.hypot(x, y) < 1e7
            if floor is None
            else floor.distance(shapely.points(x, y)) <= aside
        )
        return near and self.ground - 1000 < z < self.ground + self.heights.top + down


def arena_walls(arena: SceneFloor, reflectivity: Reflectivity) -> list[Obstacle]:
    """Outline an arena's walls, which stand outside its floor."""
    ring = shapely.get_coordinates(shapely.orient_polygons(floor_outline(arena)))
    sides = shapely.linestrings(np.stack([ring[:-1], ring[1:]], axis=1))
    thickness = max(arena.node.sizes("wallThickness", 0.01)[0], _TOLERANCE)
    walls = shapely.buffer(sides, -thickness, single_sided=True)
    return [Obstacle(wall, reflectivity) for wall in walls]


def uncovered(hidden: list[Obstacle], seen: list[shapely.Polygon]) -> list[Obstacle]:
    """Give those of the obstacles that reach beyond the outlines in `seen`."""
    tree = shapely.STRtree(seen)

    def is_covered(outline: shapely.Polygon) -> bool:
        cover = shapely.union_all(tree.geometries[tree.query(outline)])
        return bool(cover.buffer(_TOLERANCE, join_style="mitre").covers(outline))

    return [each for each in hidden if not is_covered(each.outline)]
