"""Shortening a small machine: an edit is kept if it reads better and changes no situation.

It takes machines of up to 60 rules, whose tests can turn out in up to 131,072 ways.
"""

from functools import lru_cache
from graphlib import CycleError

from pmbgnp.machines.edits import edits_of, redirected
from pmbgnp.machines.logic import Logic
from pmbgnp.machines.rule_lists import RuleList, States, ends_in_a_tail, joined, reachable
from pmbgnp.machines.situations import Situations
from pmbgnp.machines.unfolding import Effect

Behaviour = dict[Effect, int]  # the situations in which a step ends with each effect
# What each thing costs a reader.
_LINE, _STATE, _COMPARISON, _HAND_OVER, _OUTPUT_ON_THE_WAY = 8, 2, 2, 3, 2


def reading_cost(states: States, start: int) -> int:
    """Give the effort of reading a machine, which is mostly that of its lines."""
    return sum(_cost_of(states[state]) for state in reachable(states, start))


@lru_cache(4096)
def _cost_of(rules: RuleList) -> int:
    lines = joined(rules)
    comparisons = sum(len(clause.opposites()) for rule in rules for clause in rule.clauses)
    onward = [line.effect for line in lines if line.effect.at_once]
    return (
        _STATE
        + _LINE * (len(lines) - ends_in_a_tail(lines))
        + _COMPARISON * comparisons
        + sum(_HAND_OVER + _OUTPUT_ON_THE_WAY * len(effect.sets) for effect in onward)
    )


def polished(states: States, start: int, logic: Logic) -> tuple[States, int]:
    """Merge the states that act alike, and then edit until no edit helps."""
    clauses = (each for rules in states.values() for rule in rules for each in rule.clauses)
    situations = Situations(clauses, logic)
    alike = _alike(states, situations)
    states, start = redirected(states, alike, hand_overs=False), alike[start]
    known, wanted = _Behaviours(states, situations), {}
    pending = [start]  # the states in which a step can begin
    while pending:
        if (state := pending.pop()) not in wanted:
            wanted[state] = known[state]
            pending += [effect.state for effect in known[state]]

    def is_exact(trial: States, edited: int) -> bool:
        behaviours = _Behaviours(trial, situations)
        try:
            first = sorted(wanted, key=lambda state: state != edited)  # fails soonest
            return all(behaviours[state] == wanted[state] for state in first)
        except CycleError:
            return False

    cost, pending = reading_cost(states, start), list(states)
    while pending:
        state = pending.pop()
        for trial in edits_of(states, state) if state in states else ():
            if reading_cost(trial, start) < cost and is_exact(trial, state):
                states = {each: trial[each] for each in reachable(trial, start)}
                cost = reading_cost(states, start)
                pending = [*(each for each in states if each not in (*pending, state)), *pending]
                pending.append(state)
                break
    return states, start


class _Behaviours(dict[int, Behaviour]):
    """Each state's behaviour, with hand-overs followed, worked out when it is first needed."""

    def __init__(self, states: States, situations: Situations) -> None:
        self._states, self._situations = states, situations
        self._begun: set[int] = set()

    def __missing__(self, state: int) -> Behaviour:
        if state in self._begun:
            raise CycleError
        self._begun.add(state)
        behaviour: Behaviour = {}
        left = self._situations.all
        for clauses, effect in self._states[state]:
            here = left & self._situations.where(clauses)
            left ^= here
            ends = [(effect, here)]
            if effect.at_once:
                ends = [(effect.followed_by(e), here & at) for e, at in self[effect.state].items()]
            for end, where in ends:
                if where:
                    behaviour[end] = behaviour.get(end, 0) | where
        self[state] = behaviour
        return behaviour


def _alike(states: States, situations: Situations) -> dict[int, int]:
    """Give, for each state, the shortest that gives the same outputs from then on."""
    behaviours = _Behaviours(states, situations)
    order = sorted(states, key=lambda state: _cost_of(states[state]))
    alike, before = dict.fromkeys(order, order[0]), None
    while alike != before:
        before, alike = alike, {}
        firsts: dict[object, int] = {}
        for state in order:
            ends: dict[object, int] = {}
            for (sets, onward, _), where in behaviours[state].items():
                ends[sets, before[onward]] = ends.get((sets, before[onward]), 0) | where
            alike[state] = firsts.setdefault(frozenset(ends.items()), state)
    return alike
