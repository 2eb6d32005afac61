"""Ways of selecting members from a scored population."""

from typing import NamedTuple

import numpy as np

from pmbgnp.evolution.programs.graphs import Floats, Ints


class Ranking(NamedTuple):
    order: Ints  # of the members, best first; a specialist may come several times
    fitness: Floats  # by member
    visits: Ints
    trials: Ints  # that each member played

    def count_of(self, share: float) -> int:
        return max(1, round(share * len(self.order)))


def truncation(ranking: Ranking, count: int, rng: np.random.Generator) -> Ints:
    return ranking.order[:count]


def tournaments(ranking: Ranking, count: int, rng: np.random.Generator, size: int = 2) -> Ints:
    entrants = rng.integers(len(ranking.order), size=(size, count))
    return np.asarray(ranking.order[entrants.min(axis=0)])
