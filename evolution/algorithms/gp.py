"""Genetic Programming (Koza, 1992), the tree baseline of thesis 5.4.3 and of the XEDP paper."""

from typing import Any, Literal

import numpy as np

from pmbgnp.evolution.algorithms.generational import TreeGenerational, TreeSettings
from pmbgnp.evolution.algorithms.raced import Population
from pmbgnp.evolution.algorithms.selection import Ranking, tournaments
from pmbgnp.evolution.algorithms.settings import Count, Share
from pmbgnp.evolution.models import trees
from pmbgnp.evolution.programs.graphs import Ints


class GpSettings(TreeSettings, frozen=True, kw_only=True):
    crossover_share: Share = 0.4  # of the population; mutation makes the other offspring
    crossover_rate: Share = 0.9  # that such an offspring is crossed, and not a copy
    crossover: Literal["one-point", "subtree"] = "one-point"
    mutation_rate: Share = 0.1  # per node
    subtree_mutation_share: Share = 0.0  # of mutants, which get a new subtree instead
    tournament_size: Count = 2


class Gp(TreeGenerational[GpSettings, Population]):
    settings_type = GpSettings

    def _start(self) -> Population:
        return Population(self._first_members())

    def offspring(self, ranking: Ranking, count: int) -> Ints:
        settings, shape, rng = self.settings, self.space.shape, self.rng
        members: Any = self.state.members
        children = members[tournaments(ranking, count, rng, settings.tournament_size)]
        mated = min(count, round(settings.crossover_share * settings.population_size))
        crossed = rng.binomial(mated, settings.crossover_rate)
        donors = members[tournaments(ranking, crossed, rng, settings.tournament_size)]
        trees.cross(children[:crossed], donors, shape, settings.crossover == "one-point", rng)
        regrown_count = round((count - mated) * settings.subtree_mutation_share)
        regrown, altered = np.split(children[mated:], [regrown_count])
        trees.mutate_subtrees(regrown, shape, 0.5, rng)
        trees.mutate_points(altered, shape, settings.mutation_rate, rng)
        return np.asarray(children)
