"""An algorithm at work on a task within a budget. It touches no files."""

import math
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pmbgnp.common.errors import InputError
from pmbgnp.evolution.algorithms.base import Generation, Request, best_first
from pmbgnp.evolution.programs.graphs import Graphs
from pmbgnp.evolution.programs.pruning import prune
from pmbgnp.evolution.programs.walks import reachable
from pmbgnp.evolution.runs.registry import ALGORITHMS
from pmbgnp.evolution.runs.settings import Settings
from pmbgnp.evolution.tasks.base import Estimate, GraphTask, Scores, Seeds, Task, fresh_seeds

HISTORY_COLUMNS = ("generation", "evaluations", "best", "mean")
MAX_HISTORY_ROWS = 10_000  # past this, every second row is dropped
_CHOICE_SHARE = 20  # a twentieth of the budget is kept for choosing the export,
_MOST_FOR_CHOICE = 150_000  # but no more evaluations than this
_LEAST_TRIALS_A_CUT = 300
_DUEL_TRIALS = 6_000
_SCREENING_TRIALS = 12  # for each constant program
_COUNTERS = ("evaluations", "steps", "generations", "history_stride", "solved_at")


def _reserve(budget: int) -> int:
    return min(budget // _CHOICE_SHARE, _MOST_FOR_CHOICE)


class Search:
    """No step depends on the budget, so a longer search passes through every shorter one."""

    def __init__(
        self, settings: Settings, threads: int | None = None, task: Task | None = None
    ) -> None:
        self.settings = settings
        self.task = task or settings.build_task(threads)
        entry = ALGORITHMS[settings.run.algorithm]
        self._given: Graphs | None = getattr(self.task, "given_graph", None)
        if self._given is not None and "graphs" not in entry.needs:
            raise InputError(f"{settings.run.algorithm} cannot start from a policy; gnp can")
        self.algorithm = entry.build(settings.algorithm, self.task, self._generator(0))
        self.columns = HISTORY_COLUMNS + self.algorithm.measures
        self.evaluations = self.steps = self.generations = 0
        self.history_stride = 1
        self.latest: Generation | None = None  # if the last round ended one
        self.stopped = False
        self._budget = settings.run.evaluations
        # Kept only where trials have no noise, so that one score settles a program's worth:
        self.solved_at = 0  # the evaluation that first succeeded, or 0
        self._champion: Graphs = np.zeros(0)
        self._record = -math.inf
        self.history: list[tuple[float, ...]] = []

    def advance(self) -> bool:
        """Play one round, or return False if the budget is spent or no score could be higher."""
        self.latest = None
        request, exact = self.algorithm.ask(), bool(self.task.distinct_trials)
        if request.evaluations > self._left() - _reserve(self._budget) * (not exact):
            return False
        if self._record == self.task.ceiling or self.stopped:
            return False
        scores = self._score(request.graphs, request.seeds, request.counting)
        if exact:
            self._note_records(request, scores)
        generation = self.algorithm.tell(scores)
        self.evaluations += request.own_trials
        self.steps += self.algorithm.own_steps
        if generation:
            self.generations += 1
            best, mean = map(self.task.in_own_units, generation[:2])
            measures = generation.measures
            self.latest = Generation(best, mean, measures)
            if self.generations % self.history_stride == 0:
                self.history.append((self.generations, self.evaluations, best, mean, *measures))
            if len(self.history) == MAX_HISTORY_ROWS:
                self.history, self.history_stride = self.history[1::2], 2 * self.history_stride
        return True

    def stop(self) -> None:
        """End early. Choosing the export then gets the share that so short a run would have had."""
        self.stopped = True
        self._budget = min(self._budget, self.evaluations + _reserve(self.evaluations))

    def _note_records(self, request: Request, scores: Scores) -> None:
        fitness = scores.fitness.mean(axis=1)
        if fitness.max() >= self._record:  # elites come first, and may have become simpler
            self._champion, self._record = request.graphs[[fitness.argmax()]], float(fitness.max())
        if not self.solved_at and scores.solved is not None and scores.solved.all(axis=1).any():
            later = len(fitness) - 1 - int(scores.solved.all(axis=1).argmax())
            self.solved_at = self.evaluations - later * len(request.seeds)

    def choose(self) -> Graphs:
        """Give the program to export, which is the given one unless a better one was found."""
        found = self._best_found()
        return self._given if self._given is not None and not self._beats_given(found) else found

    def _beats_given(self, graph: Graphs) -> bool:
        """Say whether it does better in training, and no worse as a result is reported.

        Like the assessment this is not charged to the budget, which may be too small to tell.
        """
        assert self._given is not None
        seeds = fresh_seeds(self.task.distinct_trials or _DUEL_TRIALS, self._generator(4))
        pair = graph, self._given
        new, old = (self.task.score(each, seeds, False).fitness.mean() for each in pair)
        reported, earlier = (
            self.task.estimate_fitness(each, self._generator(5)).fitness for each in pair
        )
        return bool(new > old and reported >= earlier)

    def _best_found(self) -> Graphs:
        """Spend what is left on picking one graph and pruning it, on fresh trials."""
        if len(self._champion):
            return self._champion
        rng, candidates = self._generator(1), self.algorithm.candidates()
        # Without many fresh trials to show what a rare branch is for, pruning would cut too much.
        if self.task.distinct_trials or not isinstance(self.task, GraphTask):
            return self._pick(candidates, self._left(), rng)
        signature = self.task.signature
        attempts = reachable(candidates, signature).sum(axis=1).max() + 1
        if self._left() * 3 // 4 < attempts * _LEAST_TRIALS_A_CUT:
            return self._pick(candidates, self._left(), rng)
        graph = self._pick(candidates, self._left() // 4, rng)
        seeds = fresh_seeds(self._left() // (reachable(graph, signature).sum() + 1), rng)
        return prune(graph, signature, lambda graphs: self._score(graphs, seeds, True))

    def _pick(self, graphs: Graphs, allowance: int, rng: np.random.Generator) -> Graphs:
        """Halve the candidates until one is left."""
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

    def _score(self, graphs: Graphs, seeds: Seeds, counting: bool = False) -> Scores:
        scores = self.task.score(graphs, seeds, counting)
        self.evaluations += scores.fitness.size
        self.steps += scores.steps
        return scores

    def _left(self) -> int:
        return self._budget - self.evaluations

    def estimate_fitness(self, graph: Graphs) -> Estimate:
        """On trials that had no part in finding or choosing the graph."""
        return self.task.estimate_fitness(graph, self._generator(2))

    def facts(self, graph: Graphs) -> dict[str, Any]:
        """How the graph was made, and its fitness."""
        run = self.settings.run
        made = {"task": run.task, "algorithm": run.algorithm, "seed": run.seed}
        found = {"evaluations": self.evaluations, **self.estimate_fitness(graph)._asdict()}
        return {"pmbgnp": version("pmbgnp"), **made, **found}

    def remark(self, graph: Graphs, facts: dict[str, Any]) -> str:
        """Say, if it is so, that the search gained nothing, and what to try."""
        advice = "try more evaluations, another seed or another algorithm"
        if graph is self._given:
            return f"Nothing better than the given policy was found, so it is kept; {advice}."
        rng, constants = self._generator(6), self.task.constant_programs()
        seeds = fresh_seeds(self.task.distinct_trials or _SCREENING_TRIALS, rng)
        best = self.task.score(constants, seeds, False).fitness.mean(axis=1).argmax()
        constant = self.task.estimate_fitness(constants[[best]], rng)
        doubt = 2 * math.hypot(facts["standard_error"], constant.standard_error)
        if facts["fitness"] > constant.fitness + doubt:
            return ""
        return (
            f"This run learned nothing: a policy that always does the same scores "
            f"{constant.fitness:.4g}. Check that the inputs show what matters and that partial "
            f"progress earns some reward, or {advice}."
        )

    def further_measures(self, graph: Graphs) -> dict[str, float]:
        return self.task.further_measures(graph, self._generator(3))

    def save(self) -> dict[str, Any]:
        counters = {name: getattr(self, name) for name in _COUNTERS}
        arrays = {"history": np.array(self.history), "champion": self._champion}
        return {**counters, **arrays, "record": self._record, **self.algorithm.save()}

    def restore(self, saved: Mapping[str, NDArray[Any]]) -> None:
        for name in _COUNTERS:
            setattr(self, name, int(saved[name]))
        self.history = list(map(tuple, saved["history"].tolist()))
        self._champion, self._record = saved["champion"], float(saved["record"])
        self.algorithm.restore(saved)

    def _generator(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([purpose, self.settings.run.seed])
