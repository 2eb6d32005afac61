"""The best score that a search has reached, which a fresh start does not lower."""

from collections.abc import Sequence
from itertools import accumulate
from statistics import fmean

SMOOTHING = 10  # generations; where trials are noisy, a single best score is partly luck


def best_so_far(scores: Sequence[float], noisy: bool) -> list[float]:
    """Give the highest score up to each generation; with noise, the highest running mean."""
    count = SMOOTHING if noisy else 1
    means = (fmean(scores[max(0, end - count) : end]) for end in range(1, len(scores) + 1))
    return list(accumulate(means, max))
