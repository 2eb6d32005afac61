"""Racing PMBGNP: this project's own variant for noisy tasks. docs/algorithms.md gives the reasons.

A generation is a race of several rounds, each giving fewer graphs more trials. The model learns
from the winners, counting only what they used. Offspring are samples of the model, or elites with
a few parts changed.
"""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from evolution import mutations
from evolution.algorithms import links
from evolution.algorithms.base import (
    Algorithm,
    Count,
    Generation,
    Share,
    Trials,
    best_first,
)
from evolution.graphs import BRANCHES, Floats, Graphs, Ints
from evolution.layout import LayoutSettings, NodeCount
from evolution.tasks.base import Scores
from evolution.walks import reachable

Genomes = NDArray[Any]  # `links`, and each value's position on its grid, from 0 to 1
Rounds = Annotated[tuple[Trials, ...], Meta(min_length=1, max_length=8)]

_WIDE, _NARROW = 0.15, 0.03  # the first and the least deviation of a position


class RacingSettings(LayoutSettings, frozen=True, kw_only=True):
    population_size: Count = 600
    elite_share: Share = 0.04  # these survive, and the model learns from them
    processing_nodes: NodeCount = 24
    instant_nodes: bool = True  # judgments and half the actions take no time, if the task allows
    round_trials: Rounds = (1, 3, 8, 24)
    learning_rate: Share = 0.5
    model_floor: Share = 0.005  # the share of links drawn uniformly
    sample_share: Share = 0.1  # offspring drawn whole from the model
    revalue_share: Share = 0.15  # offspring with an elite's links and the model's values
    mutate_again: Annotated[float, Meta(ge=0, le=0.95)] = 0.7
    node_cost: Annotated[float, Meta(ge=0, le=1e6)] = 0.0002  # fitness paid for each node
    heats: Annotated[int, Meta(ge=0, le=100)] = 5  # fresh starts, whose winners then race on
    heat_generations: Annotated[int, Meta(ge=1)] = 170


@dataclass
class RacingState:
    model: Floats
    means: Floats  # of each node's position
    deviations: Floats
    elites: Genomes
    champions: Genomes  # of the heats so far
    generation: int
    population: Genomes  # the elites come first
    racers: Ints  # those still in this generation's race
    round: int
    trials: int  # so far, for each racer
    totals: Floats
    visits: Ints
    population_mean: float


class RacingPmbgnp(Algorithm[RacingSettings, RacingState]):
    def candidates(self) -> Graphs:
        state = self.state
        known = np.concatenate([state.elites, state.champions])
        return self._graphs(known if len(known) else state.population[state.racers])

    def _start(self) -> RacingState:
        layout = self.layout
        if self.settings.instant_nodes and layout.signature.allows_instant_nodes:
            layout.make_instant()
        self._nodes = mutations.Nodes(layout.functions, layout.times, layout.branches)
        self._uniform = links.uniform_model(layout.size)
        self._elite_count = max(1, round(self.settings.elite_share * self.settings.population_size))
        shape = [("links", "i2", (layout.size, BRANCHES)), ("positions", "f8", (layout.size,))]
        none, nothing = np.zeros(0, np.dtype(shape, align=True)), np.zeros(0, int)
        self.state = RacingState(
            *self._blank_model(), none, none, 0, none, nothing, 0, 0, np.zeros(0), nothing, 0.0
        )
        self._breed(np.zeros((0, layout.size, BRANCHES), np.int64))
        return self.state

    def _blank_model(self) -> tuple[Floats, Floats, Floats]:
        return self._uniform, self.layout.positions, np.full(self.layout.size, _WIDE)

    def _graphs(self, genomes: Genomes) -> Graphs:
        return self.layout.graphs(genomes["links"], genomes["positions"])

    def _ask(self) -> tuple[Graphs, int]:
        state = self.state
        return self._graphs(state.population[state.racers]), self._rounds()[state.round]

    def _rounds(self) -> tuple[int, ...]:
        """Without noise one round settles the race. Heats leave out the last and dearest."""
        rounds = self.settings.round_trials
        if self._distinct_trials:
            return rounds[:1]
        return rounds[:-1] or rounds if self._in_heats() else rounds

    def _in_heats(self) -> bool:
        return self.state.generation < self.settings.heats * self.settings.heat_generations

    def _tell(self, scores: Scores) -> Generation | None:
        state = self.state
        state.totals[state.racers] += scores.fitness.sum(axis=1)
        state.visits[state.racers] += scores.visits
        state.trials += scores.fitness.shape[1]
        if state.round == 0:
            state.population_mean = float(scores.fitness.mean())
        fitness = state.totals[state.racers] / state.trials
        sizes = reachable(self._graphs(state.population[state.racers]), self.layout.signature).sum(
            1
        )
        ranked = state.racers[best_first(fitness - self.settings.node_cost * sizes)]
        state.round += 1
        if state.round < len(self._rounds()):
            # A third go on. One unlucky trial does not put an elite out.
            survivors = ranked[: max(len(ranked) // 3, self._elite_count)]
            spared = len(state.elites) if state.round == 1 else min(2, len(state.elites))
            state.racers = np.union1d(survivors, np.arange(spared))
            return None
        winners = ranked[: self._elite_count]
        state.elites, visits = state.population[winners], state.visits[winners]
        self._learn(visits > 0)
        ends_heat = (
            self._in_heats() and (state.generation + 1) % self.settings.heat_generations == 0
        )
        state.generation += 1
        self._breed(self._end_heat() if ends_heat else visits)
        return Generation(float(fitness.max()), state.population_mean)

    def _learn(self, taken: NDArray[np.bool_]) -> None:
        """Eq. 2.4 and 2.7, weighted by log rank, on the branches taken. The rest drift back."""
        state, rate = self.state, self.settings.learning_rate
        ranks = np.arange(1, len(taken) + 1)
        weights = np.log((len(taken) + 0.5) / ranks)[:, None]
        estimated = links.estimate(state.elites["links"], weights[..., None] * taken, self._uniform)
        state.model = links.smooth(estimated, state.model, 1 - rate)
        # Values follow at half the rate, since their mean is what averages the noise away.
        weights = weights * taken.any(axis=-1)
        unused = ~weights.any(axis=0)
        weights /= weights.sum(axis=0) + unused
        positions = state.elites["positions"]
        spread = np.sqrt((weights * (positions - state.means) ** 2).sum(axis=0))
        means = np.where(unused, self.layout.positions, (weights * positions).sum(axis=0))
        deviations = np.where(unused, _WIDE, np.maximum(spread, _NARROW))
        state.means = links.smooth(means, state.means, 1 - rate / 2)
        state.deviations = links.smooth(deviations, state.deviations, 1 - rate / 2)

    def _end_heat(self) -> Ints:
        """Start afresh, or at last with all the champions. Returns the elites' visits."""
        state = self.state
        share = max(1, self._elite_count // self.settings.heats)
        state.champions = np.concatenate([state.champions, state.elites[:share]])
        state.model, state.means, state.deviations = self._blank_model()
        state.elites = state.champions[: 0 if self._in_heats() else self.settings.population_size]
        alive = reachable(self._graphs(state.elites), self.layout.signature)
        return (alive[..., None] & self.layout.branches).astype(np.int64)

    def _breed(self, elite_visits: Ints) -> None:
        state, settings, rng = self.state, self.settings, self.rng
        count = settings.population_size - len(state.elites)
        model = links.smooth(state.model, self._uniform, settings.model_floor)
        new_links = np.ascontiguousarray(links.sample(model, count, rng))
        noise = rng.standard_normal((count, self.layout.size))
        positions = np.clip(state.means + state.deviations * noise, 0, 1)
        # Three kinds of offspring, in this order: mutants, revalued elites, samples as they are.
        copies = round(count * (1 - settings.sample_share)) if len(state.elites) else 0
        mutants = max(0, copies - round(count * settings.revalue_share))
        parents = rng.integers(len(state.elites), size=copies)
        drawn = new_links[:mutants].copy(), positions[:mutants].copy()
        new_links[:copies] = state.elites["links"][parents]
        positions[:mutants] = state.elites["positions"][parents[:mutants]]
        visits = elite_visits[parents[:mutants]]
        children = mutations.Child(
            new_links[:mutants], positions[:mutants], visits.sum(axis=-1) > 0, visits, *drawn
        )
        mutations.mutate(children, self._nodes, settings.mutate_again, rng)
        spare = rng.choice(np.flatnonzero(self.layout.times), new_links.shape)
        mutations.make_steps_end(new_links, self._nodes, spare)
        offspring = np.zeros(count, state.elites.dtype)
        offspring["links"], offspring["positions"] = new_links, positions
        state.population = np.concatenate([state.elites, offspring])
        state.racers = np.arange(settings.population_size)
        state.totals = np.zeros(settings.population_size)
        state.visits = np.zeros(state.population["links"].shape, np.int64)
        state.round = state.trials = 0
