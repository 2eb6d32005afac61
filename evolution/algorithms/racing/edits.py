"""The smallest compiled edits of one graph, of which mutations are made."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from pmbgnp.common.jit import helper
from pmbgnp.evolution.programs.graphs import Floats, Ints, Mask
from pmbgnp.evolution.programs.layout import Nodes
from pmbgnp.evolution.programs.walks import redirect

NOWHERE = -1


class Child(NamedTuple):
    links: Ints  # these two are changed in place
    positions: Floats
    used: Mask  # nodes
    visits: Ints
    drawn_links: Ints  # a sample of the model, from which new parts come
    drawn_positions: Floats


@helper
def pick(allowed: Mask, rng: Generator) -> int:
    """Draw one of the allowed indices, or give NOWHERE."""
    count = 0
    for index in range(len(allowed)):
        count += allowed[index]
    skip = int(rng.random() * count)
    for index in range(len(allowed)):
        skip -= allowed[index]
        if skip < 0:
            return index
    return NOWHERE


@helper
def target_of(child: Child, node: int, branch: int) -> int:
    return np.intp(child.links[node, branch]).item()  # in Numba, int() would keep it 16 bits


@helper
def link(child: Child, node: int, branch: int, target: int) -> None:
    if target != node:
        child.links[node, branch] = target


@helper
def link_all(child: Child, node: int, target: int) -> None:
    for branch in range(child.links.shape[1]):
        link(child, node, branch, target)


@helper
def copy_links(child: Child, source: int, node: int) -> None:
    for branch in range(child.links.shape[1]):
        link(child, node, branch, target_of(child, source, branch))


@helper
def busiest_branch(child: Child, node: int) -> int:
    return int(child.visits[node].argmax())


@helper
def bypass(child: Child, node: int) -> None:
    redirect(child.links, node, target_of(child, node, busiest_branch(child, node)))


@helper
def recruit(child: Child, fitting: Mask, rng: Generator) -> int:
    """Take a fitting unused node into use, with a value from the model."""
    new = pick(fitting & ~child.used, rng)
    if new != NOWHERE:
        child.used[new], child.positions[new] = True, child.drawn_positions[new]
    return new


@helper
def recruit_twin(child: Child, nodes: Nodes, old: int, rng: Generator) -> int:
    """Take into use a node that can differ from `old` only in its value and links."""
    if old == NOWHERE:
        return NOWHERE
    twins = (nodes.kinds == nodes.kinds[old]) & (nodes.times == nodes.times[old])
    return recruit(child, twins, rng)


@helper
def recruit_action(child: Child, nodes: Nodes, fitting: Mask, rng: Generator) -> int:
    """Take an action into use, mostly with the value of the busiest that sets the same output."""
    new = recruit(child, fitting & ~nodes.branches[:, 1], rng)
    if new != NOWHERE and rng.random() < 0.7:
        visits = child.visits[:, 0] * (nodes.kinds == nodes.kinds[new])
        if visits.any():
            child.positions[new] = child.positions[visits.argmax()]
    return new


@helper
def can_go_before(nodes: Nodes, action: int) -> Mask:
    """Mark the actions that take no time, and set another output."""
    instant: Mask = (nodes.times == 0) & ~nodes.branches[:, 1]
    instant &= nodes.functions != nodes.functions[action]
    return instant


@helper
def usual_target(child: Child, nodes: Nodes, node: int, branch: int, rng: Generator) -> int:
    """Give where that branch of a similar node leads: often a reaction that already works."""
    judges, timed = nodes.branches[:, 1], nodes.times > 0
    similar = child.used & nodes.branches[:, branch]
    similar &= (judges == judges[node]) & (timed == timed[node])
    similar[node] = False
    other = pick(similar, rng)
    return pick(child.used, rng) if other == NOWHERE else target_of(child, other, branch)
