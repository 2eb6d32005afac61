"""A walk over a world's nodes that places its objects, floors and robots in one z-up frame."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pmbgnp.common.errors import InputError
from pmbgnp.sim.mazes.reflectivity import FULL, TEXTURED, Reflectivity
from pmbgnp.sim.mazes.wbt.appearances import reflectivity_of
from pmbgnp.sim.mazes.wbt.mesh_files import MESH_NODES
from pmbgnp.sim.mazes.wbt.protos import LoadedWorld
from pmbgnp.sim.mazes.wbt.stock_objects import STOCK_OBJECTS
from pmbgnp.sim.mazes.wbt.stock_robots import E_PUCK_SENSOR, WHEELED, e_puck_sensor
from pmbgnp.sim.mazes.wbt.syntax import WorldNode
from pmbgnp.sim.mazes.wbt.volumes import Z_UP_TO_Y_UP, Points, Volume, floor_rim, geometry

MAX_POINTS = 20_000_000  # of all shapes, once every USE is filled in
ARENAS = ("RectangleArena", "CircleArena")
ROBOT_NODES = ("Robot", "Supervisor", "DifferentialWheels")

_THROWN = 1e30  # no physics throws anything as far
_GROUPS = ("Group", "Pose", "Transform")
_SOLIDS = re.compile(
    "Solid|Charger|Connector|Accelerometer|Altimeter|Camera|Compass|Display|Emitter|GPS|Gyro|LED"
    "|InertialUnit|Lidar|Pen|Radar|RangeFinder|Receiver|Speaker|Track|VacuumGripper"
    "|(Distance|Light|Touch)Sensor"
)
_JOINTS = ("HingeJoint", "Hinge2Joint", "BallJoint", "SliderJoint", "Slot")
_BODILESS = re.compile(
    "WorldInfo|Viewpoint|Fog|(Textured)?Background(Light)?|(Point|Spot|Directional|Ceiling)Light"
    "|Billboard|PointSet|IndexedLineSet|SolidReference|Ceiling|TrackWheel|ObstacleAvoidanceBenchmark"
)


class Placement(NamedTuple):
    axes: NDArray[np.float64]  # a column for each of its own x, y and z
    origin: NDArray[np.float64]

    def place(self, points: Points) -> Points:
        return points @ self.axes.T + self.origin

    def built_y_up(self, usually: bool) -> bool:
        """Tell by which of its own axes points up whether an upright thing was built with y up."""
        _, y, z = np.abs(self.axes[2])
        return bool(y > z) if max(y, z) > 0.7 else usually


@dataclass(eq=False)
class SceneObject:
    """An object's shapes: those that infra-red sees, and those that a robot collides with."""

    node: WorldNode
    at: Placement
    loose: bool  # the physics moves it
    seen: list[Volume] = field(default_factory=list)
    felt: list[Volume] = field(default_factory=list)


class SceneFloor(NamedTuple):
    node: WorldNode
    rim: Points


class SceneShape(NamedTuple):
    geometry: WorldNode
    appearance: list[WorldNode]
    at: Placement
    volume: Volume


class SceneHinge(NamedTuple):
    node: WorldNode
    at: Placement  # of the solid that holds it
    carried: list[SceneObject]


class UnknownShape(NamedTuple):
    node: WorldNode
    at: Placement
    reason: str
    anywhere: bool  # its shapes may lie far from its origin
    owner: SceneObject | None = None  # if it is only what that object looks like
    reflectivity: Reflectivity = FULL


class WorldScene:
    def __init__(self, world: LoadedWorld, set_aside: Collection[str] = ()) -> None:
        """The kinds in `set_aside`, in lower case, count as unknown."""
        self.world = world
        self.y_up = world.release < "R2022a"  # how objects are built, whichever way the world is up
        self.objects: list[SceneObject] = []
        self.floors: list[SceneFloor] = []
        self.shapes: list[SceneShape] = []  # those that are seen
        self.named: list[tuple[WorldNode, Placement]] = []  # each in the frame of its parent
        self.hinges: list[SceneHinge] = []
        self.robots: list[SceneObject] = []  # not looked into
        self.unknown: list[UnknownShape] = []
        self.local_copies: list[WorldNode] = []  # read as the stock PROTOs whose names they have
        self._set_aside = set_aside
        self._left_out: WorldNode | None = None
        self._points = 0

    @classmethod
    def of_world(
        cls, world: LoadedWorld, set_aside: Collection[str] = (), left_out: WorldNode | None = None
    ) -> "WorldScene":
        system = "NUE" if world.release < "R2020b" else "ENU"
        for node in world.nodes:
            if node.kind == "WorldInfo":
                system = node.string("coordinateSystem", system)
                if system not in ("ENU", "NUE", "EUN"):
                    raise InputError(f"{node}: coordinateSystem must be ENU, NUE or EUN")
        scene = cls(world, set_aside)
        at = Placement(np.eye(3) if system == "ENU" else Z_UP_TO_Y_UP.T, np.zeros(3))
        scene._left_out = left_out
        scene._add_nodes(world.nodes, at)
        return scene

    def _add_nodes(self, nodes: list[WorldNode], at: Placement) -> None:
        for node in nodes:
            owner = self._new_object(node, at, False)
            self._walk(node, at, owner, owner.seen)

    def extent(self, node: WorldNode, outer: Placement) -> tuple[Points, Points]:
        """Give a node's origin, and the points of all its shapes."""
        alone = WorldScene(self.world)
        alone._add_nodes([node], outer)
        points = [volume.points for each in alone.objects for volume in each.seen]
        return self._inner(node, outer).origin, np.vstack([np.empty((0, 3)), *points])

    def add_solid(self, node: WorldNode, at: Placement, loose: bool = False) -> None:
        """Add a Solid, or a robot as one, with all that it holds."""
        solid = self._new_object(node, at, loose or bool(node.fields.get("physics")))
        for name, volumes in ("children", solid.seen), ("boundingObject", solid.felt):
            for child in node.nodes(name):
                self._walk(child, at, solid, volumes)

    def _new_object(self, node: WorldNode, at: Placement, loose: bool) -> SceneObject:
        self.objects.append(SceneObject(node, at, loose))
        return self.objects[-1]

    def _walk(
        self,
        node: WorldNode,
        at: Placement,
        owner: SceneObject,
        volumes: list[Volume],
        reflectivity: Reflectivity = FULL,
    ) -> None:
        """`volumes` is the list of `owner` that is being filled."""
        kind = node.kind
        if (node.written.label or node.label or "name" in node.fields) and volumes is owner.seen:
            self.named.append((node, at))
        if node is self._left_out:
            return
        if kind.lower() in self._set_aside or node.written.kind.lower() in self._set_aside:
            named = node if kind.lower() in self._set_aside else node.written
            self.unknown.append(UnknownShape(named, self._inner(node, at), "set aside", True))
        elif kind == "Shape":
            for child in node.nodes("geometry"):
                appearance, first = node.nodes("appearance"), len(owner.seen)
                self._walk(child, at, owner, volumes, reflectivity_of(appearance))
                self.shapes += [SceneShape(child, appearance, at, v) for v in owner.seen[first:]]
        elif kind in _GROUPS:
            inner = self._inner(node, at)
            for child in node.nodes("children"):
                self._walk(child, inner, owner, volumes)
        elif _SOLIDS.fullmatch(kind):
            self.add_solid(node, self._inner(node, at), owner.loose)
        elif kind == E_PUCK_SENSOR and not self.y_up:
            self.add_solid(e_puck_sensor(node), self._inner(node, at), owner.loose)
        elif kind in _JOINTS:
            first = len(self.objects)
            for child in node.nodes("endPoint"):
                self._walk(child, at, owner, volumes)
            if kind == "HingeJoint":
                self.hinges.append(SceneHinge(node, at, self.objects[first:]))
        elif kind in (*ARENAS, "Floor"):
            self._note_copy(node)
            self.floors.append(
                SceneFloor(node, self._inner(node, at).place(floor_rim(node, self.y_up)))
            )
        elif kind in STOCK_OBJECTS and not (self.y_up and STOCK_OBJECTS[kind].old_lift is None):
            self._add_stock(node, at)
        elif kind in ROBOT_NODES or "controller" in node.fields or WHEELED.match(kind):
            self.robots.append(SceneObject(node, self._inner(node, at), True))
        elif not _BODILESS.fullmatch(kind):
            self._add_geometry(node, at, owner, volumes, reflectivity)

    def _add_geometry(
        self,
        node: WorldNode,
        at: Placement,
        owner: SceneObject,
        volumes: list[Volume],
        reflectivity: Reflectivity,
    ) -> None:
        """Add a shape to `volumes`, or else list the node as unknown."""
        if node.kind == "CadShape":
            reflectivity = TEXTURED  # its colours are in its file
        found = (
            self.world.meshes.volume(node) if node.kind in MESH_NODES else geometry(node, self.y_up)
        )
        if isinstance(found, Volume):
            volumes.append(self._placed(found._replace(reflectivity=reflectivity), at, owner))
        elif volumes is owner.felt and owner.seen:
            owner.felt[:] = owner.seen  # which stand in for a boundingObject that is not read
        elif found:
            drawn = owner if volumes is owner.seen else None
            self.unknown.append(UnknownShape(node, at, found, True, drawn, reflectivity))
        else:
            self.unknown.append(unknown_shape(node, self._inner(node, at)))

    def _add_stock(self, node: WorldNode, outer: Placement) -> None:
        self._note_copy(node)
        stock = STOCK_OBJECTS[node.kind]
        at = self._inner(node, outer, stock.translation(self.y_up))
        loose = stock.loose or bool(node.fields.get("physics")) or node.number("mass", 0) > 0
        solid = self._new_object(node, at, loose)
        y_up = at.built_y_up(self.y_up) if stock.either_way_up else self.y_up
        solid.seen += [self._placed(volume, at, solid) for volume in stock.volumes(node, y_up)]
        if node.flag("enableBoundingObject", True):
            solid.felt += solid.seen

    def _note_copy(self, node: WorldNode) -> None:
        if node.why_unread:
            self.local_copies.append(node)

    def _placed(self, volume: Volume, at: Placement, owner: SceneObject) -> Volume:
        self._points += len(volume.points) + 50 * len(volume.faces or "-")
        if self._points > MAX_POINTS:
            raise InputError(f"{owner.node}: the world has too many shapes and faces")
        if not np.abs(volume.points @ at.axes.T).max() < 1e7:
            raise InputError(f"{owner.node}: is impossibly large")
        return volume._replace(points=at.place(volume.points))

    def _inner(
        self, node: WorldNode, at: Placement, default: tuple[float, ...] = (0, 0, 0)
    ) -> Placement:
        if node.kind == "Group":
            return at
        translation = node.numbers("translation", *default, limit=_THROWN)
        axes = _rotation(*node.numbers("rotation", 0, 0, 1, 0, limit=_THROWN))
        scales = self.world.release < "R2023b" and (
            _SOLIDS.fullmatch(node.kind) or node.kind == "Robot"
        )
        if scales or node.kind == "Transform":
            axes = axes * node.numbers("scale", 1, 1, 1)
        return Placement(at.axes @ axes, at.place(np.array(translation)))


def unknown_shape(node: WorldNode, at: Placement) -> UnknownShape:
    """Describe a PROTO that is neither filled in nor among the stock objects."""
    reason = node.why_unread or "its shape is not known"
    return UnknownShape(node, at, reason, anywhere=bool(node.why_unread))


def _rotation(x: float, y: float, z: float, angle: float) -> NDArray[np.float64]:
    """Rodrigues' formula."""
    length = math.hypot(x, y, z)
    if length == 0 or angle == 0:
        return np.eye(3)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]]) / length
    return np.asarray(np.eye(3) + math.sin(angle) * cross + (1 - math.cos(angle)) * cross @ cross)
