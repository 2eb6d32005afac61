"""Inputs that a controller works out for itself, at the start of each step."""

from __future__ import annotations

import math
from typing import NamedTuple, Sequence, Tuple

KINDS = ("max", "min", "sum", "steps_since", "lowest")  # made from other inputs
GOAL_KINDS = ("goal_bearing", "goal_distance")  # made from the pose and the goal
SOURCELESS_KINDS = (*GOAL_KINDS, "random")
# Lehmer's generator, with a pair from L'Ecuyer's tables (1999). Its state fits a float of 32 bits.
RANDOM_FACTOR, RANDOM_MODULUS, RANDOM_SCALE = 17364, 65521, 65536

Offset = Tuple[float, float]  # of the goal: metres ahead of the robot, and to its left


class Derived(NamedTuple):
    """An input that is worked out, in the way that its `kind` names.

    `max`, `min` and `sum` combine earlier inputs, and `lowest` is the least that one has been.
    `steps_since` is 0 in a step where its input, times its weight of 1 or -1, is at least `level`,
    and otherwise one more than before. `goal_bearing` is in degrees to the left, from -180 to 180,
    and `goal_distance` in metres. `random` is a new number from 0 to 1 in each step.
    """

    name: str
    kind: str
    sources: tuple[int, ...] = ()  # places among the given inputs and the derived ones before this
    weights: tuple[float, ...] = ()  # one for each source; all 1 unless it is a sum or a count
    level: float = 0.0

    @property
    def first_value(self) -> float:
        """What stands for its last value before the first step."""
        return {"lowest": math.inf, "random": 1 / RANDOM_SCALE}.get(self.kind, 0.0)

    def value(self, inputs: Sequence[float], before: float, goal: Offset) -> float:
        terms = [weight * inputs[source] for source, weight in zip(self.sources, self.weights)]
        if self.kind == "steps_since":
            return 0.0 if terms[0] >= self.level else before + 1
        if self.kind == "lowest":
            return min(terms[0], before)
        if self.kind == "goal_bearing":
            return math.degrees(math.atan2(goal[1], goal[0]))
        if self.kind == "goal_distance":
            return math.hypot(*goal)
        if self.kind == "random":
            return before * RANDOM_SCALE * RANDOM_FACTOR % RANDOM_MODULUS / RANDOM_SCALE
        if self.kind == "sum":
            return sum(terms)
        return max(terms) if self.kind == "max" else min(terms)
