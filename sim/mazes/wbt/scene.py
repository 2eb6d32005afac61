"""A walk over a world's nodes that places its shapes, floors and robots in one z-up frame."""

import math
import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pmbgnp.common.errors import InputError
from pmbgnp.sim.mazes.wbt import solids
from pmbgnp.sim.mazes.wbt.solids import Points, Solid
from pmbgnp.sim.mazes.wbt.syntax import Node, WorldFile

MAX_POINTS = 20_000_000  # of all shapes, once every USE is filled in

_CONTAINERS = ("Group", "Pose", "Transform", "Solid", "TouchSensor", "Charger", "Connector")
_JOINTS = ("HingeJoint", "Hinge2Joint", "BallJoint", "SliderJoint", "Slot")
_BODILESS = re.compile(
    "WorldInfo|Viewpoint|Fog|(Textured)?Background(Light)?|(Point|Spot|Directional)Light"
    "|Billboard|PointSet|IndexedLineSet|SolidReference"
)
_WHEELED = re.compile(
    r"khepera|e-?puck|thymio|pioneer|turtlebot|create$|elisa|hemisson|koala|rosbot|robotino|youbot"
    r"|tiago|jetbot|boebot|firebird|summit|surveyor|mindstorms",
    re.IGNORECASE,
)


class Frame(NamedTuple):
    axes: NDArray[np.float64]
    origin: NDArray[np.float64]

    def place(self, points: Points) -> Points:
        return points @ self.axes.T + self.origin


class Body(NamedTuple):
    """An object's shapes: those that sensors see, and those that a robot collides with."""

    node: Node
    seen: list[Solid]
    felt: list[Solid]


class Placed(NamedTuple):
    node: Node
    points: Points  # a floor's rim; or a robot's origin, and a point straight ahead of it


class Scene:
    def __init__(self, world: WorldFile) -> None:
        self.bodies: list[Body] = []
        self.floors: list[Placed] = []
        self.robots: list[Placed] = []  # the likeliest to be the one that drives comes first
        self.unknown: dict[Node, None] = {}
        self._release = world.release
        self._y_up = (
            world.release < "R2022a"
        )  # how objects are built, whichever way the world is up
        self._points = 0
        system = "NUE" if world.release < "R2020b" else "ENU"
        for node in world.nodes:
            if node.kind == "WorldInfo":
                (system,) = node.values("coordinateSystem", str, (system,))
                if system not in ("ENU", "NUE", "EUN"):
                    raise InputError(f"{node}: coordinateSystem must be ENU, NUE or EUN")
        frame = Frame(np.eye(3) if system == "ENU" else solids.Z_UP_TO_Y_UP.T, np.zeros(3))
        for node in world.nodes:
            body = self._new_body(node)
            self._walk(node, frame, body, body.seen)
        self.robots.sort(key=lambda robot: _driving_rank(robot.node))

    def _new_body(self, node: Node) -> Body:
        self.bodies.append(Body(node, [], []))
        return self.bodies[-1]

    def _walk(self, node: Node, frame: Frame, body: Body, shapes: list[Solid]) -> None:
        """`shapes` is the list of `body` that is being filled."""
        kind = node.kind
        if kind == "Shape":
            for child in node.nodes("geometry"):
                self._walk(child, frame, body, shapes)
        elif kind in _CONTAINERS:
            frame = self._inner_frame(node, frame)
            if kind not in ("Group", "Pose", "Transform"):
                body = self._new_body(node)
                shapes = body.seen
                for child in node.nodes("boundingObject"):
                    self._walk(child, frame, body, body.felt)
            for child in node.nodes("children"):
                self._walk(child, frame, body, shapes)
        elif kind in _JOINTS:
            for child in node.nodes("endPoint"):
                self._walk(child, frame, body, shapes)
        elif kind in solids.STOCK_BOXES:
            body = self._new_body(node)
            self._add(
                solids.stock_box(node, self._y_up), self._inner_frame(node, frame), body, body.seen
            )
            if node.values("enableBoundingObject", bool, (True,))[0]:
                body.felt.extend(body.seen)
        elif kind in (*solids.ARENAS, "Floor"):
            rim = self._inner_frame(node, frame).place(solids.floor_outline(node, self._y_up))
            self.floors.append(Placed(node, rim))
        elif kind in ("Robot", "Supervisor") and not {"children", "boundingObject"} & {
            *node.fields
        }:
            pass  # a controller with no body
        elif (
            kind in ("Robot", "DifferentialWheels")
            or "controller" in node.fields
            or _WHEELED.match(kind)
        ):
            ahead = np.array([(0, 0, 0), (0, 0, -1) if self._y_up else (1, 0, 0)], float)
            self.robots.append(Placed(node, self._inner_frame(node, frame).place(ahead)))
        elif solid := solids.geometry(node, self._y_up):
            self._add(solid, frame, body, shapes)
        elif not _BODILESS.fullmatch(kind):
            is_geometry = kind in ("Mesh", "CadShape", "ElevationGrid", "IndexedFaceSet")
            self.unknown[body.node if is_geometry else node] = None

    def _add(self, solid: Solid, frame: Frame, body: Body, shapes: list[Solid]) -> None:
        self._points += len(solid.points) + 50 * len(solid.faces or "-")
        if self._points > MAX_POINTS:
            raise InputError(f"{body.node}: the world has too many shapes and faces")
        points = frame.place(solid.points)
        if not np.abs(points).max() < 1e7:
            raise InputError(f"{body.node}: is impossibly large or far away")
        shapes.append(solid._replace(points=points))

    def _inner_frame(self, node: Node, frame: Frame) -> Frame:
        if node.kind == "Group":
            return frame
        translation = node.numbers(
            "translation", *solids.default_translation(node.kind, self._y_up)
        )
        axes = _rotation(*node.numbers("rotation", 0, 0, 1, 0))
        if node.kind == "Transform" or (node.kind in _CONTAINERS and self._release < "R2023b"):
            axes = axes * node.numbers("scale", 1, 1, 1)
        return Frame(frame.axes @ axes, frame.place(np.array(translation)))


def _driving_rank(node: Node) -> tuple[bool, ...]:
    idle = node.fields.get("controller") in (["<none>"], ["void"], [""])
    return (
        idle,
        not _WHEELED.match(node.kind),
        node.kind == "Robot" and "physics" not in node.fields,
    )


def _rotation(x: float, y: float, z: float, angle: float) -> NDArray[np.float64]:
    """Rodrigues' formula."""
    length = math.hypot(x, y, z)
    if length == 0 or angle == 0:
        return np.eye(3)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]]) / length
    return np.asarray(np.eye(3) + math.sin(angle) * cross + (1 - math.cos(angle)) * cross @ cross)
