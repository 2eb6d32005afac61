"""The trials worth looking at: those that touched a wall or failed, the worst and a typical one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

LISTED = 1_000  # trials of each sort, at most
SCORED_TRIAL = np.dtype(
    [("number", "i8"), ("fitness", "f8"), ("reward", "f4"), ("contacts", "i4"), ("succeeded", "?")]
)
ScoredTrials = NDArray[Any]


def scored_trials(numbers: Any, fitness: Any, outcomes: NDArray[Any]) -> ScoredTrials:
    columns = [outcomes[name].ravel() for name in ("reward", "contacts", "succeeded")]
    return np.rec.fromarrays([numbers, np.ravel(fitness), *columns], SCORED_TRIAL)


def thinned(trials: ScoredTrials) -> ScoredTrials:
    """Keep, in order, the trials that the other functions here can give."""
    trials = trials[np.argsort(trials["number"])]
    named = [*trials["number"][:LISTED], *touched(trials), *failed(trials), worst(trials)]
    return trials[np.isin(trials["number"], named)]


def touched(trials: ScoredTrials) -> list[int]:
    return list(trials["number"][trials["contacts"] > 0][:LISTED].tolist())


def failed(trials: ScoredTrials) -> list[int]:
    return list(trials["number"][~trials["succeeded"]][:LISTED].tolist())


def worst(trials: ScoredTrials) -> int:
    """Give the lowest in fitness; of several, that with most contact, and then least reward."""
    return int(_worst_first(trials)[0])


def typical(trials: ScoredTrials) -> int:
    """Give the median of the first ones."""
    ranked = _worst_first(trials[:LISTED])
    return int(ranked[len(ranked) // 2])


RANKS = {"typical": typical, "worst": worst}


def _worst_first(trials: ScoredTrials) -> NDArray[np.int64]:
    order = np.lexsort((trials["reward"], -trials["contacts"], trials["fitness"]))
    return np.asarray(trials["number"][order])
