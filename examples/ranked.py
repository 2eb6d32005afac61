"""A model update of your own. Run: pmbgnp evolve tileworld --algorithm ranked:RankedPmbgnp"""

import numpy as np

from pmbgnp.algorithms import CountedLinks, Pmbgnp, PmbgnpSettings, normalised, smooth


class RankedSettings(PmbgnpSettings):
    power: float = 1.0  # 0 weighs all selected graphs alike, as Eq. 2.4 does


class RankedLinks(CountedLinks):
    def updated(self, model, evidence):
        """Weigh each selected graph's links by its rank."""
        ranks = np.arange(1.0, len(evidence.selected) + 1)
        counts = self.counts(evidence, evidence.selected, ranks**-self.settings.power)
        estimate = normalised(counts, self.layout.uniform_model)
        return smooth(estimate, model, self.settings.smoothing)


class RankedPmbgnp(Pmbgnp):
    settings_type = RankedSettings
    link_model = RankedLinks
