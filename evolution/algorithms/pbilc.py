"""Chapter 6's baseline: values learn as in PBILc (Sebag and Ducoulombier, 1998)."""

import numpy as np

from pmbgnp.evolution.algorithms.continuous import ContinuousSettings, Gaussians
from pmbgnp.evolution.algorithms.model_based import Evidence, ModelBased
from pmbgnp.evolution.algorithms.rpmbgnp import ReinforcedLinks
from pmbgnp.evolution.models.links import smooth
from pmbgnp.evolution.programs.graphs import Floats


class PbilcValues(Gaussians[ContinuousSettings]):
    def updated(self, evidence: Evidence) -> tuple[Floats, Floats]:
        """Apply the two rules as Li and Hirasawa (2014) print them; the thesis has only words."""
        best, second, worst = self.positions[evidence.ranking.order.take([0, 1, -1], mode="wrap")]
        spread = np.sqrt(np.mean((self.positions[evidence.selected] - self.means) ** 2, axis=0))
        means = smooth(self.means, best + second - worst, self.settings.mean_rate)
        return means, smooth(self.deviations, spread, self.settings.deviation_rate)


class Pbilc(ModelBased[ContinuousSettings]):
    settings_type = ContinuousSettings
    needs = ("graphs", "paths", "values")
    link_model, value_model = ReinforcedLinks, PbilcValues
