"""What the answers to some tests tell about the answers to others."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy

_MOST_SOURCES = 200  # past this, derived inputs are taken to be free of their sources
_BOUNDED = ("max", "min", "lowest", "steps_since")  # the kinds that tell of each source
_NEVER_NEGATIVE = ("steps_since", "goal_distance", "random")


class Clause(NamedTuple):
    """Says that an input is at least `low` and under `high`, or that it is one of `choices`."""

    input: int
    low: float = -math.inf
    high: float = math.inf
    choices: int = -1  # a bit for each; -1 for a quantity

    @property
    def is_possible(self) -> bool:
        return self.low < self.high and self.choices != 0

    def holds(self, value: float) -> bool:
        if self.choices != -1:
            return bool(self.choices >> int(value) & 1)
        return self.low <= value and (value < self.high or self.high == math.inf)

    def and_also(self, other: "Clause") -> "Clause":
        low, high = max(self.low, other.low), min(self.high, other.high)
        return Clause(self.input, low, high, self.choices & other.choices)

    def opposites(self) -> list["Clause"]:
        sides = (
            Clause(self.input, high=self.low),
            Clause(self.input, low=self.high),
            Clause(self.input, choices=~self.choices),
        )
        return [side for side in sides if side.is_possible]


Facts = dict[int, Clause]  # by input


class OutOfEffort(Exception):
    """Raised when the work has outgrown what was allowed for it."""


class Logic:
    """Reasons about a policy's inputs, for at most `effort` small steps.

    It does not trust an input to keep to its stated range, since the runtime does not.
    """

    def __init__(self, policy: StoredPolicy, effort: int) -> None:
        self._effort = effort
        derived = list(enumerate(policy.derived, len(policy.inputs)))
        self._counts = {at for at, each in derived if each.kind == "steps_since"}
        self._linked = [(at, each) for at, each in derived if each.kind in _BOUNDED]
        if sum(len(each.sources) for _, each in self._linked) > _MOST_SOURCES:
            self._linked = []
        self.related = {each for at, derived in self._linked for each in (at, *derived.sources)}
        never_negative = (at for at, each in derived if each.kind in _NEVER_NEGATIVE)
        self.given: Facts = {at: Clause(at, low=0) for at in never_negative}
        for at, signal in enumerate(policy.inputs):
            if signal.choices:
                self.given[at] = Clause(at, choices=2 ** len(signal.choices) - 1)

    def spend(self, effort: int) -> None:
        self._effort -= effort
        if self._effort < 0:
            raise OutOfEffort

    def sides(self, input: int, threshold: float) -> tuple[Clause, Clause]:
        """Give the answers no and yes to whether an input is at least `threshold`."""
        threshold = math.ceil(threshold) if input in self._counts else threshold
        return Clause(input, high=threshold), Clause(input, low=threshold)

    def narrowed(self, facts: Facts, clauses: Iterable[Clause]) -> Facts | None:
        """Add the clauses to a copy of the facts, or give None if they cannot all hold."""
        self.spend(1)
        facts = dict(facts)
        for clause in clauses:
            known = facts[clause.input] = clause.and_also(facts.get(clause.input, clause))
            if not known.is_possible:
                return None
        return facts if not self._linked or self._fits_derived(facts) else None

    def _fits_derived(self, facts: Facts) -> bool:
        """Carry bounds from derived inputs to their sources and back, and see if any cross."""
        lows = {at: clause.low for at, clause in facts.items()}
        highs = {at: clause.high for at, clause in facts.items()}
        for at, (_, kind, sources, weights, level) in reversed(self._linked):
            low, high = lows.get(at, -math.inf), highs.get(at, math.inf)
            if kind == "steps_since":
                if low < 1 < high:
                    continue
                rising = weights[0] > 0
                edge = level if rising else math.nextafter(-level, math.inf)
                low, high = (edge, math.inf) if (high <= 1) == rising else (-math.inf, edge)
            for source in sources:
                if kind != "max":
                    lows[source] = max(low, lows.get(source, low))
                if kind not in ("min", "lowest"):
                    highs[source] = min(high, highs.get(source, high))
        for at, (_, kind, sources, _, _) in self._linked:
            if kind in ("max", "min"):
                pick = max if kind == "max" else min
                low = pick([lows.get(source, -math.inf) for source in sources])
                high = pick([highs.get(source, math.inf) for source in sources])
                lows[at], highs[at] = max(low, lows.get(at, low)), min(high, highs.get(at, high))
        return all(low < highs.get(at, math.inf) for at, low in lows.items())
