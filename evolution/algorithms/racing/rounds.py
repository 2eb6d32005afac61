"""The race of one generation, in which each round gives fewer graphs more trials."""

import numpy as np

from pmbgnp.evolution.algorithms.base import Part
from pmbgnp.evolution.algorithms.racing.settings import RacingSettings
from pmbgnp.evolution.programs.graphs import Floats, Ints
from pmbgnp.evolution.tasks.base import Scores


class Rounds(Part[RacingSettings]):
    saved = ("racers", "totals", "visits", "round", "trials", "population_mean")
    population_mean = 0.0  # in the first round

    def start(self) -> None:
        """Enter the whole population."""
        count, branches = self.settings.population_size, self.layout.nodes.branches
        self.racers: Ints = np.arange(count)
        self.totals, self.visits = np.zeros(count), np.zeros((count, *branches.shape), np.int64)
        self.round = self.trials = 0  # the trials so far, of each racer

    def skip_to_final(self, count: int) -> None:
        """Let only the first `count` members race, in one long round."""
        self.racers, self.round = np.arange(count), len(self.settings.round_trials)

    @property
    def has_rounds_left(self) -> bool:
        return self.round < len(self.settings.round_trials)

    def next_trials(self, growth: float) -> int:
        if not self.has_rounds_left:  # the final
            return self.settings.population_size
        return round(self.settings.round_trials[self.round] * (growth if self.round else 1))

    def record(self, scores: Scores) -> Floats:
        """Add a round's scores, and give each racer's mean so far."""
        self.totals[self.racers] += scores.fitness.sum(axis=1)
        self.visits[self.racers if self.round else slice(None)] += scores.visits
        self.visits[:, -1, 0] = 1  # every graph uses its start node
        if self.round == 0:
            self.population_mean = float(scores.fitness.mean())
        self.round, self.trials = self.round + 1, self.trials + scores.fitness.shape[1]
        return np.asarray(self.totals[self.racers] / self.trials)

    def narrow(self, ranked: Ints, least: int, elites: int) -> None:
        """Let the best third go on. One bad trial does not put an elite out."""
        spared = elites if self.round == 1 else min(2, elites)
        self.racers = np.union1d(ranked[: max(len(ranked) // 3, least)], np.arange(spared))
