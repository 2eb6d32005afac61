"""A decision graph as a state machine that gives exactly the same outputs.

Each state is an ordered list of rules, "if ... then set outputs, and go to state". Written out in
full, a step is one rule. Where that would multiply the graph's size, the rules that follow a
meeting of paths are written once, as a state that others hand over to within the step.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Container
from contextlib import suppress
from typing import NamedTuple

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.export.logic import Logic, OutOfEffort
from pmbgnp.export.rule_lists import RuleList, StateRule, act_alike, as_rules, shortest
from pmbgnp.export.unfolding import Effect, Unfolded, meeting_places, unfold

FEW_RULES = 40  # up to this, the full form is kept however short the other would be
READABLE_RULES = 200  # up to this, lists are compared by what they do, and not by their text
_FULL_EFFORT, _FULL_EFFORT_A_NODE = 20_000, 8
_THOROUGH_EFFORT, _MOST_EFFORT = 100_000, 2_000_000


class StateForm(NamedTuple):
    """The states and the first of them. An effect that is `at_once` leads to a later state."""

    states: tuple[RuleList, ...]
    start: int

    @property
    def rules(self) -> list[StateRule]:
        return [rule for state in self.states for rule in state]


def state_form(policy: StoredPolicy) -> StateForm:
    """Give the full form, unless it has many rules and over twice as many as the shared one."""
    if not policy.nodes:
        raise InputError(f"a policy for {policy.task} is an expression, and has no states")
    full = None
    with suppress(OutOfEffort):
        full = _form(policy, (), _FULL_EFFORT + _FULL_EFFORT_A_NODE * len(policy.nodes))
        if len(full.rules) <= max(FEW_RULES, len(policy.nodes)):
            return full
    try:
        shared = _form(policy, meeting_places(policy), _MOST_EFFORT)
    except OutOfEffort:
        raise InputError(
            f"its graph is too tangled to simplify in {_MOST_EFFORT:,} operations"
        ) from None
    return full if full and len(full.rules) <= 2 * len(shared.rules) else shared


def _form(policy: StoredPolicy, cuts: Container[int], effort: int) -> StateForm:
    trees = unfold(policy, Logic(policy, effort), cuts)
    form = _numbered(*_merged(trees, Logic(policy, _MOST_EFFORT), lambda rules: rules))
    if len(form.rules) <= READABLE_RULES:
        with suppress(OutOfEffort):
            logic = Logic(policy, _THOROUGH_EFFORT)
            states, start = _merged(trees, logic, _first_alike(logic))
            return _numbered({at: shortest(rules, logic) for at, rules in states.items()}, start)
    return form


def _first_alike(logic: Logic) -> Callable[[RuleList], RuleList]:
    """Make a function that gives, for a list, the first that it met which acts alike."""
    met: dict[frozenset[Effect], list[RuleList]] = defaultdict(list)

    def first(rules: RuleList) -> RuleList:
        others = met[frozenset(rule.effect for rule in rules)]
        for other in others:
            if other == rules or act_alike(other, rules, logic):
                return other
        others.append(rules)
        return rules

    return first


def _merged(
    trees: dict[int, Unfolded], logic: Logic, standard: Callable[[RuleList], RuleList]
) -> tuple[dict[int, RuleList], int]:
    """Take all places for one state, and split that until each state's places have equal rules.

    As in Hopcroft's method, the largest part keeps the state's number, so few are looked at again.
    """
    callers = defaultdict(set)
    for place, tree in trees.items():
        for entry in tree:
            if isinstance(entry, Effect):
                callers[entry.state].add(place)
    state_of, members = dict.fromkeys(trees, 0), [set(trees)]
    doubtful = set(trees)
    agreed: list[RuleList] = [()]  # by state: the rules of its places that are not in doubt
    while doubtful:
        found: dict[int, dict[RuleList, set[int]]] = defaultdict(lambda: defaultdict(set))
        for place in sorted(doubtful):
            if len(members[state_of[place]]) > 1:
                logic.spend(len(trees[place]))
                found[state_of[place]][standard(as_rules(trees[place], state_of))].add(place)
        doubtful = set()
        for state, parts in found.items():
            parts.pop(agreed[state], None)
            for part in parts.values():
                members[state] -= part
            parts[agreed[state]] = members[state]
            agreed[state] = max(parts, key=lambda rules: len(parts[rules]))
            members[state] = parts.pop(agreed[state])
            for rules, part in parts.items():
                if part:
                    state_of.update(dict.fromkeys(part, len(members)))
                    doubtful.update(*(callers[place] for place in part))
                    members.append(part)
                    agreed.append(rules)
    smallest = (min(places, key=lambda place: (len(trees[place]), place)) for places in members)
    states = {state: as_rules(trees[place], state_of) for state, place in enumerate(smallest)}
    return states, state_of[next(iter(trees))]


def _numbered(states: dict[int, RuleList], start: int) -> StateForm:
    """Number the reachable states in reading order, each after all that hand over to it."""
    met, ranks = [start], {start: 0}
    for state in met:  # grows
        for _, effect in states[state]:
            if ranks.setdefault(effect.state, len(met)) == len(met):
                met.append(effect.state)
    handovers = {at: [effect.state for _, effect in states[at] if effect.at_once] for at in met}
    waiting = Counter(state for onward in handovers.values() for state in onward)
    ready = [ranks[state] for state in met if not waiting[state]]
    numbers: dict[int, int] = {}
    while ready:
        state = met[heapq.heappop(ready)]
        numbers[state] = len(numbers)
        for onward in handovers[state]:
            waiting[onward] -= 1
            if not waiting[onward]:
                heapq.heappush(ready, ranks[onward])

    def renumbered(rule: StateRule) -> StateRule:
        return StateRule(rule.clauses, rule.effect._replace(state=numbers[rule.effect.state]))

    return StateForm(tuple(tuple(map(renumbered, states[at])) for at in numbers), numbers[start])
