"""Compiled walks over, and edits of, the links of graphs."""

import numpy as np

from pmbgnp.common.jit import helper, kernel
from pmbgnp.evolution.programs.graphs import Graphs, Ints, Mask, Signature

_UNSEEN, _ON_PATH, _DONE = 0, 1, 2


def reachable(graphs: Graphs, signature: Signature) -> Mask:
    """Mark the nodes that a path from the start can reach, (graphs, nodes)."""
    fields = graphs["links"].copy(), graphs["function"].copy(), graphs["start"].copy()
    return _reachable(*fields, signature.branch_counts)


def sizes(programs: Graphs, signature: Signature | None) -> Ints:
    """Count the nodes that each graph can reach; or, without a signature, those of each tree."""
    return np.asarray((reachable(programs, signature) if signature else programs >= 0).sum(axis=1))


@kernel
def _reachable(links: Ints, functions: Ints, starts: Ints, branch_counts: Ints) -> Mask:
    seen, pending = np.zeros(links.shape[:2], np.bool_), np.empty(links.shape[1] + 1, np.int64)
    for graph in range(len(links)):
        pending[0], seen[graph, starts[graph]], waiting = starts[graph], True, 1
        while waiting:
            waiting -= 1
            node = pending[waiting]
            for branch in range(branch_counts[functions[graph, node]]):
                target = pending[waiting] = links[graph, node, branch]
                waiting += not seen[graph, target]
                seen[graph, target] = True
    return seen


@helper
def redirect(links: Ints, old: int, new: int) -> None:
    """In one graph, make the links to `old` lead to `new`, but never a node to itself."""
    for node in range(len(links)):
        for branch in range(links.shape[1]):
            if links[node, branch] == old and node != new:
                links[node, branch] = new


@kernel
def skip_last_node(links: Ints) -> None:
    """In each graph, make the links to the last node lead where it does, or else to a neighbour."""
    last = links.shape[1] - 1
    for graph, node, branch in np.ndindex(links.shape):
        if links[graph, node, branch] == last:
            onward = links[graph, last, 0]
            links[graph, node, branch] = onward if onward != node else (node + 1) % last


@kernel
def cut_timeless_cycles(links: Ints, times: Ints, branches: Mask, spare: Ints, start: int) -> int:
    """Where a link closes a cycle that takes no time, lead it to the next of the `spare` nodes.

    The walk goes outwards from `start`, so links far from it give way first. Returns the cuts made.
    """
    cuts, size = 0, links.shape[1]
    marks, path = np.empty(size, np.int8), np.empty(size, np.int64)
    roots = np.empty(2 * links[0].size * links.shape[2] + 1, np.int64) if len(links) else path
    for graph in range(len(links)):
        marks[:], roots[0], found, taken = _UNSEEN, start, 1, 0
        while taken < found:  # the roots grow as the walk meets nodes that take time
            path[0], depth = roots[taken], 0 if marks[roots[taken]] != _DONE else -1
            taken += 1
            while depth >= 0:
                node, onward = path[depth], -1
                marks[node] = _ON_PATH
                for branch in range(links.shape[2]):
                    target = links[graph, node, branch]
                    if not branches[node, branch] or marks[target] == _DONE:
                        continue
                    if not times[node] and not times[target]:
                        if marks[target] == _UNSEEN:
                            onward = target
                            continue
                        target = links[graph, node, branch] = spare[cuts % len(spare)]
                        cuts += 1
                    roots[found] = target
                    found += 1
                if onward < 0:
                    marks[node], depth = _DONE, depth - 1
                else:
                    path[depth + 1], depth = onward, depth + 1
    return cuts
