"""The probabilistic model of links (thesis 2.3): P[i, b, j] for branch b of node i and target j."""

import numpy as np

from evolution.graphs import BRANCHES, Floats, Ints


def uniform_model(nodes: int) -> Floats:
    """No node links to itself (Eq. 2.3)."""
    return np.repeat((1 - np.eye(nodes))[:, None, :], BRANCHES, axis=1) / (nodes - 1)


def estimate(links: Ints, weights: Floats, fallback: Floats) -> Floats:
    """Each target's share of the weight on a branch. A branch with none takes its fallback row."""
    rows = np.arange(fallback.size, step=fallback.shape[-1]).reshape(links.shape[1:])
    counts = np.bincount((rows + links).ravel(), weights.ravel(), fallback.size)
    counts = counts.reshape(fallback.shape)
    totals = counts.sum(axis=-1, keepdims=True)
    return np.where(totals > 0, counts / np.maximum(totals, 1e-300), fallback)


def count_model(links: Ints, visits: Floats, transition_weight: float) -> Floats:
    """Eq. 2.5, with η = `transition_weight`. At η = 0 it is Eq. 2.4."""
    return estimate(links, 1 + transition_weight * visits, uniform_model(links.shape[1]))


def smooth(estimated: Floats, previous: Floats, smoothing: float) -> Floats:
    """Eq. 2.7. As printed, α is the weight of the previous model."""
    return (1 - smoothing) * estimated + smoothing * previous


def sample(model: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Algorithm 1: draw every branch's target, for `count` graphs."""
    nodes = model.shape[-1]
    rows = model.reshape(-1, nodes)
    # Drawing how often each target occurs, then shuffling, is quicker than a search per draw.
    counts = rng.multinomial(count, rows)
    targets = np.repeat(np.tile(np.arange(nodes, dtype=np.int16), len(rows)), counts.ravel())
    shuffled = rng.permuted(targets.reshape(len(rows), count), axis=1)
    return shuffled.T.copy().reshape(count, *model.shape[:-1])
