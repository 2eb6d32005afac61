"""The loop of the thesis: score a whole population, keep its elites, and breed the rest."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, TypeVar

import numpy as np
from msgspec import Meta

from controllers.gnp_controller.runtime.documents import InputError
from evolution.algorithms.base import (
    Algorithm,
    Count,
    Generation,
    Trials,
    best_first,
)
from evolution.graphs import Floats, Graphs, Ints
from evolution.layout import LayoutSettings
from evolution.tasks.base import Scores

_CANDIDATES = 16


class GenerationalSettings(LayoutSettings, frozen=True, kw_only=True):
    population_size: Count = 300
    elites: Annotated[int, Meta(ge=0)] = 1
    trials: Trials = 6  # per individual, where trials differ

    def __post_init__(self) -> None:
        if self.elites >= self.population_size:
            raise InputError(f"population_size must be larger than elites, which is {self.elites}")


@dataclass
class Population:
    graphs: Graphs
    leaders: Graphs  # the best of the last generation


Settings = TypeVar("Settings", bound=GenerationalSettings)
State = TypeVar("State", bound=Population)


class Generational(Algorithm[Settings, State]):
    def candidates(self) -> Graphs:
        return self.state.leaders

    def _first_population(self) -> Population:
        given = self.layout.given_links(self.rng)
        others = self.layout.random_links(self.settings.population_size - len(given), self.rng)
        graphs = self._graphs(np.concatenate([given, others]))
        return Population(graphs, graphs)

    def _graphs(self, links: Ints) -> Graphs:
        return self.layout.graphs(self.layout.with_steps_that_end(links, self.rng))

    def _ask(self) -> tuple[Graphs, int]:
        return self.state.graphs, self.settings.trials

    def _tell(self, scores: Scores) -> Generation:
        fitness = scores.fitness.mean(axis=1)
        order = best_first(fitness)
        ranked = self.state.graphs[order]
        visits = scores.visits[order] / scores.fitness.shape[1]
        elites = self.settings.elites
        offspring = self._offspring(ranked["links"], visits, len(ranked) - elites)
        self.state.graphs = np.concatenate([ranked[:elites], self._graphs(offspring)])
        self.state.leaders = ranked[:_CANDIDATES]
        return Generation(float(fitness.max()), float(fitness.mean()))

    @abstractmethod
    def _offspring(self, ranked_links: Ints, visits: Floats, count: int) -> Ints:
        """The links of `count` new graphs. The parents come best first, with visits per trial."""
