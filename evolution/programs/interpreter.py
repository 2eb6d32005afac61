"""Running a graph on any inputs and outputs. The same code runs in Python and under Numba."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from pmbgnp.common.jit import helper
from pmbgnp.controllers.gnp_controller.runtime.graph import STEP_TIME
from pmbgnp.evolution.programs.graphs import Graphs, Ints, Signature


class Table(NamedTuple):
    """One graph, in lists for Python or in arrays for Numba."""

    functions: Any
    values: Any
    times: Any
    links: Any  # a node's branch is at node * width + branch
    answers: Any  # by input: its number of choices, or 0 for a quantity
    width: int
    start: int


def table_of(graph: Any, signature: Signature, lists: bool) -> Table:
    """`graph` is one record of a population."""
    answers = np.array([len(each.choices) for each in signature.inputs])
    arrays = graph["function"], graph["value"], graph["time"], graph["links"].ravel(), answers
    fields = (each.tolist() if lists else each.copy() for each in arrays)
    return Table._make([*fields, signature.width, int(graph["start"])])


def first_outputs(signature: Signature) -> list[float]:
    """Until a node sets it, an output is as near 0 as it can be. That is a first choice."""
    return [float(min(max(0, each.low), each.high)) for each in signature.actions]


@helper
def step(table: Table, at: int, inputs: Any, outputs: Any, passed: list[int]) -> int:
    """Run one step from node `at`, adding the branches taken to `passed`. Returns the next node."""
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


def play(
    sense: Callable[..., Any],
    act: Callable[..., Any],
    state: Any,
    rng: np.random.Generator,
    table: Table,
    outputs: Any,
    steps: int,
) -> tuple[Ints, Ints, Any]:
    """One trial: the branches taken, how many of them by the end of each step, and its rewards."""
    passed, ends, rewards = [0][:0], [0][:0], [0.0][:0]  # empty, of a type that Numba can see
    at = table.start
    for _ in range(steps):
        at = step(table, at, sense(state), outputs, passed)
        reward, done = act(state, outputs, rng)
        ends.append(len(passed))
        rewards.append(float(reward))
        if done:
            break
    return np.array(passed), np.array(ends), np.array(rewards)


class Controller:
    """A running graph. Call it with a step's inputs, and it returns the outputs."""

    def __init__(self, graph: Graphs, signature: Signature) -> None:
        self._table = table_of(graph[0], signature, lists=True)
        self._named = [bool(each.choices) for each in signature.actions]
        self._outputs, self._at = first_outputs(signature), self._table.start
        self.visits = [0] * len(self._table.links)

    def __call__(self, inputs: Sequence[float]) -> tuple[float, ...]:
        passed: list[int] = []
        self._at = step(self._table, self._at, inputs, self._outputs, passed)
        for branch in passed:
            self.visits[branch] += 1
        pairs = zip(self._outputs, self._named, strict=True)
        return tuple(int(value) if named else value for value, named in pairs)
