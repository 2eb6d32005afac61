"""The policy file: its one reader, validator and writer."""

from __future__ import annotations

import reprlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Sequence

from .documents import (
    InputError,
    blame,
    check_version,
    choice,
    fields,
    items,
    number,
    read_json,
    whole,
)
from .files import json_text
from .graph import MAX_READING, MAX_SPEED, SENSOR_COUNT, WHEELS, Node
from .robot import DEFAULT_ROBOT, Robot, parse_robot

FORMAT_VERSION = 1
TASK = "wall-following"
FORM = "decision-graph"
MAX_NODES = 10_000
MAX_TIME = 1_000
_MAX_ID = 2**31
_NODE_KEYS = {"judgment": ("sensor", "threshold"), "processing": ("wheel", "speed")}


@dataclass(frozen=True)
class Policy:
    """A graph and the robot it was made for. `start` and links are positions in `nodes`."""

    nodes: tuple[Node, ...]
    start: int
    ids: tuple[int, ...]  # each node's id in the file
    robot: Robot
    origin: dict[str, Any] = field(default_factory=dict)  # how it was made

    def reading_order(self) -> list[int]:
        """The reachable nodes, each followed by one of its successors where it can be."""
        order: dict[int, None] = {}
        pending = [self.start]
        while pending:
            at = pending.pop()
            if at not in order:
                order[at] = None
                links = reversed(self.nodes[at].links)
                pending += sorted(links, key=lambda link: self.nodes[link].is_judgment)
        return list(order)

    def tidied(self) -> Policy:
        """Only the reachable nodes, numbered in reading order."""
        numbers = {old: new for new, old in enumerate(self.reading_order())}
        kept = [self.nodes[old] for old in numbers]
        nodes = [
            node._replace(next=(numbers[node.next[0]], numbers[node.next[1]])) for node in kept
        ]
        return replace(self, nodes=tuple(nodes), start=0, ids=tuple(range(len(nodes))))

    def to_json(self) -> str:
        document = {
            "version": FORMAT_VERSION,
            "task": TASK,
            "form": FORM,
            "start": self.ids[self.start],
            "nodes": [self._entry(at) for at in range(len(self.nodes))],
            "origin": self.origin,
            "robot": self.robot.to_document(),
        }
        return json_text(document, rows="nodes")

    def _entry(self, at: int) -> dict[str, Any]:
        node = self.nodes[at]
        if node.is_judgment:
            function = {"type": "judgment", "sensor": node.sensor, "threshold": node.threshold}
        else:
            function = {"type": "processing", "wheel": WHEELS[node.wheel], "speed": node.speed}
        links = [self.ids[link] for link in node.links]
        return {"id": self.ids[at], **function, "time": node.time, "next": links}


def load_policy(path: Path) -> Policy:
    with blame(path):
        return parse_policy(read_json(path))


def parse_policy(document: Any) -> Policy:
    check_version(document, FORMAT_VERSION)
    table = fields(document, ("start", "nodes"), ("version", "task", "form", "robot", "origin"))
    choice(table.get("task", TASK), "task", [TASK])
    choice(table.get("form", FORM), "form", [FORM])
    entries = items(table["nodes"], "nodes", 1, MAX_NODES)
    positions: dict[int, int] = {}
    for position, entry in enumerate(entries):
        with blame(f"entry {position + 1} of nodes"):
            if not isinstance(entry, dict) or "id" not in entry:
                raise InputError("expected an object with an 'id'")
            if positions.setdefault(whole(entry["id"], "id", 0, _MAX_ID), position) != position:
                raise InputError(f"the id {entry['id']} is used twice")
    nodes = []
    for node_id, entry in zip(positions, entries):
        with blame(f"node {node_id}"):
            nodes.append(_parse_node(entry, positions))
    ids = tuple(positions)
    _refuse_timeless_cycle(nodes, ids)
    with blame("robot"):
        robot = parse_robot(table.get("robot", DEFAULT_ROBOT))
    origin = table.get("origin", {})
    if not isinstance(origin, dict):
        raise InputError(f"origin must be an object, not {reprlib.repr(origin)}")
    return Policy(tuple(nodes), _position(table["start"], "start", positions), ids, robot, origin)


def _position(value: Any, what: str, positions: dict[int, int]) -> int:
    node_id = whole(value, what, 0, _MAX_ID)
    if node_id not in positions:
        raise InputError(f"{what} links to node {node_id}, which does not exist")
    return positions[node_id]


def _parse_node(entry: dict[str, Any], positions: dict[int, int]) -> Node:
    kind = choice(entry.get("type"), "type", _NODE_KEYS)
    table = fields(entry, ("id", "type", *_NODE_KEYS[kind], "time", "next"))
    branches = 2 if kind == "judgment" else 1
    targets = items(table["next"], "next", branches, branches)
    links = (_position(targets[0], "next", positions), _position(targets[-1], "next", positions))
    time = whole(table["time"], "time", 0, MAX_TIME)
    if kind == "judgment":
        sensor = whole(table["sensor"], "sensor", 0, SENSOR_COUNT - 1)
        threshold = number(table["threshold"], "threshold", 0, MAX_READING + 1)
        return Node(links, time, sensor=sensor, threshold=threshold)
    wheel = WHEELS.index(choice(table["wheel"], "wheel", WHEELS))
    speed = number(table["speed"], "speed", -MAX_SPEED, MAX_SPEED)
    return Node(links, time, wheel=wheel, speed=speed)


def _refuse_timeless_cycle(nodes: Sequence[Node], ids: Sequence[int]) -> None:
    """Such a cycle could keep a step from ever ending."""
    cleared = {at for at, node in enumerate(nodes) if node.time > 0}
    for root in range(len(nodes)):
        path, on_path = [root], {root}
        while root not in cleared:
            onward = [link for link in nodes[path[-1]].next if link not in cleared]
            if not onward:
                cleared.add(path.pop())
            elif onward[0] in on_path:
                raise InputError(f"node {ids[onward[0]]} is on a cycle of nodes that take no time")
            else:
                path.append(onward[0])
                on_path.add(onward[0])
