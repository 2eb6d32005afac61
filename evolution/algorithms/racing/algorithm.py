"""Racing PMBGNP: this project's own variant for noisy tasks. docs/algorithms.md gives the reasons.

A generation is a race of several rounds, from whose winners the model learns. A heat is a number
of generations from a fresh start. After the last heat, the best of them all meet in a final.
"""

from dataclasses import dataclass

import numpy as np

from pmbgnp.evolution.algorithms.base import Algorithm, Generation
from pmbgnp.evolution.algorithms.problems import GraphProblem
from pmbgnp.evolution.algorithms.racing import edits, lexicase, mutations
from pmbgnp.evolution.algorithms.racing.model import RacingModel
from pmbgnp.evolution.algorithms.racing.rounds import Rounds
from pmbgnp.evolution.algorithms.racing.settings import RacingSettings
from pmbgnp.evolution.models.links import zero_count
from pmbgnp.evolution.programs.graphs import Floats, Graphs, Ints
from pmbgnp.evolution.programs.layout import LayoutWithStartNode
from pmbgnp.evolution.programs.walks import reachable
from pmbgnp.evolution.tasks.base import Scores

_MOST_DOUBLINGS = 3
_OVERSIZE_COST = 20  # times `node_cost`; it grows with the trials


@dataclass
class RacingState:
    links: Ints  # of the population, with the elites first
    positions: Floats  # of each value on its grid, from 0 to 1
    sizes: Ints  # reachable nodes
    finalist_links: Ints  # of the best of earlier heats
    finalist_positions: Floats
    elites: int = 0
    generation: int = 0  # of this heat
    heat: int = 1


class RacingPmbgnp(Algorithm[RacingSettings, RacingState]):
    task: GraphProblem
    measures = ("sum_o",)
    counting = True

    def candidates(self) -> Graphs:
        state = self.state
        values = self.layout.grid_values(state.finalist_positions)
        finalists = self.layout.graphs(state.finalist_links, values)
        leaders = self._graphs(np.arange(state.elites) if state.elites else self.race.racers)
        return np.concatenate([finalists, leaders], dtype=leaders.dtype)

    def _start(self) -> RacingState:
        self.layout = LayoutWithStartNode(self.task.signature, self.settings, self.task.given_graph)
        return self._start_heat()

    def _graphs(self, which: Ints) -> Graphs:
        values = self.layout.grid_values(self.state.positions[which])
        return self.layout.graphs(self.state.links[which], values)

    def _ask(self) -> tuple[Graphs, int]:
        return self._graphs(self.race.racers), self.race.next_trials(self._growth())

    def _tell(self, scores: Scores) -> Generation | None:
        state, settings, race = self.state, self.settings, self.race
        fitness = race.record(scores)
        ranked = self._ranked(fitness)
        elite_count = max(1, round(settings.elite_share * settings.population_size))
        if race.has_rounds_left and not self.task.distinct_trials:  # no noise: one round
            race.narrow(ranked, elite_count, state.elites)
            return None
        winners = self._winners(ranked, elite_count, scores.parts)
        self.model.learn(state.links, state.positions, race.visits, winners)
        self._breed(winners, race.visits)
        state.generation += 1
        zeros = zero_count(self.model.model, self.layout.nodes.branches)
        if state.generation == settings.heat_generations and state.heat < settings.heats:
            self._next_heat()
        elif state.generation == settings.heat_generations:
            self._start_final()
        return Generation(float(fitness.max()), race.population_mean, (zeros,))

    def _growth(self) -> float:
        """Give the factor on later rounds' trials, which rises as the gains left to find shrink."""
        doublings = self.state.generation / self.settings.doubling_generations
        return float(2 ** min(doublings, _MOST_DOUBLINGS))

    def _ranked(self, fitness: Floats) -> Ints:
        """Give the racers in order of their fitness less the cost of their nodes."""
        racers, sizes = self.race.racers, self.state.sizes[self.race.racers]
        excess = np.maximum(sizes - self.settings.node_limit, 0)
        charged = sizes + _OVERSIZE_COST * self._growth() * excess
        # Where the scale of the scores is not known, the leader's lead stands for it.
        unit = self.task.score_unit or fitness.max() - np.median(fitness)
        net = fitness - self.settings.node_cost * unit * charged
        # Of equals the smaller wins. Without noise the newer is next, to drift across plateaus.
        age = -racers if self.task.distinct_trials else racers
        return np.asarray(racers[np.lexsort((age, self.settings.node_cost * charged, -net))])

    def _winners(self, ranked: Ints, count: int, cases: Floats | None) -> Ints:
        """Give the best racers, of which some are chosen by lexicase if the task has cases."""
        specialists = round(self.settings.specialist_share * count)
        if cases is None or not specialists:
            return ranked[:count]
        by_rank = cases[np.searchsorted(self.race.racers, ranked)]
        picks = np.sort(lexicase.specialists(by_rank, specialists, self.rng))
        return np.append(ranked[: max(1, count - specialists)], ranked[picks])[:count]

    def _breed(self, elites: Ints, visits: Ints) -> None:
        """Fill the population with mutants, revalued elites and samples, and start its race."""
        state, settings, rng = self.state, self.settings, self.rng
        count = settings.population_size - len(elites)
        links, positions = self.model.sample(count)
        copies = round(count * (1 - settings.sample_share)) if len(elites) else 0
        mutants = max(0, copies - round(count * settings.revalue_share))
        parents = rng.choice(elites, copies)
        drawn = links[:mutants].copy(), positions[:mutants].copy()
        links[:copies] = state.links[parents]
        positions[:mutants], visits = state.positions[parents[:mutants]], visits[parents[:mutants]]
        used = np.einsum("gnb->gn", visits) > 0
        children = edits.Child(links[:mutants], positions[:mutants], used, visits, *drawn)
        mutations.mutate(children, self.layout.nodes, settings.mutate_again, rng)
        links = self.layout.without_timeless_cycles(links, rng)
        state.links = np.concatenate([state.links[elites], links])
        state.positions = np.concatenate([state.positions[elites], positions])
        state.elites, state.sizes = len(elites), self._sizes()
        self.race.start()

    def _sizes(self) -> Ints:
        graphs = self.layout.graphs(self.state.links)
        return np.asarray(reachable(graphs, self.layout.signature).sum(axis=1))

    def _start_heat(self) -> RacingState:
        """Start with a new model, and with the given graph, if any, as the only elite."""
        layout, given = self.layout, self.layout.given_links(self.rng)
        positions = np.tile(layout.positions, (len(given), 1))
        self.state = RacingState(given, positions, np.zeros(0, int), given[:0], positions[:0])
        self.model = RacingModel(self.settings, layout, self.rng)
        self.race = Rounds(self.settings, layout, self.rng)
        self.parts = self.model, self.race
        used = reachable(layout.graphs(given), layout.signature)  # all that is known before a trial
        used[:, -1] = True
        visits = (used[..., None] & layout.nodes.branches).astype(np.int64)
        self._breed(np.arange(len(given)), visits)
        return self.state

    def _next_heat(self) -> None:
        """Keep this heat's best for the final, and start afresh."""
        ended, fresh = self.state, self._start_heat()
        best = slice(max(1, ended.elites // self.settings.heats))
        fresh.finalist_links = np.concatenate([ended.finalist_links, ended.links[best]])
        fresh.finalist_positions = np.vstack([ended.finalist_positions, ended.positions[best]])
        fresh.heat = ended.heat + 1

    def _start_final(self) -> None:
        """Let the best of earlier heats join the elites, and race those alone."""
        state = self.state
        if count := min(len(state.finalist_links), len(state.links) - state.elites):
            joined = slice(state.elites, state.elites + count)
            state.links[joined] = state.finalist_links[:count]
            state.positions[joined] = state.finalist_positions[:count]
            state.elites, state.sizes = joined.stop, self._sizes()
            state.finalist_links, state.finalist_positions = state.links[:0], state.positions[:0]
            self.race.skip_to_final(state.elites)
