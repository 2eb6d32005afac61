"""Turning a state's tree into an ordered list of rules."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pmbgnp.machines.logic import Clause, Facts
from pmbgnp.machines.unfolding import Effect, Fork, Unfolded

_CLAUSES_A_LINE = 3


class StateRule(NamedTuple):
    """Applies if all its clauses hold and no earlier rule applies. A last rule has no clauses."""

    clauses: tuple[Clause, ...]
    effect: Effect


class Rule(NamedTuple):
    """Applies if all the clauses of any one case hold, or if it has no cases and comes last."""

    cases: tuple[tuple[Clause, ...], ...]
    effect: Effect


RuleList = tuple[StateRule, ...]
States = Mapping[int, RuleList]


def as_rules(tree: Unfolded, states: Sequence[int]) -> RuleList:
    """List a tree's paths, with `states` for its places, and without forks that change nothing.

    A fork's largest branch comes last and needs no clause, so a rule has at most log2(n) clauses.
    """
    shapes, root = _reduced(tree, states)
    sizes: list[int] = []
    defaults: list[Effect] = []
    for shape in shapes:
        if isinstance(shape, Effect):
            sizes.append(1)
            defaults.append(shape)
        else:
            below = [number for _, number in shape.branches]
            sizes.append(sum(sizes[number] for number in below))
            defaults.append(defaults[max(below, key=sizes.__getitem__)])
    rules = []
    pending: list[tuple[int, Facts, Effect | None]] = [(root, {}, None)]
    while pending:
        number, clauses, otherwise = pending.pop()
        shape = shapes[number]
        if isinstance(shape, Effect):
            rules.append(StateRule(tuple(clauses.values()), shape))
            continue
        (_, last), *others = sorted(
            shape.branches,
            key=lambda way: (
                -sizes[way[1]],
                defaults[way[1]] != otherwise,
                -way[0].choices.bit_count(),
            ),
        )
        pending.append((last, clauses, otherwise))
        for clause, branch in reversed(others):
            both = clause.and_also(clauses.get(clause.input, clause))
            pending.append((branch, clauses | {clause.input: both}, defaults[last]))
    return tuple(rules)


def _reduced(tree: Unfolded, states: Sequence[int]) -> tuple[list[Effect | Fork], int]:
    """Give the tree's distinct subtrees, each after its branches, and the number of the whole."""
    shapes: dict[Effect | Fork, int] = {}
    numbers = [0] * len(tree)
    for at, entry in reversed(list(enumerate(tree))):
        if isinstance(entry, Effect):
            effect = Effect(entry.sets, states[entry.state], entry.at_once)
            numbers[at] = shapes.setdefault(effect, len(shapes))
            continue
        ways: dict[int, Clause] = {}
        for clause, branch in entry.branches:
            earlier = ways.get(numbers[branch])
            choices = clause.choices | (earlier or clause).choices
            ways[numbers[branch]] = clause._replace(choices=choices)
        fork = Fork(tuple((clause, number) for number, clause in ways.items()))
        numbers[at] = shapes.setdefault(fork, len(shapes)) if len(ways) > 1 else next(iter(ways))
    return list(shapes), numbers[0]


def joined(rules: RuleList) -> tuple[Rule, ...]:
    """Join neighbours that have one effect, as far as their tests fit on a line."""
    lines: list[Rule] = []
    for clauses, effect in rules[:-1]:
        cases = (*lines[-1].cases, clauses) if lines and lines[-1].effect == effect else ()
        if 0 < sum(map(len, cases)) <= _CLAUSES_A_LINE:
            lines[-1] = Rule(cases, effect)
        else:
            lines.append(Rule((clauses,), effect))
    return (*lines, Rule((), rules[-1].effect))


def ends_in_a_tail(rules: Sequence[Rule]) -> bool:
    """Tell whether the last rule only hands over, and so is written at the end of another."""
    return len(rules) > 1 and rules[-1].effect.only_hands_over


def reachable(states: States, start: int) -> list[int]:
    """Give the states that can be reached, in the order in which a reader meets them."""
    met, seen = [start], {start}
    for state in met:  # grows
        for _, effect in states[state]:
            if effect.state not in seen:
                seen.add(effect.state)
                met.append(effect.state)
    return met
