"""Algorithms compared across problems by their ranks, as Demšar (JMLR, 2006) advises."""

import math
from typing import NamedTuple

import numpy as np
from scipy import stats

from pmbgnp.evolution.programs.graphs import Floats
from pmbgnp.studies.statistics import Sample


class MeanRanks(NamedTuple):
    ranks: dict[str, float]  # by variant, the best first
    problems: int
    statistic: float  # Friedman's chi-squared
    p: float
    critical_difference: float  # Nemenyi's, at 5%

    def alike(self) -> list[tuple[float, float]]:
        """Give the first and last mean rank of each largest group that cannot be told apart."""
        ranks = list(self.ranks.values())
        groups: dict[int, tuple[float, float]] = {}
        reach = self.critical_difference if self.p < 0.05 else math.inf
        for first, rank in enumerate(ranks):
            last = sum(other - rank < reach for other in ranks) - 1
            if last > first:
                groups.setdefault(last, (rank, ranks[last]))
        return list(groups.values())


def mean_ranks(problems: dict[str, list[Sample]]) -> MeanRanks | None:
    """Rank by mean fitness those that have runs on every problem, if there are two of each."""
    means = [
        {sample.cell.variant: sample.summary["fitness"] for sample in samples if sample.done}
        for samples in problems.values()
    ]
    variants = [variant for variant in means[0] if all(variant in each for each in means)]
    n, k = len(means), len(variants)
    if min(n, k) < 2:
        return None
    ranks = stats.rankdata([[-each[variant] for variant in variants] for each in means], axis=1)
    by_variant = sorted(zip(variants, ranks.mean(axis=0), strict=True), key=lambda pair: pair[1])
    difference = stats.studentized_range.ppf(0.95, k, np.inf) * math.sqrt(k * (k + 1) / 12 / n)
    return MeanRanks(dict(by_variant), n, *friedman(ranks), float(difference))


def friedman(ranks: Floats) -> tuple[float, float]:
    """Give the statistic and p for ranks, (problems, algorithms), allowing for ties.

    SciPy's test refuses two algorithms.
    """
    k = ranks.shape[1]
    centred = ranks - (k + 1) / 2
    spread = np.sum(centred**2)
    statistic = float((k - 1) * np.sum(centred.sum(axis=0) ** 2) / spread) if spread else 0.0
    return statistic, float(stats.chi2.sf(statistic, k - 1))
