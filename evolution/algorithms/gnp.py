"""Standard Genetic Network Programming: crossover and mutation of links.

With `used_only`, the "simplified operators" of Li et al. (IEEE Access, 2018).
"""

import numpy as np

from pmbgnp.evolution.algorithms.generational import GraphGenerational, GraphSettings
from pmbgnp.evolution.algorithms.raced import Population
from pmbgnp.evolution.algorithms.selection import Ranking, tournaments
from pmbgnp.evolution.algorithms.settings import Count, Share
from pmbgnp.evolution.programs.graphs import Ints


class GnpSettings(GraphSettings, frozen=True, kw_only=True):
    crossover_share: Share = 0.4  # of the population; mutation makes the other offspring
    crossover_rate: Share = 0.1  # p_c, per node; with `used_only`, per branch
    mutation_rate: Share = 0.01  # p_m, per branch
    tournament_size: Count = 2
    used_only: bool = False  # change only branches that a parent took


class Gnp(GraphGenerational[GnpSettings, Population]):
    settings_type = GnpSettings

    def _start(self) -> Population:
        self.counting |= self.settings.used_only
        return Population(self._first_members())

    def offspring(self, ranking: Ranking, count: int) -> Ints:
        settings, rng = self.settings, self.rng
        pairs = min(count, round(settings.crossover_share * settings.population_size)) // 2
        parents = tournaments(ranking, count, rng, settings.tournament_size)
        children = self.state.members[parents]
        mothers, fathers, singles = np.split(children, [pairs, 2 * pairs])
        if settings.used_only:
            swap = rng.random(mothers.shape, np.float32) < settings.crossover_rate
            swap &= (ranking.visits[parents[: 2 * pairs]] > 0).reshape(2, *swap.shape).any(axis=0)
        else:
            swap = rng.random((pairs, self.layout.size, 1)) < settings.crossover_rate
        mothers[:], fathers[:] = np.where(swap, fathers, mothers), np.where(swap, mothers, fathers)
        hits = rng.choice(singles.size, rng.binomial(singles.size, settings.mutation_rate), False)
        child, node, branch = np.unravel_index(hits, singles.shape)
        if settings.used_only:
            taken = ranking.visits[parents[2 * pairs + child], node, branch] > 0
            child, node, branch = child[taken], node[taken], branch[taken]
        shifts = rng.integers(1, self.layout.size, len(node))  # never to the node itself
        singles[child, node, branch] = (node + shifts) % self.layout.size
        return children
