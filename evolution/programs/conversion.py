"""Between the arrays that algorithms search and the policies that files hold."""

import reprlib
from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from pmbgnp.common.documents import number
from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.controllers.gnp_controller.runtime.derived import Derived
from pmbgnp.controllers.gnp_controller.runtime.graph import GraphTable
from pmbgnp.controllers.gnp_controller.runtime.policy import Gain, Node, StoredPolicy
from pmbgnp.controllers.gnp_controller.runtime.policy_file import place_of
from pmbgnp.evolution.programs.graphs import Floats, Graphs, Signature, graph_type, weights_of
from pmbgnp.sim.expressions import UNUSED, Trees

MAX_TREE_PLACES = 20_000


def table_of(graph: Any, signature: Signature, lists: bool = True) -> GraphTable:
    """Give one record of a population in the form that the runtime runs."""
    answers = np.array([len(each.choices) for each in signature.inputs])
    ranges = np.array([(each.low, each.high) for each in signature.actions], float)
    weights = weights_of(graph)
    rows, sources = weights.nonzero()
    spans = np.searchsorted(rows, np.arange(len(weights) + 1))
    arrays = graph["function"], graph["value"], graph["time"], graph["links"].ravel(), answers
    sums = spans, sources, weights[rows, sources], ranges
    fields = [each.tolist() if lists else each.copy() for each in (*arrays, *sums)]
    return GraphTable._make([*fields[:5], signature.width, int(graph["start"]), *fields[5:]])


def with_graph(policy: StoredPolicy, graph: Graphs, signature: Signature) -> StoredPolicy:
    """Give the policy the reachable nodes of a population of one."""
    functions, values, times, links, _, width, start, *_ = table_of(graph[0], signature)
    nodes, tested = [], len(signature.inputs)
    for at, (function, value) in enumerate(zip(functions, values, strict=True)):
        onward = links[at * width : at * width + signature.branch_counts[function]]
        node = Node(at, times[at], tuple(onward))
        if function >= tested:
            nodes.append(node._replace(sets=((function - tested, value + 0),)))  # never -0
        else:
            nodes.append(node._replace(input=function, threshold=value))
    inputs, outputs = (
        tuple(v.signal for v in each) for each in (signature.inputs, signature.actions)
    )
    policy = replace(policy, inputs=inputs, outputs=outputs, nodes=tuple(nodes), start=start)
    return _with_sums(policy, weights_of(graph[0])).tidied()


def _with_sums(policy: StoredPolicy, weights: Floats) -> StoredPolicy:
    """Derive an input for each different weighted sum, and let its nodes read that."""
    nodes, sums = list(policy.nodes), dict[Any, int]()
    for at in policy.reading_order():
        node, (sources,) = nodes[at], weights[at].nonzero()
        terms = tuple(sources.tolist()), tuple(weights[at, sources].tolist())
        if len(sources) == 1 and node.sets:
            nodes[at] = node._replace(gains=(Gain(node.sets[0][0], terms[0][0], terms[1][0]),))
        elif len(sources):
            place = sums.setdefault(terms, len(policy.inputs) + len(sums))
            gains = tuple(Gain(output, place, 1.0) for output, _ in node.sets)
            nodes[at] = node._replace(gains=gains) if gains else node._replace(input=place)
        elif node.is_judgment and policy.inputs[node.input].choices:
            nodes[at] = node._replace(threshold=0.0)
    taken = {each.name.strip().lower() for each in policy.inputs}
    names = (name for number in count(1) if (name := f"sum {number}") not in taken)
    derived = tuple(Derived(next(names), "sum", *terms) for terms in sums)
    return replace(policy, nodes=tuple(nodes), derived=derived or policy.derived)


def graph_of(policy: StoredPolicy, signature: Signature) -> Graphs:
    """Give a policy's graph as a population of one. Inputs and outputs are matched by name."""
    if not policy.nodes:
        raise InputError("holds a tree, and this task needs a graph")
    nodes = policy.with_single_outputs().nodes
    weighed = len(signature.inputs) * signature.allows_sums
    graph = np.zeros(1, graph_type(len(nodes), signature.width, weighed))
    for at, node in enumerate(nodes):
        with errors_from(f"node {node.id}"):
            function, value = _function_of(node, policy, signature)
            if len(node.next) != signature.branch_counts[function]:
                raise InputError(f"next must have {signature.branch_counts[function]} entries")
            for source, weight in (terms := _terms_of(node, policy, signature)):
                graph["weights"][0, at, source] += weight
            if terms and node.is_judgment and not graph["weights"][0, at].any():
                raise InputError("tests a sum whose weights are all 0")
        graph["function"][0, at], graph["value"][0, at] = function, value
        graph["time"][0, at], graph["links"][0, at] = (
            node.time,
            np.resize(node.next, signature.width),
        )
    graph["start"] = policy.start
    return graph


def _terms_of(node: Node, policy: StoredPolicy, signature: Signature) -> list[tuple[int, float]]:
    """Give the task's inputs in a node's weighted sum, each with its weight."""
    if node.gains and not signature.allows_sums:
        raise InputError("this task's outputs have fixed values, and no gains")
    _, read, factor = node.gains[0] if node.gains else (0, node.input, 1.0)
    derived = policy.derived[read - len(policy.inputs)] if read >= len(policy.inputs) else None
    if derived and derived.kind == "sum" and signature.allows_sums:
        terms = list(zip(derived.sources, derived.weights, strict=True))
    else:
        terms = [(read, 1.0)] * len(node.gains)
    return [(_input_of(at, policy, signature), factor * weight) for at, weight in terms]


def _input_of(place: int, policy: StoredPolicy, signature: Signature) -> int:
    names = [each.name for each in signature.inputs]
    return place_of(policy.testable[place].name, "input of the task", names)


def _function_of(node: Node, policy: StoredPolicy, signature: Signature) -> tuple[int, float]:
    if node.is_judgment and _terms_of(node, policy, signature):
        return int(np.argmax(signature.branch_counts == 2)), node.threshold
    if node.is_judgment:
        return _input_of(node.input, policy, signature), node.threshold
    ((output, value),) = node.sets
    name, _, _, choices = policy.outputs[output]
    place = place_of(name, "output of the task", [each.name for each in signature.actions])
    action, level = signature.actions[place], choices[int(value)] if choices else value
    if action.choices:
        return len(signature.inputs) + place, place_of(level, "value", action.choices)
    if node.gains:  # its offset may lie outside the range
        return len(signature.inputs) + place, value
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
