"""PMBGNP with Actor-Critic (thesis 6.2).

As printed, Eq. 6.11 acts at every node passed. Where θ is -1 it multiplies the gap between μ and x
by 1 + α_μ, hundreds of times for one graph, and overflows. `actor_update = "each"` is that rule,
held within bounds; "averaged" makes one update a node and generation.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from pmbgnp.evolution.algorithms import replays
from pmbgnp.evolution.algorithms.base import Share
from pmbgnp.evolution.algorithms.continuous import Continuous, ContinuousSettings, Gaussians
from pmbgnp.evolution.algorithms.generational import Ranking
from pmbgnp.evolution.models import temporal
from pmbgnp.evolution.programs.graphs import Floats, Ints
from pmbgnp.sim.paths import Paths


class ActorCriticSettings(ContinuousSettings, frozen=True, kw_only=True):
    critic_rate: Share = 0.1  # α_ac
    critic_discount: Share = 0.9  # γ_ac
    actor_update: Literal["each", "averaged"] = "each"
    selection_credit: Share = 0.0  # added to an averaged θ, which mixes in Eq. 6.6 and 6.7


@dataclass
class ActorCriticState(Gaussians):
    worth: Floats  # V, by node


class PmbgnpAc(Continuous[ActorCriticSettings, ActorCriticState]):
    def _start(self) -> ActorCriticState:
        return ActorCriticState(**self._first_population(), worth=np.zeros(self.layout.size))

    def _next_model(self, ranking: Ranking) -> Floats:
        self._signals = np.zeros_like(self.state.positions)  # each member's mean θ at each node
        self._used = np.zeros_like(self.state.positions)
        return super()._next_model(ranking)

    def _learn(self, some: Ints, paths: Paths) -> None:
        super()._learn(some, paths)
        state, settings = self.state, self.settings
        rates = settings.deviation_rate / np.maximum(self.ranges[1], 1e-9)  # σ is in raw units
        actor = temporal.Actor(state.means, state.deviations, settings.mean_rate, rates)
        links = state.members[some]
        sums = temporal.criticise(
            state.worth, links, paths, replays.rewarded_nodes(self),
            settings.critic_rate, settings.critic_discount,
            state.positions[some], actor, settings.actor_update == "each",
        )  # fmt: skip
        signals, visits = (np.einsum("gnb->gn", each.reshape(links.shape)) for each in sums)
        self._signals[some], self._used[some] = signals / np.maximum(visits, 1), visits > 0

    def _next_gaussians(self, ranking: Ranking) -> tuple[Floats, Floats]:
        state: Any = self.state
        settings = self.settings
        if settings.actor_update == "each":
            return state.means, state.deviations
        best = ranking.best(settings.selected_share)
        used = self._used[best]
        signals = used * (self._signals[best] + settings.selection_credit)
        signals /= np.maximum(used.sum(axis=0), 1)
        by_mean, by_deviation = temporal.gradients(
            state.means, state.deviations, state.positions[best]
        )
        # Eq. 6.11, and Eq. 6.12 with its step in units of σ, so that it suits any range.
        change = settings.deviation_rate * np.sum(by_deviation * signals, axis=0)
        return (
            state.means + settings.mean_rate * np.sum(by_mean * signals, axis=0),
            state.deviations * (1 + np.clip(change, -0.5, 0.5)),
        )
