"""An algorithm at work on a task within a budget. It touches no files."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pmbgnp.common.errors import InputError
from pmbgnp.evolution.algorithms.base import Generation, Request
from pmbgnp.evolution.programs.graphs import Graphs, Signature
from pmbgnp.evolution.runs.settings import MAX_EVALUATIONS, Settings
from pmbgnp.evolution.runs.size_records import SizeRecords
from pmbgnp.evolution.tasks.base import BaseTask, Scores, Seeds

HISTORY_COLUMNS = ("generation", "evaluations", "best", "mean")
MAX_HISTORY_ROWS = 10_000  # past this, every second row is dropped
_CHOICE_SHARE = 20  # a twentieth of the budget is kept for choosing the export,
_MOST_FOR_CHOICE = 150_000  # but no more evaluations than this
_COUNTERS = ("evaluations", "steps", "generations", "history_stride", "solved_at")


def _reserve(budget: int) -> int:
    return min(budget // _CHOICE_SHARE, _MOST_FOR_CHOICE)


class Search:
    """Runs an algorithm on a task, within a budget.

    No step depends on the budget, so a longer search passes through every shorter one.
    """

    def __init__(
        self, settings: Settings, threads: int | None = None, task: BaseTask | None = None
    ) -> None:
        self.settings = settings
        self.task = task or settings.build_task(threads)
        entry = settings.entry
        if self.task.users_graph is not None and "graphs" not in entry.needs:
            raise InputError(f"{settings.run.algorithm} cannot start from a policy; gnp can")
        self.algorithm = entry.build(settings.algorithm, self.task, self.generator(0))
        self.columns = HISTORY_COLUMNS + self.algorithm.columns
        self.signature: Signature | None = getattr(self.task, "signature", None)
        self.size_records = SizeRecords(self.signature)
        self.evaluations = self.steps = self.generations = 0
        self.history_stride = 1
        self.latest: Generation | None = None  # if the last round ended one
        self.stopped = False
        self._budget = settings.run.evaluations or MAX_EVALUATIONS
        # Kept only where trials have no noise, so that one score settles a program's worth:
        self.solved_at = 0  # the evaluation that first succeeded, or 0
        self.champion: Graphs = np.zeros(0)
        self._record = -math.inf
        self.history: list[tuple[float, ...]] = []

    def advance(self) -> bool:
        """Play one round, or return False if the budget is spent or no score could be higher."""
        self.latest = None
        if self.algorithm.finished and not self.settings.run.evaluations:
            self._budget = self.evaluations  # it has chosen and pruned its own result
        request, exact = self.algorithm.ask(), bool(self.task.distinct_trials)
        if request.evaluations > self.evaluations_left - _reserve(self._budget) * (not exact):
            return False
        if self._record == self.task.ceiling or self.stopped:
            return False
        scores = self.score(request.graphs, request.seeds, request.counting)
        if exact:
            self._note_records(request, scores)
        generation = self.algorithm.tell(scores)
        self.evaluations += request.own_trials
        self.steps += self.algorithm.own_steps
        if generation:
            self.generations += 1
            self.size_records.note(request.graphs, scores.fitness.mean(axis=1))
            best, mean = map(self.task.in_own_units, generation[:2])
            measures = generation.measures
            self.latest = Generation(best, mean, measures)
            if self.generations % self.history_stride == 0:
                row = self.generations, self.evaluations, best, mean, *measures
                self.history.append(row[: len(self.columns)])
            if len(self.history) == MAX_HISTORY_ROWS:
                self.history, self.history_stride = self.history[1::2], 2 * self.history_stride
        return True

    def run(self, on_round: Callable[["Search"], None] = lambda _: None) -> None:
        """Play rounds until the search is over."""
        while self.advance():
            on_round(self)

    def stop(self) -> None:
        """End the search early.

        Choosing the export then gets the share that so short a run would have had.
        """
        self.stopped = True
        self._budget = min(self._budget, self.evaluations + _reserve(self.evaluations))

    def _note_records(self, request: Request, scores: Scores) -> None:
        fitness = scores.fitness.mean(axis=1)
        if fitness.max() >= self._record:  # elites come first, and may have become simpler
            self.champion, self._record = request.graphs[[fitness.argmax()]], float(fitness.max())
        if not self.solved_at and scores.solved is not None and scores.solved.all(axis=1).any():
            later = len(fitness) - 1 - int(scores.solved.all(axis=1).argmax())
            self.solved_at = self.evaluations - later * len(request.seeds)

    def score(self, graphs: Graphs, seeds: Seeds, counting: bool = False) -> Scores:
        """Score programs, and charge that to the budget."""
        scores = self.task.score(graphs, seeds, counting)
        self.evaluations += scores.fitness.size
        self.steps += scores.steps
        return scores

    @property
    def evaluations_left(self) -> int:
        return self._budget - self.evaluations

    def save(self) -> dict[str, Any]:
        counters = {name: getattr(self, name) for name in _COUNTERS}
        arrays = {"history": np.array(self.history), "champion": self.champion}
        arrays |= self.size_records.save()
        return {**counters, **arrays, "record": self._record, **self.algorithm.save()}

    def restore(self, saved: Mapping[str, NDArray[Any]]) -> None:
        for name in _COUNTERS:
            setattr(self, name, int(saved[name]))
        self.history = list(map(tuple, saved["history"].tolist()))
        if self.history:  # it keeps the columns that it began with, since new ones come last
            self.columns = self.columns[: len(self.history[0])]
        self.champion, self._record = saved["champion"], float(saved["record"])
        self.size_records.restore(saved)
        self.algorithm.restore(saved)

    def generator(self, purpose: int) -> np.random.Generator:
        """Give the seed's stream of random numbers for one purpose. That of the algorithm is 0."""
        return np.random.default_rng([purpose, self.settings.run.seed])
