"""An algorithm at work on a task within a budget. It touches no files."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evolution.algorithms.base import best_first
from evolution.graphs import Graphs
from evolution.pruning import prune
from evolution.registry import ALGORITHMS, TASKS
from evolution.settings import Settings
from evolution.tasks.base import Scores, Seeds, fresh_seeds
from evolution.walks import reachable

HISTORY_COLUMNS = ("generation", "evaluations", "best", "mean")
MAX_HISTORY_ROWS = 10_000  # past this, every second row is dropped
_CHOICE_SHARE = 20  # a twentieth of the budget is kept for choosing the export,
_MOST_FOR_CHOICE = 150_000  # but no more evaluations than this
_LEAST_FOR_PRUNING = 15_000
_COUNTERS = ("evaluations", "steps", "generations", "history_stride")


class Search:
    """No step depends on the budget, so a longer search passes through every shorter one."""

    def __init__(self, settings: Settings, threads: int | None = None) -> None:
        self.settings = settings
        self.task = TASKS[settings.run.task].build(settings.task, threads)
        self.algorithm = ALGORITHMS[settings.run.algorithm].build(
            settings.algorithm, self.task, self._generator(0)
        )
        self.evaluations = self.steps = self.generations = 0
        self.history_stride = 1
        self.history: list[tuple[float, ...]] = []

    def advance(self) -> bool:
        """Play one round, or return False if the budget does not allow it."""
        request = self.algorithm.ask()
        reserve = min(self.settings.run.evaluations // _CHOICE_SHARE, _MOST_FOR_CHOICE)
        if request.evaluations > self._left() - reserve:
            return False
        if generation := self.algorithm.tell(self._score(*request)):
            self.generations += 1
            if self.generations % self.history_stride == 0:
                self.history.append((self.generations, self.evaluations, *generation))
            if len(self.history) == MAX_HISTORY_ROWS:
                self.history, self.history_stride = self.history[1::2], 2 * self.history_stride
        return True

    def choose(self) -> Graphs:
        """Spend what is left on picking one graph and pruning it, on fresh trials."""
        rng = self._generator(1)
        # Without fresh trials to show what a rare branch is for, pruning would cut too much.
        prunes = not self.task.distinct_trials and self._left() >= _LEAST_FOR_PRUNING
        graph = self._pick(self._left() // 4 if prunes else self._left(), rng)
        if not prunes:
            return graph
        attempts = reachable(graph, self.task.signature).sum() + 1
        seeds = fresh_seeds(self._left() // attempts, rng)
        return prune(graph, self.task.signature, lambda graphs: self._score(graphs, seeds))

    def _pick(self, allowance: int, rng: np.random.Generator) -> Graphs:
        """Halve the candidates until one is left."""
        graphs = self.algorithm.candidates()
        totals = np.zeros(len(graphs))
        while len(graphs) > 1:
            rounds = math.ceil(math.log2(len(graphs)))
            trials = self.task.distinct_trials or max(1, allowance // rounds // len(graphs))
            if trials * len(graphs) <= allowance:
                allowance -= trials * len(graphs)
                totals += self._score(graphs, fresh_seeds(trials, rng)).fitness.sum(axis=1)
            kept = best_first(totals)[: math.ceil(len(graphs) / 2)]
            graphs, totals = graphs[kept], totals[kept]
        return graphs

    def _score(self, graphs: Graphs, seeds: Seeds) -> Scores:
        scores = self.task.score(graphs, seeds)
        self.evaluations += scores.fitness.size
        self.steps += scores.steps
        return scores

    def _left(self) -> int:
        return self.settings.run.evaluations - self.evaluations

    def assess(self, graph: Graphs) -> float:
        """On trials that had no part in finding or choosing the graph."""
        return self.task.assess(graph, self._generator(2))

    def save(self) -> dict[str, Any]:
        counters = {name: getattr(self, name) for name in _COUNTERS}
        return {**counters, "history": np.array(self.history), **self.algorithm.save()}

    def restore(self, saved: Mapping[str, NDArray[Any]]) -> None:
        for name in _COUNTERS:
            setattr(self, name, int(saved[name]))
        self.history = list(map(tuple, saved["history"].tolist()))
        self.algorithm.restore(saved)

    def _generator(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([purpose, self.settings.run.seed])
