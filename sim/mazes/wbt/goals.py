"""The node of a world that marks a goal."""

import reprlib
from typing import NamedTuple

import numpy as np

from pmbgnp.common.errors import InputError
from pmbgnp.sim.mazes.wbt.scene import WorldScene
from pmbgnp.sim.mazes.wbt.syntax import WorldNode

USUAL_NAME = "goal"
_LISTED = 12  # names in a message


class GoalNode(NamedTuple):
    node: WorldNode
    place: tuple[float, float]


def find_goal(scene: WorldScene, name: str) -> GoalNode | None:
    """Find the node of this DEF name or name. With no name, a lone one called goal, if any."""
    wanted = (name or USUAL_NAME).strip().lower()
    found: dict[tuple[float, float], WorldNode] = {}
    filled_in = set()  # the parts of a PROTO go by its name too
    for node, outer in scene.named:
        if wanted in map(str.lower, _names(node)) and node.written not in filled_in:
            filled_in |= {node.instance}
            origin, points = scene.extent(node, outer)
            low, high = (f(points if len(points) else [origin], axis=0) for f in (np.min, np.max))
            inside = ((low <= origin) & (origin <= high))[:2].all()
            x, y, _ = (origin if inside else (low + high) / 2).round(7).tolist()
            found.setdefault((x, y), node)
    if len(found) == 1:
        return GoalNode(*next(iter(found.items()))[::-1])
    if not name:
        return None
    if found:
        raise InputError(f"{len(found)} nodes in different places are called {reprlib.repr(name)}")
    names = list(dict.fromkeys(each for node, _ in scene.named for each in _names(node)))
    names.sort(key=lambda each: not any(word in each.lower() for word in (wanted, USUAL_NAME)))
    listed = ", ".join(map(reprlib.repr, names[:_LISTED])) + ", ..." * (len(names) > _LISTED)
    others = f"there are {listed}" if names else "give one a DEF name or a name"
    raise InputError(f"no node is called {reprlib.repr(name)}; {others}")


def _names(node: WorldNode) -> list[str]:
    names = [node.written.label, node.label, *node.fields.get("name", [])[:1]]
    return [each.strip() for each in names if isinstance(each, str)]
