"""A Gaussian for each node's threshold or speed (thesis chapter 6, Algorithm 7)."""

from abc import ABC, abstractmethod
from typing import TypeVar

import numpy as np

from pmbgnp.evolution.algorithms.model_based import Evidence, ValueModel
from pmbgnp.evolution.algorithms.rpmbgnp import ReinforcedSettings
from pmbgnp.evolution.algorithms.settings import Share
from pmbgnp.evolution.models.draws import draw_positions
from pmbgnp.evolution.programs.graphs import Floats


class ContinuousSettings(ReinforcedSettings, frozen=True, kw_only=True):
    mean_rate: Share = 0.05  # α_μ
    deviation_rate: Share = 0.05  # α_σ
    first_deviation: Share = 0.25  # of the range; the thesis gives no first values
    # Not in the thesis:
    least_deviation: Share = 0.001
    value_grid: bool = False  # spread values over the task's grid, not evenly over their range


Settings = TypeVar("Settings", bound=ContinuousSettings)


class Gaussians(ValueModel[Settings], ABC):
    """Draws values, which it keeps as positions from 0 to 1, (members, nodes)."""

    saved: tuple[str, ...] = ("positions", "means", "deviations")

    def start(self) -> None:
        settings, layout, count = self.settings, self.layout, self.settings.population_size
        pairs = zip(layout.variables, layout.values, strict=True)  # a named choice keeps its value
        self.low, high = np.array([v.finite_range if v.grid else (x, x) for v, x in pairs]).T
        self.span = high - self.low
        evenly = (layout.values - self.low) / np.where(self.span > 0, self.span, 1)
        self.means = layout.positions.copy() if settings.value_grid else evenly
        self._least_deviation = max(settings.least_deviation, 1e-3)
        self.deviations = np.full(layout.size, max(settings.first_deviation, self._least_deviation))
        self.positions = draw_positions(self.means, self.deviations, count, self.rng)
        self.positions[0] = self.means  # as in a given graph

    def values(self, positions: Floats) -> Floats:
        if self.settings.value_grid:
            return self.layout.grid_values(positions)
        return np.asarray(self.low + self.span * positions)

    def gaussians(self) -> tuple[Floats, ...]:
        return self.values(self.means), self.deviations.copy()

    def renew(self, evidence: Evidence, count: int) -> None:
        means, deviations = self.updated(evidence)
        self.means = np.clip(means, 0, 1)
        self.deviations = np.clip(deviations, self._least_deviation, 1)
        elites = self.positions[evidence.ranking.order[: self.settings.elites]]
        drawn = draw_positions(self.means, self.deviations, count, self.rng)
        self.positions = np.concatenate([elites, drawn])

    @abstractmethod
    def updated(self, evidence: Evidence) -> tuple[Floats, Floats]:
        """Give the next means and deviations."""
