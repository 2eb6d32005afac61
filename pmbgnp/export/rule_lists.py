"""Turning a state's tree into an ordered list of rules, and shortening that."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pmbgnp.export.logic import Clause, Facts, Logic
from pmbgnp.export.unfolding import Effect, Fork, Unfolded


class StateRule(NamedTuple):
    """Applies if all its clauses hold and no earlier rule applies. A last rule has no clauses."""

    clauses: tuple[Clause, ...]
    effect: Effect


RuleList = tuple[StateRule, ...]


def as_rules(tree: Unfolded, states: Mapping[int, int]) -> RuleList:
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


def _reduced(tree: Unfolded, states: Mapping[int, int]) -> tuple[list[Effect | Fork], int]:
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


def act_alike(
    one: Sequence[StateRule], other: Sequence[StateRule], logic: Logic, where: Sequence[Clause] = ()
) -> bool:
    """Tell whether two lists have the same effect for all inputs that meet the clauses."""
    facts = logic.narrowed(logic.given, where)
    return facts is None or all(
        effect == others
        for case, effect in _cases(one, facts, logic)
        for _, others in _cases(other, case, logic)
    )


def _cases(
    rules: Sequence[StateRule], facts: Facts, logic: Logic
) -> Iterator[tuple[Facts, Effect]]:
    """Split the inputs that the facts allow by the rule that applies."""
    pending = [(0, facts)]
    while pending:
        at, facts = pending.pop()
        clauses, effect = rules[at]
        if (case := logic.narrowed(facts, clauses)) is None:
            pending.append((at + 1, facts))
            continue
        yield case, effect
        for held, clause in enumerate(clauses):
            for opposite in clause.opposites():
                if (rest := logic.narrowed(facts, (*clauses[:held], opposite))) is not None:
                    pending.append((at + 1, rest))


def shortest(rules: RuleList, logic: Logic) -> RuleList:
    """Drop rules and comparisons until each that is left matters for some input."""
    before = None
    while before != rules:
        before = rules
        for at in reversed(range(len(rules) - 1)):
            earlier, rule, later = rules[:at], rules[at], rules[at + 1 :]
            if act_alike(earlier + later, rules, logic, rule.clauses):
                rules = earlier + later
                continue
            for clauses in _loosened(rule.clauses):
                trial = (*earlier, StateRule(clauses, rule.effect), *later)
                if act_alike(trial, rules, logic, clauses):
                    rules = trial if clauses else trial[: at + 1]
                    break
    return rules


def _loosened(clauses: tuple[Clause, ...]) -> Iterator[tuple[Clause, ...]]:
    """Give each way to leave out one comparison."""
    for at, clause in enumerate(clauses):
        yield clauses[:at] + clauses[at + 1 :]
        if len(clause.opposites()) > 1:
            for half in (
                Clause(clause.input, low=clause.low),
                Clause(clause.input, high=clause.high),
            ):
                yield (*clauses[:at], half, *clauses[at + 1 :])
