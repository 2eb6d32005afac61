"""Small, compiled changes to a graph, aimed at the nodes and branches that it really uses.

A random link almost always wrecks a working graph, because it leads into unused nodes whose own
links are random. These changes bring an unused node in already wired to the working part.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from evolution.graphs import Floats, Ints, Mask
from evolution.layout import Nodes
from evolution.walks import redirect
from sim.jit import helper, kernel

_NOWHERE = -1


class Child(NamedTuple):
    links: Ints  # these two are changed in place
    positions: Floats
    used: Mask  # nodes
    visits: Ints
    drawn_links: Ints  # a sample of the model, from which new parts come
    drawn_positions: Floats


@kernel
def mutate(children: Child, nodes: Nodes, again: float, rng: Generator) -> None:
    """Change each child once, and then once more with probability `again`, and so on.

    Every array of `children` has the child as its first axis.
    """
    links, positions, used, visits, drawn_links, drawn_positions = children
    for at in range(len(links)):
        child = Child(
            links[at], positions[at], used[at], visits[at], drawn_links[at], drawn_positions[at]
        )
        while child.used.any():
            _change(child, nodes, rng)
            if rng.random() >= again:
                break


@helper
def _change(child: Child, nodes: Nodes, rng: Generator) -> None:
    node = _pick(child.used, rng)
    branch = max(_pick(child.visits[node] > 0, rng), 0)  # one that was taken
    kind = rng.random()
    if kind < 0.24:
        _relink(child, nodes, node, rng)
    elif kind < 0.48:
        _nudge(child, node, rng)
        _nudge(child, _pick(child.used, rng), rng)
    elif kind < 0.55:
        redirect(child.links, node, int(child.links[node, child.visits[node].argmax()]))  # bypass
    elif kind < 0.7:
        _insert(child, nodes, node, branch, rng)
    elif kind < 0.8:
        _add_rule(child, nodes, node, branch, rng)
    elif kind < 0.9:
        _split(child, nodes, node, branch, rng)
    else:
        _replace(child, nodes, node, rng)


@helper
def _relink(child: Child, nodes: Nodes, node: int, rng: Generator) -> None:
    branch = _pick(nodes.branches[node], rng)
    target = _pick(child.used, rng) if rng.random() < 0.75 else child.drawn_links[node, branch]
    _link(child, node, branch, int(target))


@helper
def _nudge(child: Child, node: int, rng: Generator) -> None:
    deviation = 0.027 * 9 ** rng.random()  # from 3% to 24% of the range
    child.positions[node] = min(max(child.positions[node] + deviation * rng.normal(), 0), 1)


@helper
def _insert(child: Child, nodes: Nodes, node: int, branch: int, rng: Generator) -> None:
    """Put a new node on a branch. One branch of a new judgment leads to some used node."""
    new = _recruit(child, np.ones_like(child.used), rng)
    if new != _NOWHERE:
        onward = int(child.links[node, branch])
        if not nodes.branches[new, 1] and rng.random() < 0.5:
            onward = int(child.links[onward, 0])  # a new action may take a node's place
        for each in range(child.links.shape[1]):
            _link(child, new, each, onward)
        if nodes.branches[new, 1]:
            _link(child, new, _pick(nodes.branches[new], rng), _pick(child.used, rng))
        _link(child, node, branch, new)


@helper
def _add_rule(child: Child, nodes: Nodes, node: int, branch: int, rng: Generator) -> None:
    """Put a new judgment on a branch, with new actions on one side."""
    judges, timed = nodes.branches[:, 1], nodes.times > 0
    like = _pick(child.used & timed & ~judges, rng)
    judgment, last = _recruit(child, judges.copy(), rng), _recruit(child, timed & ~judges, rng)
    if min(like, judgment, last) == _NOWHERE:
        return
    _link(child, last, 0, int(child.links[like, 0]))
    first = _recruit(child, ~timed & ~judges & (nodes.functions != nodes.functions[last]), rng)
    if first != _NOWHERE:
        _link(child, first, 0, last)
    for each in range(child.links.shape[1]):
        _link(child, judgment, each, int(child.links[node, branch]))
    side = 1 if rng.random() < 0.4 else _pick(nodes.branches[judgment], rng)
    _link(child, judgment, side, last if first == _NOWHERE else first)
    _link(child, node, branch, judgment)


@helper
def _split(child: Child, nodes: Nodes, node: int, branch: int, rng: Generator) -> None:
    """Give a branch its own copy of its target, with another value or link. This adds memory."""
    old = int(child.links[node, branch])
    twins = (nodes.kinds == nodes.kinds[old]) & (nodes.times == nodes.times[old])
    new = _recruit(child, twins, rng)
    if new != _NOWHERE:
        _copy_links(child, old, new)
        _link(child, node, branch, new)
        if rng.random() < 0.5:
            child.positions[new] = child.positions[old]
            _link(child, new, _pick(nodes.branches[new], rng), _pick(child.used, rng))


@helper
def _replace(child: Child, nodes: Nodes, node: int, rng: Generator) -> None:
    """Put another node of the same kind in this one's place."""
    new = _recruit(child, nodes.branches[:, 1] == nodes.branches[node, 1], rng)
    if new != _NOWHERE:
        _copy_links(child, node, new)
        redirect(child.links, node, new)


@helper
def _recruit(child: Child, fitting: Mask, rng: Generator) -> int:
    """Take a fitting unused node into use, with a value from the model."""
    new = _pick(fitting & ~child.used, rng)
    if new != _NOWHERE:
        child.used[new], child.positions[new] = True, child.drawn_positions[new]
    return new


@helper
def _copy_links(child: Child, source: int, node: int) -> None:
    for branch in range(child.links.shape[1]):
        _link(child, node, branch, int(child.links[source, branch]))


@helper
def _link(child: Child, node: int, branch: int, target: int) -> None:
    if target != node:
        child.links[node, branch] = target


@helper
def _pick(allowed: Mask, rng: Generator) -> int:
    count = 0
    for index in range(len(allowed)):
        count += allowed[index]
    skip = int(rng.random() * count)
    for index in range(len(allowed)):
        skip -= allowed[index]
        if skip < 0:
            return index
    return _NOWHERE
