"""A policy of any task: its program, and what it was made for."""

from __future__ import annotations

import reprlib
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any, NamedTuple, Sequence

from .derived import GOAL_KINDS, Derived
from .errors import InputError
from .graph import Controller, GraphTable
from .ground import GroundSensor
from .robot import MAX_SPEED, WHEELS, Robot, load_robot


class Signal(NamedTuple):
    """An input or an output: a quantity from `low` to `high`, or the number of one of `choices`."""

    name: str
    low: float
    high: float
    choices: tuple[str, ...] = ()

    @property
    def first_value(self) -> float:
        """What an output is until a node sets it: as near 0 as it can be."""
        return 0 if self.choices else float(min(max(0, self.low), self.high))


class Gain(NamedTuple):
    """Adds an input, times `factor`, to the value that a node gives an output, within its range."""

    output: int
    input: int  # as a judgment's
    factor: float


class Node(NamedTuple):
    """A judgment, which tests an input, or a processing node, which sets outputs."""

    id: int
    time: int
    next: tuple[int, ...]  # places in the policy's nodes
    input: int = 0  # its place among the given inputs, followed by the derived ones
    threshold: float = 0.0
    sets: tuple[tuple[int, float], ...] = ()  # each output's place, and its value
    gains: tuple[Gain, ...] = ()  # at most one for each of those outputs

    @property
    def is_judgment(self) -> bool:
        return not self.sets


@dataclass(frozen=True)
class StoredPolicy:
    """All that a policy file holds. Its program is a graph of `nodes`, or else a `tree`."""

    task: str
    inputs: tuple[Signal, ...] = ()
    derived: tuple[Derived, ...] = ()
    outputs: tuple[Signal, ...] = ()
    nodes: tuple[Node, ...] = ()
    start: int = 0  # a place in `nodes`
    arrival: float = 0.0  # metres from its goal, within which a robot stops; 0 if it has none
    tree: Any = None  # a symbol, or a list of a function and its arguments
    settings: dict[str, Any] = field(default_factory=dict)  # the task's, with users' own worlds
    made_for: Robot | None = None
    origin: dict[str, Any] = field(default_factory=dict)  # how it was made

    @property
    def robot(self) -> Robot:
        if self.made_for is None:
            raise InputError(f"this is a policy for {reprlib.repr(self.task)}, not for a robot")
        return self.made_for

    def robot_or(self, reference: str | None) -> Robot:
        """Give the policy's own robot, unless `reference` names another."""
        own = self.robot
        return load_robot(reference) if reference else own

    @property
    def testable(self) -> tuple[Signal, ...]:
        """What judgments can test: the given inputs, and then the derived ones."""
        endless = float("inf")
        return (*self.inputs, *(Signal(each.name, -endless, endless) for each in self.derived))

    @property
    def size(self) -> int:
        """The nodes that its graph can reach, or the symbols of its tree."""
        return len(self.reading_order()) if self.nodes else _tree_size(self.tree)

    def reading_order(self) -> list[int]:
        """Give the reachable nodes, each followed by one of its successors where it can be."""
        order: dict[int, None] = {}
        pending = [self.start]
        while pending:
            at = pending.pop()
            if at not in order:
                order[at] = None
                last_first = self.nodes[at].next[::-1]
                pending += sorted(last_first, key=lambda link: self.nodes[link].is_judgment)
        return list(order)

    def tidied(self) -> StoredPolicy:
        """Keep only the reachable nodes, numbered in reading order."""
        ids = {old: new for new, old in enumerate(self.reading_order())}
        nodes = tuple(
            self.nodes[old]._replace(id=new, next=tuple(ids[link] for link in self.nodes[old].next))
            for old, new in ids.items()
        )
        return replace(self, nodes=nodes, start=0)

    def without_unused_derived(self) -> StoredPolicy:
        """Keep only the derived inputs that a node reads, or that such a one is made from."""
        given = len(self.inputs)
        used = {*range(given), *(node.input for node in self.nodes if node.is_judgment)}
        used.update(gain.input for node in self.nodes for gain in node.gains)
        for place, each in reversed(list(enumerate(self.derived, given))):
            used.update(each.sources if place in used else ())
        places = {old: new for new, old in enumerate(sorted(used))}
        derived = tuple(
            each._replace(sources=tuple(places[source] for source in each.sources))
            for place, each in enumerate(self.derived, given)
            if place in used
        )
        nodes = tuple(
            node._replace(
                input=places[node.input],
                gains=tuple(gain._replace(input=places[gain.input]) for gain in node.gains),
            )
            for node in self.nodes
        )
        return replace(self, derived=derived, nodes=nodes)

    def with_single_outputs(self) -> StoredPolicy:
        """Spell out each node that sets several outputs as a chain, which ends past the others."""
        nodes = list(self.nodes)
        for at, node in enumerate(nodes):  # grows with the rest of each chain
            if len(node.sets) > 1:
                own = tuple(gain for gain in node.gains if gain.output == node.sets[0][0])
                later = tuple(gain for gain in node.gains if gain not in own)
                nodes[at] = node._replace(sets=node.sets[:1], gains=own, time=0, next=(len(nodes),))
                nodes.append(node._replace(sets=node.sets[1:], gains=later))
        return replace(self, nodes=tuple(nodes))

    def table(self) -> GraphTable:
        if not self.nodes:
            raise InputError(f"a policy for {self.task} is an expression, and has no graph")
        nodes = self.with_single_outputs().nodes
        answers = [len(each.choices) for each in self.testable]
        width = max(2, *answers)
        return GraphTable(
            [node.input if node.is_judgment else len(answers) + node.sets[0][0] for node in nodes],
            [node.threshold if node.is_judgment else node.sets[0][1] for node in nodes],
            [node.time for node in nodes],
            [node.next[branch % len(node.next)] for node in nodes for branch in range(width)],
            answers,
            width,
            self.start,
            [0, *accumulate(len(node.gains) for node in nodes)],
            [gain.input for node in nodes for gain in node.gains],
            [gain.factor for node in nodes for gain in node.gains],
            [(each.low, each.high) for each in self.outputs],
        )

    @property
    def needs_goal(self) -> bool:
        """Whether its controller must be given a goal, and the pose in each step."""
        return bool(self.arrival) or any(each.kind in GOAL_KINDS for each in self.derived)

    @property
    def reads_ground(self) -> bool:
        """Whether its inputs go on, after the robot's range sensors, with its ground sensors."""
        return len(self.inputs) > len(self.robot.sensors)

    def ground_pairs(self, body: Robot) -> list[tuple[GroundSensor, GroundSensor]]:
        """Pair each ground sensor of `body` that it reads with the one that it was made for."""
        own = self.robot.ground
        if self.reads_ground and len(body.ground) != len(own):
            raise InputError(f"{body.name} lacks the policy's {len(own)} ground sensors")
        return list(zip(body.ground, own)) if self.reads_ground else []

    def controller(self, goal: Sequence[float] | None = None) -> Controller:
        """Start a fresh run of the graph."""
        first_outputs = [each.first_value for each in self.outputs]
        return Controller(self.table(), first_outputs, self.derived, goal, self.arrival)


def _tree_size(tree: Any) -> int:
    return sum(map(_tree_size, tree)) if isinstance(tree, list) else int(tree is not None)


def sensor_signals(robot: Robot, ground: bool = False) -> tuple[Signal, ...]:
    """Give a robot's range sensors as inputs, and after them its ground sensors if asked."""
    ranges = tuple(Signal(each.name, each.low, each.high) for each in robot.sensors)
    return ranges + tuple(Signal(each.name, each.low, each.high) for each in robot.ground) * ground


WHEEL_SIGNALS = tuple(Signal(f"{wheel} wheel", -MAX_SPEED, MAX_SPEED) for wheel in WHEELS)
