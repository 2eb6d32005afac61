"""One graph with weighted sums, in a form that is easy to edit. It starts at its first cell."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter

import numpy as np

from pmbgnp.controllers.gnp_controller.runtime.graph import STEP_TIME
from pmbgnp.evolution.programs.graphs import Floats, Graphs, Signature, Variable, graph_type

_DIGITS = 3  # significant, of each weight and value; more where an input stays far from 0
_SHORT, _LONG_EXTRA = 4, 3  # terms of a sum, and how much more each further one counts
_FIELDS = ("function", "value", "time", "links", "weights")


@dataclass
class Cell:
    """A node. A judgment on a number always has weights here, even if it tests only one input."""

    function: int
    value: float
    time: int
    links: list[int]
    weights: Floats

    @property
    def is_action(self) -> bool:
        return len(self.links) == 1

    def copy(self) -> "Cell":
        return replace(self, links=list(self.links), weights=self.weights.copy())


Sketch = list[Cell]


class Sketcher:
    """Makes cells for a task's inputs and outputs, and turns sketches into graphs and back."""

    def __init__(self, signature: Signature) -> None:
        self.signature, inputs = signature, signature.inputs
        self.outputs = dict(enumerate(signature.actions, len(inputs)))  # by function
        self.summable = np.flatnonzero(signature.branch_counts[: len(inputs)] == 2)
        self.centres, self.spreads = np.array(list(map(_centre_and_spread, inputs))).T
        self._digits = _DIGITS + int(
            np.log10(np.max(np.abs(self.centres) / self.spreads, initial=1))
        )

    def test(self, tested: int, threshold: float, links: Iterable[int]) -> Cell:
        """Make a judgment on one input. It takes as many of the `links` as it has branches."""
        cell = self._blank(tested, threshold, 0, links)
        cell.weights[tested] = tested in self.summable
        return cell

    def action(self, function: int, value: float, onward: int, ends_step: bool = True) -> Cell:
        return self._blank(function, value, STEP_TIME * ends_step, [onward])

    def _blank(self, function: int, value: float, time: int, links: Iterable[int]) -> Cell:
        taken = list(links)[: self.signature.branch_counts[function]]
        return Cell(function, value, time, taken, np.zeros(len(self.centres)))

    def takes_sum(self, cell: Cell) -> bool:
        if not cell.is_action:
            return len(cell.links) == 2
        output = self.outputs[cell.function]
        return bool(len(self.summable)) and not output.choices and not output.is_whole

    def sketch(self, graph: Graphs) -> Sketch:
        """Give the first graph's reachable nodes."""
        record, cells = graph[0], []
        fields = (record[name].tolist() for name in ("function", "value", "time", "links"))
        for at, (function, value, time, links) in enumerate(zip(*fields, strict=True)):
            cells.append(cell := self._blank(function, value, time, links))
            if "weights" in record.dtype.names and record["weights"][at].any():
                cell.weights = record["weights"][at].copy()
            elif function in self.summable:
                cell.weights[function] = 1
                cell.value = 1 if self.signature.inputs[function].choices else value
        return compact(cells, int(record["start"]))

    def graphs(self, sketches: Sequence[Sketch]) -> Graphs:
        width = self.signature.width
        made = np.zeros(
            len(sketches), graph_type(max(map(len, sketches)), width, len(self.centres))
        )
        made["time"] = STEP_TIME
        for graph, cells in zip(made, sketches, strict=True):
            rows = [
                (
                    c.function,
                    c.value,
                    c.time,
                    c.links + c.links[:1] * (width - len(c.links)),
                    c.weights,
                )
                for c in map(self._plain, cells)
            ]
            for name, column in zip(_FIELDS, zip(*rows, strict=True), strict=True):
                graph[name][: len(cells)] = column
        return made

    def _plain(self, cell: Cell) -> Cell:
        """Round a cell's numbers. A judgment's leading weight becomes 1, and if alone, none."""
        if not self.takes_sum(cell):
            return cell
        cell = cell.copy()
        if cell.is_action:
            cell.weights, cell.value = self._rounded(cell.weights), float(self._rounded(cell.value))
            if not cell.weights.any():
                output = self.outputs[cell.function]
                cell.value = min(max(cell.value, output.low), output.high)
            return cell
        cell.function = self.summable[np.abs(cell.weights * self.spreads)[self.summable].argmax()]
        lead = cell.weights[cell.function] or 1.0
        if lead != 1 or np.count_nonzero(cell.weights) > 1:
            cell.weights, cell.value = (
                self._rounded(cell.weights / lead),
                float(self._rounded(cell.value / lead)),
            )
        if lead < 0:
            cell.links.reverse()
        if np.flatnonzero(cell.weights).tolist() == [cell.function]:
            cell.weights[:] = 0
            if self.signature.inputs[cell.function].choices:
                cell.links = [cell.links[int(answer >= cell.value)] for answer in (0, 1)]
        return cell

    def _rounded(self, values: Floats | float) -> Floats:
        rounded = [float(f"{each:.{self._digits}g}") for each in np.ravel(values)]
        return np.reshape(rounded, np.shape(values))


def _centre_and_spread(variable: Variable) -> tuple[float, float]:
    """Give an input's usual value, and about how far it strays from that."""
    spread = np.ptp(variable.levels) / 2.5 or (variable.high - variable.low) / 2 or 1.0
    return variable.levels[0], spread


def size_of(cells: Sketch) -> int:
    """Count what there is to read: the nodes, and the terms beyond a judgment's first."""
    terms = [int(np.count_nonzero(cell.weights)) for cell in cells]
    parts = sum(max(1, cell.is_action + count) for cell, count in zip(cells, terms, strict=True))
    return parts + _LONG_EXTRA * sum(max(0, count - _SHORT) for count in terms)


def compact(cells: Sketch, start: int = 0) -> Sketch:
    """Give copies of the cells that can be reached from `start`, which comes first."""
    places, order = {start: 0}, [start]
    for at in order:  # grows as links are followed
        for link in cells[at].links:
            if places.setdefault(link, len(order)) == len(order):
                order.append(link)
    return [
        replace(c, links=[places[link] for link in c.links], weights=c.weights.copy())
        for c in map(cells.__getitem__, order)
    ]


def every_step_ends(cells: Sketch) -> bool:
    """Say whether no cycle of cells takes no time."""
    try:
        TopologicalSorter({at: c.links for at, c in enumerate(cells) if not c.time}).prepare()
    except CycleError:
        return False
    return True
