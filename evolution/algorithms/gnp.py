"""Standard Genetic Network Programming: crossover and mutation of links.

The defaults are those of Table 3.3 in X. Li's thesis (Waseda University, 2013).
"""

import numpy as np

from evolution.algorithms.base import Count, Share
from evolution.algorithms.generational import Generational, GenerationalSettings, Population
from evolution.graphs import Floats, Ints


class GnpSettings(GenerationalSettings, frozen=True, kw_only=True):
    crossover_share: Share = 0.4  # of the population; mutation makes the other offspring
    crossover_rate: Share = 0.1  # p_c, per node
    mutation_rate: Share = 0.01  # p_m, per branch
    tournament_size: Count = 2


class Gnp(Generational[GnpSettings, Population]):
    def _start(self) -> Population:
        return self._first_population()

    def _offspring(self, ranked_links: Ints, visits: Floats, count: int) -> Ints:
        settings = self.settings
        pairs = min(count, round(settings.crossover_share * settings.population_size)) // 2
        # The population is ranked, so the lowest index wins a tournament.
        entrants = self.rng.integers(len(ranked_links), size=(count, settings.tournament_size))
        mothers, fathers, singles = np.split(ranked_links[entrants.min(axis=1)], [pairs, 2 * pairs])
        swap = self.rng.random((pairs, self.layout.size, 1)) < settings.crossover_rate
        redraw = self.rng.random(singles.shape) < settings.mutation_rate
        mutants = np.where(redraw, self.layout.random_links(len(singles), self.rng), singles)
        return np.concatenate(
            [np.where(swap, fathers, mothers), np.where(swap, mothers, fathers), mutants]
        )
