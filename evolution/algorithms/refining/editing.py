"""A stage that changes the champion's nodes and links, and races the changed graphs."""

import numpy as np

from pmbgnp.evolution.algorithms.refining.edits import Editor
from pmbgnp.evolution.algorithms.refining.stage import Stage
from pmbgnp.evolution.programs.graphs import Graphs
from pmbgnp.evolution.programs.sketches import Sketch, size_of
from pmbgnp.evolution.tasks.base import Scores

_POPULATION, _ELITES = 48, 3
_ROUND_STEPS = (30, 100, 400)  # that each graph plays in a round, at least
_LEAST_TRIALS = (1, 2, 6)
_STAGE_STEPS = 120_000


class Editing(Stage):
    saved = ("racers", "totals", "played", "round", "ends_at")
    racers: Graphs

    def start(self) -> bool:
        self.ends_at = self.state.steps + _STAGE_STEPS
        self._breed([self.champion])
        return True

    def _breed(self, elites: list[Sketch]) -> None:
        editor = Editor(self.sketcher, self.rng)
        parents = self.rng.integers(len(elites), size=_POPULATION - len(elites))
        self.racers = self.sketcher.graphs(
            [*elites, *(editor.edited(elites[at]) for at in parents)]
        )
        self.totals, self.played, self.round = np.zeros(_POPULATION), 0, 0

    def ask(self) -> tuple[Graphs, int]:
        trials = self.state.trials(_ROUND_STEPS[self.round])
        return self.racers, max(_LEAST_TRIALS[self.round], trials)

    def best(self) -> Graphs:
        return self.racers[:1]

    def tell(self, scores: Scores) -> bool:
        self.totals = self.totals + scores.fitness.sum(axis=1)
        self.played, self.round = self.played + scores.fitness.shape[1], self.round + 1
        sketches = [self.sketcher.sketch(graph[None]) for graph in self.racers]
        sizes = np.array(list(map(size_of, sketches)))
        ranked = np.lexsort((sizes, self.state.price * sizes - self.totals / self.played))
        if self.round > 1:  # many edits change nothing, and such twins would crowd out the rest
            ranked = ranked[np.sort(np.unique(self.totals[ranked], return_index=True)[1])]
        if self.round == len(_ROUND_STEPS):
            self._breed([sketches[at] for at in ranked[:_ELITES]])
            return self.state.steps >= self.ends_at
        kept = np.union1d(ranked[: max(_ELITES, len(sizes) // 3)], [0])  # the leader is spared
        self.racers, self.totals = self.racers[kept], self.totals[kept]
        return False
