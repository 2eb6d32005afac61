"""A plain description of a robot that is built from hinge joints and DistanceSensors."""

import itertools
import math
import reprlib
from typing import NamedTuple

import numpy as np

from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.sim.mazes.wbt.robots import DrivenWheel, Vector, WorldRobot, ray_of, sensor_type
from pmbgnp.sim.mazes.wbt.scene import SceneObject
from pmbgnp.sim.mazes.wbt.stock_robots import STOCK_HEIGHTS
from pmbgnp.sim.mazes.wbt.syntax import WorldNode

_ALIKE = 0.05  # the share by which two wheels may differ
_JUMP = 1e-5  # metres over which a reading changes where two rows have one distance


class BuiltMotor(NamedTuple):
    name: str
    direction: int  # 1 if a positive speed drives the robot forward, else -1


class BuiltSensor(NamedTuple):
    """x is forward from the axle's middle and y is to the left. Metres and radians."""

    name: str
    type: str  # generic, infra-red, sonar or laser
    x: float
    y: float
    heading: float
    height: float  # above the floor
    lookup_table: tuple[tuple[float, ...], ...]  # distance, value, relative noise
    tilt: float  # upward
    rays: int
    aperture: float


class BuiltRobot(NamedTuple):
    name: str
    left: BuiltMotor
    right: BuiltMotor
    wheel_radius: float
    track: float  # between the wheels' centres
    top_speed: float  # radians a second
    acceleration: float | None  # radians a second squared; None is no limit
    kinematic: bool  # it has no Physics node
    radius: float  # of the disc round the axle's middle that holds its body and its sensors
    sensors: tuple[BuiltSensor, ...]  # in the file's order, without those that look up or down


def describe_robot(robot: WorldRobot) -> BuiltRobot:
    """Describe a differential drive with range sensors, and refuse anything else."""
    with errors_from(f"{robot.node} cannot be modelled"):
        if robot.stock_kind:
            why = "" if robot.stock_kind in STOCK_HEIGHTS else robot.node.why_unread
            raise InputError(why or "no profile describes this stock robot")
        axes = np.array([robot.forward, [-robot.forward[1], robot.forward[0]]])
        left, right = _wheel_pair(robot, axes)
        sensors = tuple(_sensor(each, robot, axes) for each in robot.sensors)
        if not sensors:
            unread = dict.fromkeys(each.node.kind for each in robot.parts.unknown)
            raise InputError(
                "it has no DistanceSensor that looks sideways or ahead"
                + (f"; these parts of it are not read: {', '.join(unread)}" if unread else "")
            )
        motors = [_motor(wheel, robot) for wheel in (left, right)]
        names = sorted([each.name for each in motors] + [each.name for each in sensors])
        for name, other in itertools.pairwise(names):
            if name == other:
                raise InputError(f"two of its devices are called {reprlib.repr(name)}")
        kinematic = not robot.node.fields.get("physics")
        return BuiltRobot(
            name=robot.node.string("name", "robot"),
            left=motors[0],
            right=motors[1],
            wheel_radius=round((left.radius + right.radius) / 2, 6),
            track=round(float(axes[1] @ (left.centre - right.centre)[:2]), 6),
            top_speed=min(wheel.motor.number("maxVelocity", 10) for wheel in (left, right)),
            acceleration=_acceleration([left, right], kinematic),
            kinematic=kinematic,
            radius=max(round(_body_radius(robot), 6), *(math.hypot(s.x, s.y) for s in sensors)),
            sensors=sensors,
        )


def _wheel_pair(robot: WorldRobot, axes: Vector) -> tuple[DrivenWheel, DrivenWheel]:
    if len(robot.wheels) != 2:
        raise InputError(
            f"it has {len(robot.wheels)} wheels on HingeJoints with motors, and a differential "
            "drive has 2"
        )
    right, left = sorted(robot.wheels, key=lambda wheel: axes[1] @ wheel.centre[:2])
    along, across = axes @ (left.centre - right.centre)[:2]
    if abs(along) >= _ALIKE * across or abs(left.drives @ right.drives) < 1 - _ALIKE**2:
        raise InputError("its two driven wheels are not on one axle")
    if not left.radius or not right.radius:
        raise InputError("the shape of a wheel is not known")
    if not math.isclose(left.radius, right.radius, rel_tol=_ALIKE):
        raise InputError("its two driven wheels differ in size")
    return left, right


def _motor(wheel: DrivenWheel, robot: WorldRobot) -> BuiltMotor:
    if wheel.motor.kind != "RotationalMotor" or wheel.motor.number("multiplier", 1) != 1:
        raise InputError("a wheel's motor is not a plain RotationalMotor")
    name = wheel.motor.string("name", "rotational motor")
    return BuiltMotor(name, 1 if wheel.drives @ robot.forward > 0 else -1)


def _acceleration(wheels: list[DrivenWheel], kinematic: bool) -> float | None:
    limits = [wheel.motor.number("acceleration", -1) for wheel in wheels]
    if kinematic:  # where Webots takes maxTorque for an acceleration
        limits += [wheel.motor.number("maxTorque", 10) for wheel in wheels]
    return min((limit for limit in limits if limit > 0), default=None)


def _body_radius(robot: WorldRobot) -> float:
    parts = robot.parts.objects
    volumes = [volume for part in parts for volume in part.felt]
    if not parts[0].felt:
        if unknown := robot.parts.unknown:
            raise InputError(f"its size is not known, since its {unknown[0].node.kind} is not read")
        volumes += [volume for part in parts for volume in part.seen]
    points = np.vstack([volume.points for volume in volumes]) - robot.middle
    return float(np.hypot(points[:, 0], points[:, 1]).max())


def lookup_table(node: WorldNode) -> tuple[tuple[float, ...], ...]:
    numbers = (
        node.numbers("lookupTable") if "lookupTable" in node.fields else [0, 0, 0, 0.1, 1000, 0]
    )
    distances = numbers[::3]
    if len(numbers) % 3 or len(set(distances)) < 2 or distances != sorted(distances):
        raise InputError(f"{node}: lookupTable must have two or more rows, by rising distance")
    rising = itertools.accumulate(distances, lambda last, this: max(this, last + _JUMP))
    rows = zip(rising, numbers[1::3], numbers[2::3], strict=True)
    return tuple(tuple(map(float, row)) for row in rows)


def _sensor(sensor: SceneObject, robot: WorldRobot, axes: Vector) -> BuiltSensor:
    node = sensor.node
    x, y = (axes @ (sensor.at.origin - robot.middle)[:2]).round(6).tolist()
    ahead, aside = (axes @ ray_of(sensor)[:2]).round(9) + 0
    return BuiltSensor(
        name=node.string("name", "distance sensor"),
        type=sensor_type(node),
        x=x,
        y=y,
        heading=round(math.atan2(aside, ahead), 6),
        height=round(float(sensor.at.origin[2] - robot.extent[0]), 6),
        lookup_table=lookup_table(node),
        tilt=round(math.asin(ray_of(sensor)[2]), 6),
        rays=int(node.number("numberOfRays", 1)),
        aperture=node.number("aperture", 1.5708),
    )
