"""Running a decision graph (thesis 2.2). The simulator compiles `run_node` as it stands."""

from __future__ import annotations

import math
from typing import MutableSequence, NamedTuple, Sequence

STEP_TIME = 5  # time units that end a step (thesis 2.2.2)
WHEELS = ("left", "right")
NO_WHEEL = 2
SENSOR_NAMES = (
    "left",
    "left diagonal",
    "front left",
    "front right",
    "right diagonal",
    "right",
    "rear right",
    "rear left",
)
SENSOR_COUNT = len(SENSOR_NAMES)
MAX_READING = 1023
MAX_SPEED = 10


class Node(NamedTuple):
    """Either kind of node. The defaults make the other kind's half do nothing.

    A judgment writes to a spare third wheel, and a processing node has a threshold that no
    reading meets. Running a node then needs no jump, which compiled code would often mispredict.
    """

    next: tuple[int, int]
    time: int
    sensor: int = 0
    threshold: float = math.inf
    wheel: int = NO_WHEEL
    speed: float = 0.0

    @property
    def is_judgment(self) -> bool:
        return self.wheel == NO_WHEEL

    @property
    def links(self) -> tuple[int, ...]:
        return self.next if self.is_judgment else self.next[:1]


def run_node(node: Node, readings: Sequence[float], wheels: MutableSequence[float]) -> int:
    """Carry out one node and return the branch that it takes."""
    wheels[node.wheel] = node.speed
    return 1 if readings[node.sensor] >= node.threshold else 0


def step(
    nodes: Sequence[Node], at: int, readings: Sequence[float], wheels: MutableSequence[float]
) -> int:
    """Run one step from node `at`, and return the node at which the next step begins."""
    elapsed = 0
    while elapsed < STEP_TIME:
        node = nodes[at]
        at = node.next[run_node(node, readings, wheels)]
        elapsed += node.time
    return at


class Controller:
    """A running graph: give it eight readings and it returns the left and right speeds."""

    def __init__(self, nodes: Sequence[Node], start: int) -> None:
        self.nodes = nodes
        self.at = start
        self.wheels = [0.0, 0.0, 0.0]

    def step(self, readings: Sequence[float]) -> tuple[float, float]:
        self.at = step(self.nodes, self.at, readings, self.wheels)
        return self.wheels[0], self.wheels[1]
