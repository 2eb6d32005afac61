"""Small, compiled changes to a graph, aimed at the nodes and branches that it really uses.

A random link almost always wrecks a working graph, because it leads into unused nodes whose own
links are random. These changes bring an unused node in already wired to the working part.
"""

import numpy as np
from numpy.random import Generator
from pmbgnp.common.jit import helper, kernel
from pmbgnp.evolution.algorithms.racing import motifs
from pmbgnp.evolution.algorithms.racing.edits import (
    NOWHERE,
    Child,
    busiest_branch,
    bypass,
    copy_links,
    link,
    link_all,
    pick,
    recruit,
    recruit_twin,
    target_of,
    usual_target,
)
from pmbgnp.evolution.programs.layout import Nodes
from pmbgnp.evolution.programs.walks import redirect


@kernel
def mutate(children: Child, nodes: Nodes, again: float, rng: Generator) -> None:
    """Change each child once, and then once more with probability `again`, and so on.

    Every array of `children` has the child as its first axis. The last node is the start node,
    and must count as used.
    """
    links, positions, used, visits, drawn_links, drawn_positions = children
    for at in range(len(links)):
        child = Child(
            links[at], positions[at], used[at], visits[at], drawn_links[at], drawn_positions[at]
        )
        _change(child, nodes, rng)
        while rng.random() < again:
            _change(child, nodes, rng)


@helper
def _change(child: Child, nodes: Nodes, rng: Generator) -> None:
    kind, node = rng.random(), pick(child.used, rng)
    if kind < 0.04 or rng.random() < 0.02:  # what comes first is seldom changed otherwise
        node = len(child.used) - 1
    branch = busiest_branch(child, node)
    if rng.random() < 0.5:
        branch = max(pick(child.visits[node] > 0, rng), 0)  # any that was taken
    if kind < 0.11:
        motifs.add_loop(child, nodes, node, branch, rng)
    elif kind < 0.17:
        motifs.add_rule(child, nodes, node, branch, rng)
    elif kind < 0.22:
        motifs.add_latch(child, nodes, rng)
    elif kind < 0.44:
        _insert(child, nodes, node, branch, rng)
    elif kind < 0.52:
        bypass(child, node)
    elif kind < 0.6:
        _move(child, nodes, node, branch, rng)
    elif kind < 0.73:
        _relink(child, nodes, node, rng)
    elif kind < 0.755:
        _split(child, nodes, node, branch, rng)
    elif kind < 0.78:
        _replace(child, nodes, node, rng)
    elif kind < 0.89:
        child.positions[node] = rng.random()
    else:
        _nudge(child, node, rng)
        _nudge(child, pick(child.used, rng), rng)


@helper
def _relink(child: Child, nodes: Nodes, node: int, rng: Generator) -> None:
    branch, source = pick(nodes.branches[node], rng), rng.random()
    if source < 0.36:
        link(child, node, branch, usual_target(child, nodes, node, branch, rng))
    elif source < 0.84:
        link(child, node, branch, pick(child.used, rng))
    else:
        link(child, node, branch, np.intp(child.drawn_links[node, branch]).item())


@helper
def _nudge(child: Child, node: int, rng: Generator) -> None:
    deviation = 0.027 * 9 ** rng.random()  # from 3% to 24% of the range
    child.positions[node] = min(max(child.positions[node] + deviation * rng.normal(), 0), 1)


@helper
def _insert(child: Child, nodes: Nodes, node: int, branch: int, rng: Generator) -> None:
    """Put a new node on a branch. One branch of a new judgment leads to some used node."""
    new = recruit(child, ~child.used, rng)
    if new == NOWHERE:
        return
    onward = target_of(child, node, branch)
    link_all(child, new, onward)
    if not nodes.branches[new, 1]:
        if rng.random() < 0.5:  # a new action may take a node's place
            link_all(child, new, target_of(child, onward, 0))
    elif rng.random() < 0.6:
        link(child, new, 1, usual_target(child, nodes, new, 1, rng))
    else:
        link(child, new, pick(nodes.branches[new], rng), pick(child.used, rng))
    link(child, node, branch, new)


@helper
def _move(child: Child, nodes: Nodes, node: int, branch: int, rng: Generator) -> None:
    """Take a judgment or an instant action out of its place, and put it on a branch."""
    movable = child.used & (nodes.branches[:, 1] | (nodes.times == 0))
    movable[node] = movable[-1] = False
    moved = pick(movable, rng)
    if moved != NOWHERE:
        bypass(child, moved)
        link(child, moved, busiest_branch(child, moved), target_of(child, node, branch))
        link(child, node, branch, moved)


@helper
def _split(child: Child, nodes: Nodes, node: int, branch: int, rng: Generator) -> None:
    """Give a branch its own copy of its target, with another value or link. This adds memory."""
    old = target_of(child, node, branch)
    new = recruit_twin(child, nodes, old, rng)
    if new != NOWHERE:
        copy_links(child, old, new)
        link(child, node, branch, new)
        if rng.random() < 0.5:
            child.positions[new] = child.positions[old]
            link(child, new, pick(nodes.branches[new], rng), pick(child.used, rng))


@helper
def _replace(child: Child, nodes: Nodes, node: int, rng: Generator) -> None:
    """Put another node of the same kind in this one's place."""
    new = recruit(child, nodes.branches[:, 1] == nodes.branches[node, 1], rng)
    if new != NOWHERE:
        copy_links(child, node, new)
        redirect(child.links, node, new)
