"""Inputs that a controller works out from its other inputs, at the start of each step."""

from __future__ import annotations

from typing import NamedTuple, Sequence

KINDS = ("max", "min", "sum", "steps_since")


class Derived(NamedTuple):
    """The largest, the smallest or a weighted sum of earlier inputs; or a count of steps.

    A count is 0 in a step where its one input, times its weight of 1 or -1, is at least `level`.
    Otherwise it is one more than before, and it starts from 0.
    """

    name: str
    kind: str
    sources: tuple[int, ...]  # places among the given inputs and the derived ones before this
    weights: tuple[float, ...]  # one for each source; all 1 for max and min
    level: float = 0.0

    def value(self, inputs: Sequence[float], before: float) -> float:
        terms = [weight * inputs[source] for source, weight in zip(self.sources, self.weights)]
        if self.kind == "steps_since":
            return 0.0 if terms[0] >= self.level else before + 1
        if self.kind == "sum":
            return sum(terms)
        return max(terms) if self.kind == "max" else min(terms)
