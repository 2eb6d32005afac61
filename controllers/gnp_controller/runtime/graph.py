"""Running a decision graph (thesis 2.2). Numba compiles `step` as it stands, for users' tasks."""

from __future__ import annotations

import math
from typing import Any, NamedTuple, Sequence

from .derived import GOAL_KINDS, Derived, Offset
from .errors import InputError
from .goals import goal_offset, has_arrived

STEP_TIME = 5  # time units that end a step (thesis 2.2.2)


class GraphTable(NamedTuple):
    """A graph with a row for each test and each output set, in lists or, for Numba, in arrays."""

    functions: Any  # the input tested; or the output set, counted on from the last input
    values: Any  # the threshold, or the output's value
    times: Any
    links: Any  # a row's branch is at row * width + branch
    answers: Any  # by input: its number of choices, or 0 for a quantity
    width: int
    start: int
    # A row may have a weighted sum of inputs, which it tests, or adds to the value that it sets.
    spans: Any  # a row's terms are from spans[row] up to spans[row + 1]
    sources: Any  # by term: its input
    weights: Any
    ranges: Any  # by output: its lowest and highest value


def step(table: GraphTable, at: int, inputs: Any, outputs: Any, passed: list[int]) -> int:
    """Run one step from row `at`, adding the branches taken to `passed`, and give the next row."""
    functions, values, times, links, answers, width, _, spans, sources, weights, ranges = table
    if len(inputs) != len(answers):
        raise ValueError("there must be one value for each input")
    elapsed = 0
    while elapsed < STEP_TIME:
        function, branch = functions[at], 0
        if spans[at] < spans[at + 1]:
            total = 0.0
            for term in range(spans[at], spans[at + 1]):
                total += weights[term] * inputs[sources[term]]
            if function >= len(answers):
                low, high = ranges[function - len(answers)]
                outputs[function - len(answers)] = min(high, max(low, values[at] + total))
            elif total >= values[at]:
                branch = 1
        elif function >= len(answers):
            outputs[function - len(answers)] = values[at]
        elif answers[function]:
            branch = int(inputs[function])
            if not 0 <= branch < answers[function]:
                raise ValueError("an input with choices must be the number of one, from 0")
        elif inputs[function] >= values[at]:
            branch = 1
        elapsed += times[at]
        passed.append(at * width + branch)
        at = int(links[at * width + branch])
    return at


class Controller:
    """A running graph. Call it with a step's inputs, and it gives the outputs.

    An output keeps the type of its first value, so that a choice is a whole number. A graph that
    seeks a goal needs the pose (x, y, heading) too. With an `arrival` distance, it gives its first
    outputs for good once it has arrived.
    """

    def __init__(
        self,
        table: GraphTable,
        first_outputs: Sequence[float],
        derived: Sequence[Derived] = (),
        goal: Sequence[float] | None = None,
        arrival: float = 0.0,
    ) -> None:
        self._table, self._at = table, table.start
        self._first_outputs, self._outputs = tuple(first_outputs), list(first_outputs)
        self._derived, self._derived_values = derived, [each.first_value for each in derived]
        self._goal, self._arrival, self._nearest = None, arrival, math.inf
        if arrival or any(each.kind in GOAL_KINDS for each in derived):
            self._goal = _finite(goal, 2, "this policy needs a goal, as (x, y)")
        self.passed: list[int] = []  # the branches of the last step
        self.arrived = False

    def __call__(
        self, inputs: Sequence[float], pose: Sequence[float] | None = None
    ) -> tuple[float, ...]:
        values, self.passed = list(map(float, inputs)), []
        if len(values) + len(self._derived) != len(self._table.answers):
            raise ValueError("there must be one value for each input")
        goal = self._locate(self._goal, pose) if self._goal else (0.0, 0.0)
        if self.arrived:
            return self._first_outputs
        for derived, before in zip(self._derived, self._derived_values):
            values.append(derived.value(values, before, goal))
        self._derived_values = values[len(inputs) :]
        self._at = step(self._table, self._at, values, self._outputs, self.passed)
        return tuple(type(first)(now) for first, now in zip(self._first_outputs, self._outputs))

    def _locate(self, goal: Sequence[float], pose: Sequence[float] | None) -> Offset:
        """Give the goal's offset, and note whether the robot has arrived."""
        x, y, heading = _finite(pose, 3, "this policy needs the pose, as (x, y, heading)")
        offset = goal_offset(goal[0] - x, goal[1] - y, math.cos(heading), math.sin(heading))
        distance = math.hypot(*offset)
        if self._arrival and has_arrived(distance, self._nearest, self._arrival):
            self.arrived = True
        self._nearest = min(self._nearest, distance)
        return offset


def _finite(values: Sequence[float] | None, count: int, need: str) -> tuple[float, ...]:
    if values is None or len(values) != count or not all(map(math.isfinite, values)):
        raise InputError(need if values is None else f"{need}, and not {values}")
    return tuple(map(float, values))
