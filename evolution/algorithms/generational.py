"""The loop of the thesis: score a whole population, keep its elites, and breed the rest."""

from abc import abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, TypeVar, cast

import numpy as np
from msgspec import Meta

from pmbgnp.common.errors import InputError
from pmbgnp.evolution.algorithms import base
from pmbgnp.evolution.algorithms.base import Algorithm, Count, Generation, Trials
from pmbgnp.evolution.algorithms.problems import ExpressionProblem, GraphProblem
from pmbgnp.evolution.algorithms.selection import Ranking
from pmbgnp.evolution.models import trees
from pmbgnp.evolution.programs.graphs import Floats, Graphs, Ints
from pmbgnp.evolution.programs.layout import Layout, LayoutSettings
from pmbgnp.evolution.programs.trees import DecisionTrees, TreeShapeSettings, TreeSpace
from pmbgnp.evolution.tasks.base import Scores

Elites = Annotated[int, Meta(ge=0)]


def _check_elites(settings: "GraphSettings | TreeSettings") -> None:
    if settings.elites >= settings.population_size:
        raise InputError(f"population_size must be larger than elites, which is {settings.elites}")


class GraphSettings(LayoutSettings, frozen=True, kw_only=True):
    population_size: Count = 300
    elites: Elites = 1
    trials: Trials = 1  # per individual, where trials differ
    newer_wins_ties: bool = False  # lets the population drift across a plateau

    def __post_init__(self) -> None:
        _check_elites(self)


class TreeSettings(TreeShapeSettings, frozen=True, kw_only=True):
    population_size: Count = 300
    elites: Elites = 1
    trials: Trials = 1
    newer_wins_ties: bool = False

    def __post_init__(self) -> None:
        _check_elites(self)


@dataclass
class Population:
    members: Ints  # each one's links, or its tree; the elites come first
    leaders: Graphs = field(default_factory=lambda: np.zeros(0))  # the last generation's best
    generation: int = 0


@dataclass(kw_only=True)
class Modelled(Population):
    model: Floats


Settings = TypeVar("Settings", bound=GraphSettings | TreeSettings)
State = TypeVar("State", bound=Population)


class Generational(Algorithm[Settings, State]):
    def candidates(self) -> Graphs:
        return self.state.leaders if self.state.generation else self._ask()[0]

    def _ask(self) -> tuple[Graphs, int]:
        return self.programs(slice(None)), self.settings.trials

    def _tell(self, scores: Scores) -> Generation:
        fitness = scores.fitness.mean(axis=1)
        order = base.best_first(fitness)
        if self.settings.newer_wins_ties:
            order = len(order) - 1 - base.best_first(fitness[::-1])
        self.state.leaders = self.programs(order[: base.CANDIDATES])
        ranking = Ranking(order, fitness, scores.visits, scores.fitness.shape[1])
        self.state.members = self._next_members(ranking)
        self.state.generation += 1
        return Generation(float(fitness.max()), float(fitness.mean()), self._measure())

    def _next_members(self, ranking: Ranking) -> Ints:
        elites = self.state.members[ranking.order[: self.settings.elites]]
        offspring = self._offspring(ranking, self.settings.population_size - len(elites))
        return np.concatenate([elites, self._legal(offspring)])

    def _measure(self) -> tuple[float, ...]:
        return ()

    def _legal(self, members: Ints) -> Ints:
        return members

    @abstractmethod
    def programs(self, which: Ints | slice) -> Graphs: ...

    @abstractmethod
    def _offspring(self, ranking: Ranking, count: int) -> Ints: ...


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
        return self._legal(np.concatenate([given, others]))

    def _legal(self, members: Ints) -> Ints:
        return self.layout.without_timeless_cycles(members, self.rng)

    def programs(self, which: Ints | slice) -> Graphs:
        return self.layout.graphs(self.state.members[which])


class TreeGenerational(Generational[OfTrees, State]):
    @cached_property
    def space(self) -> TreeSpace:
        if not getattr(self.task, "symbols", None):
            return DecisionTrees(cast(GraphProblem, self.task).signature, self.settings)
        task = cast(ExpressionProblem, self.task)
        return TreeSpace(list(task.symbols.values()), self.settings, task.deepest)

    def _first_members(self) -> Any:
        return self._sample(self.space.prior, self.settings.population_size)

    def _sample(self, model: Floats, count: int) -> Any:
        return trees.sample(model.cumsum(axis=-1), count, self.space.shape, self.rng)

    def programs(self, which: Ints | slice) -> Graphs:
        return self.space.programs(np.asarray(self.state.members[which], np.int16))
