"""Racing PMBGNP: this project's own variant for noisy tasks. docs/algorithms.md gives the reasons.

A generation is a race of several rounds, each giving fewer graphs more trials. The model learns
from the winners, counting only what they used. Offspring are samples of the model, or elites with
a few parts changed.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta
from pmbgnp.evolution.algorithms.base import Algorithm, Count, Generation, Share, Trials
from pmbgnp.evolution.algorithms.racing import mutations
from pmbgnp.evolution.algorithms.racing.edits import Child
from pmbgnp.evolution.algorithms.racing.lexicase import specialists
from pmbgnp.evolution.models import links
from pmbgnp.evolution.programs.graphs import Floats, Graphs, Ints
from pmbgnp.evolution.programs.layout import Layout, LayoutSettings, NodeCount
from pmbgnp.evolution.programs.walks import reachable
from pmbgnp.evolution.tasks.base import Scores

_WIDE, _NARROW = 0.15, 0.03  # the first and the least deviation of a value's position
_MOST_DOUBLINGS = 3
_OVERSIZE_COST = 20  # times `node_cost`; it grows with the trials


class RacingSettings(LayoutSettings, frozen=True, kw_only=True):
    processing_nodes: NodeCount = 24
    instant_nodes: bool = True
    population_size: Count = 600
    elite_share: Share = 0.08  # these survive, and the model learns from them
    specialist_share: Share = 0.0  # of elites, chosen by lexicase where a task has separate cases
    round_trials: Annotated[tuple[Trials, ...], Meta(min_length=1, max_length=8)] = (1, 2, 6, 16)
    doubling_generations: Annotated[int, Meta(ge=1)] = 600  # later rounds double their trials
    heats: Annotated[int, Meta(ge=1, le=100)] = 1  # fresh starts, whose best then meet in a final
    heat_generations: Annotated[int, Meta(ge=1)] = 80
    learning_rate: Share = 0.5
    model_floor: Share = 0.005  # the share of links drawn uniformly
    sample_share: Share = 0.1  # offspring drawn whole from the model
    revalue_share: Share = 0.15  # offspring with an elite's links and the model's values
    mutate_again: Annotated[float, Meta(ge=0, le=0.95)] = 0.75
    node_cost: Annotated[float, Meta(ge=0, le=1e6)] = 0.0002  # fitness paid for each node
    node_limit: Count = 1_000  # nodes beyond this cost far more


@dataclass
class RacingState:
    # The model: links, and each value's position on its grid, from 0 to 1.
    model: Floats
    means: Floats
    deviations: Floats
    # The population, with the elites first.
    links: Ints
    positions: Floats
    sizes: Ints  # reachable nodes
    elites: int
    generation: int
    # The race.
    racers: Ints
    totals: Floats
    visits: Ints
    # The best of the heats so far.
    finalist_links: Ints
    finalist_positions: Floats
    heat: int = 1
    round: int = 0
    trials: int = 0  # so far, for each racer
    population_mean: float = 0.0


class RacingPmbgnp(Algorithm[RacingSettings, RacingState]):
    measures = ("sum_o",)
    counting = True

    def candidates(self) -> Graphs:
        state = self.state
        finalists = self.layout.graphs(
            state.finalist_links, self.layout.grid_values(state.finalist_positions)
        )
        leaders = self._graphs(np.arange(state.elites) if state.elites else state.racers)
        return np.concatenate([finalists, leaders], dtype=leaders.dtype)

    def _start(self) -> RacingState:
        self.layout = Layout(
            self.task.signature, self.settings, self.task.given_graph, start_node=True
        )
        self._uniform = links.uniform_model(*self.layout.nodes.branches.shape)
        return self._start_heat()

    def _start_heat(self) -> RacingState:
        layout = self.layout
        given = layout.given_links(self.rng)
        used = reachable(layout.graphs(given), layout.signature)  # all that is known before a trial
        used[:, -1] = True
        self.state = RacingState(
            model=self._uniform,
            means=layout.positions,
            deviations=np.full(layout.size, _WIDE),
            links=given,
            positions=np.tile(layout.positions, (len(given), 1)),
            sizes=np.zeros(0, int),
            elites=0,
            generation=0,
            racers=np.zeros(0, int),
            totals=np.zeros(0),
            visits=(used[..., None] & layout.nodes.branches).astype(np.int64),
            finalist_links=given[:0],
            finalist_positions=np.zeros((0, layout.size)),
        )
        self._breed(np.arange(len(given)))
        return self.state

    def _graphs(self, which: Ints) -> Graphs:
        values = self.layout.grid_values(self.state.positions[which])
        return self.layout.graphs(self.state.links[which], values)

    def _ask(self) -> tuple[Graphs, int]:
        state, settings = self.state, self.settings
        if state.round == len(settings.round_trials):  # the final, in which few race
            return self._graphs(state.racers), settings.population_size
        trials = settings.round_trials[state.round] * (self._growth() if state.round else 1)
        return self._graphs(state.racers), round(trials)

    def _growth(self) -> float:
        """As the gains left to find shrink, telling them from luck takes more trials."""
        doublings = self.state.generation / self.settings.doubling_generations
        return float(2 ** min(doublings, _MOST_DOUBLINGS))

    def _ranked(self, fitness: Floats) -> Ints:
        """The racers, by their fitness less the cost of their nodes."""
        racers, sizes = self.state.racers, self.state.sizes[self.state.racers]
        excess = np.maximum(sizes - self.settings.node_limit, 0)
        charged = sizes + _OVERSIZE_COST * self._growth() * excess
        # Where the scale of the scores is not known, the leader's lead stands for it.
        unit = self.task.score_unit or fitness.max() - np.median(fitness)
        merit = fitness - self.settings.node_cost * unit * charged
        # Of equals the smaller wins. Without noise the newer is next, to drift across plateaus.
        age = -racers if self.task.distinct_trials else racers
        return np.asarray(racers[np.lexsort((age, self.settings.node_cost * charged, -merit))])

    def _tell(self, scores: Scores) -> Generation | None:
        state, settings = self.state, self.settings
        state.totals[state.racers] += scores.fitness.sum(axis=1)
        state.visits[state.racers if state.round else slice(None)] += scores.visits
        state.visits[:, -1, 0] = 1  # every graph uses its start node
        state.trials += scores.fitness.shape[1]
        if state.round == 0:
            state.population_mean = float(scores.fitness.mean())
        fitness = state.totals[state.racers] / state.trials
        ranked = self._ranked(fitness)
        elite_count = max(1, round(settings.elite_share * settings.population_size))
        state.round += 1
        # Without noise, one round settles the race.
        if state.round < len(settings.round_trials) and not self.task.distinct_trials:
            # A third go on. One unlucky trial does not put an elite out.
            spared = state.elites if state.round == 1 else min(2, state.elites)
            state.racers = np.union1d(
                ranked[: max(len(ranked) // 3, elite_count)], np.arange(spared)
            )
            return None
        winners = ranked[:elite_count]
        if scores.parts is not None and (count := round(settings.specialist_share * elite_count)):
            parts = scores.parts[np.searchsorted(state.racers, ranked)]
            picks = np.sort(specialists(parts, count, self.rng))
            winners = np.append(winners[: max(1, elite_count - count)], ranked[picks])[:elite_count]
        self._learn(winners)
        self._breed(winners)
        state.generation += 1
        zeros = links.zero_count(state.model, self.layout.nodes.branches)
        if state.generation == settings.heat_generations:
            self._end_heat()
        return Generation(float(fitness.max()), state.population_mean, (zeros,))

    def _end_heat(self) -> None:
        """Start afresh; or, after the last heat, race the best of them all in a final."""
        state, heats = self.state, self.settings.heats
        if state.heat < heats:
            best = slice(max(1, state.elites // heats))
            fresh = self._start_heat()
            fresh.finalist_links = np.concatenate([state.finalist_links, state.links[best]])
            fresh.finalist_positions = np.vstack([state.finalist_positions, state.positions[best]])
            fresh.heat = state.heat + 1
        elif count := min(len(state.finalist_links), len(state.links) - state.elites):
            joined = slice(state.elites, state.elites + count)
            state.links[joined] = state.finalist_links[:count]
            state.positions[joined] = state.finalist_positions[:count]
            state.sizes = self._sizes()
            state.elites += count
            state.racers, state.round = np.arange(state.elites), len(self.settings.round_trials)
            state.finalist_links, state.finalist_positions = state.links[:0], state.positions[:0]

    def _sizes(self) -> Ints:
        graphs = self.layout.graphs(self.state.links)
        return np.asarray(reachable(graphs, self.layout.signature).sum(axis=1))

    def _learn(self, winners: Ints) -> None:
        """Eq. 2.4 and 2.7, weighted by log rank, on the branches taken. The rest drift back."""
        state, rate = self.state, self.settings.learning_rate
        weights = np.log((len(winners) + 0.5) / np.arange(1, len(winners) + 1))
        counts = links.tally(state.links, state.visits, winners, weights, 0.0, True)
        state.model = links.smooth(links.normalised(counts, self._uniform), state.model, 1 - rate)
        # Values follow at half the rate, since their mean is what averages the noise away.
        positions = state.positions[winners]
        weights = weights[:, None] * state.visits[winners].any(axis=-1)
        unused = ~weights.any(axis=0)
        weights /= weights.sum(axis=0) + unused
        spread = np.sqrt((weights * (positions - state.means) ** 2).sum(axis=0))
        means = np.where(unused, self.layout.positions, (weights * positions).sum(axis=0))
        deviations = np.where(unused, _WIDE, np.maximum(spread, _NARROW))
        state.means = links.smooth(means, state.means, 1 - rate / 2)
        state.deviations = links.smooth(deviations, state.deviations, 1 - rate / 2)

    def _breed(self, elites: Ints) -> None:
        state, settings, rng = self.state, self.settings, self.rng
        count = settings.population_size - len(elites)
        model = links.smooth(state.model, self._uniform, settings.model_floor)
        new_links = links.sample(model, self.layout.nodes.branches, count, rng)
        noise = rng.standard_normal((count, self.layout.size), np.float32)
        positions = np.clip(state.means + state.deviations * noise, 0, 1)
        # Three kinds of offspring, in this order: mutants, revalued elites, samples as they are.
        copies = round(count * (1 - settings.sample_share)) if len(elites) else 0
        mutants = max(0, copies - round(count * settings.revalue_share))
        parents = rng.choice(elites, copies)
        drawn = new_links[:mutants].copy(), positions[:mutants].copy()
        new_links[:copies] = state.links[parents]
        positions[:mutants] = state.positions[parents[:mutants]]
        visits = state.visits[parents[:mutants]]
        used = np.einsum("gnb->gn", visits) > 0
        children = Child(new_links[:mutants], positions[:mutants], used, visits, *drawn)
        mutations.mutate(children, self.layout.nodes, settings.mutate_again, rng)
        state.links = np.concatenate(
            [state.links[elites], self.layout.without_timeless_cycles(new_links, rng)]
        )
        state.positions = np.concatenate([state.positions[elites], positions])
        state.elites = len(elites)
        state.racers = np.arange(settings.population_size)
        state.totals = np.zeros(settings.population_size)
        state.visits = np.zeros(state.links.shape, np.int64)
        state.sizes = self._sizes()
        state.round = state.trials = 0
