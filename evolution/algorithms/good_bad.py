"""PMBGNP that also learns from bad individuals (thesis chapter 4)."""

from typing import Literal

import numpy as np

from pmbgnp.evolution.algorithms.model_based import Evidence, ModelBased
from pmbgnp.evolution.algorithms.pmbgnp import CountedLinks, PmbgnpSettings
from pmbgnp.evolution.algorithms.rpmbgnp import learn_q
from pmbgnp.evolution.algorithms.settings import Count, Share
from pmbgnp.evolution.models import links
from pmbgnp.evolution.programs.graphs import Floats, Ints

_MOST_DRAWS = 20  # of Method 3 for one individual; the thesis sets no limit, and may never end


class GoodBadSettings(PmbgnpSettings, frozen=True, kw_only=True):
    method: Literal["sarsa", "1", "2", "3"] = "sarsa"  # the proposed one, or one of section 4.3
    good_actions: Count = 15  # N^G
    sarsa_rate: Share = 0.1  # α
    discount: Share = 0.9  # γ
    bad_weight: Share = 1.0  # of a bad individual in Eq. 4.4; not in the thesis
    worst_share: Share = 0.2  # Method 1


class GoodAndBadLinks(CountedLinks[GoodBadSettings]):
    saved, measures = ("q", "bad_model", "sample_errors"), ("sample_errors",)

    def start(self) -> None:
        super().start()
        self.bad_model = self.layout.uniform_model
        self.q, self.sample_errors = np.zeros_like(self.bad_model), 0

    def updated(self, model: Floats, evidence: Evidence) -> Floats:
        settings, order = self.settings, evidence.ranking.order
        bad = order[~np.isin(order, evidence.selected)]
        counts = self.counts(evidence, evidence.selected)
        if settings.method == "sarsa":
            learn_q(self.q, evidence, order, self.layout, settings.sarsa_rate, settings.discount)
            useful = good_actions(self.q, settings.good_actions)
            counts += settings.bad_weight * useful * self.counts(evidence, bad)  # Eq. 4.4
        elif settings.method == "1":
            worst = round(settings.worst_share * settings.population_size)
            counts += self.counts(evidence, bad[::-1][:worst].copy())
        elif settings.method == "2":  # a negative fitness counts as none
            counts = self.counts(evidence, order, np.maximum(evidence.ranking.fitness[order], 0))
        else:
            self.bad_model = self.blended(self.bad_model, self.counts(evidence, bad))
        return self.blended(model, counts)

    def sample(self, model: Floats, count: int) -> Ints:
        """Draw offspring. Method 3 redraws those that the bad model explains better."""
        offspring, rejected, self.sample_errors = super().sample(model, count), np.arange(count), 0
        for _ in range(_MOST_DRAWS - 1 if self.settings.method == "3" else 0):
            good, bad = (
                links.log_likelihood(each, offspring[rejected], self.layout.nodes.branches)
                for each in (model, self.bad_model)
            )
            rejected = rejected[good < bad]
            if not len(rejected):
                break
            offspring[rejected] = super().sample(model, len(rejected))
            self.sample_errors += len(rejected)
        return offspring


class GoodBadPmbgnp(ModelBased[GoodBadSettings]):
    settings_type = GoodBadSettings
    needs = ("graphs", "paths")
    link_model = GoodAndBadLinks


def good_actions(q: Floats, count: int) -> Floats:
    """Mark with 1 the `count` targets of each branch with the highest Q (thesis 4.2.3 B)."""
    chosen = np.zeros_like(q)
    best = np.argpartition(-q, min(count, q.shape[-1]) - 1, axis=-1)[..., :count]
    np.put_along_axis(chosen, best, 1, axis=-1)
    return chosen
