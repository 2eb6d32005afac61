"""Weights for rules: a logistic model in which a rule can only add to its own class."""

import math

import numpy as np
from numba import uint64

from evolution.graphs import Floats, Ints
from evolution.rules.bitsets import Bits, ones
from sim.jit import kernel


@kernel
def descend(
    covers: Bits,
    classes: Ints,
    weights: Floats,
    lasso: Floats,
    ridge: Floats,
    labels: Ints,
    odds: Floats,
    totals: Floats,
    sweeps: int,
) -> None:
    """Lower the log loss plus lasso · w + ridge · w² / 2, by Newton steps on one weight at a time.

    `odds` (classes, rows) is exp of the scores and `totals` its sum over the classes. Both are
    kept up to date. The first rules, one for each class, are the biases, which may be negative.
    """
    rows = np.zeros(len(labels), np.uint64)
    for _ in range(sweeps):
        gain = 0.0
        for rule in range(len(covers)):
            size, label = 0, classes[rule]
            for word in range(covers.shape[1]):
                rest = covers[rule, word]
                while rest:
                    rows[size] = 64 * word + ones(~rest & (rest - uint64(1)))
                    rest &= rest - uint64(1)
                    size += 1
            slope, curvature = -lasso[rule] - ridge[rule] * weights[rule], ridge[rule] + 1e-6
            for at in range(size):
                row = rows[at]
                chance = odds[label, row] / totals[row]
                slope += (labels[row] == label) - chance
                curvature += chance * (1 - chance)
            step = min(max(slope / curvature, -1.0), 1.0)
            if rule >= len(odds):
                step = max(step, -weights[rule])
            if step == 0:
                continue
            weights[rule] += step
            gain += step * slope
            growth = math.expm1(step)
            for at in range(size):
                row = rows[at]
                totals[row] += growth * odds[label, row]
                odds[label, row] += growth * odds[label, row]
        if gain < 1e-5 * len(labels):
            break
