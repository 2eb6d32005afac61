"""Dropping the nodes that earn nothing, so that the exported policy is short enough to read."""

from collections.abc import Callable, Iterator

import numpy as np

from pmbgnp.evolution.programs.graphs import Graphs, Signature
from pmbgnp.evolution.programs.walks import cut_timeless_cycles, reachable, redirect, sizes
from pmbgnp.evolution.tasks.base import Scores

_TOLERANCE = 0.004  # what all cuts together may cost, in deviations of one trial's score


def prune(graph: Graphs, signature: Signature, score: Callable[[Graphs], Scores]) -> Graphs:
    """Bypass each node in turn, the least used first, and keep what costs nothing.

    `score` must use the same trials each time. It is called at most once more than there are nodes.
    """
    scores = score(graph)
    best, allowance = scores.fitness.mean(), _TOLERANCE * scores.fitness.std()
    nodes = np.flatnonzero(reachable(graph, signature))
    for node in nodes[np.argsort(scores.visits[0, nodes].sum(axis=1), kind="stable")]:
        shorter = _without(graph, node, scores.visits[0, node].argmax(), signature)
        if shorter is not None:
            attempt = score(shorter)
            if attempt.fitness.mean() >= best - allowance:
                graph, scores, best = shorter, attempt, max(best, attempt.fitness.mean())
    return graph


def shrinking(
    graph: Graphs, signature: Signature, score: Callable[[Graphs], Scores]
) -> Iterator[Graphs]:
    """Yield ever smaller graphs, each the best that bypassing one node of the last gives.

    `score` is given about half the square of the nodes in all, at most.
    """
    visits = score(graph).visits[0]
    while True:
        nodes = np.flatnonzero(reachable(graph, signature)).tolist()
        cuts = (_without(graph, node, visits[node].argmax(), signature) for node in nodes)
        if not (legal := [each for each in cuts if each is not None]):
            return
        graphs = np.concatenate(legal, dtype=graph.dtype)
        scores = score(graphs)
        best = np.lexsort((sizes(graphs, signature), -scores.fitness.mean(axis=1)))[0]
        graph, visits = graphs[[best]], scores.visits[best]
        yield graph


def _without(graph: Graphs, node: int, branch: np.intp, signature: Signature) -> Graphs | None:
    """Give the graph with links to `node` led on along its `branch`, if smaller and legal."""
    shorter = graph.copy()
    onward = int(graph["links"][0, node, branch])
    redirect(shorter["links"][0], node, onward)
    start = onward if graph["start"] == node else int(graph["start"][0])
    shorter["start"] = start
    links, times = shorter["links"].copy(), shorter["time"][0].astype(int)
    branches = signature.branches(graph["function"][0])
    if cut_timeless_cycles(links, times, branches, np.flatnonzero(times), start):
        return None
    return shorter if sizes(shorter, signature) < sizes(graph, signature) else None
