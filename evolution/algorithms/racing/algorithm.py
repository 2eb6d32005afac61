"""Racing PMBGNP, this project's own variant: a model of links and values, and aimed mutations.

- There are few elites, because with dozens a small gain is lost to noise before it spreads.
- The model learns from them at `learning_rate`, weighted by log rank, and only from the branches
  that they took. Unused rows drift back to uniform. The counts of Eq. 2.5 would favour idle loops.
  On a robot the model mostly supplies parts for mutants; in Tileworld it makes most offspring.
- Values evolve as a Gaussian for each node, over a grid, since the mean of noisy winners is a
  better estimate than the best of them.
- A mutant gets a further change with the chance `mutate_again`. Motifs add several nodes at once,
  since no single node gives "drive on until a wall, and never again".
- The start evolves too, so that a loop can come before all else.
- With `instant_nodes`, judgments and half of the processing nodes take no time. With the thesis's
  delays a step can test four sensors and set one wheel, so every turn has a blind step.
- A robot with a band gets fewer and longer heats, which leave it less contact.
"""

from dataclasses import dataclass

import numpy as np

from pmbgnp.evolution.algorithms.problems import GraphProblem
from pmbgnp.evolution.algorithms.raced import Population, RacedAlgorithm
from pmbgnp.evolution.algorithms.racing import edits, mutations
from pmbgnp.evolution.algorithms.racing.model import RacingModel
from pmbgnp.evolution.algorithms.racing.settings import RacingSettings
from pmbgnp.evolution.algorithms.selection import Ranking
from pmbgnp.evolution.models.labelled import Model
from pmbgnp.evolution.models.links import zero_count
from pmbgnp.evolution.programs.graphs import Floats, Graphs, Ints
from pmbgnp.evolution.programs.layout import LayoutWithStartNode
from pmbgnp.evolution.programs.walks import reachable


@dataclass(kw_only=True)
class RacingState(Population):
    positions: Floats  # of each value on its grid, from 0 to 1


class RacingPmbgnp(RacedAlgorithm[RacingSettings, RacingState]):
    task: GraphProblem
    settings_type = RacingSettings
    model_type = RacingModel
    measures = ("sum_o",)
    counting = True

    @property
    def positions(self) -> Floats:
        return self.state.positions

    @property
    def elite_count(self) -> int:
        return max(1, round(self.settings.elite_share * self.settings.population_size))

    @property
    def newer_wins_ties(self) -> bool:
        return bool(self.task.distinct_trials)

    def model(self) -> Model:
        layout, learner = self.layout, self.learner
        gaussians = layout.grid_values(learner.means), learner.deviations.copy()
        return Model(learner.model[layout.nodes.branches], *layout.labels(True), *gaussians)

    def _start(self) -> RacingState:
        """Start with a new model, and with the given graph, if any, as the only elite."""
        layout = LayoutWithStartNode(self.task.signature, self.settings, self.task.given_graph)
        self.layout, given = layout, layout.given_links(self.rng)
        positions = np.tile(layout.positions, (len(given), 1))
        self.state = RacingState(given, elites=len(given), positions=positions)
        self.learner = self.model_type(self.settings, layout, self.rng)
        self.parts = (self.learner,)
        used = reachable(layout.graphs(given), layout.signature)  # all that is known before a trial
        used[:, -1] = True
        visits = (used[..., None] & layout.nodes.branches).astype(np.int64)
        self._fill(np.arange(len(given)), visits)
        return self.state

    def _decoded(self, members: Ints, positions: Floats) -> Graphs:
        return self.layout.graphs(members, self.layout.grid_values(positions))

    def _first_leaders(self) -> Graphs:
        elites = self.state.elites
        return self.programs(np.arange(elites) if elites else self.race.racers)

    def _breed(self, ranking: Ranking) -> None:
        winners, visits = ranking.order[: self.elite_count], ranking.visits
        visits[:, -1, 0] = 1  # every graph uses its start node
        self.learner.learn(self.state.members, self.state.positions, visits, winners)
        self._fill(winners, visits)

    def _measure(self) -> tuple[float, ...]:
        return (zero_count(self.learner.model, self.layout.nodes.branches),)

    def _fill(self, elites: Ints, visits: Ints) -> None:
        """Fill the population with mutants, revalued elites and samples."""
        state, settings, rng = self.state, self.settings, self.rng
        count = settings.population_size - len(elites)
        links, positions = self.learner.sample(count)
        copies = round(count * (1 - settings.sample_share)) if len(elites) else 0
        mutants = max(0, copies - round(count * settings.revalue_share))
        parents = rng.choice(elites, copies)
        drawn = links[:mutants].copy(), positions[:mutants].copy()
        links[:copies] = state.members[parents]
        positions[:mutants], visits = state.positions[parents[:mutants]], visits[parents[:mutants]]
        used = np.einsum("gnb->gn", visits) > 0
        children = edits.Child(links[:mutants], positions[:mutants], used, visits, *drawn)
        mutations.mutate(children, self.layout.nodes, settings.mutate_again, rng)
        links = self.layout.without_timeless_cycles(links, rng)
        state.members = np.concatenate([state.members[elites], links])
        state.positions = np.concatenate([state.positions[elites], positions])
