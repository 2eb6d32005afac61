"""PMBGNP that also learns from bad individuals (thesis chapter 4)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from pmbgnp.evolution.algorithms import replays
from pmbgnp.evolution.algorithms.base import Count, Share
from pmbgnp.evolution.algorithms.generational import Ranking
from pmbgnp.evolution.algorithms.link_models import Modelled
from pmbgnp.evolution.algorithms.pmbgnp import Counting, PmbgnpSettings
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


@dataclass
class GoodBadState(Modelled):
    q: Floats
    bad_model: Floats
    sample_errors: int = 0


class GoodBadPmbgnp(Counting[GoodBadSettings, GoodBadState]):
    measures = ("sum_o", "sample_errors")

    def _start(self) -> GoodBadState:
        q = np.zeros_like(self.uniform)
        return GoodBadState(**self._first_population(), q=q, bad_model=self.uniform)

    def _next_model(self, ranking: Ranking) -> Floats:
        settings, state = self.settings, self.state
        good = ranking.best(settings.selected_share)
        bad = ranking.order[len(good) :]
        counts = self._counts(ranking, good)
        if settings.method == "sarsa":
            for some, paths in replays.replay(self, ranking.order):
                replays.learn_q(self, state.q, some, paths)  # Eq. 4.3
            useful = good_actions(state.q, settings.good_actions)
            counts += settings.bad_weight * useful * self._counts(ranking, bad)  # Eq. 4.4
        elif settings.method == "1":
            worst = round(settings.worst_share * settings.population_size)
            counts += self._counts(ranking, bad[::-1][:worst].copy())
        elif settings.method == "2":  # a negative fitness counts as none
            weights = np.maximum(ranking.fitness[ranking.order], 0)
            counts = self._counts(ranking, ranking.order, weights)
        else:
            state.bad_model = self._updated(state.bad_model, self._counts(ranking, bad))
        return self._updated(state.model, counts)

    def _offspring(self, ranking: Ranking, count: int) -> Ints:
        state, branches = self.state, self.layout.nodes.branches
        offspring, doubtful, state.sample_errors = (
            super()._offspring(ranking, count),
            np.arange(count),
            0,
        )
        for _ in range(_MOST_DRAWS - 1 if self.settings.method == "3" else 0):
            good, bad = (
                links.log_likelihood(model, offspring[doubtful], branches)
                for model in (state.model, state.bad_model)
            )
            doubtful = doubtful[good < bad]
            if not len(doubtful):
                break
            offspring[doubtful] = self._sample(state.model, len(doubtful))
            state.sample_errors += len(doubtful)
        return offspring

    def _measure(self) -> tuple[float, ...]:
        return (*super()._measure(), self.state.sample_errors)


def good_actions(q: Floats, count: int) -> Floats:
    """1 for the `count` targets of each branch with the highest Q (thesis 4.2.3 B), else 0."""
    chosen = np.zeros_like(q)
    best = np.argpartition(-q, min(count, q.shape[-1]) - 1, axis=-1)[..., :count]
    np.put_along_axis(chosen, best, 1, axis=-1)
    return chosen
