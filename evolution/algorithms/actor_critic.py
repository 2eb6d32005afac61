"""PMBGNP with Actor-Critic (thesis 6.2).

As printed, Eq. 6.11 acts at every node passed. Where θ is -1 it multiplies the gap between μ and x
by 1 + α_μ, hundreds of times for one graph, and overflows. `actor_update = "each"` is that rule,
held within bounds; "averaged" makes one update a node and generation.
"""

from typing import Literal

import numpy as np

from pmbgnp.evolution.algorithms.continuous import ContinuousSettings, Gaussians
from pmbgnp.evolution.algorithms.model_based import Evidence, ModelBased
from pmbgnp.evolution.algorithms.rpmbgnp import ReinforcedLinks
from pmbgnp.evolution.algorithms.settings import Share
from pmbgnp.evolution.models import temporal
from pmbgnp.evolution.programs.graphs import Floats, Ints
from pmbgnp.sim.paths import Paths


class ActorCriticSettings(ContinuousSettings, frozen=True, kw_only=True):
    critic_rate: Share = 0.1  # α_ac
    critic_discount: Share = 0.9  # γ_ac
    actor_update: Literal["each", "averaged"] = "each"
    selection_credit: Share = 0.0  # added to an averaged θ, which mixes in Eq. 6.6 and 6.7


class ActorCriticValues(Gaussians[ActorCriticSettings]):
    """Learns from paths, and so needs a link model that replays the selected members."""

    saved = (*Gaussians.saved, "worth")

    def start(self) -> None:
        super().start()
        self.worth = np.zeros(self.layout.size)  # V, by node
        # Of this generation: each member's mean θ at each node, and whether it passed the node.
        self._signals, self._used = np.zeros((2, *self.positions.shape))

    def watch(self, batch: Ints, links: Ints, paths: Paths) -> None:
        settings = self.settings
        rates = settings.deviation_rate / np.maximum(self.span, 1e-9)  # σ is in raw units
        actor = temporal.Actor(self.means, self.deviations, settings.mean_rate, rates)
        sums = temporal.criticise(
            self.worth, links, paths, self.layout.is_action,
            settings.critic_rate, settings.critic_discount,
            self.positions[batch], actor, settings.actor_update == "each",
        )  # fmt: skip
        signals, visits = (np.einsum("gnb->gn", each.reshape(links.shape)) for each in sums)
        self._signals[batch], self._used[batch] = signals / np.maximum(visits, 1), visits > 0

    def updated(self, evidence: Evidence) -> tuple[Floats, Floats]:
        settings, best = self.settings, evidence.selected
        if settings.actor_update == "each":
            return self.means, self.deviations
        signals = self._used[best] * (self._signals[best] + settings.selection_credit)
        signals /= np.maximum(self._used[best].sum(axis=0), 1)
        positions = self.positions[best]
        by_mean, by_deviation = temporal.gradients(self.means, self.deviations, positions)
        # Eq. 6.11, and Eq. 6.12 with its step in units of σ, so that it suits any range.
        means = self.means + settings.mean_rate * np.sum(by_mean * signals, axis=0)
        change = settings.deviation_rate * np.sum(by_deviation * signals, axis=0)
        return means, self.deviations * (1 + np.clip(change, -0.5, 0.5))


class PmbgnpAc(ModelBased[ActorCriticSettings]):
    settings_type = ActorCriticSettings
    needs = ("graphs", "paths", "values")
    link_model, value_model = ReinforcedLinks, ActorCriticValues
