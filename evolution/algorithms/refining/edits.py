"""Random changes to a graph's nodes, links and weights."""

import numpy as np

from pmbgnp.evolution.programs.sketches import Cell, Sketch, Sketcher, compact, every_step_ends

_MOST_COPIED = 30  # nodes, of a graph that is given a second mode


class Editor:
    """Makes random changes to sketches. Each method changes a copy, at one of its cells."""

    def __init__(self, sketcher: Sketcher, rng: np.random.Generator) -> None:
        self.sketcher, self.rng = sketcher, rng
        self._edits = [
            *[self._add_rule] * 4,
            *[self._add_mode] * 3,
            *[self._reweigh] * 2,
            *[self._redraw] * 2,
            self._relink,
            self._bypass,
        ]

    def edited(self, parent: Sketch) -> Sketch:
        while True:
            cells = compact(parent)
            self._edits[self.rng.integers(len(self._edits))](cells, self._any(cells))
            if every_step_ends(cells := compact(cells)):
                return self.edited(cells) if self.rng.random() < 0.3 else cells

    def _any(self, cells: Sketch) -> int:
        return int(self.rng.integers(len(cells)))

    def _test(self, usual: int, other: int) -> Cell:
        """Draw a judgment that leads to `other` on one branch, and on the rest to `usual`."""
        signature = self.sketcher.signature
        tested = int(self.rng.integers(len(signature.inputs)))
        variable = signature.inputs[tested]
        levels = [level for level in variable.levels if level > variable.low]
        if not variable.choices and (not levels or self.rng.random() < 0.5):
            levels = list(variable.grid[1:] or variable.levels)
        cell = self.sketcher.test(tested, self.rng.choice(levels), [usual] * signature.width)
        cell.links[self.rng.integers(len(cell.links))] = other
        return cell

    def _put_before(self, cells: Sketch, at: int, other: int) -> None:
        """Put in a cell's place a new judgment, which leads on to it or else to `other`."""
        cells.append(cells[at])
        cells[at] = self._test(len(cells) - 1, other)

    def _add_rule(self, cells: Sketch, at: int) -> None:
        """Under some condition, take another action, and go on as after one of the others."""
        onward = self.rng.choice([cell.links[0] for cell in cells if cell.is_action] or [0])
        function = self.rng.choice(list(self.sketcher.outputs))
        cells.append(self.sketcher.action(function, np.nan, onward))
        self._redraw(cells, len(cells) - 1)
        self._put_before(cells, at if self.rng.random() < 0.5 else onward, len(cells) - 1)

    def _add_mode(self, cells: Sketch, at: int) -> None:
        """Under some condition, go on for good in a changed copy of the graph. This is memory."""
        count = len(cells)
        if count <= _MOST_COPIED:
            copy = compact(cells)
            changed = self._any(copy)
            (self._redraw if copy[changed].is_action else self._add_rule)(copy, changed)
            for cell in copy:
                cell.links = [link + count for link in cell.links]
            cells += copy
            at = at if self.rng.random() < 0.3 else 0
            self._put_before(cells, at, at + count)

    def _redraw(self, cells: Sketch, at: int) -> None:
        cell = cells[at]
        if not cell.is_action:
            new = self._test(cell.links[0], cell.links[-1])
            new.time, cells[at] = cell.time, new
            return
        levels = self.sketcher.outputs[cell.function].levels
        cell.value = self.rng.choice([each for each in levels if each != cell.value] or levels)
        cell.weights[:] = 0
        while self.sketcher.takes_sum(cell) and self.rng.random() < 0.5:
            self._reweigh(cells, at)

    def _reweigh(self, cells: Sketch, at: int) -> None:
        """Change one weight, and leave the sum as it was at the inputs' centres."""
        cell, sketcher = cells[at], self.sketcher
        if not sketcher.takes_sum(cell):
            self._redraw(cells, at)
            return
        scale = float(np.linalg.norm(cell.weights * sketcher.spreads))
        if cell.is_action:
            output = sketcher.outputs[cell.function]
            scale = max(scale, output.high - output.low)
        source = self.rng.choice(sketcher.summable)
        change = self.rng.normal() * scale / sketcher.spreads[source]
        cell.weights[source] += change
        cell.value += change * sketcher.centres[source] * (-1 if cell.is_action else 1)

    def _relink(self, cells: Sketch, at: int) -> None:
        cells[at].links[self.rng.integers(len(cells[at].links))] = self._any(cells)

    def _bypass(self, cells: Sketch, at: int) -> None:
        onward = self.rng.choice(cells[at].links)
        for cell in cells:
            cell.links = [onward if link == at else link for link in cell.links]
