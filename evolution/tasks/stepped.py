"""A task that is given as three functions: a user's own, or a Gymnasium environment."""

from collections import deque
from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import cache
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted
from numpy.typing import NDArray

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.graph import GraphTable, step
from pmbgnp.evolution.programs.conversion import table_of
from pmbgnp.evolution.programs.graphs import Graphs, Ints
from pmbgnp.evolution.tasks import definitions
from pmbgnp.evolution.tasks.base import Context, Estimate, GraphTask, Scores, Seeds, fresh_seeds
from pmbgnp.evolution.tasks.settings import TaskSettings
from pmbgnp.sim.paths import PASSAGES_A_STEP, Episodes, Paths

# An assessment plays batches until its error is this share of its mean, or it has cost too much.
_BATCH, _PRECISION, _MOST_TRIALS, _MOST_STEPS = 200, 0.01, 20_000, 300_000


def _play(
    sense: Callable[..., Any],
    act: Callable[..., Any],
    state: Any,
    rng: np.random.Generator,
    table: GraphTable,
    outputs: Any,
    steps: int,
) -> tuple[Ints, Ints, Any]:
    """Give one trial's branches, how many of them by the end of each step, and its rewards."""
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
    return numba.njit(_play)


def _new_state(task: definitions.Task, rng: np.random.Generator) -> Any:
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


class SteppedTask(GraphTask):
    distinct_trials, has_success, score_unit = None, False, None

    def __init__(
        self, settings: TaskSettings, context: Context, definition: definitions.Task
    ) -> None:
        super().__init__(settings, context)
        self._definition = definition
        self.signature = definitions.signature_of(definition.inputs, definition.outputs)
        self.path_capacity = definition.steps * PASSAGES_A_STEP
        self._compiled = is_jitted(definition.sense) and is_jitted(definition.act)

    def _trials(self, graphs: Graphs, seeds: Seeds) -> Iterator[tuple[int, int, Any]]:
        """Yield each graph's number, each seed's, and what `_play` gives for them."""
        task, lists = self._definition, not self._compiled
        play = _play if lists else _compiled_play()
        tables = [table_of(graph, self.signature, lists) for graph in graphs]
        first = [float(each.signal.first_value) for each in self.signature.actions]
        outputs = first if lists else np.array(first)
        for trial, rng in enumerate(map(np.random.default_rng, seeds)):
            unused_stream = rng.bit_generator.state
            for index, table in enumerate(tables):
                rng.bit_generator.state = unused_stream
                state = _new_state(task, rng)
                played = play(task.sense, task.act, state, rng, table, outputs.copy(), task.steps)
                if not np.isfinite(played[2].sum()):
                    raise InputError(f"{self.name} gave a reward that is not a finite number")
                yield index, trial, played

    def score(self, graphs: Graphs, seeds: Seeds, counting: bool = True) -> Scores:
        fitness, steps = np.empty((len(graphs), len(seeds))), 0
        visits = np.zeros(graphs["links"].shape, np.int64)
        for index, trial, (passed, _, rewards) in self._trials(graphs, seeds):
            fitness[index, trial] = rewards.sum()
            visits[index].flat += np.bincount(passed, minlength=visits[index].size)
            steps += len(rewards)
        return Scores(fitness, visits, steps)

    def paths(self, graphs: Graphs, seeds: Seeds) -> tuple[Paths, int]:
        paths, steps = Paths.blank(len(graphs) * len(seeds), self._definition.steps), 0
        for index, trial, (passed, ends, rewards) in self._trials(graphs, seeds):
            episode = index * len(seeds) + trial
            row = paths.passages[episode, : len(passed)]
            row["branch"] = passed[: len(row)] + index * graphs["links"][0].size
            row["reward"] = np.bincount(ends - 1, rewards)[: len(row)]
            paths.lengths[episode], steps = len(passed), steps + len(rewards)
        return paths, steps

    def episodes(self, seeds: Seeds) -> Episodes:
        return _Episodes(self._definition, seeds, self._compiled)

    def estimate_fitness(self, graph: Graphs, rng: np.random.Generator) -> Estimate:
        returns, steps = np.zeros(0), 0
        while True:
            scores = self.score(graph, fresh_seeds(_BATCH, rng))
            returns, steps = np.append(returns, scores.fitness), steps + scores.steps
            estimate = Estimate.of(returns)
            precise = estimate.standard_error <= _PRECISION * abs(estimate.fitness)
            if precise or len(returns) >= _MOST_TRIALS or steps >= _MOST_STEPS:
                return estimate


class _Episodes:
    agents = 1

    def __init__(self, task: definitions.Task, seeds: Seeds, compiled: bool) -> None:
        self._task, self._compiled = task, compiled
        self._rngs = list(map(np.random.default_rng, seeds))
        self._states = [_new_state(task, rng) for rng in self._rngs]
        self.inputs = np.array(list(map(task.sense, self._states)), np.float32)
        self.rewards = np.zeros(len(seeds), np.float32)
        self.running = np.ones(len(seeds), np.bool_)
        self.steps = self._time = 0

    def step(self, outputs: NDArray[np.float32]) -> None:
        self._time += 1
        self.rewards[:] = 0
        chosen = outputs.astype(float) if self._compiled else outputs.tolist()
        for row in np.flatnonzero(self.running):
            self.rewards[row], done = self._task.act(
                self._states[row], chosen[row], self._rngs[row]
            )
            self.running[row] = not done and self._time < self._task.steps
            if self.running[row]:
                self.inputs[row] = self._task.sense(self._states[row])
            self.steps += 1
