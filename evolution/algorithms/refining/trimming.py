"""A stage that takes from the champion the nodes and terms that do not earn their price."""

import numpy as np

from pmbgnp.evolution.algorithms.base import best_first
from pmbgnp.evolution.algorithms.refining.stage import Stage
from pmbgnp.evolution.programs.graphs import Graphs, Ints
from pmbgnp.evolution.programs.sketches import Sketch, compact, every_step_ends, size_of
from pmbgnp.evolution.tasks.base import Scores

_MOST_CUTS = 40
_DUEL_PARTS = (4, 15, 2)  # each round plays a duel's trials divided by its number
_BYPASS, _TERM = range(2)  # kinds of cut


class Trimming(Stage):
    """Counts the branches taken, tries each cut alone, and then the least harmful together."""

    saved = ("cuts", "racers", "round")
    counting = True

    def start(self) -> bool:
        self.racers, self.round = self.sketcher.graphs([self.champion]), 0
        return not self.state.trimmed

    def ask(self) -> tuple[Graphs, int]:
        return self.racers, self.state.duel_trials // _DUEL_PARTS[self.round]

    def best(self) -> Graphs:
        return self.racers[:1]

    def tell(self, scores: Scores) -> bool:
        self.round += 1
        if self.round == 1:
            self.cuts = self._possible_cuts(scores.visits[0])
            return self._enter([[cut] for cut in self.cuts])
        gains = scores.fitness[1:] - scores.fitness[0]
        if self.round == 2:
            # A cut that changes scores a lot is likely to do harm, even if here it was lucky.
            self.cuts = self.cuts[best_first(gains.mean(axis=1) - gains.std(axis=1) / 2)]
            counts = np.unique(np.geomspace(1, len(self.cuts), 8).round().astype(int))
            return self._enter([self.cuts[:count] for count in counts])
        sizes = np.array([size_of(self.sketcher.sketch(graph[None])) for graph in self.racers])
        net = np.append(0, gains.mean(axis=1)) - self.state.price * sizes
        self.racers = self.racers[np.lexsort((sizes, -net))]
        return True

    def _enter(self, groups: list[Ints] | list[list[Ints]]) -> bool:
        """Race the champion against itself with each group of cuts. Says whether there is none."""
        champion = self.champion
        self.racers = self.sketcher.graphs([champion, *(self._cut(champion, g) for g in groups)])
        return not groups

    def _possible_cuts(self, visits: Ints) -> Ints:
        """Give rows of a kind, a cell and a branch or input, with the likeliest to pay first."""
        cells, found = self.champion, []
        for at, cell in enumerate(cells):
            taken = visits[at, : len(cell.links)]
            cut = np.array([_BYPASS, at, taken.argmax()])
            if size_of(self._cut(cells, [cut])) < size_of(cells):
                changed = np.not_equal(cell.links, cell.links[cut[2]]) | cell.is_action
                found.append((taken[changed].sum() / visits.sum(axis=1).max(), cut))
            parts = np.abs(cell.weights * self.sketcher.spreads)
            for source in np.flatnonzero(parts):
                if cell.is_action or source != parts.argmax():
                    found.append((parts[source] / parts.sum(), np.array([_TERM, at, source])))
        found.sort(key=lambda each: each[0])
        return np.array([cut for _, cut in found[:_MOST_CUTS]], int).reshape(-1, 3)

    def _cut(self, cells: Sketch, cuts: Ints | list[Ints]) -> Sketch:
        """Give the sketch with those of the cuts made that leave it legal."""
        cells, start = [cell.copy() for cell in cells], 0
        for kind, at, which in cuts:
            cell = cells[at]
            if kind == _TERM:
                usual = cell.weights[which] * self.sketcher.centres[which]
                cell.value, cell.weights[which] = (
                    cell.value + (usual if cell.is_action else -usual),
                    0,
                )
                continue
            onward, shorter = cell.links[which], [each.copy() for each in cells]
            for each in shorter:
                each.links = [onward if link == at else link for link in each.links]
            if every_step_ends(compact(shorter, first := onward if start == at else start)):
                cells, start = shorter, first
        return compact(cells, start)
