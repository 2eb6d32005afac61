"""The loop of the thesis: score a whole population, keep its elites, and breed the rest."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, ClassVar, TypeVar, cast

import numpy as np
from msgspec import Meta

from pmbgnp.common.errors import InputError
from pmbgnp.evolution.algorithms import base
from pmbgnp.evolution.algorithms.problems import ExpressionProblem, GraphProblem
from pmbgnp.evolution.algorithms.raced import Population, RacedAlgorithm
from pmbgnp.evolution.algorithms.selection import Ranking
from pmbgnp.evolution.algorithms.settings import (
    LayoutSettings,
    Share,
    TreeShapeSettings,
    Trials,
)
from pmbgnp.evolution.models import trees
from pmbgnp.evolution.programs.graphs import Floats, Graphs, Ints
from pmbgnp.evolution.programs.layout import Layout
from pmbgnp.evolution.programs.trees import DecisionTrees, TreeSpace

Elites = Annotated[int, Meta(ge=0)]


def _check_elites(settings: "GraphSettings | TreeSettings") -> None:
    if settings.elites >= settings.population_size:
        raise InputError(f"population_size must be larger than elites, which is {settings.elites}")


class GraphSettings(LayoutSettings, frozen=True, kw_only=True):
    elites: Elites = 1
    trials: Trials = 1  # per individual, where trials differ and there is no race
    newer_wins_ties: bool = False  # lets the population drift across a plateau
    given_share: Share = 0.0  # of a given graph's links, that the other first members keep

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_elites(self)


class TreeSettings(TreeShapeSettings, frozen=True, kw_only=True):
    elites: Elites = 1
    trials: Trials = 1
    newer_wins_ties: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_elites(self)


@dataclass(kw_only=True)
class Modelled(Population):
    model: Floats


Settings = TypeVar("Settings", bound=GraphSettings | TreeSettings)
State = TypeVar("State", bound=Population)


class Generational(RacedAlgorithm[Settings, State]):
    @property
    def rounds(self) -> Sequence[int]:
        return self.settings.round_trials or (self.settings.trials,)

    @property
    def elite_count(self) -> int:
        return self.settings.elites

    @property
    def newer_wins_ties(self) -> bool:
        return self.settings.newer_wins_ties

    def _breed(self, ranking: Ranking) -> None:
        self.state.leaders = self.programs(ranking.order[: base.CANDIDATES])
        self.state.members = self._next_members(ranking)

    def _next_members(self, ranking: Ranking) -> Ints:
        elites = self.state.members[ranking.order[: self.settings.elites]]
        offspring = self.offspring(ranking, self.settings.population_size - len(elites))
        if len(elites) + len(offspring) != self.settings.population_size:
            raise InputError("offspring must give as many members as it is asked for")
        return np.concatenate([elites, self._legal(offspring)])

    def _legal(self, members: Ints) -> Ints:
        return members

    @abstractmethod
    def offspring(self, ranking: Ranking, count: int) -> Ints:
        """Give `count` new members, bred from the ranked ones in `self.state.members`."""


OfGraphs = TypeVar("OfGraphs", bound=GraphSettings)
OfTrees = TypeVar("OfTrees", bound=TreeSettings)


class GraphGenerational(Generational[OfGraphs, State]):
    task: GraphProblem

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.task.signature, self.settings, self.task.given_graph)

    def _first_members(self) -> Ints:
        given = self.layout.given_links(self.rng)
        others = self.layout.random_links(self.settings.population_size - len(given), self.rng)
        if len(given) and self.settings.given_share:
            kept = self.rng.random(others.shape) < self.settings.given_share
            others = np.where(kept & self.layout.is_given[:, None], given, others)
        return self._legal(np.concatenate([given, others]))

    def _legal(self, members: Ints) -> Ints:
        size, shape = self.layout.size, self.layout.nodes.branches.shape
        if members.shape[1:] != shape or members.dtype.kind not in "iu":
            raise InputError(f"offspring must be whole numbers, of shape {('count', *shape)}")
        if members.size and not 0 <= members.min() <= members.max() < size:  # kernels check nothing
            raise InputError(f"a link of an offspring is not the number of a node, 0 to {size - 1}")
        return self.layout.without_timeless_cycles(members.astype(np.int16, copy=False), self.rng)

    def _decoded(self, members: Ints, positions: Floats) -> Graphs:
        return self.layout.graphs(members)


class TreeGenerational(Generational[OfTrees, State]):
    needs: ClassVar[tuple[str, ...]] = ()

    @cached_property
    def space(self) -> TreeSpace:
        if not getattr(self.task, "symbols", None):
            problem = cast(GraphProblem, self.task)
            return DecisionTrees(problem.signature, self.settings, problem.given_graph)
        task = cast(ExpressionProblem, self.task)
        return TreeSpace(list(task.symbols.items()), self.settings, task.deepest)

    def _first_members(self) -> Any:
        return self._sample(self.space.prior, self.settings.population_size)

    def _sample(self, model: Floats, count: int) -> Any:
        return trees.sample(model.cumsum(axis=-1), count, self.space.shape, self.rng)

    def _decoded(self, members: Ints, positions: Floats) -> Graphs:
        return self.space.programs(np.asarray(members, np.int16))
