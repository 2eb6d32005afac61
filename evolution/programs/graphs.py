"""Populations of decision graphs (thesis 2.2.3), as one structured array.

A graph has a `start` node and, per node, a `function`, a `value` (threshold or action level), a
`time` and `links`. Functions number a task's inputs first, then its actions. Every node has room
for as many links as the widest judgment, and only those of its own branches count.

Some graphs also have `weights`. A node with any that is not 0 has a weighted sum of the inputs: a
judgment tests that in place of its function's input, and an action adds it to its value.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pmbgnp.controllers.gnp_controller.runtime.graph import STEP_TIME
from pmbgnp.controllers.gnp_controller.runtime.policy import Signal

Graphs = NDArray[Any]
Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

_MOST_CONSTANTS = 32


@dataclass(frozen=True)
class Variable:
    """An input that judgments test, or an action that processing nodes set."""

    name: str
    low: float
    high: float
    levels: tuple[float, ...]  # the values of nodes; or, where values evolve, their first values
    grid: tuple[float, ...]  # rising values to evolve over, so spaced that each gap matters alike
    choices: tuple[str, ...] = ()  # if it is one of these by number, and not a quantity
    is_whole: bool = False  # whether it is a quantity that takes only whole values

    @classmethod
    def one_of(cls, name: str, choices: Sequence[str]) -> "Variable":
        """Make a variable with named choices. As an input, it gives judgments a branch for each."""
        numbers = tuple(map(float, range(len(choices))))
        return cls(name, 0, numbers[-1], numbers, (), tuple(choices))

    @property
    def finite_range(self) -> tuple[float, float]:
        """Its range; or, where that has no end, the range of its grid."""
        return (self.low, self.high) if np.isfinite(self.high) else (self.grid[0], self.grid[-1])

    @property
    def signal(self) -> Signal:
        return Signal(self.name, self.low, self.high, self.choices)


@dataclass(frozen=True)
class Signature:
    inputs: tuple[Variable, ...]
    actions: tuple[Variable, ...]
    allows_instant_nodes: bool  # or is it a rule of the task that every node takes time?
    has_instant_actions: bool = True  # which are of no use where each action sets every output
    key_inputs: tuple[int, ...] = ()  # for a learner that can take only a few; empty: all
    allows_sums: bool = False  # whether its graphs may have weights

    @cached_property
    def branch_counts(self) -> Ints:
        """The number of branches that each function has."""
        return np.array([len(each.choices) or 2 for each in self.inputs] + [1] * len(self.actions))

    @property
    def width(self) -> int:
        return max(2, int(self.branch_counts.max()))

    def branches(self, functions: Ints) -> Mask:
        """Mark the links that are real branches, on a new last axis."""
        return np.arange(self.width) < self.branch_counts[functions][..., None]


def graph_type(nodes: int, width: int = 2, weighed: int = 0) -> np.dtype[np.void]:
    """Give the type of a graph. With `weighed` inputs, each node has a weight for each."""
    return np.dtype(
        [
            ("value", "f8", (nodes,)),
            *[("weights", "f8", (nodes, weighed))] * bool(weighed),
            ("function", "i2", (nodes,)),
            ("time", "i2", (nodes,)),
            ("links", "i2", (nodes, width)),
            ("start", "i2"),
        ],
        align=True,
    )


def weights_of(graph: Any) -> Floats:
    """Give the weights of one record, (nodes, inputs); with no columns if it has none."""
    weighted = "weights" in graph.dtype.names
    return np.asarray(graph["weights"]) if weighted else np.zeros((len(graph["time"]), 0))


def joined(groups: Sequence[Graphs]) -> Graphs:
    """Give populations as one. Graphs get unreachable nodes and weights of 0, to be of one type."""
    if len({group.dtype for group in groups}) == 1:
        return np.concatenate(groups, dtype=groups[0].dtype)
    nodes, width = max(group.dtype["links"].shape for group in groups)
    weighed = max(weights_of(group[0]).shape[1] for group in groups)
    graphs = [graph for group in groups for graph in group]
    made = np.zeros(len(graphs), graph_type(nodes, width, weighed))
    made["time"] = STEP_TIME
    for at, graph in enumerate(graphs):
        for name in graph.dtype.names:
            made[name][(at, *map(slice, graph[name].shape))] = graph[name]
    return made


def repeated(graph: Graphs, count: int) -> Graphs:
    """Give `count` copies of a graph, made as bytes, which is far quicker than field by field."""
    return np.tile(graph.view(np.uint8), count).view(graph.dtype)


def constant_graphs(signature: Signature) -> Graphs:
    """Give graphs that hold the outputs at their levels, the first levels first."""
    choices = list(islice(product(*(each.levels for each in signature.actions)), _MOST_CONSTANTS))
    nodes = np.arange(len(signature.actions))
    graphs = np.zeros(len(choices), graph_type(len(nodes), signature.width))
    graphs["function"], graphs["value"] = len(signature.inputs) + nodes, choices
    graphs["time"][:, -1], graphs["links"] = STEP_TIME, np.roll(nodes, -1)[:, None]
    return graphs
