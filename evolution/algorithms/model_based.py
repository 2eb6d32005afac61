"""Algorithm 2 of X. Li's thesis, made of a way of selecting and models of links and values."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, NamedTuple, TypeVar, cast

import numpy as np

from pmbgnp.common.errors import InputError
from pmbgnp.evolution.algorithms.base import Part
from pmbgnp.evolution.algorithms.generational import GraphGenerational, GraphSettings, Modelled
from pmbgnp.evolution.algorithms.problems import PathProblem
from pmbgnp.evolution.algorithms.selection import Ranking, truncation
from pmbgnp.evolution.algorithms.settings import Share
from pmbgnp.evolution.models import links
from pmbgnp.evolution.models.labelled import Model
from pmbgnp.evolution.programs.graphs import Floats, Graphs, Ints
from pmbgnp.sim.paths import Paths

_PASSAGES_AT_ONCE = 4_000_000  # 32 MB


class ModelSettings(GraphSettings, frozen=True, kw_only=True):
    selected_share: Share = 0.5  # N / M
    model_floor: Share = 0.0  # the share of links drawn uniformly; not in the thesis


Settings = TypeVar("Settings", bound=ModelSettings)


class Evidence(NamedTuple):
    """What a model may learn from one generation."""

    links: Ints  # (members, nodes, branches): the node that each branch leads to
    ranking: Ranking
    selected: Ints  # members
    generation: int
    replay: Callable[[Ints], Iterator[tuple[Ints, Paths]]]  # batches of members, and their paths


class LinkModel(Part[Settings], ABC):
    """A rule that updates the probabilities of links, and draws from them."""

    needs_visits = True  # the branches that members took; counting them costs a little time
    measures: tuple[str, ...] = ()  # its attributes that are logged for each generation

    @abstractmethod
    def updated(self, model: Floats, evidence: Evidence) -> Floats:
        """Give the next P[node, branch, target], with rows that sum to 1 and no self-links."""

    def sample(self, model: Floats, count: int) -> Ints:
        model = links.smooth(model, self.layout.uniform_model, self.settings.model_floor)
        return links.sample(model, self.layout.nodes.branches, count, self.rng)


class ValueModel(Part[Settings]):
    """The members' thresholds and speeds. This base keeps those of the layout."""

    def start(self) -> None:
        self.positions: Floats = np.zeros((self.settings.population_size, 0))

    def values(self, positions: Floats) -> Floats | None:
        return None

    def gaussians(self) -> tuple[Floats, ...]:
        """Give each node's mean value and its deviation, or nothing if values do not evolve."""
        return ()

    def watch(self, batch: Ints, links: Ints, paths: Paths) -> None:
        """Learn from the paths of members that the link model replays."""

    def renew(self, evidence: Evidence, count: int) -> None:
        """Keep the elites' values, and draw those of `count` offspring."""


class ModelBased(GraphGenerational[Settings, Modelled]):
    """Selects members, updates the models and draws offspring. A variant names its parts."""

    settings_type: ClassVar[Any] = ModelSettings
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

    def offspring(self, ranking: Ranking, count: int) -> Ints:
        evidence = self._evidence(ranking)
        self.state.model = self._updated(self.state.model, evidence)
        offspring = self.links.sample(self.state.model, count)
        self.values.renew(evidence, count)
        return offspring

    def model(self) -> Model:
        rows, gaussians = self.state.model[self.layout.nodes.branches], self.values.gaussians()
        return Model(rows, *self.layout.labels(bool(gaussians)), *gaussians)

    def _updated(self, model: Floats, evidence: Evidence) -> Floats:
        """Apply the link model's rule, and check the result, since the kernel that draws cannot."""
        updated, name = (
            np.asarray(self.links.updated(model, evidence), float),
            self.link_model.__name__,
        )
        if updated.shape != model.shape:
            raise InputError(
                f"{name}.updated must give an array of the model's shape, {model.shape}"
            )
        if not (updated.min() >= 0 and np.abs(updated.sum(axis=-1) - 1).max() < 1e-4):
            raise InputError(f"{name}.updated must give probabilities, in rows that sum to 1")
        return np.ascontiguousarray(updated)

    def _evidence(self, ranking: Ranking) -> Evidence:
        selected = self.select(ranking, ranking.count_of(self.settings.selected_share), self.rng)
        return Evidence(self.state.members, ranking, selected, self.state.generation, self._replay)

    def _replay(self, which: Ints) -> Iterator[tuple[Ints, Paths]]:
        """Play these members' first trial again, in batches, so that no run stores every path.

        The thesis gives no order. The best come last here, so that they have the last word.
        """
        if not hasattr(self.task, "paths"):
            raise InputError("this algorithm plays trials by itself; give evolve a Task instead")
        task = cast(PathProblem, self.task)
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
