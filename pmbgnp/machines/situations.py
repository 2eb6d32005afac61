"""Every way in which a machine's tests can turn out together, so that machines can be compared.

A set of situations is a whole number, with a bit for each.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

from pmbgnp.machines.logic import Clause, Facts, Logic, OutOfEffort

MOST_SITUATIONS = 2**17


class Situations:
    """The situations that some clauses tell apart. Too many raise OutOfEffort."""

    def __init__(self, clauses: Iterable[Clause], logic: Logic) -> None:
        bounds: dict[int, set[float]] = defaultdict(lambda: {-math.inf, math.inf})
        for clause in clauses:
            bounds[clause.input] |= {clause.low, clause.high}
        groups: dict[int, list[Facts]] = defaultdict(lambda: [logic.given])  # independent ones
        group_of = {input: -1 if input in logic.related else input for input in bounds}
        for input, group in group_of.items():
            choices = logic.given.get(input, Clause(input)).choices
            answers = [Clause(input, *pair) for pair in pairwise(sorted(bounds[input]))]
            if choices > 0:
                answers = [Clause(input, choices=1 << at) for at in range(choices.bit_length())]
            narrowed = (logic.narrowed(f, [answer]) for f in groups[group] for answer in answers)
            groups[group] = [facts for facts in narrowed if facts is not None]
        self.count, strides = 1, {}
        for group, members in groups.items():
            strides[group], self.count = self.count, self.count * len(members)
        if self.count > MOST_SITUATIONS:
            raise OutOfEffort
        self._groups = {input: (groups[at], strides[at]) for input, at in group_of.items()}
        self.all = (1 << self.count) - 1
        self._known: dict[tuple[Clause, ...], int] = {(): self.all}

    def where(self, clauses: tuple[Clause, ...]) -> int:
        """Give the situations in which all the clauses hold."""
        if clauses not in self._known:
            if len(clauses) > 1:
                self._known[clauses] = self.where(clauses[:1]) & self.where(clauses[1:])
            else:
                (clause,) = clauses
                members, stride = self._groups[clause.input]
                holds = (clause.and_also(facts[clause.input]).is_possible for facts in members)
                bits = "".join("01"[each] * stride for each in holds)
                self._known[clauses] = int(bits * (self.count // len(bits)), 2)
        return self._known[clauses]
