"""Temporal-difference learning along the paths that graphs took (thesis chapters 4 to 6).

`links` are those of the graphs whose paths are given. `rewarded` says at which nodes a step's
reward counts.
"""

from typing import Any, NamedTuple

import numpy as np

from pmbgnp.common.jit import inlined, kernel
from pmbgnp.evolution.programs.graphs import Floats, Ints, Mask
from pmbgnp.sim.paths import Paths

_LEAST_DEVIATION = 1e-3  # of a value's range


@inlined
def _extent(paths: Paths, episode: int, links: Ints) -> tuple[int, int]:
    """Give the episode's graph and its length."""
    graph = episode // (len(paths.lengths) // len(links))
    return graph, min(paths.lengths[episode], paths.passages.shape[1])


@kernel
def sarsa(
    q: Floats, links: Ints, paths: Paths, rewarded: Mask, rate: float, discount: float
) -> None:
    """Update Q[i, b, j], the worth of leading branch b of node i to node j (Algorithm 5)."""
    _, nodes, width = links.shape
    values, targets = q.reshape(-1), links.reshape(-1)
    for episode in range(len(paths.lengths)):
        graph, length = _extent(paths, episode, links)
        first, pair, node = graph * nodes * width, np.uint32(0), np.uint32(0)
        for time in range(length):
            passage = paths.passages[episode, time]
            onward = np.uint32(targets[passage.branch])
            next_pair = np.uint32((passage.branch - first) * nodes + onward)
            if time:
                target = passage.reward * rewarded[node] + discount * values[next_pair]
                values[pair] += rate * (target - values[pair])  # Eq. 4.3 and 5.2
            pair, node = next_pair, onward


class Actor(NamedTuple):
    """A Gaussian for each node's value, in units of the value's range."""

    means: Floats
    deviations: Floats
    mean_rate: float  # α_μ
    deviation_rates: Floats  # α_σ, by node


@inlined
def gradients(mean: Any, deviation: Any, value: Any) -> tuple[Any, Any]:
    return value - mean, (value - mean) ** 2 / deviation**2 - 1  # Eq. 6.4 and 6.5


@kernel
def criticise(
    worth: Floats, links: Ints, paths: Paths, rewarded: Mask, rate: float, discount: float,
    positions: Floats, actor: Actor, at_once: bool,
) -> tuple[Floats, Floats]:  # fmt: skip
    """Update V, and return the sums of θ and the visits by graph and node.

    With `at_once` the actor learns at every node passed, as printed, but is kept within bounds.
    """
    targets, signals, visits = links.reshape(-1), np.zeros(links.size), np.zeros(links.size)
    for episode in range(len(paths.lengths)):
        graph, length = _extent(paths, episode, links)
        node = np.uint32(0)
        for time in range(length):
            passage = paths.passages[episode, time]
            onward = np.uint32(targets[passage.branch])
            reward = passage.reward * rewarded[node]
            error = reward + discount * worth[onward] - worth[node]  # Eq. 6.8
            worth[node] += rate * error  # Eq. 6.9
            signal = int(error > 0) - int(error < 0)  # Eq. 6.10
            signals[passage.branch] += signal
            visits[passage.branch] += 1
            if at_once:
                mean, deviation = actor.means[node], actor.deviations[node]
                by_mean, by_deviation = gradients(mean, deviation, positions[graph, node])
                mean += actor.mean_rate * by_mean * signal  # Eq. 6.11
                deviation += actor.deviation_rates[node] * by_deviation * signal  # Eq. 6.12
                actor.means[node] = min(max(mean, 0), 1)
                actor.deviations[node] = min(max(deviation, _LEAST_DEVIATION), 1)
            node = onward
    return signals, visits
