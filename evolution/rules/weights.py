"""The weighted vote: a logistic model in which a rule can only add to its own class."""

import math

import numpy as np
from numba import uint64

from pmbgnp.common.jit import kernel
from pmbgnp.evolution.programs.graphs import Floats, Ints
from pmbgnp.evolution.rules.bitsets import ALWAYS, Bits, Items, count, ones, pack

_SWEEPS = 10
_TOLERANCE = (1e-4, 1e-3)  # sweeps end at a gain of 2, kept within these shares of the loss


class Vote:
    """Rules and weights as they are fitted. The first rules, one a class, are empty: the biases."""

    def __init__(self, items: Items, labels: Ints, classes: int, max_conditions: int) -> None:
        self.items, self.labels = items, labels
        self.targets = pack(labels == np.arange(classes)[:, None])
        self.rules = np.full((classes, max_conditions), ALWAYS)
        self.classes: Ints = np.arange(classes)
        self.weights = np.log(count(self.targets) + 0.5)
        self.odds = np.repeat(np.exp(self.weights)[:, None], len(labels), axis=1)  # exp(score)

    @property
    def lengths(self) -> Ints:
        lengths: Ints = np.count_nonzero(self.rules != ALWAYS, axis=1)
        return lengths

    def confidences(self) -> Floats:
        covers = self.items.covers(self.rules)
        shares: Floats = count(covers & self.targets[self.classes]) / np.maximum(count(covers), 1)
        return shares

    def loss(self) -> float:
        """Give the log loss, summed over the rows."""
        right = self.odds[self.labels, np.arange(len(self.labels))]
        return float(np.log(self.odds.sum(axis=0) / right).sum())

    def add(self, rules: Ints, label: int) -> None:
        self.rules = np.concatenate([self.rules, rules])
        self.classes = np.append(self.classes, np.full(len(rules), label))
        self.weights = np.append(self.weights, np.zeros(len(rules)))

    def weigh(self, lasso: Floats, ridge: Floats) -> None:
        """Lower the loss plus Σ (lasso · w + ridge · w² / 2), and drop rules that weigh nothing."""
        covers, totals = self.items.covers(self.rules), self.odds.sum(axis=0)
        enough = float(np.clip(2.0, *np.multiply(_TOLERANCE, self.loss())))
        _descend(
            covers, self.classes, self.weights, lasso, ridge, self.labels, self.odds, totals, enough
        )
        kept = (self.weights > 0) | (self.lengths == 0)
        self.rules, self.classes = self.rules[kept], self.classes[kept]
        self.weights = self.weights[kept]


@kernel
def _descend(
    covers: Bits,
    classes: Ints,
    weights: Floats,
    lasso: Floats,
    ridge: Floats,
    labels: Ints,
    odds: Floats,
    totals: Floats,
    enough: float,
) -> None:
    """Take Newton steps on one weight at a time. `odds` and their `totals` are kept up to date."""
    rows = np.zeros(len(labels), np.uint64)
    for sweep in range(_SWEEPS):
        gain = 0.0
        for rule in range(len(covers)):
            if sweep > 1 and weights[rule] == 0 and rule >= len(odds):
                continue
            size, label = 0, classes[rule]
            for word in range(covers.shape[1]):
                rest = covers[rule, word]
                while rest:
                    rows[size] = 64 * word + ones(~rest & (rest - uint64(1)))  # the lowest bit
                    rest &= rest - uint64(1)
                    size += 1
            slope, curvature = -lasso[rule] - ridge[rule] * weights[rule], ridge[rule] + 1e-6
            for at in range(size):
                chance = odds[label, rows[at]] / totals[rows[at]]
                slope += (labels[rows[at]] == label) - chance
                curvature += chance * (1 - chance)
            step = min(max(slope / curvature, -1.0), 1.0)
            if rule >= len(odds):
                step = max(step, -weights[rule])
            weights[rule] += step
            gain += step * slope
            growth = math.expm1(step)
            for at in range(size if step else 0):
                totals[rows[at]] += growth * odds[label, rows[at]]
                odds[label, rows[at]] *= 1 + growth
        if gain < enough:
            break
