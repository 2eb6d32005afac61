"""A task that is given as three functions: a user's own, or a Gymnasium environment."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted
from numpy.typing import NDArray

from controllers.gnp_controller.runtime.documents import InputError
from evolution import definitions, interpreter
from evolution.graphs import Graphs
from evolution.policy_files import graph_document
from evolution.tasks.base import GraphTask, Scores, Seeds, fresh_seeds
from sim.paths import PASSAGES_A_STEP, Episodes, Paths

ASSESSMENT_TRIALS = 100


@cache
def _compiled_play() -> Any:
    """Not cached on disk, since it is compiled together with the user's functions."""
    return numba.njit(interpreter.play)


class SteppedTask(GraphTask):
    distinct_trials, has_success = None, False

    def __init__(self, name: str, definition: definitions.Task) -> None:
        self._name, self._definition = name, definition
        self.signature = definitions.signature_of(definition.inputs, definition.outputs)
        self.path_room = definition.steps * PASSAGES_A_STEP
        self._compiled = is_jitted(definition.sense) and is_jitted(definition.act)

    def _trials(self, graphs: Graphs, seeds: Seeds) -> Iterator[tuple[int, int, Any]]:
        """Each graph's number, each seed's, and what `play` gives. A seed has one start."""
        task, lists = self._definition, not self._compiled
        play = interpreter.play if lists else _compiled_play()
        tables = [interpreter.table_of(graph, self.signature, lists) for graph in graphs]
        first = interpreter.first_outputs(self.signature)
        outputs = first if lists else np.array(first)
        for trial, rng in enumerate(map(np.random.default_rng, seeds)):
            state, luck = task.start(rng), rng.bit_generator.state
            for index, table in enumerate(tables):
                rng.bit_generator.state = luck
                played = play(
                    task.sense, task.act, state.copy(), rng, table, outputs.copy(), task.steps
                )
                if not np.isfinite(played[2].sum()):
                    raise InputError(f"{self._name} gave a reward that is not a finite number")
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

    def assess(self, graph: Graphs, rng: np.random.Generator) -> float:
        return float(self.score(graph, fresh_seeds(ASSESSMENT_TRIALS, rng)).fitness.mean())

    def export(self, graph: Graphs, origin: dict[str, Any]) -> str:
        return graph_document(self._name, {}, self.signature, graph, origin)


class _Episodes:
    agents = 1

    def __init__(self, task: definitions.Task, seeds: Seeds, compiled: bool) -> None:
        self._task, self._compiled = task, compiled
        self._rngs = list(map(np.random.default_rng, seeds))
        self._states = [task.start(rng).copy() for rng in self._rngs]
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
