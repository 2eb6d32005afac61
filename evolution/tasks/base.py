"""What an algorithm may know of a task."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolution.graphs import Floats, Graphs, Ints, Signature

Seeds = NDArray[np.uint64]


class Scores(NamedTuple):
    fitness: Floats  # (graphs, trials); higher is better
    visits: Ints  # branches taken, summed over the trials, (graphs, nodes, branches)
    steps: int  # really simulated


class Task(ABC):
    signature: Signature
    distinct_trials: int | None  # that many consecutive seeds cover all trials; None if endless
    given_graph: Graphs | None = None  # one to improve on, which starts at node 0

    @abstractmethod
    def score(self, graphs: Graphs, seeds: Seeds) -> Scores:
        """The training score of every graph on every seed."""

    @abstractmethod
    def assess(self, graph: Graphs, rng: np.random.Generator) -> float:
        """One graph's mean score on fresh trials, in the task's own units."""

    @abstractmethod
    def export(self, graph: Graphs, origin: dict[str, Any]) -> str:
        """The text of one graph's policy file."""


def fresh_seeds(count: int, rng: np.random.Generator) -> Seeds:
    """Consecutive, so that a task can share them evenly among its environments."""
    return rng.integers(2**63, dtype=np.uint64) + np.arange(count, dtype=np.uint64)
