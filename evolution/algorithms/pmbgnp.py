"""Probabilistic Model Building GNP: Algorithm 2 of X. Li's thesis (Waseda University, 2013).

The defaults depart from Table 3.3 (N / M = 0.5, η = 0.04, α = 0.1), with which it hardly learns
here: half of an early population is mostly ties, and visit counts favour idle loops.
"""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from evolution.algorithms import links
from evolution.algorithms.base import Share
from evolution.algorithms.generational import Generational, GenerationalSettings, Population
from evolution.graphs import Floats, Ints


class PmbgnpSettings(GenerationalSettings, frozen=True, kw_only=True):
    selected_share: Share = 0.1  # N / M
    transition_weight: Annotated[float, Meta(ge=0, le=1e6)] = 0.0  # η; 0 is Method 1
    smoothing: Share = 0.7  # α


@dataclass
class ModelledPopulation(Population):
    model: Floats


class Pmbgnp(Generational[PmbgnpSettings, ModelledPopulation]):
    def _start(self) -> ModelledPopulation:
        model = links.uniform_model(self.layout.size)
        return ModelledPopulation(**vars(self._first_population()), model=model)

    def _offspring(self, ranked_links: Ints, visits: Floats, count: int) -> Ints:
        settings = self.settings
        best = slice(max(1, round(settings.selected_share * settings.population_size)))
        estimated = links.count_model(ranked_links[best], visits[best], settings.transition_weight)
        self.state.model = links.smooth(estimated, self.state.model, settings.smoothing)
        return links.sample(self.state.model, count, self.rng)
