"""Merging the trees that have equal rules into states."""

from collections import defaultdict
from collections.abc import Sequence

from pmbgnp.machines.logic import Logic
from pmbgnp.machines.rule_lists import RuleList, States, as_rules
from pmbgnp.machines.unfolding import Effect, Unfolded


def merged(trees: Sequence[Unfolded], logic: Logic) -> tuple[States, int]:
    """Give the states, and the first of them.

    All places begin as one state, which is split until each state's places have equal rules. As in
    Hopcroft's method, the largest part keeps the state's number, so few are looked at again.
    """
    callers = defaultdict(set)
    for place, tree in enumerate(trees):
        for entry in tree:
            if isinstance(entry, Effect):
                callers[entry.state].add(place)
    state_of, members = [0] * len(trees), [set(range(len(trees)))]
    doubtful = set(members[0])
    agreed: list[RuleList] = [()]  # by state: the rules of its places that are not in doubt
    while doubtful:
        found: dict[int, dict[RuleList, set[int]]] = defaultdict(lambda: defaultdict(set))
        for place in sorted(doubtful):
            if len(members[state_of[place]]) > 1:
                logic.spend(len(trees[place]))
                found[state_of[place]][as_rules(trees[place], state_of)].add(place)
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
                    for place in part:
                        state_of[place] = len(members)
                        doubtful.update(callers[place])
                    members.append(part)
                    agreed.append(rules)
    smallest = (min(places, key=lambda place: (len(trees[place]), place)) for places in members)
    states = {state: as_rules(trees[place], state_of) for state, place in enumerate(smallest)}
    return states, state_of[0]
