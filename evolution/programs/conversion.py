"""Between the arrays that algorithms search and the policies that files hold."""

import reprlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from pmbgnp.common.documents import number
from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.controllers.gnp_controller.runtime.graph import GraphTable
from pmbgnp.controllers.gnp_controller.runtime.policy import Node, StoredPolicy
from pmbgnp.controllers.gnp_controller.runtime.policy_file import place_of
from pmbgnp.evolution.programs.graphs import Graphs, Signature, graph_type
from pmbgnp.sim.expressions import UNUSED, Trees

MAX_TREE_PLACES = 20_000


def table_of(graph: Any, signature: Signature, lists: bool = True) -> GraphTable:
    """Give one record of a population in the form that the runtime runs."""
    answers = np.array([len(each.choices) for each in signature.inputs])
    arrays = graph["function"], graph["value"], graph["time"], graph["links"].ravel(), answers
    fields = (each.tolist() if lists else each.copy() for each in arrays)
    return GraphTable._make([*fields, signature.width, int(graph["start"])])


def with_graph(policy: StoredPolicy, graph: Graphs, signature: Signature) -> StoredPolicy:
    """Give the policy the reachable nodes of a population of one."""
    functions, values, times, links, _, width, start = table_of(graph[0], signature)
    nodes, tested = [], len(signature.inputs)
    for at, (function, value) in enumerate(zip(functions, values, strict=True)):
        onward = links[at * width : at * width + signature.branch_counts[function]]
        node = Node(at, times[at], tuple(onward))
        if function >= tested:
            nodes.append(node._replace(sets=((function - tested, value + 0),)))  # never -0
        else:
            threshold = 0.0 if signature.inputs[function].choices else value
            nodes.append(node._replace(input=function, threshold=threshold))
    inputs, outputs = (
        tuple(v.signal for v in each) for each in (signature.inputs, signature.actions)
    )
    return replace(policy, inputs=inputs, outputs=outputs, nodes=tuple(nodes), start=start).tidied()


def graph_of(policy: StoredPolicy, signature: Signature) -> Graphs:
    """Give a policy's graph as a population of one. Inputs and outputs are matched by name."""
    if not policy.nodes:
        raise InputError("holds a tree, and this task needs a graph")
    nodes = policy.with_single_outputs().nodes
    graph = np.zeros(1, graph_type(len(nodes), signature.width))
    for at, node in enumerate(nodes):
        with errors_from(f"node {node.id}"):
            function, value = _function_of(node, policy, signature)
            if len(node.next) != signature.branch_counts[function]:
                raise InputError(f"next must have {signature.branch_counts[function]} entries")
        graph["function"][0, at], graph["value"][0, at] = function, value
        graph["time"][0, at], graph["links"][0, at] = (
            node.time,
            np.resize(node.next, signature.width),
        )
    graph["start"] = policy.start
    return graph


def _function_of(node: Node, policy: StoredPolicy, signature: Signature) -> tuple[int, float]:
    if node.is_judgment:
        names = [each.name for each in signature.inputs]
        return place_of(
            policy.testable[node.input].name, "input of the task", names
        ), node.threshold
    ((output, value),) = node.sets
    name, _, _, choices = policy.outputs[output]
    place = place_of(name, "output of the task", [each.name for each in signature.actions])
    action, level = signature.actions[place], choices[int(value)] if choices else value
    if action.choices:
        return len(signature.inputs) + place, place_of(level, "value", action.choices)
    return len(signature.inputs) + place, number(level, name, action.low, action.high)


def nested(tree: Trees, symbols: Mapping[str, int], place: int = 0) -> Any:
    """Give a terminal as its name, and a function as a list of its name and its arguments."""
    name, arity = list(symbols.items())[tree[place]]
    first = max(symbols.values()) * place + 1
    arguments = [nested(tree, symbols, child) for child in range(first, first + arity)]
    return [name, *arguments] if arity else name


def tree_of(policy: StoredPolicy, symbols: Mapping[str, int], deepest: int) -> Trees:
    """Give a policy's tree as a population of one."""
    if policy.tree is None:
        raise InputError("holds a graph, and this task needs a tree")
    width, found = max(symbols.values()), {}
    pending = [(policy.tree, 0, 0)]
    for entry, place, depth in pending:
        if depth > deepest or place >= MAX_TREE_PLACES:
            raise InputError(f"the tree may be at most {depth - 1} edges deep")
        name, *arguments = entry if isinstance(entry, list) else [entry]
        found[place] = place_of(name, "symbol", list(symbols))
        arity = list(symbols.values())[found[place]]
        if len(arguments) != arity:
            raise InputError(f"{reprlib.repr(name)} takes {arity} arguments, not {len(arguments)}")
        pending += [(each, width * place + 1 + at, depth + 1) for at, each in enumerate(arguments)]
    tree = np.full((1, max(found) + 1), UNUSED, np.int16)
    tree[0, list(found)] = list(found.values())
    return tree
