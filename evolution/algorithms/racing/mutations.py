"""Small, compiled changes to a graph, aimed at the nodes and branches that it really uses.

A random link almost always wrecks a working graph, because it leads into unused nodes whose own
links are random. These changes bring an unused node in already wired to the working part.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from pmbgnp.common.jit import helper, kernel
from pmbgnp.evolution.algorithms.racing import edits, motifs
from pmbgnp.evolution.algorithms.racing.edits import NOWHERE, Child, link, pick, target_of
from pmbgnp.evolution.models.draws import draw_index
from pmbgnp.evolution.programs.layout import Nodes
from pmbgnp.evolution.programs.walks import redirect


class MutationWeights(NamedTuple):
    loop_at_start: int = 40
    loop: int = 70
    rule: int = 60
    latch: int = 50
    insert: int = 220
    bypass: int = 80
    move: int = 80
    relink: int = 130
    split: int = 25
    replace: int = 25
    redraw_value: int = 110
    nudge_values: int = 110


_CUMULATIVE = np.cumsum(MutationWeights()) / sum(MutationWeights())
_KIND = MutationWeights(*range(len(_CUMULATIVE)))  # each mutation's number
_START_SHARE = 0.02  # of the others are aimed at the start node, which is seldom changed otherwise


@kernel
def mutate(children: Child, nodes: Nodes, repeat_chance: float, rng: Generator) -> None:
    """Change each child once, and then once more with `repeat_chance`, and so on.

    Every array of `children` has the child as its first axis. The last node is the start node,
    and must count as used.
    """
    links, positions, used, visits, drawn_links, drawn_positions = children
    for at in range(len(links)):
        drawn = drawn_links[at], drawn_positions[at]
        child = Child(links[at], positions[at], used[at], visits[at], drawn[0], drawn[1])
        _mutate_once(child, nodes, rng)
        while rng.random() < repeat_chance:
            _mutate_once(child, nodes, rng)


@helper
def _mutate_once(child: Child, nodes: Nodes, rng: Generator) -> None:
    kind, node = draw_index(_CUMULATIVE, rng.random()), pick(child.used, rng)
    if kind == _KIND.loop_at_start or rng.random() < _START_SHARE:
        node = len(child.used) - 1
    branch = edits.busiest_branch(child, node)
    if rng.random() < 0.5:
        branch = max(pick(child.visits[node] > 0, rng), 0)  # any that was taken
    if kind in (_KIND.loop_at_start, _KIND.loop):
        motifs.add_loop(child, nodes, node, branch, rng)
    elif kind == _KIND.rule:
        motifs.add_rule(child, nodes, node, branch, rng)
    elif kind == _KIND.latch:
        motifs.add_latch(child, nodes, rng)
    elif kind == _KIND.insert:
        _insert(child, nodes, node, branch, rng)
    elif kind == _KIND.bypass:
        edits.bypass(child, node)
    elif kind == _KIND.move:
        _move(child, nodes, node, branch, rng)
    elif kind == _KIND.relink:
        _relink(child, nodes, node, rng)
    elif kind == _KIND.split:
        _split(child, nodes, node, branch, rng)
    elif kind == _KIND.replace:
        _replace(child, nodes, node, rng)
    elif kind == _KIND.redraw_value:
        child.positions[node] = rng.random()
    else:
        _nudge(child, node, rng)
        _nudge(child, pick(child.used, rng), rng)


@helper
def _relink(child: Child, nodes: Nodes, node: int, rng: Generator) -> None:
    branch, source = pick(nodes.branches[node], rng), rng.random()
    if source < 0.36:
        link(child, node, branch, edits.usual_target(child, nodes, node, branch, rng))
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
    new = edits.recruit(child, ~child.used, rng)
    if new == NOWHERE:
        return
    onward = target_of(child, node, branch)
    edits.link_all(child, new, onward)
    if not nodes.branches[new, 1]:
        if rng.random() < 0.5:  # a new action may take a node's place
            edits.link_all(child, new, target_of(child, onward, 0))
    elif rng.random() < 0.6:
        link(child, new, 1, edits.usual_target(child, nodes, new, 1, rng))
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
        edits.bypass(child, moved)
        link(child, moved, edits.busiest_branch(child, moved), target_of(child, node, branch))
        link(child, node, branch, moved)


@helper
def _split(child: Child, nodes: Nodes, node: int, branch: int, rng: Generator) -> None:
    """Give a branch its own copy of its target, with another value or link. This adds memory."""
    old = target_of(child, node, branch)
    new = edits.recruit_twin(child, nodes, old, rng)
    if new != NOWHERE:
        edits.copy_links(child, old, new)
        link(child, node, branch, new)
        if rng.random() < 0.5:
            child.positions[new] = child.positions[old]
            link(child, new, pick(nodes.branches[new], rng), pick(child.used, rng))


@helper
def _replace(child: Child, nodes: Nodes, node: int, rng: Generator) -> None:
    """Put another node of the same kind in this one's place."""
    new = edits.recruit(child, nodes.branches[:, 1] == nodes.branches[node, 1], rng)
    if new != NOWHERE:
        edits.copy_links(child, node, new)
        redirect(child.links, node, new)
