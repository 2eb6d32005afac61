"""A user's world with our controller on its robot, and every other byte as it was."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from pmbgnp.bundle import CONTROLLER
from pmbgnp.common.documents import read_bytes
from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.sim.mazes.wbt.robot_writer import quote
from pmbgnp.sim.mazes.wbt.robots import WorldRobot, find_robot
from pmbgnp.sim.mazes.wbt.syntax import WorldNode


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

    def with_controller(self, arguments: Sequence[str], supervised: bool) -> bytes:
        """Give the world's bytes with the robot's controller fields set, and no other change."""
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
        with errors_from(self.path):
            offered = _offered(self.robot, fields, list(fields) if supervised else ["controller"])
            return _with_fields(read_bytes(self.path), self.robot.node.written, offered)


def _offered(robot: WorldRobot, fields: dict[str, str], needed: list[str]) -> dict[str, str]:
    """Keep the fields that the robot's node can take, and refuse it if one is `needed`."""
    offered = fields.keys() if robot.offered_fields is None else robot.offered_fields
    if lacking := [name for name in needed if name not in offered]:
        raise InputError(
            f"{robot.node}: its PROTO offers no field {lacking[0]}; add one, and pass it to the "
            f"Robot with '{lacking[0]} IS {lacking[0]}'"
        )
    return {name: value for name, value in fields.items() if name in offered}


def _with_fields(content: bytes, node: WorldNode, fields: dict[str, str]) -> bytes:
    """Replace the fields that the node has, and add the others before its closing brace."""
    brace = node.span[1] - 1
    own_line = re.search(rb"(\r\n|\r|\n)([ \t]*)\Z", content[node.span[0] : brace])
    # On lines of their own, in the file's manner, if the closing brace has one.
    new = [f"{name} {fields[name]}".encode() for name in fields if name not in node.field_spans]
    added = b"".join(b"  " + field + own_line[0] if own_line else field + b" " for field in new)
    if added and not content[:brace][-1:].isspace():
        added = b" " + added
    content = content[:brace] + added + content[brace:]
    present = [(node.field_spans[name], name) for name in fields if name in node.field_spans]
    for (first, end), name in sorted(present, reverse=True):
        content = content[:first] + f"{name} {fields[name]}".encode() + content[end:]
    return content
