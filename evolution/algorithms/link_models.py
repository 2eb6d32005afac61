"""What all variants of PMBGNP share: Algorithm 2 of X. Li's thesis, with the model left open."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, TypeVar

import numpy as np
from msgspec import Meta
from pmbgnp.evolution.algorithms.base import Share
from pmbgnp.evolution.algorithms.generational import (
    GraphGenerational,
    GraphSettings,
    Population,
    Ranking,
)
from pmbgnp.evolution.models import links
from pmbgnp.evolution.programs.graphs import Floats, Ints

TransitionWeight = Annotated[float, Meta(ge=0, le=1e6)]


class ModelSettings(GraphSettings, frozen=True, kw_only=True):
    selected_share: Share = 0.5  # N / M
    model_floor: Share = 0.0  # the share of links drawn uniformly; not in the thesis


@dataclass
class Modelled(Population):
    model: Floats


Settings = TypeVar("Settings", bound=ModelSettings)
State = TypeVar("State", bound=Modelled)


class LinkModelling(GraphGenerational[Settings, State]):
    measures: tuple[str, ...] = ("sum_o",)

    @cached_property
    def uniform(self) -> Floats:
        return links.uniform_model(*self.layout.nodes.branches.shape)

    def _first_population(self) -> dict[str, Any]:
        return super()._first_population() | {"model": self.uniform}

    def _offspring(self, ranking: Ranking, count: int) -> Ints:
        self.state.model = self._next_model(ranking)
        return self._sample(self.state.model, count)

    def _sample(self, model: Floats, count: int) -> Ints:
        model = links.smooth(model, self.uniform, self.settings.model_floor)
        return links.sample(model, self.layout.nodes.branches, count, self.rng)

    def _counts(self, ranking: Ranking, which: Ints, weights: Floats | None = None) -> Floats:
        """The sums of Eq. 2.5, with visits per trial, for variants that have its two settings."""
        settings: Any = self.settings
        weights = np.ones(len(which)) if weights is None else weights
        per_visit = settings.transition_weight / ranking.trials
        members = self.state.members
        return links.tally(members, ranking.visits, which, weights, per_visit, settings.used_only)

    def _measure(self) -> tuple[float, ...]:
        return (links.zero_count(self.state.model, self.layout.nodes.branches),)

    @abstractmethod
    def _next_model(self, ranking: Ranking) -> Floats: ...
