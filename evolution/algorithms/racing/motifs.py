"""Mutations that add several nodes at once, where one alone would gain nothing."""

from numpy.random import Generator

from pmbgnp.common.jit import helper
from pmbgnp.evolution.algorithms.racing import edits
from pmbgnp.evolution.algorithms.racing.edits import NOWHERE, Child, link, pick, target_of
from pmbgnp.evolution.programs.layout import Nodes
from pmbgnp.evolution.programs.walks import redirect

_MOST_EXITS = 5


@helper
def add_rule(child: Child, nodes: Nodes, node: int, branch: int, rng: Generator) -> None:
    """Put a new judgment on a branch, with new actions on one side."""
    judges, timed = nodes.branches[:, 1], nodes.times > 0
    template = pick(child.used & timed & ~judges, rng)
    judgment = edits.recruit(child, judges.copy(), rng)
    last = edits.recruit(child, timed & ~judges, rng)
    if min(template, judgment, last) == NOWHERE:
        return
    link(child, last, 0, target_of(child, template, 0))
    first = edits.recruit(child, edits.can_go_before(nodes, last), rng)
    if first != NOWHERE:
        link(child, first, 0, last)
    edits.link_all(child, judgment, target_of(child, node, branch))
    side = 1 if rng.random() < 0.4 else pick(nodes.branches[judgment], rng)
    link(child, judgment, side, last if first == NOWHERE else first)
    link(child, node, branch, judgment)


@helper
def add_loop(child: Child, nodes: Nodes, node: int, branch: int, rng: Generator) -> None:
    """On a branch, repeat one action until any of a few judgments, like those in use, ends it."""
    onward, templates = target_of(child, node, branch), child.used & nodes.branches[:, 1]
    head = last = edits.recruit_action(child, nodes, nodes.times > 0, rng)
    if last == NOWHERE:
        return
    for _ in range(rng.integers(1, _MOST_EXITS + 1)):
        template = pick(templates, rng)
        new = edits.recruit_twin(child, nodes, template, rng)
        if new != NOWHERE:
            templates[template] = False
            child.positions[new] = min(child.positions[template], child.positions[new])
            for each in range(child.links.shape[1]):
                way_out = onward if rng.random() < 0.5 else target_of(child, template, each)
                link(child, new, each, way_out)
            link(child, new, 0 if rng.random() < 0.9 else pick(nodes.branches[new], rng), head)
            head = new
    link(child, last, 0, head)
    first = edits.recruit_action(child, nodes, edits.can_go_before(nodes, last), rng)
    if first != NOWHERE:
        link(child, first, 0, head)
    link(child, node, branch, head if first == NOWHERE else first)


@helper
def add_latch(child: Child, nodes: Nodes, rng: Generator) -> None:
    """Test an input before and after the busiest step. If it has fallen, set an output, which
    then holds until the input rises again."""
    judges = nodes.branches[:, 1]
    busiest = int((child.visits[:, 0] * (nodes.times > 0) * ~judges).argmax())
    release = edits.recruit_action(child, nodes, edits.can_go_before(nodes, busiest), rng)
    latch = edits.recruit_twin(child, nodes, release, rng)
    if latch == NOWHERE:
        return
    before = edits.recruit(child, judges.copy(), rng)
    after = edits.recruit_twin(child, nodes, before, rng)
    step = edits.recruit_twin(child, nodes, busiest, rng)
    if min(after, step) == NOWHERE:
        return
    child.positions[after] = child.positions[before]
    child.positions[step] = child.positions[busiest]
    child.positions[latch] = rng.random()
    redirect(child.links, busiest, before)
    onward = target_of(child, busiest, 0)
    for node, target in ((before, release), (release, step), (step, after), (after, onward)):
        edits.link_all(child, node, target)
    for node, target in ((before, busiest), (after, latch), (latch, onward)):
        link(child, node, 0, target)
