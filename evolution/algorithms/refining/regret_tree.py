"""From a table of states and actions to a short graph that acts as well."""

from itertools import product

import numpy as np

from pmbgnp.evolution.programs.graphs import Floats, Mask
from pmbgnp.evolution.programs.sketches import Sketch, Sketcher, compact

_MOST_NODES = 120  # judgments
_MOST_THRESHOLDS = 40  # that are tried on one input


class RegretTree:
    """A decision tree over the inputs, grown where the regret is greatest. Leaves share actions.

    `states` has a row of inputs for each state, and `actions` a row of outputs for each action.
    `regrets` is what each action loses in each state.
    """

    def __init__(
        self, sketcher: Sketcher, states: Floats, actions: Floats, regrets: Floats
    ) -> None:
        self.sketcher, self.states, self.actions, self.regrets = sketcher, states, actions, regrets

    def sketch(self) -> Sketch:
        sketcher, outputs = self.sketcher, list(self.sketcher.outputs)
        root, cells = len(self.actions) * len(outputs), Sketch()
        for action, function in product(self.actions, outputs):
            last = function == outputs[-1]
            value = action[function - outputs[0]]
            cells.append(sketcher.action(function, value, root if last else len(cells) + 1, last))
        cells.append(sketcher.test(0, 1, [0] * sketcher.signature.width))  # a place for the root
        leaves = [(root, 0, np.ones(len(self.states), bool))]  # a judgment, a branch and its states
        while leaves and len(cells) < root + _MOST_NODES:
            leaves.sort(key=lambda leaf: self._regret(leaf[2]))
            parent, branch, states = leaves.pop()
            if (parent != root and not self._regret(states)) or not (split := self._split(states)):
                break
            tested, threshold, parts = split
            links = [
                self.regrets[part if part.any() else states].sum(axis=0).argmin() * len(outputs)
                for part in parts
            ]
            cells[parent].links[branch] = len(cells)
            leaves += [(len(cells), at, part) for at, part in enumerate(parts) if part.sum() > 1]
            cells.append(sketcher.test(tested, threshold, links))
        start = cells[root].links[0] or self.regrets.sum(axis=0).argmin() * len(outputs)
        for cell in cells:
            cell.links = [start if link == root else link for link in cell.links]
        return compact(cells, start)

    def _regret(self, states: Mask) -> float:
        return float(self.regrets[states].sum(axis=0).min())

    def _split(self, states: Mask) -> tuple[int, float, list[Mask]] | None:
        """Give the test that leaves the least regret, and the states on each of its branches."""
        splits = []
        for tested, variable in enumerate(self.sketcher.signature.inputs):
            column = self.states[:, tested]
            later = np.unique(column[states])[1:]
            if variable.choices and len(later):
                splits.append(
                    (tested, 1.0, [states & (column == each) for each in variable.levels])
                )
            elif len(later):
                cuts = later[:: len(later) // _MOST_THRESHOLDS + 1]
                splits += [
                    (tested, cut, [states & (column < cut), states & (column >= cut)])
                    for cut in cuts
                ]

        def cost(split: tuple[int, float, list[Mask]]) -> tuple[float, int]:
            return sum(map(self._regret, split[2])), max(part.sum() for part in split[2])

        return min(splits, key=cost, default=None)
