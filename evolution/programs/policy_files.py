"""The policy files of tasks other than wall following, whose own reader is in the runtime."""

import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from pmbgnp.common.documents import choice, fields, items, number
from pmbgnp.common.errors import InputError
from pmbgnp.common.files import json_text
from pmbgnp.controllers.gnp_controller.runtime import policy as runtime
from pmbgnp.evolution.programs.graphs import Graphs, Signature, Variable, graph_type
from pmbgnp.evolution.tasks.definitions import MAX_CHOICES, Choice, Number, signature_of
from pmbgnp.sim.expressions import UNUSED, Trees

TREE_FORM = "expression-tree"
_LARGEST = 1e300
MAX_TREE_PLACES = 20_000
COMMON_KEYS = ("version", "task", "form", "settings", "origin")


def _header(task: str, form: str, settings: dict[str, Any]) -> dict[str, Any]:
    return {"version": runtime.FORMAT_VERSION, "task": task, "form": form, "settings": settings}


def node_links(signature: Signature, graph: Graphs) -> list[list[int]]:
    """Each node's real links, for a population of one."""
    counts = signature.branch_counts[graph["function"][0]]
    return [row[:count] for row, count in zip(graph["links"][0].tolist(), counts, strict=True)]


def graph_document(
    task: str, settings: dict[str, Any], signature: Signature, graph: Graphs, origin: dict[str, Any]
) -> str:
    links = node_links(signature, graph)
    order = runtime.reading_order(links, int(graph["start"][0]))
    ids = {at: number for number, at in enumerate(order)}
    nodes = [
        {
            "id": ids[at],
            **_function_entry(signature, graph["function"][0, at], float(graph["value"][0, at])),
            "time": int(graph["time"][0, at]),
            "next": [ids[link] for link in links[at]],
        }
        for at in order
    ]
    variables = {
        "inputs": {each.name: _range_entry(each) for each in signature.inputs},
        "outputs": {each.name: _range_entry(each) for each in signature.actions},
    }
    document = {**variables, "start": 0, "nodes": nodes, "origin": origin}
    return json_text(_header(task, runtime.FORM, settings) | document, rows="nodes")


def _range_entry(variable: Variable) -> list[Any]:
    return list(variable.choices or (variable.low, variable.high))


def _function_entry(signature: Signature, function: int, value: float) -> dict[str, Any]:
    variable = (signature.inputs + signature.actions)[function]
    if function < len(signature.inputs):
        threshold = {} if variable.choices else {"threshold": value}
        return {"type": "judgment", "input": variable.name, **threshold}
    level = variable.choices[int(value)] if variable.choices else value
    return {"type": "processing", "output": variable.name, "value": level}


def parse_signature(document: dict[str, Any]) -> Signature:
    """From the file's own `inputs` and `outputs`, so that it can run without its task."""
    groups = []
    for key in "inputs", "outputs":
        if not isinstance(document.get(key), dict):
            raise InputError(f"{key} must be an object, with a range or choices under each name")
        groups.append([_parse_variable(name, entry) for name, entry in document[key].items()])
    return signature_of(*groups)


def _parse_variable(name: str, entry: Any) -> Number | Choice:
    if all(isinstance(each, str) for each in items(entry, name, 2, MAX_CHOICES)):
        return Choice(name, entry)
    low, high = (number(end, name, -_LARGEST, _LARGEST) for end in items(entry, name, 2, 2))
    return Number(name, low, high)


def parse_graph(document: Any, signature: Signature) -> tuple[Graphs, tuple[int, ...]]:
    """The graph, and each node's id."""
    table = fields(document, ("start", "nodes"), (*COMMON_KEYS, "inputs", "outputs"))
    choice(table.get("form", runtime.FORM), "form", [runtime.FORM])

    def parse_function(kind: str, entry: dict[str, Any]) -> tuple[tuple[int, float], int]:
        judges = kind == "judgment"
        key, variables = ("input", signature.inputs) if judges else ("output", signature.actions)
        index = _index(entry.get(key), key, [each.name for each in variables])
        variable, function = variables[index], index + len(signature.inputs) * (not judges)
        value_keys = ("value",) if not judges else () if variable.choices else ("threshold",)
        fields(entry, (*runtime.NODE_KEYS, key, *value_keys))
        value = 0.0
        for name in value_keys:
            if variable.choices:
                value = _index(entry[name], name, variable.choices)
            else:
                limits = (-_LARGEST, _LARGEST) if judges else (variable.low, variable.high)
                value = number(entry[name], name, *limits)
        return (function, value), int(signature.branch_counts[function])

    parsed = runtime.parse_graph(table, parse_function)
    graph = np.zeros(1, graph_type(len(parsed.ids), signature.width))
    graph["function"], graph["value"] = np.transpose(parsed.functions)
    graph["time"], graph["start"] = parsed.times, parsed.start
    graph["links"] = [np.resize(links, signature.width) for links in parsed.links]
    return graph, parsed.ids


def _index(value: Any, what: str, names: Any) -> int:
    lowered = [name.strip().lower() for name in names]
    return lowered.index(choice(str(value), what, lowered))


def nested(tree: Trees, symbols: Mapping[str, int], place: int = 0) -> Any:
    """A terminal as its name, and a function as a list of its name and its arguments."""
    name, arity = list(symbols.items())[tree[place]]
    first = max(symbols.values()) * place + 1
    arguments = [nested(tree, symbols, child) for child in range(first, first + arity)]
    return [name, *arguments] if arity else name


def tree_document(
    task: str, settings: dict[str, Any], symbols: Mapping[str, int], tree: Trees, origin: Any
) -> str:
    document = {"tree": nested(tree, symbols), "origin": origin}
    return json_text(_header(task, TREE_FORM, settings) | document, rows="")


def parse_tree(document: Any, symbols: Mapping[str, int], deepest: int) -> Trees:
    table = fields(document, ("tree",), COMMON_KEYS)
    choice(table.get("form", TREE_FORM), "form", [TREE_FORM])
    width, found = max(symbols.values()), {}
    pending = [(table["tree"], 0, 0)]
    for entry, place, depth in pending:
        if depth > deepest or place >= MAX_TREE_PLACES:
            raise InputError(f"the tree may be at most {depth - 1} edges deep")
        name, *arguments = (
            items(entry, "a function", 2, width + 1) if isinstance(entry, list) else [entry]
        )
        found[place] = _index(name, "symbol", symbols)
        arity = list(symbols.values())[found[place]]
        if len(arguments) != arity:
            raise InputError(f"{reprlib.repr(name)} takes {arity} arguments, not {len(arguments)}")
        pending += [(each, width * place + 1 + at, depth + 1) for at, each in enumerate(arguments)]
    tree = np.full((1, max(found) + 1), UNUSED, np.int16)
    tree[0, list(found)] = list(found.values())
    return tree
