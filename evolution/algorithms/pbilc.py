"""Chapter 6's baseline: values learn as in PBILc (Sebag and Ducoulombier, 1998)."""

import numpy as np
from pmbgnp.evolution.algorithms.continuous import Continuous, ContinuousSettings, Gaussians
from pmbgnp.evolution.algorithms.generational import Ranking
from pmbgnp.evolution.models.links import smooth
from pmbgnp.evolution.programs.graphs import Floats


class Pbilc(Continuous[ContinuousSettings, Gaussians]):
    def _start(self) -> Gaussians:
        return Gaussians(**self._first_population())

    def _next_gaussians(self, ranking: Ranking) -> tuple[Floats, Floats]:
        """The two rules as Li and Hirasawa (2014) print them; the thesis has them only in words."""
        state, settings = self.state, self.settings
        best, second, worst = state.positions[ranking.order.take([0, 1, -1], mode="wrap")]
        selected = state.positions[ranking.best(settings.selected_share)]
        spread = np.sqrt(np.mean((selected - state.means) ** 2, axis=0))
        return (
            smooth(state.means, best + second - worst, settings.mean_rate),
            smooth(state.deviations, spread, settings.deviation_rate),
        )
