"""Hybrid PMBGNP (thesis 3.3): several populations, with crossover and mutation on their models."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from pmbgnp.common.errors import InputError
from pmbgnp.evolution.algorithms.base import best_first
from pmbgnp.evolution.algorithms.generational import Elites, Modelled
from pmbgnp.evolution.algorithms.model_based import ModelBased
from pmbgnp.evolution.algorithms.pmbgnp import CountedLinks, PmbgnpSettings
from pmbgnp.evolution.algorithms.selection import Ranking, tournaments
from pmbgnp.evolution.algorithms.settings import Count, Share
from pmbgnp.evolution.models import links
from pmbgnp.evolution.models.labelled import Model
from pmbgnp.evolution.programs.graphs import Floats, Ints


class HybridSettings(PmbgnpSettings, frozen=True, kw_only=True):
    """Settings in which `population_size` and `elites` are totals over all populations."""

    elites: Elites = 6
    populations: Annotated[int, Meta(ge=1, le=50)] = 6  # |R|
    crossover_pairs: Annotated[int, Meta(ge=0)] = 1  # of models; mutation makes the others
    crossover_rate: Share = 0.1  # p_c, per branch
    mutation_rate: Share = 0.01  # p_m, per branch
    tournament_size: Count = 2

    def __post_init__(self) -> None:
        if self.population_size - self.elites < self.populations:
            least = self.elites + self.populations
            raise InputError(f"population_size must be at least elites + populations, {least}")
        if 2 * self.crossover_pairs > self.populations:
            raise InputError(f"crossover_pairs may be at most {self.populations // 2}")
        super().__post_init__()


class HybridPmbgnp(ModelBased[HybridSettings]):
    """Evolves several populations, with their |R| models along a first axis.

    Member m belongs to population m % |R|.
    """

    settings_type = HybridSettings
    link_model = CountedLinks

    def _start(self) -> Modelled:
        state = super()._start()
        state.model = np.stack([state.model] * self.settings.populations)
        return state

    def _next_members(self, ranking: Ranking) -> Ints:
        state, count = self.state, self.settings.populations
        orders = [ranking.order[ranking.order % count == group] for group in range(count)]
        groups = [ranking._replace(order=order) for order in orders]
        models = list(map(self._updated, state.model, map(self._evidence, groups)))
        # The thesis does not say what a model's fitness is; here it is its best member's.
        order = best_first(ranking.fitness[[each.order[0] for each in groups]])
        standing = ranking._replace(order=order)
        parents = tournaments(standing, count, self.rng, self.settings.tournament_size)
        state.model = self._varied(np.stack(models)[parents])
        members = np.empty_like(state.members)
        for group, each in enumerate(groups):
            elites = state.members[each.order[: len(range(group, self.settings.elites, count))]]
            lacking = len(members[group::count]) - len(elites)
            offspring = self.links.sample(state.model[group], lacking)
            members[group::count] = np.concatenate([elites, self._legal(offspring)])
        return members

    def _varied(self, models: Floats) -> Floats:
        pairs, rng = self.settings.crossover_pairs, self.rng
        mothers, fathers, singles = np.split(models, [pairs, 2 * pairs])
        swap = rng.random(mothers.shape[:-1]) < self.settings.crossover_rate
        mothers[swap], fathers[swap] = fathers[swap], mothers[swap]  # Algorithm 3
        hit = rng.random(singles.shape[:-1]) < self.settings.mutation_rate
        others = np.broadcast_to(self.layout.uniform_model, singles.shape)[hit]
        singles[hit] = links.normalised((1 - rng.random(others.shape)) * others, others)  # Alg. 4
        return models

    def model(self) -> Model:
        rows, columns = self.layout.labels(values_evolve=False)
        numbers = range(1, self.settings.populations + 1)
        rows = tuple(f"population {number}, {row}" for number in numbers for row in rows)
        return Model(np.concatenate(self.state.model[:, self.layout.nodes.branches]), rows, columns)

    def _measure(self) -> tuple[float, ...]:
        counts = [links.zero_count(model, self.layout.nodes.branches) for model in self.state.model]
        return (float(np.mean(counts)),)  # as in Fig. 3.6
