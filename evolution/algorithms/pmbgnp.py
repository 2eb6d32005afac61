"""Probabilistic Model Building GNP: chapter 2 of X. Li's thesis (Waseda University, 2013)."""

from typing import Any, TypeVar

from pmbgnp.evolution.algorithms.base import Share
from pmbgnp.evolution.algorithms.generational import Ranking
from pmbgnp.evolution.algorithms.link_models import (
    LinkModelling,
    Modelled,
    ModelSettings,
    State,
    TransitionWeight,
)
from pmbgnp.evolution.models import links
from pmbgnp.evolution.programs.graphs import Floats


class PmbgnpSettings(ModelSettings, frozen=True, kw_only=True):
    transition_weight: TransitionWeight = 0.04  # η; 0 is Method 1
    smoothing: Share = 0.1  # α
    used_only: bool = False  # count only the branches that a graph took; not in the thesis


Settings = TypeVar("Settings", bound=PmbgnpSettings)


class Counting(LinkModelling[Settings, State]):
    """The variants whose model is a share of counts."""

    def _first_population(self) -> dict[str, Any]:
        self.counting = self.settings.used_only or self.settings.transition_weight > 0
        return super()._first_population()

    def _next_model(self, ranking: Ranking) -> Floats:
        counts = self._counts(ranking, ranking.best(self.settings.selected_share))
        return self._updated(self.state.model, counts)

    def _updated(self, model: Floats, counts: Floats) -> Floats:
        estimated = links.normalised(counts, self.uniform)  # Eq. 2.4 and 2.5
        return links.smooth(estimated, model, self.settings.smoothing)  # Eq. 2.7


class Pmbgnp(Counting[PmbgnpSettings, Modelled]):
    def _start(self) -> Modelled:
        return Modelled(**self._first_population())
