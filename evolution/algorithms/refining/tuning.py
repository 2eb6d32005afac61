"""Stages that tune a graph's thresholds, weights and gains, and leave its links alone.

The strategy is MA-ES (Beyer and Sendhoff, 2017), a form of CMA-ES that decomposes no matrix.
"""

import numpy as np

from pmbgnp.evolution.algorithms.base import best_first
from pmbgnp.evolution.algorithms.refining.stage import Stage, standard_error
from pmbgnp.evolution.programs.graphs import Floats, Graphs, Mask
from pmbgnp.evolution.programs.sketches import Cell, Sketch, compact
from pmbgnp.evolution.tasks.base import Scores

_MOST_NUMBERS = 300  # that are tuned at once
_SAMPLE_STEPS = 100  # that a sample plays, at least
_WINDOW = 8  # generations between looks at the progress
_MOST_MISSES = 2
_SMALL_DRAFT = 8  # nodes times inputs


class Tuning(Stage):
    """Tunes the numbers that the champion has.

    Each generation also scores the mean, and the mean as it was at the last gain. A window without
    a gain doubles the trials, in case noise hid it, and a second ends the stage.
    """

    saved: tuple[str, ...] = (
        *("graph", "free", "mean", "anchor", "step_size", "matrix", "path", "draws"),
        *("leads", "misses"),
    )
    first_step_size = 0.15
    thrift = 0.25  # what short sums count for in a sample's rank, where its score counts 1

    def first_sketch(self) -> Sketch:
        return self.champion

    def freed(self, cell: Cell) -> Mask:
        """Mark the weights that may change."""
        return np.asarray(cell.weights != 0)

    def start(self) -> bool:
        self.graph = self.sketcher.graphs([self.first_sketch()])
        cells = self.sketcher.sketch(self.graph)
        free = np.array(
            [np.append(self.freed(c), True) & self.sketcher.takes_sum(c) for c in cells]
        )
        self.free = np.sort(self.rng.permutation(np.flatnonzero(free))[:_MOST_NUMBERS])
        self.mean = self.anchor = self.first_mean(self._numbers(cells).flat[self.free])
        self.step_size, self.matrix = self.first_step_size, np.eye(len(self.mean))
        self.path, self.leads, self.misses = np.zeros(len(self.mean)), np.zeros(0), 0
        if len(self.mean):
            self._draw()
        return bool(len(self.mean))

    def first_mean(self, numbers: Floats) -> Floats:
        return numbers

    def _draw(self) -> None:
        n = len(self.mean)  # three times the usual population, for the noise
        self.draws = self.rng.standard_normal((round(3 * (4 + 3 * np.log(n))), n))

    def _samples(self) -> Floats:
        return np.asarray(self.mean + self.step_size * self.draws @ self.matrix.T)

    def _unit(self, cell: Cell) -> tuple[float, float]:
        """Give the middle of an action's range, and half its width."""
        output = self.sketcher.outputs[cell.function]
        return (output.high + output.low) / 2, (output.high - output.low) / 2

    def _numbers(self, cells: Sketch) -> Floats:
        """Give each cell's weights and its sum at the inputs' centres, on a scale of about 1."""
        rows = []
        for cell in cells:
            weights, usual = (
                cell.weights * self.sketcher.spreads,
                cell.weights @ self.sketcher.centres,
            )
            if cell.is_action:
                middle, reach = self._unit(cell)
                rows.append(np.append(weights, usual + cell.value - middle) / (reach or 1))
            else:
                rows.append(np.append(weights, usual - cell.value) / (np.linalg.norm(weights) or 1))
        return np.array(rows)

    def _graphs(self, points: Floats) -> Graphs:
        first, sketches = self.sketcher.sketch(self.graph), []
        numbers = self._numbers(first)
        tuned = np.unique(self.free // numbers.shape[1])
        for point in points:
            numbers.flat[self.free], cells = point, list(first)
            for at in tuned:
                cell = cells[at] = cells[at].copy()
                middle, reach = self._unit(cell) if cell.is_action else (0, 1)
                cell.weights = reach * numbers[at, :-1] / self.sketcher.spreads
                offset = middle + reach * numbers[at, -1] - cell.weights @ self.sketcher.centres
                cell.value = offset if cell.is_action else -offset
            sketches.append(cells)
        return self.sketcher.graphs(sketches)

    def ask(self) -> tuple[Graphs, int]:
        trials = self.state.trials(_SAMPLE_STEPS) * 2**self.misses
        return self._graphs(np.vstack([self.mean, self.anchor, self._samples()])), trials

    def best(self) -> Graphs:
        return self._graphs(self.mean[None])

    def tell(self, scores: Scores) -> bool:
        fitness = scores.fitness.mean(axis=1)
        ranks = _ranks(fitness[2:]) - self.thrift * _ranks(self._breadths())
        self._adapt(self.draws[best_first(ranks)[: len(self.draws) // 2]])
        self._draw()
        self.leads = np.append(self.leads, fitness[0] - fitness[1])
        if len(self.leads) >= 2 and not self.leads.any() and not np.ptp(fitness):
            return True  # a plateau
        if len(self.leads) >= _WINDOW:
            if self.leads.mean() > max(standard_error(self.leads) / 2, self.state.price):
                self.anchor = self.mean
            else:
                self.misses += 1
            self.leads = np.zeros(0)
        return self.misses >= _MOST_MISSES

    def _breadths(self) -> Floats:
        """Give for each sample how evenly its sums spread over their inputs."""
        first = self._numbers(self.sketcher.sketch(self.graph))
        numbers = np.tile(first.ravel(), (len(self.draws), 1))
        numbers[:, self.free] = self._samples()
        sizes = np.abs(numbers.reshape(-1, *first.shape)[..., :-1])
        return np.asarray((sizes.sum(axis=2) / (1e-9 + np.linalg.norm(sizes, axis=2))).sum(axis=1))

    def _adapt(self, winners: Floats) -> None:
        """Move the mean, the matrix and the step size towards the best draws."""
        n = len(self.mean)
        w = np.log(len(winners) + 0.5) - np.log(np.arange(1, len(winners) + 1))
        w /= w.sum()
        mu_eff, z = 1 / (w @ w), w @ winners
        c_s, c_1 = (mu_eff + 2) / (mu_eff + n + 5), 2 / ((n + 1.3) ** 2 + mu_eff)
        c_w = min(1 - c_1, 2 * (mu_eff + 1 / mu_eff - 2) / ((n + 2) ** 2 + mu_eff))
        self.mean = self.mean + self.step_size * self.matrix @ z
        s = self.path = (1 - c_s) * self.path + (mu_eff * c_s * (2 - c_s)) ** 0.5 * z
        change = c_1 * np.outer(s, s) + c_w * (winners.T * w) @ winners - (c_1 + c_w) * np.eye(n)
        self.matrix = self.matrix + self.matrix @ change / 2
        self.step_size = min(10.0, self.step_size * float(np.exp(c_s / 2 * (s @ s / n - 1))))


def _ranks(values: Floats) -> Floats:
    """Give each value's rank, counted from the middle. Equal values share theirs."""
    return np.asarray(np.sign(values[:, None] - values).sum(axis=1) / 2)


class Widening(Tuning):
    """Tunes the champion, and lets each of its nodes weigh every input."""

    def freed(self, cell: Cell) -> Mask:
        return np.isin(np.arange(len(cell.weights)), self.sketcher.summable)


class Drafting(Widening):
    """Tunes a new graph without memory, in which every node weighs every input.

    A number is set by a gain, and a choice by a list of tests. Every other draft, and every small
    one, begins with a test that chooses between two such ways to act.
    """

    saved = (*Tuning.saved, "drafts")
    first_step_size, thrift, drafts = 0.5, 0.0, 0

    def start(self) -> bool:
        self.drafts += 1
        values = sum(len(each.choices) or 1 for each in self.sketcher.outputs.values())
        return bool(len(self.sketcher.summable)) and values <= _MOST_NUMBERS and super().start()

    def first_mean(self, numbers: Floats) -> Floats:
        return self.rng.normal(0, 0.1, len(numbers))

    def first_sketch(self) -> Sketch:
        cells = [self._test([1, 1])]
        self._add_outputs(cells)
        small = len(cells) * len(self.sketcher.summable) <= _SMALL_DRAFT
        if self.drafts % 2 and not small:
            for cell in cells:
                cell.links = [link or 1 for link in cell.links]
            return compact(cells, 1)
        cells[0].links[1] = len(cells)
        self._add_outputs(cells)
        return cells

    def _test(self, links: list[int]) -> Cell:
        return self.sketcher.test(self.sketcher.summable[0], 1.0, links)

    def _add_outputs(self, cells: Sketch) -> None:
        """Add cells that set each output in turn, and then end the step at the first cell."""
        for function, output in self.sketcher.outputs.items():
            listed = output.choices or output.is_whole
            values = self.rng.permutation(output.levels) if listed else output.levels[:1]
            last = function == max(self.sketcher.outputs)
            onward = 0 if last else len(cells) + 2 * len(values) - 1
            for place, value in enumerate(values, 1):
                if place < len(values):
                    cells.append(self._test([len(cells) + 2, len(cells) + 1]))
                cells.append(self.sketcher.action(function, value, onward, last))
