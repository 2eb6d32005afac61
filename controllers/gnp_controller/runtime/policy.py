"""The policy file: its one reader, validator and writer."""

from __future__ import annotations

import reprlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Callable, NamedTuple, Sequence

from .documents import check_version, choice, fields, items, number, read_json, text, whole
from .errors import InputError, errors_from
from .files import json_text
from .graph import MAX_READING, MAX_SPEED, SENSOR_COUNT, WHEELS, Node
from .robot import DEFAULT_ROBOT, Robot, load_robot, parse_robot

FORMAT_VERSION = 1
TASK = "wall-following"
FORM = "decision-graph"
MAX_NODES = 10_000
MAX_TIME = 1_000
_MAX_ID = 2**31
NODE_KEYS = ("id", "type", "time", "next")  # that every node has
_KINDS = ("judgment", "processing")


@dataclass(frozen=True)
class Policy:
    """A graph and the robot it was made for. `start` and links are positions in `nodes`."""

    nodes: tuple[Node, ...]
    start: int
    ids: tuple[int, ...]  # each node's id in the file
    robot: Robot
    origin: dict[str, Any] = field(default_factory=dict)  # how it was made

    def robot_or(self, reference: str | None) -> Robot:
        """The policy's own robot, unless `reference` names another."""
        return load_robot(reference) if reference else self.robot

    def reading_order(self) -> list[int]:
        return reading_order([node.links for node in self.nodes], self.start)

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


def reading_order(links: Sequence[Sequence[int]], start: int) -> list[int]:
    """The reachable nodes, each followed by one of its successors where it can be."""
    order: dict[int, None] = {}
    pending = [start]
    while pending:
        at = pending.pop()
        if at not in order:
            order[at] = None
            last_first = links[at][::-1]
            pending += sorted(last_first, key=lambda link: len(links[link]) > 1)
    return list(order)


def load_policy(path: Path) -> Policy:
    with errors_from(path):
        return parse_policy(read_json(path))


def parse_policy(document: Any) -> Policy:
    check_version(document, FORMAT_VERSION)
    if task_of(document) != TASK:
        raise InputError(f"is a policy for {reprlib.repr(task_of(document))}, not for {TASK}")
    table = fields(document, ("start", "nodes"), ("version", "task", "form", "robot", "origin"))
    choice(table.get("form", FORM), "form", [FORM])
    graph = parse_graph(table, _parse_function)
    nodes = tuple(
        Node((links[0], links[-1]), time, **function)
        for function, time, links in zip(graph.functions, graph.times, graph.links)
    )
    with errors_from("robot"):
        robot = parse_robot(table.get("robot", DEFAULT_ROBOT))
    return Policy(nodes, graph.start, graph.ids, robot, origin_of(table))


def task_of(document: Any) -> str:
    name = text(document.get("task", TASK), "task") if isinstance(document, dict) else TASK
    return TASK if name.strip().lower() == TASK else name


def origin_of(table: dict[str, Any]) -> dict[str, Any]:
    origin = table.get("origin", {})
    if not isinstance(origin, dict):
        raise InputError(f"origin must be an object, not {reprlib.repr(origin)}")
    return origin


class ParsedGraph(NamedTuple):
    ids: tuple[int, ...]
    functions: list[Any]
    times: list[int]
    links: list[tuple[int, ...]]
    start: int


def parse_graph(
    table: dict[str, Any], parse_function: Callable[[str, dict[str, Any]], tuple[Any, int]]
) -> ParsedGraph:
    """The `nodes` and `start` of any task's graph.

    `parse_function` takes a node's type and its own keys, and gives its function and branch count.
    """
    entries = items(table["nodes"], "nodes", 1, MAX_NODES)
    positions: dict[int, int] = {}
    for position, entry in enumerate(entries):
        with errors_from(f"entry {position + 1} of nodes"):
            if not isinstance(entry, dict) or "id" not in entry:
                raise InputError("expected an object with an 'id'")
            if positions.setdefault(whole(entry["id"], "id", 0, _MAX_ID), position) != position:
                raise InputError(f"the id {entry['id']} is used twice")
    functions, times, links = [], [], []
    for node_id, entry in zip(positions, entries):
        with errors_from(f"node {node_id}"):
            function, branches = parse_function(choice(entry.get("type"), "type", _KINDS), entry)
            targets = items(entry["next"], "next", branches, branches)
            functions.append(function)
            links.append(tuple(_position(target, "next", positions) for target in targets))
            times.append(whole(entry["time"], "time", 0, MAX_TIME))
    ids = tuple(positions)
    _refuse_timeless_cycle(times, links, ids)
    return ParsedGraph(ids, functions, times, links, _position(table["start"], "start", positions))


def _position(value: Any, what: str, positions: dict[int, int]) -> int:
    node_id = whole(value, what, 0, _MAX_ID)
    if node_id not in positions:
        raise InputError(f"{what} links to node {node_id}, which does not exist")
    return positions[node_id]


def _parse_function(kind: str, entry: dict[str, Any]) -> tuple[dict[str, Any], int]:
    if kind == "judgment":
        table = fields(entry, (*NODE_KEYS, "sensor", "threshold"))
        sensor = whole(table["sensor"], "sensor", 0, SENSOR_COUNT - 1)
        threshold = number(table["threshold"], "threshold", 0, MAX_READING + 1)
        return {"sensor": sensor, "threshold": threshold}, 2
    table = fields(entry, (*NODE_KEYS, "wheel", "speed"))
    wheel = WHEELS.index(choice(table["wheel"], "wheel", WHEELS))
    return {"wheel": wheel, "speed": number(table["speed"], "speed", -MAX_SPEED, MAX_SPEED)}, 1


def _refuse_timeless_cycle(
    times: Sequence[int], links: Sequence[Sequence[int]], ids: Sequence[int]
) -> None:
    """Such a cycle could keep a step from ever ending."""
    cleared = {at for at, time in enumerate(times) if time > 0}
    for root in range(len(times)):
        path, on_path = [root], {root}
        while root not in cleared:
            onward = [link for link in links[path[-1]] if link not in cleared]
            if not onward:
                cleared.add(path.pop())
            elif onward[0] in on_path:
                raise InputError(f"node {ids[onward[0]]} is on a cycle of nodes that take no time")
            else:
                path.append(onward[0])
                on_path.add(onward[0])
