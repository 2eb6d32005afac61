"""Algorithm 2 of X. Li's thesis, made of a way of selecting and models of links and values."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from pmbgnp.evolution.algorithms.base import Part
from pmbgnp.evolution.algorithms.generational import GraphGenerational, GraphSettings, Modelled
from pmbgnp.evolution.algorithms.problems import PathProblem
from pmbgnp.evolution.algorithms.selection import Ranking, truncation
from pmbgnp.evolution.algorithms.settings import Share
from pmbgnp.evolution.models import links
from pmbgnp.evolution.programs.graphs import Floats, Graphs, Ints
from pmbgnp.sim.paths import Paths

_PASSAGES_AT_ONCE = 4_000_000  # 32 MB


class ModelSettings(GraphSettings, frozen=True, kw_only=True):
    selected_share: Share = 0.5  # N / M
    model_floor: Share = 0.0  # the share of links drawn uniformly; not in the thesis


Settings = TypeVar("Settings", bound=ModelSettings)


class Evidence(NamedTuple):
    """What a model may learn from one generation."""

    links: Ints  # by member
    ranking: Ranking
    selected: Ints
    generation: int
    replay: Callable[[Ints], Iterator[tuple[Ints, Paths]]]  # batches of members, and their paths


class LinkModel(Part[Settings], ABC):
    """A rule that updates the probabilities of links, and draws from them."""

    needs_visits = False
    measures: tuple[str, ...] = ()  # its attributes that are logged for each generation

    @abstractmethod
    def updated(self, model: Floats, evidence: Evidence) -> Floats: ...

    def sample(self, model: Floats, count: int) -> Ints:
        model = links.smooth(model, self.layout.uniform_model, self.settings.model_floor)
        return links.sample(model, self.layout.nodes.branches, count, self.rng)


class ValueModel(Part[Settings]):
    """The members' thresholds and speeds. This base keeps those of the layout."""

    def start(self) -> None:
        self.positions: Floats = np.zeros((self.settings.population_size, 0))

    def values(self, positions: Floats) -> Floats | None:
        return None

    def watch(self, batch: Ints, links: Ints, paths: Paths) -> None:
        """Learn from the paths of members that the link model replays."""

    def renew(self, evidence: Evidence, count: int) -> None:
        """Keep the elites' values, and draw those of `count` offspring."""


class ModelBased(GraphGenerational[Settings, Modelled]):
    """Selects members, updates the models and draws offspring. A variant names its parts."""

    select = staticmethod(truncation)
    link_model: type[LinkModel[Any]]
    value_model: type[ValueModel[Any]] = ValueModel

    def _start(self) -> Modelled:
        self.links = self.link_model(self.settings, self.layout, self.rng)
        self.values = self.value_model(self.settings, self.layout, self.rng)
        self.parts = self.links, self.values
        self.counting, self.measures = self.links.needs_visits, ("sum_o", *self.links.measures)
        return Modelled(self._first_members(), model=self.layout.prior(self.settings.given_share))

    @property
    def positions(self) -> Floats:
        return self.values.positions

    def _decoded(self, members: Ints, positions: Floats) -> Graphs:
        return self.layout.graphs(members, self.values.values(positions))

    def _offspring(self, ranking: Ranking, count: int) -> Ints:
        evidence = self._evidence(ranking)
        self.state.model = self.links.updated(self.state.model, evidence)
        offspring = self.links.sample(self.state.model, count)
        self.values.renew(evidence, count)
        return offspring

    def _evidence(self, ranking: Ranking) -> Evidence:
        selected = self.select(ranking, ranking.count_of(self.settings.selected_share), self.rng)
        return Evidence(self.state.members, ranking, selected, self.state.generation, self._replay)

    def _replay(self, which: Ints) -> Iterator[tuple[Ints, Paths]]:
        """Play these members' first trial again, in batches, so that no run stores every path.

        The thesis gives no order. The best come last here, so that they have the last word.
        """
        task = cast(PathProblem, self.task)  # only algorithms that ask for one get here
        seeds = self.seeds(task.distinct_trials or 1)
        size = max(1, _PASSAGES_AT_ONCE // (task.path_capacity * len(seeds)))
        for first in range(0, len(which), size):
            batch = which[::-1][first : first + size]
            paths, steps = task.paths(self.programs(batch), seeds)
            self.own_steps += steps
            self.values.watch(batch, self.state.members[batch], paths)
            yield batch, paths

    def _measure(self) -> tuple[float, ...]:
        zeros = links.zero_count(self.state.model, self.layout.nodes.branches)
        return zeros, *(getattr(self.links, name) for name in self.links.measures)
