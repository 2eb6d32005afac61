"""The model that racing learns: links, and a Gaussian for each value's position on its grid."""

import numpy as np

from pmbgnp.evolution.algorithms.base import Part
from pmbgnp.evolution.algorithms.racing.settings import RacingSettings
from pmbgnp.evolution.models import draws, links
from pmbgnp.evolution.programs.graphs import Floats, Ints

_FIRST_DEVIATION, _LEAST_DEVIATION = 0.15, 0.03  # of a position, which is from 0 to 1


class RacingModel(Part[RacingSettings]):
    saved = ("model", "means", "deviations")

    def start(self) -> None:
        self.model, self.means = self.layout.uniform_model, self.layout.positions
        self.deviations: Floats = np.full(self.layout.size, _FIRST_DEVIATION)

    def learn(self, members: Ints, positions: Floats, visits: Ints, winners: Ints) -> None:
        """Apply Eq. 2.4 and 2.7, weighted by log rank, to the branches taken. Others drift back."""
        rate, uniform = self.settings.learning_rate, self.layout.uniform_model
        weights = np.log((len(winners) + 0.5) / np.arange(1, len(winners) + 1))
        counts = links.tally(members, visits, winners, weights, np.zeros(len(winners)), True)
        self.model = links.smooth(links.normalised(counts, uniform), self.model, 1 - rate)
        # Values follow at half the rate, since their mean is what averages the noise away.
        positions = positions[winners]
        weights = weights[:, None] * visits[winners].any(axis=-1)
        unused = ~weights.any(axis=0)
        weights /= weights.sum(axis=0) + unused
        spread = np.sqrt((weights * (positions - self.means) ** 2).sum(axis=0))
        means = np.where(unused, self.layout.positions, (weights * positions).sum(axis=0))
        deviations = np.where(unused, _FIRST_DEVIATION, np.maximum(spread, _LEAST_DEVIATION))
        self.means = links.smooth(means, self.means, 1 - rate / 2)
        self.deviations = links.smooth(deviations, self.deviations, 1 - rate / 2)

    def sample(self, count: int) -> tuple[Ints, Floats]:
        """Draw the links and the positions of `count` graphs."""
        model = links.smooth(self.model, self.layout.uniform_model, self.settings.model_floor)
        drawn = links.sample(model, self.layout.nodes.branches, count, self.rng)
        return drawn, draws.draw_positions(self.means, self.deviations, count, self.rng)
