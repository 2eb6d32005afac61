"""What chapter 5 of the thesis calls PMBGNP (5.4.3).

No equation is printed for it. It is read here as Eq. 5.3 with the counts of Eq. 2.5 for Q.
"""

from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from pmbgnp.evolution.algorithms.model_based import Evidence, ModelBased, ModelSettings
from pmbgnp.evolution.algorithms.pmbgnp import CountedLinks, TransitionWeight
from pmbgnp.evolution.algorithms.settings import Share
from pmbgnp.evolution.models import links
from pmbgnp.evolution.programs.graphs import Floats


class CoolingSettings(ModelSettings, frozen=True, kw_only=True):
    temperature: Annotated[float, Meta(ge=1e-6, le=1e9)] = 100.0  # τ
    # Not in the thesis:
    least_temperature: Annotated[float, Meta(ge=0, le=1e9)] = 0.0
    relative_temperature: bool = False  # in units of a branch's highest energy

    def distribution(self, energies: Floats, generation: int) -> Floats:
        """Give the Boltzmann distribution over E(b(i), j) at this generation's temperature."""
        temperature = max(self.temperature / (generation + 1), self.least_temperature)  # Eq. 5.10
        return links.boltzmann(energies, temperature, self.relative_temperature)


class BoltzmannSettings(CoolingSettings, frozen=True, kw_only=True):
    transition_weight: TransitionWeight = 0.04  # η
    smoothing: Share = 0.0  # the weight of earlier counts; not in the thesis
    used_only: bool = False


class BoltzmannLinks(CountedLinks[Any]):
    settings: BoltzmannSettings
    saved = ("energies",)  # the smoothed counts

    def start(self) -> None:
        super().start()
        self.energies = np.zeros_like(self.layout.uniform_model)

    def updated(self, model: Floats, evidence: Evidence) -> Floats:
        counts = self.counts(evidence, evidence.selected)
        self.energies = links.smooth(counts, self.energies, self.settings.smoothing)
        return self.settings.distribution(self.energies, evidence.generation)


class BoltzmannPmbgnp(ModelBased[BoltzmannSettings]):
    settings_type = BoltzmannSettings
    link_model = BoltzmannLinks
