"""RPMBGNP with a Gaussian for each node's threshold or speed (thesis chapter 6, Algorithm 7)."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from pmbgnp.evolution.algorithms.base import Share
from pmbgnp.evolution.algorithms.boltzmann import Energies
from pmbgnp.evolution.algorithms.generational import Ranking
from pmbgnp.evolution.algorithms.rpmbgnp import Reinforced, ReinforcedSettings
from pmbgnp.evolution.programs.graphs import Floats, Graphs, Ints


class ContinuousSettings(ReinforcedSettings, frozen=True, kw_only=True):
    mean_rate: Share = 0.05  # α_μ
    deviation_rate: Share = 0.05  # α_σ
    first_deviation: Share = 0.25  # of the range; the thesis gives no first values
    # Not in the thesis:
    least_deviation: Share = 0.001
    value_grid: bool = False  # spread values over the task's grid, not evenly over their range


@dataclass
class Gaussians(Energies):
    """Values are kept as positions from 0 to 1."""

    positions: Floats  # (members, nodes)
    means: Floats
    deviations: Floats


Settings = TypeVar("Settings", bound=ContinuousSettings)
State = TypeVar("State", bound=Gaussians)


class Continuous(Reinforced[Settings, State]):
    @cached_property
    def ranges(self) -> tuple[Floats, Floats]:
        """Each node's lowest value and its span. A named choice keeps its value."""
        pairs = zip(self.layout.variables, self.layout.values, strict=True)
        low, high = np.array(
            [(each.low, each.high) if each.grid else (v, v) for each, v in pairs]
        ).T
        return low, high - low

    def _first_population(self) -> dict[str, Any]:
        settings, (low, span) = self.settings, self.ranges
        evenly = (self.layout.values - low) / np.where(span > 0, span, 1)
        means = self.layout.positions.copy() if settings.value_grid else evenly
        deviations = np.full(
            len(means), max(settings.first_deviation, settings.least_deviation, 1e-3)
        )
        positions = self._draw(means, deviations, settings.population_size)
        positions[0] = means  # as in a given graph
        gaussians = {"positions": positions, "means": means, "deviations": deviations}
        return super()._first_population() | gaussians

    def _draw(self, means: Floats, deviations: Floats, count: int) -> Floats:
        """Eq. 6.1, cut off at the ends of the range."""
        noise = self.rng.standard_normal((count, len(means)), np.float32)
        return np.asarray(np.clip(means + deviations * noise, 0, 1))

    def programs(self, which: Ints | slice) -> Graphs:
        positions, (low, span) = self.state.positions[which], self.ranges
        values = (
            self.layout.grid_values(positions)
            if self.settings.value_grid
            else low + span * positions
        )
        return self.layout.graphs(self.state.members[which], values)

    def _offspring(self, ranking: Ranking, count: int) -> Ints:
        state, offspring = self.state, super()._offspring(ranking, count)
        means, deviations = self._next_gaussians(ranking)
        state.means = np.clip(means, 0, 1)
        state.deviations = np.clip(deviations, max(self.settings.least_deviation, 1e-3), 1)
        elites = state.positions[ranking.order[: self.settings.elites]]
        state.positions = np.concatenate([elites, self._draw(state.means, state.deviations, count)])
        return offspring

    @abstractmethod
    def _next_gaussians(self, ranking: Ranking) -> tuple[Floats, Floats]: ...
