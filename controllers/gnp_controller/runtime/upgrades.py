"""Policy files of format version 1, rewritten as version 2 when they are read.

A file without a version is of version 1, whose wall follower is the short form to write by hand.
"""

from __future__ import annotations

from typing import Any

from .documents import choice, fields, items, number, whole
from .errors import InputError, errors_from
from .policy import WHEEL_SIGNALS, Signal, sensor_signals
from .robot import DEFAULT_ROBOT, MAX_SPEED, WHEELS, parse_robot

_WALL_FOLLOWING = "wall-following"
_NODE_KEYS = ("id", "type", "time", "next")


def upgraded_policy(document: Any) -> dict[str, Any]:
    """Give a policy's JSON object in the newest version. Its reader checks what this passes on."""
    if not isinstance(document, dict):
        return fields(document, ())
    if document.get("version", 1) != 1 or "tree" in document:
        return document
    if str(document.get("task", _WALL_FOLLOWING)).strip().lower() == _WALL_FOLLOWING:
        return _wall_follower(document)
    nodes = [_with_set(node) for node in items(document.get("nodes"), "nodes", 1, 10**6)]
    signals = {key: _signals(document.get(key), key) for key in ("inputs", "outputs")}
    return {**document, **signals, "nodes": nodes}


def _wall_follower(document: dict[str, Any]) -> dict[str, Any]:
    table = fields(document, ("start", "nodes"), ("version", "task", "form", "robot", "origin"))
    table = {"robot": DEFAULT_ROBOT, **table, "task": _WALL_FOLLOWING}
    with errors_from("robot"):
        sensors = sensor_signals(parse_robot(table["robot"]))
    nodes = [_with_names(node, sensors) for node in items(table["nodes"], "nodes", 1, 10**6)]
    inputs, outputs = (
        [{"name": name, "range": [low, high]} for name, low, high, _ in signals]
        for signals in (sensors, WHEEL_SIGNALS)
    )
    return {**table, "inputs": inputs, "outputs": outputs, "nodes": nodes}


def _with_names(node: Any, sensors: tuple[Signal, ...]) -> Any:
    """Rewrite a node that gives a sensor by its number, or a wheel and its speed."""
    if not isinstance(node, dict) or "id" not in node:
        return node
    with errors_from(f"node {node['id']!r:.20}"):
        if choice(node.get("type"), "type", ("judgment", "processing")) == "judgment":
            table = fields(node, (*_NODE_KEYS, "sensor", "threshold"))
            sensor = sensors[whole(table.pop("sensor"), "sensor", 0, len(sensors) - 1)]
            number(table["threshold"], "threshold", 0, sensor.high + 1)
            return {**table, "input": sensor.name}
        table = fields(node, (*_NODE_KEYS, "wheel", "speed"))
        wheel = WHEEL_SIGNALS[WHEELS.index(choice(table.pop("wheel"), "wheel", WHEELS))]
        speed = number(table.pop("speed"), "speed", -MAX_SPEED, MAX_SPEED)
        return {**table, "set": {wheel.name: speed}}


def _with_set(node: Any) -> Any:
    if not isinstance(node, dict) or not {"output", "value"} <= node.keys():
        return node
    rest = {key: value for key, value in node.items() if key not in ("output", "value")}
    return {**rest, "set": {str(node["output"]): node["value"]}}


def _signals(table: Any, what: str) -> list[dict[str, Any]]:
    if not isinstance(table, dict):
        raise InputError(f"{what} must be an object, with a range or choices under each name")
    return [
        {"name": name, "choices" if _all_text(entry) else "range": entry}
        for name, entry in table.items()
    ]


def _all_text(entry: Any) -> bool:
    return isinstance(entry, list) and all(isinstance(each, str) for each in entry)
