"""The race of one generation, in which each round gives fewer members more trials."""

import numpy as np

from pmbgnp.evolution.programs.graphs import Floats, Ints
from pmbgnp.evolution.tasks.base import NO_VISITS, Scores


class Race:
    saved = ("racers", "order", "sizes", "totals", "trials", "visits", "round", "population_mean")

    def __init__(self, sizes: Ints) -> None:
        """Enter a whole population, whose members have these numbers of nodes."""
        count = len(sizes)
        self.racers: Ints = np.arange(count)
        self.order: Ints = np.arange(count)  # all members, those that lasted longer first
        self.sizes, self.totals, self.trials = sizes, np.zeros(count), np.zeros(count, np.int64)
        self.visits: Ints = NO_VISITS
        self.round = 0
        self.population_mean = 0.0  # in the first round

    def record(self, scores: Scores, counting: bool) -> Floats:
        """Add a round's scores, and give each racer's mean so far."""
        self.totals[self.racers] += scores.fitness.sum(axis=1)
        self.trials[self.racers] += scores.fitness.shape[1]
        if counting:
            if not len(self.visits):
                self.visits = np.zeros((len(self.order), *scores.visits.shape[1:]), np.int64)
            self.visits[self.racers if self.round else slice(None)] += scores.visits
        if self.round == 0:
            self.population_mean = float(scores.fitness.mean())
        self.round += 1
        return np.asarray(self.totals[self.racers] / self.trials[self.racers])

    def fitness(self) -> Floats:
        """Give each member's mean. One that sat out a final counts as the worst in it."""
        played = self.trials > 0
        means = self.totals / np.maximum(self.trials, 1)
        return np.where(played, means, means[played].min())

    def place(self, leading: Ints) -> None:
        """Put these members at the head of the order."""
        behind = np.ones(len(self.sizes), bool)
        behind[leading] = False
        self.order = np.append(leading, self.order[behind[self.order]])

    def narrow(self, ranked: Ints, least: int, elites: int) -> None:
        """Let the best third go on. One bad trial does not put an elite out."""
        spared = elites if self.round == 1 else min(2, elites)
        self.racers = np.union1d(ranked[: max(len(ranked) // 3, least)], np.arange(spared))
