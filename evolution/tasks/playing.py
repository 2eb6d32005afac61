"""Playing the trials of a task that is given as three functions. It starts without Numba."""

from collections import deque
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.graph import GraphTable, step
from pmbgnp.evolution.programs.graphs import Floats, Ints
from pmbgnp.evolution.tasks.definitions import Task


class Played(NamedTuple):
    passed: Ints  # the branches taken
    ends: Ints  # how many of them by the end of each step
    rewards: Floats


def _play(
    sense: Callable[..., Any],
    act: Callable[..., Any],
    state: Any,
    rng: np.random.Generator,
    table: GraphTable,
    outputs: Any,
    steps: int,
) -> tuple[Ints, Ints, Floats]:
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


@cache
def _compiled_play() -> Any:
    """Compile the loop. It is not cached on disk, since it holds the user's functions."""
    import numba

    return numba.njit(_play)


def new_state(task: Task, rng: np.random.Generator) -> Any:
    """Start a trial, in a state that shares nothing with that of any other trial.

    `start` may give the same object each time, and a list's or a dict's own copy is shallow.
    """
    state = task.start(rng)
    if hasattr(state, "copy") and not isinstance(state, list | dict | set | deque | np.ndarray):
        return state.copy()
    try:
        return deepcopy(state, {id(rng): rng})
    except TypeError as error:
        raise InputError(
            f"the state of {task.name} cannot be copied ({error}); make it a class with a copy()"
        ) from None


@dataclass(frozen=True)
class Player:
    """Plays trials, each a graph and a seed. Compiled, it needs the graph's table in arrays."""

    task: Task
    first_outputs: list[float]
    compiled: bool

    def __call__(self, trials: Sequence[tuple[GraphTable, int]]) -> list[Played]:
        task, results = self.task, []
        play, outputs = (_compiled_play(), np.array) if self.compiled else (_play, list)
        started = None
        for table, seed in trials:
            if seed != started:
                rng, started = np.random.default_rng(seed), seed
                unused_stream = rng.bit_generator.state
            rng.bit_generator.state = unused_stream
            first = outputs(self.first_outputs)
            played = play(task.sense, task.act, new_state(task, rng), rng, table, first, task.steps)
            if not np.isfinite(played[2].sum()):
                raise InputError(f"{task.name} gave a reward that is not a finite number")
            results.append(Played(*played))
        return results
