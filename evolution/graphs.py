"""Populations of decision graphs (thesis 2.2.3), as one structured array.

A graph has a `start` node and, per node, a `function`, a `value` (threshold or action level), a
`time` and `links`. Functions number a task's inputs first, then its actions. A processing node
has one branch, so only the first of its links counts.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Graphs = NDArray[Any]
Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

BRANCHES = 2


@dataclass(frozen=True)
class Variable:
    """An input that judgments test, or an action that processing nodes set."""

    name: str
    low: float
    high: float
    levels: tuple[float, ...]  # the values of nodes; or, where values evolve, their first values
    grid: tuple[float, ...]  # rising values to evolve over, so spaced that each gap matters alike


@dataclass(frozen=True)
class Signature:
    inputs: tuple[Variable, ...]
    actions: tuple[Variable, ...]
    allows_instant_nodes: bool  # or is it a rule of the task that every node takes time?

    def branches(self, functions: Ints) -> Mask:
        """Which links are real branches, on a new last axis."""
        count = np.where(functions < len(self.inputs), BRANCHES, 1)
        return np.arange(BRANCHES) < count[..., None]


def graph_type(nodes: int) -> np.dtype[np.void]:
    return np.dtype(
        [
            ("value", "f8", (nodes,)),
            ("function", "i2", (nodes,)),
            ("time", "i2", (nodes,)),
            ("links", "i2", (nodes, BRANCHES)),
            ("start", "i2"),
        ],
        align=True,
    )
