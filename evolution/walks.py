"""Compiled walks over, and edits of, the links of graphs."""

import numpy as np

from evolution.graphs import Graphs, Ints, Mask, Signature
from sim.jit import helper, kernel

_UNSEEN, _ON_PATH, _DONE = 0, 1, 2


def reachable(graphs: Graphs, signature: Signature) -> Mask:
    """The nodes that a path from the start can reach, (graphs, nodes)."""
    branches = signature.branches(graphs["function"])
    return _reachable(graphs["links"].copy(), branches, graphs["start"].copy())


@kernel
def _reachable(links: Ints, branches: Mask, starts: Ints) -> Mask:
    seen = np.zeros(links.shape[:2], np.bool_)
    for graph in range(len(links)):
        pending = [starts[graph]]
        while pending:
            node = pending.pop()
            if not seen[graph, node]:
                seen[graph, node] = True
                for branch in range(links.shape[2]):
                    if branches[graph, node, branch]:
                        pending.append(links[graph, node, branch])
    return seen


@helper
def redirect(links: Ints, old: int, new: int) -> None:
    """In one graph, make the links to `old` lead to `new`, but never a node to itself."""
    for node in range(len(links)):
        for branch in range(links.shape[1]):
            if links[node, branch] == old and node != new:
                links[node, branch] = new


@kernel
def cut_timeless_cycles(links: Ints, times: Ints, branches: Mask, spare: Ints, start: int) -> int:
    """Where a link closes a cycle that takes no time, put its `spare` in its place.

    The walk goes outwards from `start`, so links far from it give way first. Returns the cuts made.
    """
    cuts = 0
    for graph in range(len(links)):
        cuts += _cut(links[graph], times, branches, spare[graph], start)
    return cuts


@helper
def _cut(links: Ints, times: Ints, branches: Mask, spare: Ints, start: int) -> int:
    cuts = 0
    mark = np.zeros(len(links), np.int8)
    roots = [start]
    for root in roots:  # grows as the walk meets nodes that take time
        path = [root]
        while mark[root] != _DONE:
            node, onward = path[-1], -1
            mark[node] = _ON_PATH
            for branch in range(links.shape[1]):
                target = int(links[node, branch])
                if not branches[node, branch] or mark[target] == _DONE:
                    continue
                if times[node] or times[target]:
                    roots.append(target)
                elif mark[target] == _UNSEEN:
                    onward = target
                else:
                    links[node, branch] = spare[node, branch]
                    roots.append(int(spare[node, branch]))
                    cuts += 1
            if onward < 0:
                mark[path.pop()] = _DONE
            else:
                path.append(onward)
    return cuts
