"""The surface on which a world's robot drives: its height, and where it ends."""

from typing import NamedTuple

import numpy as np
import shapely

from pmbgnp.common.errors import InputError
from pmbgnp.sim.mazes.regions import MAX_SPAN
from pmbgnp.sim.mazes.wbt.robots import WorldRobot
from pmbgnp.sim.mazes.wbt.scene import SceneFloor, WorldScene
from pmbgnp.sim.mazes.wbt.volumes import Volume

_SUNK = 0.005  # how far a robot's origin may lie under what it stands on
_STEP = 0.03  # a robot drives down a smaller drop, and falls from a larger one
_SEAM = 0.005  # wheels cross a gap of twice this


class Ground(NamedTuple):
    height: float
    platform: shapely.Polygon | None  # its outline, if the robot would fall from its edge


def floor_outline(floor: SceneFloor) -> shapely.Polygon:
    outline = shapely.polygons(floor.rim[:, :2])
    if np.ptp(floor.rim[:, 2]) > 0.02 * outline.length or outline.area == 0:
        raise InputError(
            f"{floor.node}: does not lie flat; check its rotation and coordinateSystem"
        )
    return outline


def floor_height(floor: SceneFloor) -> float:
    return float(floor.rim[:, 2].mean())


def find_ground(scene: WorldScene, robot: WorldRobot | None) -> Ground:
    """Find the highest surface under the robot, such as a table top; or else the first floor."""
    floors = sorted(scene.floors, key=lambda floor: floor.node.kind == "Floor")
    first = floor_height(floors[0]) if floors else None
    if robot is None:
        return Ground(first or 0.0, None)
    x, y, axle = robot.upright.place(robot.middle)
    point = shapely.points(x, y)
    felt = [volume for each in scene.objects for volume in each.felt]
    tops = (volume.top_under(x, y, axle + _SUNK) for volume in felt)
    under = [z for z in tops if z is not None]
    for floor in floors:
        if floor_height(floor) < axle + _SUNK and Volume(floor.rim).plan().intersects(point):
            under.append(floor_height(floor))
    if not under:
        bottom = robot.upright.origin[2] + robot.extent[0]
        return Ground(min(max(bottom, -MAX_SPAN), 0) if first is None else first, None)
    height = max(under)
    level = [volume for volume in felt if abs(volume.heights[1] - height) < _STEP]
    # A Floor, an arena's floor and a Plane have no edges in the physics.
    if any(abs(floor_height(each) - height) < _STEP for each in floors) or any(
        map(_is_sheet, level)
    ):
        return Ground(height, None)
    return Ground(height, _platform(level, point) if robot.has_wheels else None)


def _is_sheet(volume: Volume) -> bool:
    bottom, top = volume.heights
    return top - bottom < 1e-4


def _platform(volumes: list[Volume], robot: shapely.Point) -> shapely.Polygon | None:
    plans = shapely.buffer([volume.plan() for volume in volumes], _SEAM, join_style="mitre")
    joined = shapely.get_parts(shapely.union_all(plans).buffer(-_SEAM, join_style="mitre"))
    platform = min(joined, key=robot.distance, default=shapely.Polygon())
    left, bottom, right, top = platform.bounds
    return platform if max(right - left, top - bottom) <= MAX_SPAN else None


def let_loose_objects_fall(scene: WorldScene, ground: float) -> None:
    """Lower to the ground each loose object that was saved in the air with nothing under it."""
    solids = [each for each in scene.objects if each.felt]
    corners = [np.vstack([volume.points for volume in each.felt]) for each in solids]
    low, high = (
        np.reshape([f(each, axis=0) for each in corners], (-1, 3)) for f in (np.min, np.max)
    )
    plans = shapely.box(*low[:, :2].T, *high[:, :2].T)
    tree = shapely.STRtree(plans)
    for index, solid in enumerate(solids):
        drop = low[index, 2] - ground
        if solid.loose and _SUNK < drop < MAX_SPAN:
            others = tree.query(plans[index].centroid)
            if not ((low[others, 2] < low[index, 2]) & (high[others, 2] > ground + _SUNK)).any():
                for volumes in solid.seen, solid.felt:
                    volumes[:] = [v._replace(points=v.points - (0, 0, drop)) for v in volumes]
