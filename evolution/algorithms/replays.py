"""Playing members again to learn from their paths, so that no run stores every trace."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pmbgnp.evolution.algorithms.generational import GraphGenerational
from pmbgnp.evolution.models import temporal
from pmbgnp.evolution.programs.graphs import Floats, Ints, Mask
from pmbgnp.sim.paths import Paths

_PASSAGES_AT_ONCE = 4_000_000  # 32 MB


def replay(algorithm: GraphGenerational[Any, Any], which: Ints) -> Iterator[tuple[Ints, Paths]]:
    """The paths of these members in their first trial, a few members at a time.

    The thesis gives no order. The best come last here, so that they have the last word.
    """
    seeds = algorithm.seeds(algorithm.task.distinct_trials or 1)
    size = max(1, _PASSAGES_AT_ONCE // (algorithm.task.path_room * len(seeds)))
    for first in range(0, len(which), size):
        some = which[::-1][first : first + size]
        paths, steps = algorithm.task.paths(algorithm.programs(some), seeds)
        algorithm.own_steps += steps
        yield some, paths


def rewarded_nodes(algorithm: GraphGenerational[Any, Any]) -> Mask:
    """Processing nodes: a step that ends on a judgment earns nothing (thesis 4.2.3)."""
    return np.asarray(~algorithm.layout.nodes.branches[:, 1])


def learn_q(algorithm: GraphGenerational[Any, Any], q: Floats, some: Ints, paths: Paths) -> None:
    settings, links = algorithm.settings, algorithm.state.members[some]
    temporal.sarsa(
        q, links, paths, rewarded_nodes(algorithm), settings.sarsa_rate, settings.discount
    )
