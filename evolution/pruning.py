"""Dropping the nodes that earn nothing, so that the exported policy is short enough to read."""

from collections.abc import Callable

import numpy as np

from evolution.graphs import Graphs, Signature
from evolution.tasks.base import Scores
from evolution.walks import cut_timeless_cycles, reachable, redirect

_TOLERANCE = 0.001  # the share of the best score that all cuts together may cost


def prune(graph: Graphs, signature: Signature, score: Callable[[Graphs], Scores]) -> Graphs:
    """Bypass each node in turn, the least used first, and keep what costs nothing.

    `score` must use the same trials each time. It is called at most once more than there are nodes.
    """
    scores = score(graph)
    best = scores.fitness.mean()
    nodes = np.flatnonzero(reachable(graph, signature))
    for node in nodes[np.argsort(scores.visits[0, nodes].sum(axis=1), kind="stable")]:
        shorter = _without(graph, node, scores.visits[0, node].argmax(), signature)
        if shorter is not None:
            attempt = score(shorter)
            if attempt.fitness.mean() >= best - _TOLERANCE * abs(best):
                graph, scores, best = shorter, attempt, max(best, attempt.fitness.mean())
    return graph


def _without(graph: Graphs, node: int, branch: np.intp, signature: Signature) -> Graphs | None:
    """The graph with links to `node` led on along its `branch`, if that is smaller and legal."""
    shorter = graph.copy()
    (links,), (times,), (branches,) = (
        shorter["links"],
        shorter["time"],
        signature.branches(graph["function"]),
    )
    onward = int(links[node, branch])
    redirect(links, int(node), onward)
    if shorter["start"] == node:
        shorter["start"] = onward
    spare = np.full(links.shape, times.argmax())
    if cut_timeless_cycles(links, times.astype(int), branches, spare, int(shorter["start"][0])):
        return None
    return (
        shorter if reachable(shorter, signature).sum() < reachable(graph, signature).sum() else None
    )
