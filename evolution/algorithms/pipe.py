"""Probabilistic Incremental Program Evolution (Salustowicz and Schmidhuber, 1997)."""

import math
from bisect import bisect_left
from typing import Annotated

import numpy as np
from msgspec import Meta

from pmbgnp.evolution.algorithms.generational import Modelled, TreeGenerational, TreeSettings
from pmbgnp.evolution.algorithms.selection import Ranking
from pmbgnp.evolution.algorithms.settings import Share
from pmbgnp.evolution.models.labelled import Model
from pmbgnp.evolution.models.links import smooth
from pmbgnp.evolution.programs.graphs import Floats, Ints

_STEP_SHARE = 0.1  # c_lr


class PipeSettings(TreeSettings, frozen=True, kw_only=True):
    learning_rate: Annotated[float, Meta(ge=1e-6, le=0.99)] = 0.02
    fitness_constant: Annotated[float, Meta(ge=1e-9, le=1e9)] = 1.0  # ε
    elitist_share: Share = 0.0  # P_el: of generations, which learn from the best of all
    mutation_probability: Annotated[float, Meta(ge=0, le=100)] = 0.0  # P_M
    mutation_rate: Share = 0.4  # mr
    # Not in PIPE, where one update lifts every symbol of a large tree to near certainty:
    largest_step: Share = 1.0  # the share of the way to certainty that one update may go
    model_floor: Share = 0.0  # the share of symbols drawn from the prior


class Pipe(TreeGenerational[PipeSettings, Modelled]):
    settings_type = PipeSettings

    def model(self) -> Model:
        return self.space.labelled(self.state.model)

    def _start(self) -> Modelled:
        return Modelled(self._first_members(), model=self.space.prior.copy())

    def offspring(self, ranking: Ranking, count: int) -> Ints:
        settings, state, fitness = self.settings, self.state, ranking.fitness
        elite, newcomers = ranking.order[0], ranking.order[ranking.order >= settings.elites]
        best = elite if self.rng.random() < settings.elitist_share else newcomers[0]
        # PIPE wants a cost: here the shortfall from the highest possible score.
        top = fitness[elite] if self.task.ceiling is None else self.task.ceiling
        elite_cost, cost = settings.fitness_constant + np.maximum(top - fitness[[elite, best]], 0)
        tree = state.members[best]
        (places,) = np.nonzero(tree >= 0)
        rows = state.model[places, 0]
        chosen = np.arange(rows.shape[1]) == tree[places, None]
        kept = kept_share(rows[chosen], settings.learning_rate, elite_cost / cost)
        rows = smooth(chosen, rows, max(kept, 1 - settings.largest_step))
        allowed = self.space.prior[places, 0] > 0
        rate = settings.mutation_probability / allowed.sum(axis=1) / math.sqrt(len(places))
        hit = allowed & (self.rng.random(rows.shape) < rate[:, None])
        rows += hit * settings.mutation_rate * (1 - rows)
        state.model[places, 0] = rows / rows.sum(axis=1, keepdims=True)
        floored = smooth(state.model, self.space.prior, settings.model_floor)
        return np.asarray(self._sample(floored, count))


def kept_share(chances: Floats, rate: float, cost_ratio: float) -> float:
    """Give what is left of each 1 - p once the tree's probability has reached its target.

    PIPE repeats p <- p + c_lr * lr * (1 - p) until then; a search finds how often. Logarithms keep
    the probability of a large tree from underflowing.
    """

    def log_chance(repeats: int) -> float:
        left = (1 - _STEP_SHARE * rate) ** repeats
        return float(np.log(np.maximum(1 - (1 - chances) * left, 1e-300)).sum())

    chance = math.exp(log_chance(0))
    target = math.log(chance + (1 - chance) * rate * cost_ratio)
    repeats = bisect_left(range(round(300 / rate)), target, key=log_chance)
    return (1 - _STEP_SHARE * rate) ** repeats
