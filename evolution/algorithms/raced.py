"""How an algorithm with a population spends its trials. docs/algorithms.md gives the reasons.

A generation is a race of one or more rounds. A heat is a number of generations from a fresh start.
After the last heat, the best of them all meet in a final, and the search goes on from there.

Members rank by how long they lasted in the race, and then by their mean. On a stepped task, a
node's cost is a share of the leader's lead over the median, so the reward's scale does not matter.
A first graph helps because a search from nothing often ignores its first glimpse of a thin wall. A
tree has no memory, so it runs after that graph's opening.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from pmbgnp.evolution.algorithms import lexicase
from pmbgnp.evolution.algorithms.base import Algorithm, Generation
from pmbgnp.evolution.algorithms.problems import Problem
from pmbgnp.evolution.algorithms.race import Race
from pmbgnp.evolution.algorithms.selection import Ranking
from pmbgnp.evolution.algorithms.settings import RaceSettings
from pmbgnp.evolution.programs.graphs import Floats, Graphs, Ints
from pmbgnp.evolution.programs.walks import sizes
from pmbgnp.evolution.tasks.base import Scores

_MOST_DOUBLINGS = 3
_OVERSIZE_COST = 20  # times `node_cost`; it grows with the trials


@dataclass
class Population:
    members: Ints  # each one's links, or its tree; the elites come first
    elites: int = 0  # how many have raced before
    generation: int = 0  # of this heat
    leaders: Graphs = field(default_factory=lambda: np.zeros(0))  # the last generation's best


@dataclass
class Heats:
    """The best members of earlier heats, which wait for the final."""

    members: Ints
    positions: Floats
    number: int = 1  # of the present heat


Settings = TypeVar("Settings", bound=RaceSettings)
State = TypeVar("State", bound=Population)


class RacedAlgorithm(Algorithm[Settings, State]):
    """Ranks each generation for a subclass, which only starts a population and breeds the next.

    `_start` is called again for every heat.
    """

    def __init__(self, settings: Settings, task: Problem, rng: np.random.Generator) -> None:
        super().__init__(settings, task, rng)
        self.heats = Heats(self.state.members[:0], self.positions[:0])
        self._start_race()

    @property
    def positions(self) -> Floats:
        """Each member's values, from 0 to 1, (members, nodes); without columns if none evolve."""
        return np.zeros((len(self.state.members), 0))

    @property
    def rounds(self) -> Sequence[int]:
        """The trials of each round."""
        return self.settings.round_trials

    @property
    def columns(self) -> tuple[str, ...]:
        return (*super().columns, *["heat"] * (self.settings.heats > 1))

    def programs(self, which: Ints | slice) -> Graphs:
        return self._decoded(self.state.members[which], self.positions[which])

    def candidates(self) -> Graphs:
        state, heats = self.state, self.heats
        leaders = state.leaders if len(state.leaders) else self._first_leaders()
        finalists = self._decoded(heats.members, heats.positions)
        return np.concatenate([finalists, leaders], dtype=leaders.dtype)

    def _first_leaders(self) -> Graphs:
        """Give the candidates while `state.leaders` is empty."""
        return self.programs(self.race.racers)

    def _saved(self) -> dict[str, tuple[object, str]]:
        of_race = {f"race.{name}": (self.race, name) for name in self.race.saved}
        of_heats = {f"heats.{name}": (self.heats, name) for name in vars(self.heats)}
        return {**super()._saved(), **of_race, **of_heats}

    def _ask(self) -> tuple[Graphs, int]:
        done, programs = self.race.round, self.programs(self.race.racers)
        if done == len(self.rounds):  # the final
            return programs, self.settings.population_size
        return programs, round(self.rounds[done] * (self._growth() if done else 1))

    def _tell(self, scores: Scores) -> Generation | None:
        race, state = self.race, self.state
        fitness = race.record(scores, self.counting)
        race.place(ranked := self._ranked(fitness))
        if race.round < len(self.rounds) and not self.task.distinct_trials:  # no noise: one round
            race.narrow(ranked, max(1, self.elite_count), state.elites)
            return None
        race.place(self._winners(ranked, scores.parts))
        best = race.order[: max(1, self.elite_count // self.settings.heats)]
        finalists = state.members[best], self.positions[best]
        self._breed(Ranking(race.order, race.fitness(), race.visits, np.maximum(race.trials, 1)))
        measures = self._logged()
        state.elites, state.generation = self.elite_count, state.generation + 1
        if state.generation != self.settings.heat_generations:
            self._start_race()
        elif self.heats.number < self.settings.heats:
            self._start_heat(*finalists)
        else:
            self._start_final()
        return Generation(float(fitness.max()), race.population_mean, measures)

    def _logged(self) -> tuple[float, ...]:
        return (*super()._logged(), *[self.heats.number] * (self.settings.heats > 1))

    def _growth(self) -> float:
        """Give the factor on later rounds' trials, which rises as the gains left to find shrink."""
        doublings = self.state.generation / self.settings.doubling_generations
        return float(2 ** min(doublings, _MOST_DOUBLINGS))

    def _ranked(self, fitness: Floats) -> Ints:
        """Give the racers in order of their fitness less the cost of their nodes."""
        racers, cost = self.race.racers, self.settings.node_cost
        age = -racers if self.newer_wins_ties else racers
        if not cost:
            return np.asarray(racers[np.lexsort((age, -fitness))])
        nodes = self.race.sizes[racers]
        excess = np.maximum(nodes - self.settings.node_limit, 0)
        charged = nodes + _OVERSIZE_COST * self._growth() * excess
        # Where the scale of the scores is not known, the leader's lead stands for it.
        unit = self.task.score_unit or fitness.max() - np.median(fitness)
        return np.asarray(racers[np.lexsort((age, charged, cost * unit * charged - fitness))])

    def _winners(self, ranked: Ints, cases: Floats | None) -> Ints:
        """Give the best racers, of which some are chosen by lexicase if the task has cases."""
        count = self.elite_count
        specialists = round(self.settings.specialist_share * count)
        if cases is None or not specialists:
            return ranked[:count]
        by_rank = cases[np.searchsorted(self.race.racers, ranked)]
        picks = np.sort(lexicase.specialists(by_rank, specialists, self.rng))
        return np.append(ranked[: max(1, count - specialists)], ranked[picks])[:count]

    def _start_race(self) -> None:
        if self.settings.node_cost:
            signature = getattr(self.task, "signature", None)
            self.race = Race(sizes(self.programs(slice(None)), signature))
        else:
            self.race = Race(np.zeros(len(self.state.members), np.int64))

    def _start_heat(self, members: Ints, positions: Floats) -> None:
        """Keep these for the final, and start afresh."""
        heats = self.heats
        heats.members = np.concatenate([heats.members, members])
        heats.positions = np.concatenate([heats.positions, positions])
        heats.number, self.state = heats.number + 1, self._start()
        self._start_race()

    def _start_final(self) -> None:
        """Let the best of earlier heats join the elites, and race those alone in one long round."""
        state, heats = self.state, self.heats
        count = min(len(heats.members), len(state.members) - state.elites)
        joined = slice(state.elites, state.elites + count)
        state.members[joined], self.positions[joined] = (
            heats.members[:count],
            heats.positions[:count],
        )
        mean = self.race.population_mean
        self._start_race()
        if count:
            state.elites, self.race.round = joined.stop, len(self.rounds)
            self.race.racers, self.race.population_mean = np.arange(state.elites), mean
            self.heats = Heats(heats.members[:0], heats.positions[:0], heats.number + 1)
            if len(state.leaders):
                state.leaders = self.programs(self.race.racers)

    @property
    @abstractmethod
    def elite_count(self) -> int:
        """How many members survive a generation."""

    @property
    @abstractmethod
    def newer_wins_ties(self) -> bool:
        """Whether a population may drift across a plateau."""

    @abstractmethod
    def _decoded(self, members: Ints, positions: Floats) -> Graphs:
        """Give the programs that these members, with these values, stand for."""

    @abstractmethod
    def _breed(self, ranking: Ranking) -> None:
        """Replace the population by its `elite_count` elites, followed by offspring."""
