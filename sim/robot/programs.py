"""Decision graphs in the form in which kernels run them."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pmbgnp.common.errors import InputError
from pmbgnp.common.jit import inlined
from pmbgnp.controllers.gnp_controller.runtime.derived import Derived
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.sim.robot import records
from pmbgnp.sim.robot.records import NODE, TERM

KEEP = math.nan  # the speed for a wheel that a move leaves as it is
_OPERATIONS = {  # on a derived input's first source, and on the others
    "max": (records.SET, records.MAX),
    "min": (records.SET, records.MIN),
    "sum": (records.SET, records.ADD),
    "steps_since": (records.COUNT,),
    "lowest": (records.LOWEST,),
    "goal_bearing": (records.BEARING,),
    "goal_distance": (records.DISTANCE,),
    "random": (records.RANDOM,),
}
_LARGEST = 1e38  # that a float32 holds


class Programs(NamedTuple):
    """Graphs of one size, whose inputs are a robot's readings and then the `derived` ones."""

    nodes: NDArray[Any]  # NODE records, (programs, nodes)
    starts: NDArray[np.integer[Any]]  # (programs,)
    derived: tuple[Derived, ...] = ()

    @classmethod
    def of(cls, policy: StoredPolicy) -> "Programs":
        """Give a robot's policy as one program."""
        if any(signal.choices for signal in policy.inputs):
            raise InputError("a sensor's input has a range, and not choices")
        nodes = np.zeros((1, len(policy.nodes)), NODE)
        for record, node in zip(nodes[0], policy.nodes, strict=True):
            if node.is_judgment:
                make_judgment(record, node.input, _single(node.threshold), node.time, *node.next)
            else:
                left, right = (dict(node.sets).get(wheel, KEEP) for wheel in range(2))
                make_move(record, left, right, node.time, *node.next)
        return cls(nodes, np.array([policy.start]), policy.derived)


@inlined
def make_judgment(node: Any, tested: int, threshold: float, time: int, no: int, yes: int) -> None:
    """Fill a NODE that goes on to `yes` if the input at `tested` is at least the threshold."""
    make_move(node, KEEP, KEEP, time, no)
    node.input, node.threshold, node.next[1] = tested, threshold, yes


@inlined
def make_move(node: Any, left: float, right: float, time: int, onward: int) -> None:
    """Fill a NODE that sets each wheel whose speed is not KEEP."""
    node.next[0], node.next[1], node.time = onward, onward, time
    node.input, node.threshold = 0, math.inf
    node.kept, node.speeds = 0, 0
    for wheel, speed in enumerate((float(left), float(right))):
        if math.isnan(speed):
            node.kept |= np.uint64(0xFFFFFFFF) << np.uint64(32 * wheel)
        else:
            node.speeds |= np.uint64(np.float32(speed).view(np.uint32)) << np.uint64(32 * wheel)


def terms_of(derived: Sequence[Derived], sensors: int) -> NDArray[Any]:
    """Give the TERM records that work out the derived inputs, in order."""
    terms = []
    for target, each in enumerate(derived, sensors):
        sources = list(zip(each.sources, each.weights, strict=True)) or [(0, 0.0)]
        for place, (source, weight) in enumerate(sources):
            values = map(_single, (weight, each.level, each.first_value))
            terms.append((_OPERATIONS[each.kind][place > 0], target, source, *values))
    return np.array(terms, TERM)


def _single(value: float) -> float:
    return min(max(value, -_LARGEST), _LARGEST)
