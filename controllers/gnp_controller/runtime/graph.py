"""Running a decision graph (thesis 2.2). Numba compiles `step` as it stands, for users' tasks."""

from __future__ import annotations

from typing import Any, NamedTuple, Sequence

from .derived import Derived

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


def step(table: GraphTable, at: int, inputs: Any, outputs: Any, passed: list[int]) -> int:
    """Run one step from row `at`, adding the branches taken to `passed`, and give the next row."""
    functions, values, times, links, answers, width, _ = table
    if len(inputs) != len(answers):
        raise ValueError("there must be one value for each input")
    elapsed = 0
    while elapsed < STEP_TIME:
        function, branch = functions[at], 0
        if function >= len(answers):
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

    An output keeps the type of its first value, so that a choice is a whole number.
    """

    def __init__(
        self, table: GraphTable, first_outputs: Sequence[float], derived: Sequence[Derived] = ()
    ) -> None:
        self._table, self._at = table, table.start
        self._outputs, self._types = list(first_outputs), list(map(type, first_outputs))
        self._derived, self._derived_values = derived, [0.0] * len(derived)
        self.passed: list[int] = []  # the branches of the last step

    def __call__(self, inputs: Sequence[float]) -> tuple[float, ...]:
        values, self.passed = list(inputs), []
        if len(values) + len(self._derived) != len(self._table.answers):
            raise ValueError("there must be one value for each input")
        for derived, before in zip(self._derived, self._derived_values):
            values.append(derived.value(values, before))
        self._derived_values = values[len(inputs) :]
        self._at = step(self._table, self._at, values, self._outputs, self.passed)
        return tuple(kind(value) for kind, value in zip(self._types, self._outputs))
