"""The robot that drives in a world: which one it is, where it stands and how tall it is.

Its start is the middle of its axle. Its front is where positive motor speeds take it, unless it has
several sensors and none looks that way. On omni wheels, its front is where its sensors look, or
else its own x axis. If it is parked outside the walls, their inside is read and there is no start.
"""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pmbgnp.common.errors import errors_from
from pmbgnp.sim.mazes.wbt.protos import load_world
from pmbgnp.sim.mazes.wbt.scene import (
    ROBOT_NODES,
    Placement,
    SceneHinge,
    SceneObject,
    WorldScene,
    unknown_shape,
)
from pmbgnp.sim.mazes.wbt.stock_robots import (
    DEFAULT_HEIGHTS,
    EARLY_FACING_X,
    STOCK_HEIGHTS,
    WHEELED,
    RobotHeights,
)
from pmbgnp.sim.mazes.wbt.syntax import WorldNode
from pmbgnp.sim.mazes.wbt.volumes import Z_UP_TO_Y_UP

Vector = NDArray[np.float64]

_LEVEL = 0.7  # the largest sine of the tilt of an axle or a ray that counts as level
_PARALLEL = 0.6  # the least cosine between two wheels that drive the same way
_SAME_HEIGHT = 0.01
_IDLE = (["<none>"], ["void"], [""])


class DrivenWheel(NamedTuple):
    motor: WorldNode
    centre: Vector
    drives: Vector  # the way that a positive speed rolls it, seen from above
    radius: float  # 0 if its shape is unknown


@dataclass(eq=False)
class WorldRobot:
    """A robot in a world. Its parts are placed upright, with z up, in the frame of its origin."""

    node: WorldNode  # with local PROTOs filled in; `node.written` is what the world's text holds
    upright: Placement  # the frame of its parts, in the world
    parts: WorldScene  # empty for a stock robot
    wheels: list[DrivenWheel]
    sensors: list[SceneObject]  # the DistanceSensors that look sideways, and not up or down
    forward: Vector  # x and y, in the frame of its parts
    # The fields that `node.written` can take, if it is a local PROTO; None for any other node.
    offered_fields: frozenset[str] | None = None

    @property
    def stock_kind(self) -> str | None:
        """Its PROTO's name, or None if it is built from joints and sensors."""
        return None if self.node.kind in ROBOT_NODES else self.node.kind

    @property
    def has_wheels(self) -> bool:
        """Whether it is known to. The old node DifferentialWheels has them if it has an axle."""
        return bool(
            self.wheels or WHEELED.match(self.node.kind) or "axleLength" in self.node.fields
        )

    @property
    def middle(self) -> Vector:
        """The middle of its axle, in the frame of its parts."""
        return np.asarray(np.mean([each.centre for each in self.wheels] or [np.zeros(3)], axis=0))

    @property
    def pose(self) -> tuple[float, float, float]:
        """The x and y of its axle's middle, and its heading, in the world."""
        x, y, _ = self.upright.place(self.middle).tolist()
        ahead_x, ahead_y, _ = (self.upright.axes[:, :2] @ self.forward).tolist()
        return x, y, math.atan2(ahead_y, ahead_x)

    @property
    def extent(self) -> tuple[float, float]:
        """The z of the floor under it and of its top, in the frame of its parts."""
        volumes = [v for part in self.parts.objects for v in part.felt or part.seen]
        heights = [z for volume in volumes for z in volume.heights] or [0.0]
        treads = [each.centre[2] - each.radius for each in self.wheels if each.radius]
        return min(treads or heights), max(heights)

    @property
    def heights(self) -> RobotHeights | None:
        """Those of its sensors and body, if they are known."""
        if not self.sensors:
            return STOCK_HEIGHTS.get(self.node.kind)
        floor, top = self.extent
        lowest = max([DEFAULT_HEIGHTS.lowest, *(wheel.radius / 5 for wheel in self.wheels)])
        rays = max(float(np.median([each.at.origin[2] for each in self.sensors])) - floor, lowest)
        infra_red = any(sensor_type(each.node) == "infra-red" for each in self.sensors)
        return RobotHeights(rays, lowest, max(top - floor, rays), infra_red)


def sensor_type(sensor: WorldNode) -> str:
    return sensor.string("type", "generic").lower().replace("infrared", "infra-red")


def find_robot(path: Path) -> WorldRobot | None:
    """Find the robot that drives in a world file."""
    with errors_from(path):
        world = load_world(path)
        robot = next(iter(sort_out_robots(WorldScene.of_world(world))), None)
    if robot is not None:
        robot.offered_fields = world.proto_fields.get(robot.node.written.kind)
    return robot


def sort_out_robots(scene: WorldScene) -> list[WorldRobot]:
    """List the robots that can drive, the likeliest first, and add the rest to the scene."""
    robots = []
    while scene.robots:
        placed = scene.robots.pop(0)
        robot = _look_into(placed, scene)
        if _can_drive(robot):
            robots.append(robot)
        else:  # a supervisor, an arm or a motorised gate
            scene.add_solid(placed.node, placed.at)
    robots.sort(key=_rank)
    machines = [each for each in robots[1:] if each.stock_kind and not each.has_wheels]
    scene.unknown += [unknown_shape(each.node, each.upright) for each in machines]
    return [each for each in robots if each not in machines]


def _rank(robot: WorldRobot) -> tuple[bool, ...]:
    idle = robot.node.fields.get("controller") in _IDLE
    return not robot.has_wheels, idle, not (robot.sensors or robot.node.kind in STOCK_HEIGHTS)


def _can_drive(robot: WorldRobot) -> bool:
    """Tell whether it has wheels, or may have some that are not read."""
    parts = robot.parts
    tracks = any(part.node.kind == "Track" for part in parts.objects)
    free = robot.node.fields.get("physics") and (robot.sensors or parts.unknown or tracks)
    return bool(robot.has_wheels or robot.stock_kind or free)


def _look_into(placed: SceneObject, scene: WorldScene) -> WorldRobot:
    node, at = placed.node, placed.at
    y_up = at.built_y_up(scene.y_up)
    scale = np.linalg.norm(at.axes, axis=0).clip(1e-9)
    level = Z_UP_TO_Y_UP.T if y_up else np.eye(3)
    if (at.axes @ level.T)[2, 2] < 0:  # built upside down
        level = level * [[1], [-1], [-1]]
    parts = WorldScene(scene.world)
    if node.kind in ROBOT_NODES:
        parts.add_solid(node, Placement(level * scale, np.zeros(3)))
    wheels = _driven_wheels(parts.hinges)
    sensors = [
        part
        for part in parts.objects
        if part.node.kind == "DistanceSensor" and abs(ray_of(part)[2]) < _LEVEL
    ]
    early = node.kind in EARLY_FACING_X and scene.world.release >= EARLY_FACING_X[node.kind]
    usual = np.array([0.0, 1.0] if y_up and not early else [1.0, 0.0])
    upright = Placement(at.axes / scale @ level.T, at.origin)
    return WorldRobot(node, upright, parts, wheels, sensors, _forward(wheels, sensors, usual))


def ray_of(sensor: SceneObject) -> Vector:
    return _unit(sensor.at.axes[:, 0])


def _unit(vector: Vector) -> Vector:
    return np.asarray(vector / (np.linalg.norm(vector) or 1))


def _driven_wheels(hinges: list[SceneHinge]) -> list[DrivenWheel]:
    """Find the lowest of the level hinges that have motors. One alone is no drive."""
    wheels = [wheel for wheel in map(_wheel, hinges) if wheel]
    floor = min((wheel.centre[2] - wheel.radius for wheel in wheels), default=0)
    wheels = [wheel for wheel in wheels if wheel.centre[2] - wheel.radius < floor + _SAME_HEIGHT]
    return wheels if len(wheels) > 1 else []


def _wheel(hinge: SceneHinge) -> DrivenWheel | None:
    motor = next((each for each in hinge.node.nodes("device") if "Motor" in each.kind), None)
    joint = next(iter(hinge.node.nodes("jointParameters")), WorldNode("", 0, {}))
    axis = _unit(hinge.at.axes @ joint.numbers("axis", 1, 0, 0))
    if motor is None or abs(axis[2]) > _LEVEL or not axis.any():
        return None
    anchor = hinge.at.place(np.array(joint.numbers("anchor", 0, 0, 0)))
    volumes = [v for part in hinge.carried for v in part.felt]
    volumes = volumes or [v for part in hinge.carried for v in part.seen]
    origin = hinge.carried[0].at.origin if hinge.carried else anchor
    offsets = np.vstack([volume.points for volume in volumes] or [origin]) - anchor
    along = offsets @ axis
    across = offsets - np.outer(along, axis)
    radius = float(np.linalg.norm(across, axis=1).max()) if volumes else 0.0
    if np.linalg.norm(across.min(axis=0) + across.max(axis=0)) > radius / 2 > 0:
        return None  # what it turns is off its axis, as an arm is
    centre = anchor + axis * (along.min() + along.max()) / 2
    return DrivenWheel(motor, centre, _unit(np.array([axis[1], -axis[0]])), radius)


def _forward(wheels: list[DrivenWheel], sensors: list[SceneObject], usual: Vector) -> Vector:
    """Give the way that its wheels drive it. Its sensors decide where the wheels do not."""
    rays = np.array([ray_of(sensor)[:2] for sensor in sensors]).reshape(-1, 2)
    looks = rays.sum(axis=0)
    crosswise = any(abs(wheel.drives @ wheels[0].drives) < _PARALLEL for wheel in wheels)
    if not wheels or (crosswise and len(wheels) > 2):  # omni wheels drive it any way
        clear = np.linalg.norm(looks) > len(rays) / 2
        return _unit(looks) if clear else usual
    drives = np.mean([wheel.drives for wheel in wheels], axis=0)
    if np.linalg.norm(drives) > 0.5:
        backwards = len(rays) > 1 and (rays @ drives < 0.1).all() and looks @ drives < -0.5
        return _unit(-drives if backwards else drives)
    drives = wheels[0].drives  # its motors are mirrored
    return drives if (looks + usual / 4) @ drives >= 0 else -drives
