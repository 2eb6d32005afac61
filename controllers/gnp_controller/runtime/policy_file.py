"""The policy file: its one reader and writer. docs/formats.md describes it."""

from __future__ import annotations

import reprlib
from dataclasses import replace
from pathlib import Path
from typing import Any, Sequence

from .derived import KINDS, SOURCELESS_KINDS, Derived
from .documents import check_version, choice, fields, items, number, read_json, text, whole
from .errors import InputError, errors_from
from .files import json_text
from .policy import WHEEL_SIGNALS, Gain, Node, Signal, StoredPolicy
from .robot import parse_robot
from .upgrades import upgraded_policy

FORMAT_VERSION = 2
MAX_BYTES = 64_000_000  # it holds the user's own worlds
MAX_NODES, MAX_TIME, MAX_SIGNALS, MAX_CHOICES, MAX_TREE_DEPTH = 10_000, 1_000, 250, 1_024, 20
GRAPH_FORM, TREE_FORM = "decision-graph", "expression-tree"
_MAX_ID, _LARGEST = 2**31, 1e300
_ABOUT = ("version", "form", "settings", "origin")
_NODE_KEYS = ("id", "type", "time", "next")
_SIGNS = {"at_least": 1.0, "at_most": -1.0}


def load_policy(path: Path) -> StoredPolicy:
    with errors_from(path):
        return parse_policy(read_json(path, MAX_BYTES))


def parse_policy(document: Any) -> StoredPolicy:
    check_version(document, FORMAT_VERSION)
    document = upgraded_policy(document)
    if "tree" in document:
        table = fields(document, ("task", "tree"), _ABOUT)
        choice(table.get("form", TREE_FORM), "form", [TREE_FORM])
        return replace(_bare_policy(table), tree=_tree(table["tree"], MAX_TREE_DEPTH))
    required = ("task", "inputs", "outputs", "start", "nodes")
    table = fields(document, required, (*_ABOUT, "derived", "robot", "arrival"))
    choice(table.get("form", GRAPH_FORM), "form", [GRAPH_FORM])
    inputs, outputs = (_signals(table[key], key) for key in ("inputs", "outputs"))
    arrival = number(table.get("arrival", 0), "arrival (metres)", 0, 1000)
    policy = replace(_bare_policy(table), inputs=inputs, outputs=outputs, arrival=arrival)
    for entry in items(table.get("derived", []), "derived", 0, MAX_SIGNALS):
        with errors_from(f"entry {len(policy.derived) + 1} of derived"):
            policy = replace(policy, derived=(*policy.derived, _derived(entry, policy.testable)))
    if "robot" in table:
        with errors_from("robot"):
            policy = replace(policy, made_for=parse_robot(table["robot"]))
        ranges, ground = len(policy.robot.sensors), len(policy.robot.ground)
        if len(inputs) not in (ranges, ranges + ground) or outputs != WHEEL_SIGNALS:
            raise InputError(
                "a robot's policy has an input for each sensor, in their order, and the outputs "
                "'left wheel' and 'right wheel', from -10 to 10"
            )
    policy = _with_graph(policy, table)
    if policy.made_for and any(node.gains for node in policy.nodes):
        raise InputError("a robot's policy sets its wheels to fixed speeds, and has no gains")
    return policy


def _bare_policy(table: dict[str, Any]) -> StoredPolicy:
    for key in "settings", "origin":
        if not isinstance(table.get(key, {}), dict):
            raise InputError(f"{key} must be an object in {{ }}, not {reprlib.repr(table[key])}")
    task = text(table["task"], "task").strip()
    return StoredPolicy(
        task if ":" in task else task.lower(),
        settings=table.get("settings", {}),
        origin=table.get("origin", {}),
    )


def _tree(entry: Any, depth_left: int) -> Any:
    if not isinstance(entry, list):
        return text(str(entry), "a symbol")
    if not depth_left:
        raise InputError(f"the tree may be at most {MAX_TREE_DEPTH} edges deep")
    function, *arguments = items(entry, "a function", 2, MAX_CHOICES)
    return [text(function, "a function"), *(_tree(each, depth_left - 1) for each in arguments)]


def _signals(entries: Any, what: str) -> tuple[Signal, ...]:
    signals = []
    for entry in items(entries, what, 1, MAX_SIGNALS):
        with errors_from(what):
            named = isinstance(entry, dict) and "choices" in entry
            table = fields(entry, ("name", "choices" if named else "range"))
            name = text(table["name"], "name")
            if named:
                listed = items(table["choices"], f"the choices of {name}", 2, MAX_CHOICES)
                choices = tuple(text(each, "a choice") for each in listed)
                _places(choices)
                signals.append(Signal(name, 0, len(choices) - 1, choices))
            else:
                low, high = items(table["range"], f"the range of {name}", 2, 2)
                low = number(low, name, -_LARGEST, _LARGEST)
                signals.append(Signal(name, low, number(high, name, low, _LARGEST)))
    return tuple(signals)


def _places(names: Sequence[str]) -> dict[str, int]:
    """Give each name's place, under its spelling in lower case."""
    places: dict[str, int] = {}
    for place, name in enumerate(names):
        if places.setdefault(name.strip().lower(), place) != place:
            raise InputError(f"the name {reprlib.repr(name)} is used twice")
    return places


def place_of(value: Any, what: str, names: Sequence[str]) -> int:
    """Give the place among `names` of the one that `value` spells, in any letter case."""
    places = _places(names)
    return places[choice(str(value), what, places)]


def _derived(entry: Any, earlier: Sequence[Signal]) -> Derived:
    table = fields(entry, ("name",), (*KINDS, *_SIGNS, "is"))
    names, name = [each.name for each in earlier], text(table["name"], "name")
    _places([*names, name])
    if "is" in table:
        return Derived(name, choice(fields(table, ("name", "is"))["is"], "is", SOURCELESS_KINDS))
    kind = next((kind for kind in KINDS if kind in table), None)
    if kind is None:
        raise InputError(f"needs one of {', '.join(KINDS)}, is")
    bound = "at_most" if "at_most" in table else "at_least"
    fields(table, ("name", kind, *[bound] * (kind == "steps_since")))
    level = _SIGNS[bound] * number(table.get(bound, 0), bound, -_LARGEST, _LARGEST)
    if kind == "steps_since":
        terms = [(table[kind], _SIGNS[bound])]
    elif kind == "lowest":
        terms = [(table[kind], 1)]
    elif kind == "sum":
        terms = _pairs(table[kind], kind)
    else:
        terms = [(name, 1) for name in items(table[kind], kind, 1, MAX_SIGNALS)]
    sources = tuple(place_of(source, "input", names) for source, _ in terms)
    weights = tuple(number(weight, "a weight", -_LARGEST, _LARGEST) for _, weight in terms)
    return Derived(name, kind, sources, weights, level)


def _pairs(value: Any, what: str) -> list[tuple[Any, Any]]:
    if not isinstance(value, dict) or not value:
        raise InputError(f"{what} must be an object in {{ }}, with a value under each name")
    return list(value.items())


def _with_graph(policy: StoredPolicy, table: dict[str, Any]) -> StoredPolicy:
    entries = items(table["nodes"], "nodes", 1, MAX_NODES)
    places: dict[int, int] = {}
    for place, entry in enumerate(entries):
        with errors_from(f"entry {place + 1} of nodes"):
            if not isinstance(entry, dict) or "id" not in entry:
                raise InputError("expected an object with an 'id'")
            if places.setdefault(whole(entry["id"], "id", 0, _MAX_ID), place) != place:
                raise InputError(f"the id {entry['id']} is used twice")
    nodes, testable = [], policy.testable
    for node_id, entry in zip(places, entries):
        with errors_from(f"node {node_id}"):
            function, branches = _function(entry, testable, policy.outputs)
            targets = items(entry["next"], "next", branches, branches)
            links = tuple(_link(target, "next", places) for target in targets)
            time = whole(entry["time"], "time", 0, MAX_TIME)
            nodes.append(Node(node_id, time, links, **function))
    _refuse_timeless_cycle(nodes)
    return replace(policy, nodes=tuple(nodes), start=_link(table["start"], "start", places))


def _function(
    entry: dict[str, Any], testable: Sequence[Signal], outputs: Sequence[Signal]
) -> tuple[dict[str, Any], int]:
    """Give the fields that say what a node does, and its number of branches."""
    if choice(entry.get("type"), "type", ("judgment", "processing")) == "processing":
        sets, gains = [], []
        for name, value in _pairs(fields(entry, (*_NODE_KEYS, "set"))["set"], "set"):
            place = place_of(name, "output", [each.name for each in outputs])
            name, low, high, choices = outputs[place]
            if isinstance(value, dict) and not choices:
                table = fields(value, ("input", "gain"), ("offset",))
                source = place_of(table["input"], "input", [each.name for each in testable])
                gains.append(
                    Gain(place, source, number(table["gain"], "gain", -_LARGEST, _LARGEST))
                )
                value, low, high = table.get("offset", 0), -_LARGEST, _LARGEST
            level = place_of(value, "value", choices) if choices else number(value, name, low, high)
            sets.append((place, level))
        return {"sets": tuple(sets), "gains": tuple(gains)}, 1
    fields(entry, (*_NODE_KEYS, "input"), ("threshold",))
    place = place_of(entry["input"], "input", [each.name for each in testable])
    choices = testable[place].choices
    fields(entry, (*_NODE_KEYS, "input", *["threshold"] * (not choices)))
    threshold = number(entry.get("threshold", 0), "threshold", -_LARGEST, _LARGEST)
    return {"input": place, "threshold": threshold}, len(choices) or 2


def _link(value: Any, what: str, places: dict[int, int]) -> int:
    node_id = whole(value, what, 0, _MAX_ID)
    if node_id not in places:
        raise InputError(f"{what} links to node {node_id}, which does not exist")
    return places[node_id]


def _refuse_timeless_cycle(nodes: Sequence[Node]) -> None:
    """Refuse a cycle of nodes that take no time, which could keep a step from ever ending."""
    cleared = {at for at, node in enumerate(nodes) if node.time > 0}
    for root in range(len(nodes)):
        path, on_path = [root], {root}
        while root not in cleared:
            onward = [link for link in nodes[path[-1]].next if link not in cleared]
            if not onward:
                cleared.add(path.pop())
            elif onward[0] in on_path:
                node_id = nodes[onward[0]].id
                raise InputError(f"node {node_id} is on a cycle of nodes that take no time")
            else:
                path.append(onward[0])
                on_path.add(onward[0])


def policy_text(policy: StoredPolicy) -> str:
    document: dict[str, Any] = {"version": FORMAT_VERSION, "task": policy.task}
    if policy.nodes:
        names = [each.name for each in policy.testable]
        document.update(
            form=GRAPH_FORM,
            inputs=list(map(_signal_entry, policy.inputs)),
            derived=[_derived_entry(each, names) for each in policy.derived],
            outputs=list(map(_signal_entry, policy.outputs)),
            start=policy.nodes[policy.start].id,
            nodes=[_node_entry(node, policy, policy.testable) for node in policy.nodes],
        )
        if policy.arrival:
            document["arrival"] = policy.arrival
    else:
        document.update(form=TREE_FORM, tree=policy.tree)
    document.update(origin=policy.origin, settings=policy.settings)
    if policy.made_for:
        document["robot"] = policy.made_for.to_document()
    return json_text(document, rows="inputs derived outputs nodes")


def _signal_entry(signal: Signal) -> dict[str, Any]:
    name, low, high, choices = signal
    return {"name": name, **({"choices": list(choices)} if choices else {"range": [low, high]})}


def _derived_entry(derived: Derived, names: Sequence[str]) -> dict[str, Any]:
    name, kind, sources, weights, level = derived
    terms = [names[source] for source in sources]
    if kind in SOURCELESS_KINDS:
        return {"name": name, "is": kind}
    if kind == "lowest":
        return {"name": name, kind: terms[0]}
    if kind == "steps_since":
        bound = "at_least" if weights[0] > 0 else "at_most"
        return {"name": name, kind: terms[0], bound: weights[0] * level}
    return {"name": name, kind: dict(zip(terms, weights)) if kind == "sum" else terms}


def _node_entry(node: Node, policy: StoredPolicy, testable: Sequence[Signal]) -> dict[str, Any]:
    function: dict[str, Any]
    if node.is_judgment:
        function = {"type": "judgment", "input": testable[node.input].name}
        if not testable[node.input].choices:
            function["threshold"] = node.threshold
    else:
        sets = ((policy.outputs[place], value) for place, value in node.sets)
        values: dict[str, Any] = {
            each.name: each.choices[int(v)] if each.choices else v for each, v in sets
        }
        for output, source, factor in node.gains:
            name = policy.outputs[output].name
            values[name] = {"input": testable[source].name, "gain": factor, "offset": values[name]}
        function = {"type": "processing", "set": values}
    links = [policy.nodes[link].id for link in node.next]
    return {"id": node.id, **function, "time": node.time, "next": links}
