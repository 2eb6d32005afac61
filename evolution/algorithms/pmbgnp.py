"""Probabilistic Model Building GNP: chapter 2 of X. Li's thesis (Waseda University, 2013)."""

from typing import Annotated, TypeVar

import numpy as np
from msgspec import Meta

from pmbgnp.evolution.algorithms.model_based import Evidence, LinkModel, ModelBased, ModelSettings
from pmbgnp.evolution.algorithms.settings import Share
from pmbgnp.evolution.models import links
from pmbgnp.evolution.programs.graphs import Floats, Ints

TransitionWeight = Annotated[float, Meta(ge=0, le=1e6)]


class PmbgnpSettings(ModelSettings, frozen=True, kw_only=True):
    transition_weight: TransitionWeight = 0.04  # η; 0 is Method 1
    smoothing: Share = 0.1  # α
    used_only: bool = False  # count only the branches that a graph took; not in the thesis


Settings = TypeVar("Settings", bound=PmbgnpSettings)


class CountedLinks(LinkModel[Settings]):
    """Gives each link its share of the counts in the selected graphs."""

    def start(self) -> None:
        self.needs_visits = self.settings.used_only or self.settings.transition_weight > 0

    def updated(self, model: Floats, evidence: Evidence) -> Floats:
        return self.blended(model, self.counts(evidence, evidence.selected))

    def counts(self, evidence: Evidence, which: Ints, weights: Floats | None = None) -> Floats:
        """Give the sums of Eq. 2.5 over these members, with visits per trial."""
        weights = np.ones(len(which)) if weights is None else weights
        per_visit = self.settings.transition_weight / evidence.ranking.trials[which]
        visits, used_only = evidence.ranking.visits, self.settings.used_only
        return links.tally(evidence.links, visits, which, weights, per_visit, used_only)

    def blended(self, model: Floats, counts: Floats) -> Floats:
        estimated = links.normalised(counts, self.layout.uniform_model)  # Eq. 2.4 and 2.5
        return links.smooth(estimated, model, self.settings.smoothing)  # Eq. 2.7


class Pmbgnp(ModelBased[PmbgnpSettings]):
    settings_type = PmbgnpSettings
    link_model = CountedLinks
