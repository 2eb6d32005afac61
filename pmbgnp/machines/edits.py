"""Small changes to a machine that may shorten it. They need not keep what it does."""

from collections.abc import Iterator

from pmbgnp.machines.logic import Clause
from pmbgnp.machines.rule_lists import RuleList, StateRule, States
from pmbgnp.machines.unfolding import Effect


def edits_of(states: States, state: int) -> Iterator[States]:
    """Give the machines that differ from this one by a small change to one state."""
    others = [other for other in states if other != state]
    for rules in _other_lists(states[state], states, others):
        end = next(at for at, rule in enumerate(rules) if not rule.clauses)
        yield {**states, state: rules[: end + 1]}
    for other in others:
        renamed = redirected(states, {state: other})
        yield renamed
        yield {**renamed, other: renamed[state]}


def redirected(states: States, targets: dict[int, int], hand_overs: bool = True) -> States:
    """Make the rules that lead to some states lead to others."""

    def changed(rule: StateRule) -> StateRule:
        sets, state, at_once = rule.effect
        if state not in targets or (at_once and not hand_overs):
            return rule
        return StateRule(rule.clauses, Effect(sets, targets[state], at_once))

    return {state: tuple(map(changed, rules)) for state, rules in states.items()}


def _other_lists(rules: RuleList, states: States, others: list[int]) -> Iterator[RuleList]:
    for at, rule in enumerate(rules):
        earlier, later = rules[:at], rules[at + 1 :]
        yield (*earlier, StateRule((), rule.effect))
        for instead in _instead_of(rule, states, others):
            yield (*earlier, *instead, *later)
        if later:
            rest = earlier + later
            yield rest
            yield from ((*rest[:to], rule, *rest[to:]) for to in range(len(rest)) if to != at)
            yield from ((*earlier, StateRule((), Effect((), to, True))) for to in others)
        if len(rule.clauses) == 1 and len(opposites := rule.clauses[0].opposites()) == 1:
            yield (*earlier, *_only_if(tuple(opposites), later), StateRule((), rule.effect))


def _instead_of(rule: StateRule, states: States, others: list[int]) -> Iterator[RuleList]:
    """Give what may replace a rule: a looser test, fewer outputs, a hand-over, or its rules."""
    clauses, effect = rule
    for at, clause in enumerate(clauses):
        halves = [Clause(clause.input, low=clause.low), Clause(clause.input, high=clause.high)]
        for kept in (), *((half,) for half in halves if len(clause.opposites()) > 1):
            yield (StateRule((*clauses[:at], *kept, *clauses[at + 1 :]), effect),)
    yield from ((StateRule(clauses, Effect((), to, True)),) for to in others)
    if effect.at_once:
        for at in range(len(effect.sets)):
            sets = effect.sets[:at] + effect.sets[at + 1 :]
            yield (StateRule(clauses, effect._replace(sets=sets)),)
        onward = [StateRule(tests, effect.followed_by(it)) for tests, it in states[effect.state]]
        yield _only_if(clauses, tuple(onward))
        yield from ((StateRule(clauses, each.effect),) for each in onward)


def _only_if(clauses: tuple[Clause, ...], rules: RuleList) -> RuleList:
    """Add the clauses to each rule, and leave out those that then contradict themselves."""
    kept = []
    for own, effect in rules:
        both = {clause.input: clause for clause in clauses}
        both |= {each.input: each.and_also(both.get(each.input, each)) for each in own}
        if all(clause.is_possible for clause in both.values()):
            kept.append(StateRule(tuple(both.values()), effect))
    return tuple(kept)
