"""A user's world with our controller on its robot, and all that need not change as it was."""

import cmath
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from pmbgnp.bundle import CONTROLLER
from pmbgnp.common.documents import read_bytes
from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.controllers.gnp_controller.runtime.webots_model import WebotsModel
from pmbgnp.controllers.gnp_controller.runtime.webots_supervisor import rotation_turned
from pmbgnp.sim.mazes.wbt.robot_writer import numbers, quote
from pmbgnp.sim.mazes.wbt.robots import find_robot
from pmbgnp.sim.mazes.wbt.syntax import WorldNode
from pmbgnp.sim.mazes.wbt.writer import PROTOS

_SAME_PLACE = 0.001  # metres, or radians
_ANY_BYTES = "surrogateescape"


class OwnWorld:
    """A user's world file, and the robot that drives in it."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() != ".wbt":
            raise InputError(f"{path}: is not a .wbt world; give other mazes with --maze")
        robot = find_robot(path)
        if robot is None:
            raise InputError(f"{path}: has no robot; with --maze one is put between its walls")
        self.path, self.robot = path, robot

    @property
    def axle(self) -> list[float]:
        """Where a built robot's axle is and which way it drives, as a plan gives them."""
        robot = self.robot
        if not robot.wheels:
            return []
        return [*robot.middle[:2].tolist(), math.atan2(robot.forward[1], robot.forward[0])]

    def controller_fields(self, arguments: Sequence[str], supervised: bool) -> dict[str, str]:
        """Give the fields that put our controller on the robot."""
        # One bare string is read alike as today's list, and as the single string of old releases.
        listed = " ".join(map(quote, arguments))
        fields = {
            "controller": quote(CONTROLLER.name),
            "controllerArgs": listed if len(arguments) == 1 else f"[ {listed} ]",
        }
        if supervised and not self.robot.node.flag("supervisor", False):
            fields["supervisor"] = "TRUE"
        if supervised and not self.robot.node.flag("synchronization", True):
            fields["synchronization"] = "TRUE"
        offered = self.robot.offered_fields
        if len(arguments) == 1 and offered is not None and "controllerArgs" not in offered:
            del fields["controllerArgs"]  # the plan only serves to score it
        return fields

    @property
    def has_gps(self) -> bool:
        """Whether the robot has a compass, and a GPS that is of use."""
        kinds = {each.kind for each in _inside(self.robot.node)}
        return {"GPS", "Compass"} <= kinds and not self.shifts_gps

    @property
    def shifts_gps(self) -> bool:
        """Whether a GPS would give other coordinates than the world's own."""
        local = self._info.string("gpsCoordinateSystem", "local") == "local"
        return not local or any(self._info.numbers("gpsReference", 0, 0, 0))

    def check_encoders(self) -> None:
        """Refuse a robot that is built in the file, and cannot count its wheels' turns."""
        motors = [wheel.motor for wheel in self.robot.wheels]
        for hinge in self.robot.parts.hinges:
            devices = hinge.node.nodes("device")
            if set(devices) & set(motors) and "PositionSensor" not in (d.kind for d in devices):
                raise InputError(
                    f"{self.path}: {self.robot.node}: to find its goal it needs a GPS and a "
                    "Compass, or a PositionSensor on each wheel"
                )

    def fields_to_stand_at(self, pose: Sequence[float]) -> dict[str, str]:
        """Give the fields that move the robot to a pose, or none if it stands there."""
        robot, (x, y, heading) = self.robot, self.robot.pose
        turn = math.remainder(pose[2] - heading, math.tau)
        if math.dist(pose[:2], (x, y)) < _SAME_PLACE and abs(turn) < _SAME_PLACE:
            return {}
        if robot.node not in robot.parts.world.nodes:
            raise InputError(
                f"{self.path}: {robot.node}: cannot start where it stands; move it to "
                f"({pose[0]:.3f}, {pose[1]:.3f}), heading {pose[2]:.2f}"
            )
        from_axle = complex(*robot.upright.origin[:2]) - complex(x, y)
        origin = complex(pose[0], pose[1]) + from_axle * cmath.rect(1, turn)
        position, up = [origin.real, origin.imag, -origin.imag], 1 if self.y_up else 2
        position[up] = robot.upright.origin[2]
        rotation = rotation_turned(robot.node.numbers("rotation", 0, 0, 1, 0), up, turn)
        return {"translation": numbers(*position), "rotation": numbers(*rotation)}

    def with_fields(self, fields: dict[str, str], ground: WebotsModel | None = None) -> bytes:
        """Give the world's bytes with these fields set on the robot.

        If it lacks the ground sensors that go in the slot of the model `ground`, it gets those too.
        """
        node, offered = self.robot.node, self.robot.offered_fields
        kinds = {each.written.kind for each in _inside(node)}
        extra = (
            ground if ground and ground.ground_slot and ground.ground_proto not in kinds else None
        )
        with errors_from(self.path):
            content = read_bytes(self.path)
            if extra:
                held = _held_nodes(content, node.written, extra.ground_slot)
                fields = fields | {extra.ground_slot: f"[ {extra.ground_proto} {{ }} {held}]"}
            if lacking := [name for name in fields if offered is not None and name not in offered]:
                raise InputError(
                    f"{node}: its PROTO offers no field {lacking[0]}; add one, and pass it to the "
                    f"Robot with '{lacking[0]} IS {lacking[0]}'"
                )
        content = _with_fields(content, node.written, fields)
        if extra and self.robot.parts.world.release >= "R2022b":  # earlier ones declare no PROTOs
            return _with_proto(content, extra.ground_path)
        return content

    @property
    def _info(self) -> WorldNode:
        nodes = (each for each in self.robot.parts.world.nodes if each.kind == "WorldInfo")
        return next(nodes, WorldNode("WorldInfo", 0, {}))

    @property
    def y_up(self) -> bool:
        usual = "NUE" if self.robot.parts.world.release < "R2020b" else "ENU"
        return self._info.string("coordinateSystem", usual) != "ENU"


def _inside(node: WorldNode) -> Iterator[WorldNode]:
    for values in node.fields.values():
        for child in values:
            if isinstance(child, WorldNode):
                yield child
                yield from _inside(child)


def _held_nodes(content: bytes, node: WorldNode, field: str) -> str:
    """Give the text of the nodes in a field, without its name or brackets."""
    first, end = node.field_spans.get(field, (0, 0))
    value = content[first:end].decode(errors=_ANY_BYTES).removeprefix(field)
    return re.sub(r"\A(?:\s|#[^\n]*+)*\[(.*)\]\Z", r"\1", value, flags=re.DOTALL)


def _with_proto(content: bytes, path: str) -> bytes:
    """Declare one of Webots' PROTOs after the first line, from where the robot's own comes."""
    folder, _, name = path.rpartition("/")
    if re.search(
        rb'(?m)^\s*(IMPORTABLE\s+)?EXTERNPROTO\s+"[^"]*' + re.escape(name.encode()), content
    ):
        return content
    beside = re.search(rb'EXTERNPROTO\s+"([^"]*' + re.escape(folder.encode()) + rb"/)", content)
    address = beside[1] + name.encode() if beside else f"{PROTOS}/{path}".encode()
    return re.sub(
        rb"\r\n|\r|\n",
        lambda end: end[0] + b'EXTERNPROTO "' + address + b'"' + end[0],
        content,
        count=1,
    )


def _with_fields(content: bytes, node: WorldNode, fields: dict[str, str]) -> bytes:
    """Replace the fields that the node has, and add the others before its closing brace."""
    brace = node.span[1] - 1
    own_line = re.search(rb"(\r\n|\r|\n)([ \t]*)\Z", content[node.span[0] : brace])
    # On lines of their own, in the file's manner, if the closing brace has one.
    lines = {name: f"{name} {value}".encode(errors=_ANY_BYTES) for name, value in fields.items()}
    new = [lines[name] for name in fields if name not in node.field_spans]
    added = b"".join(b"  " + field + own_line[0] if own_line else field + b" " for field in new)
    if added and not content[:brace][-1:].isspace():
        added = b" " + added
    content = content[:brace] + added + content[brace:]
    present = [(node.field_spans[name], name) for name in fields if name in node.field_spans]
    for (first, end), name in sorted(present, reverse=True):
        content = content[:first] + lines[name] + content[end:]
    return content
