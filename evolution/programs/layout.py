"""The nodes that all graphs of a GNP population share. Only links, and perhaps values, evolve."""

from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from pmbgnp.common.documents import number
from pmbgnp.common.errors import InputError
from pmbgnp.evolution.algorithms.settings import LayoutSettings
from pmbgnp.evolution.models.links import normalised, smooth, uniform_model
from pmbgnp.evolution.programs import graphs
from pmbgnp.evolution.programs.graphs import Floats, Graphs, Ints, Mask, Signature, Variable
from pmbgnp.evolution.programs.labels import Labels, action_label, judgment_label
from pmbgnp.evolution.programs.walks import cut_timeless_cycles, skip_last_node


class Nodes(NamedTuple):
    functions: Ints
    kinds: Ints  # equal for nodes that can differ only in an evolved value
    times: Ints
    branches: Mask


class Layout:
    """Turns links and values into graphs that start at node 0 (thesis 2.2.3).

    Nodes take the task's functions in turn, and copies of a function take its levels in turn.
    The nodes of a `given` graph, which must start at node 0, come in front of them.
    """

    _root = 0  # the node from which a walk reaches all that can run

    def __init__(
        self, signature: Signature, settings: LayoutSettings, given: Graphs | None
    ) -> None:
        self.signature, width = signature, signature.width
        self._given = np.zeros(0, graphs.graph_type(0, width)) if given is None else given
        variables = signature.inputs + signature.actions
        dealt, times = self._own_nodes(settings)
        functions = np.append(self._given["function"], [variables.index(each) for each, _ in dealt])
        self.size = len(functions)
        self.values = np.append(self._given["value"], [level for _, level in dealt])
        self.variables = [variables[function] for function in functions]
        pairs = list(zip(self.variables, self.values, strict=True))
        kinds = [(variable.name, None if variable.grid else value) for variable, value in pairs]
        times, branches = np.append(self._given["time"], times), signature.branches(functions)
        self.nodes = Nodes(functions, np.array(list(map(kinds.index, kinds))), times, branches)
        self.is_action = ~branches[:, 1]
        self._labels: dict[bool, Labels] = {}
        self.is_given = np.arange(self.size) < self._given["function"].size
        self.uniform_model = uniform_model(*branches.shape)
        weights = graphs.weights_of(self._given[0]) if len(self._given) else np.zeros((0, 0))
        weighed = weights.shape[1] * bool(weights.any())  # a given graph's sums stay as they are
        blank = self._blank = np.zeros(1, graphs.graph_type(self.size, width, weighed))
        if weighed:
            blank["weights"][0, : len(weights)] = weights
        blank["function"], blank["time"], blank["value"] = functions, times, self.values
        grids = self._grids = [variable.grid or [value] for variable, value in pairs]
        for at, value in enumerate(self._given["value"].ravel()):  # which must stay as it is
            grids[at] = grids[at] if value in grids[at] else sorted([*grids[at], value])
        self._grid = np.concatenate(grids)
        self._grid_sizes = np.array(list(map(len, grids)))
        self._grid_starts = np.cumsum(self._grid_sizes) - self._grid_sizes

    def _own_nodes(self, settings: LayoutSettings) -> tuple[list[tuple[Variable, float]], Ints]:
        """Give the variable and level of each node that is not the given graph's, and its time."""
        inputs, outputs = self.signature.inputs, self.signature.actions
        counts = [settings.judgment_nodes, settings.processing_nodes]
        if settings.node_for_each:
            counts = [max(counts[0], len(inputs)), max(counts[1], len(outputs))]
        judgments = _deal_nodes(inputs, counts[0], settings.thresholds, "thresholds")
        actions = _deal_nodes(outputs, counts[1], settings.action_levels, "action_levels")
        times = np.repeat([settings.judgment_time, settings.processing_time], counts)
        if settings.instant_nodes and self.signature.allows_instant_nodes:
            instant = len(actions) // 2 * self.signature.has_instant_actions
            times[: len(judgments)] = times[len(times) - instant :] = 0
        return judgments + actions, times

    @cached_property
    def positions(self) -> Floats:
        """The position of each node's first value on its grid, from 0 to 1."""
        return np.array(list(map(_position, map(np.array, self._grids), self.values)))

    def labels(self, values_evolve: bool) -> Labels:
        """Name the real branches and the nodes, as the rows and the columns of a model."""
        if values_evolve not in self._labels:
            nodes, rows = self._node_labels(values_evolve), []
            for at, (node, variable) in enumerate(zip(nodes, self.variables, strict=True)):
                answers = ["then"] if self.is_action[at] else variable.choices or ["no", "yes"]
                rows += [f"{node} {answer}" for answer in answers]
            self._labels[values_evolve] = Labels(tuple(rows), tuple(nodes))
        return self._labels[values_evolve]

    def _node_labels(self, values_evolve: bool) -> list[str]:
        labels = []
        for at, (variable, value) in enumerate(zip(self.variables, self.values, strict=True)):
            label = action_label if self.is_action[at] else judgment_label
            labels.append(
                f"{at}: {label(variable, None if values_evolve and variable.grid else value)}"
            )
        return labels

    def prior(self, given_share: float) -> Floats:
        """Give the model that is uniform, but for a share that it gives the given graph's links."""
        model, given = self.uniform_model.copy(), self.is_given
        if given.any() and given_share:
            theirs = np.eye(self.size)[self._given["links"][0]] * (model[given] > 0)
            blend = smooth(theirs, model[given], 1 - given_share)
            model[given] = normalised(blend, model[given])
        return model

    def graphs(self, links: Ints, values: Floats | None = None) -> Graphs:
        made = graphs.repeated(self._blank, len(links))
        made["links"] = links
        if values is not None:
            made["value"] = values
        return made

    def grid_values(self, positions: Floats) -> Floats:
        """Give the values that positions, from 0 to 1, pick from the nodes' grids."""
        steps = (positions * (self._grid_sizes - 1) + (self._grid_starts + 0.5)).astype(int)
        return np.asarray(self._grid.take(steps))

    def random_links(self, count: int, rng: np.random.Generator) -> Ints:
        """Draw links uniformly over the other nodes, since no node links to itself (Eq. 2.3)."""
        links = rng.integers(
            self.size - 1, size=(count, *self.nodes.branches.shape), dtype=np.int16
        )
        return links + (links >= np.arange(self.size)[:, None])

    def given_links(self, rng: np.random.Generator) -> Ints:
        """Give the links of the given graph, as a population of one, or of none."""
        links = self.random_links(len(self._given), rng)
        self._copy_given(links)
        return self.without_timeless_cycles(links, rng)

    def _copy_given(self, links: Ints) -> None:
        links[:, : self._given["links"].shape[1]] = self._given["links"]

    def without_timeless_cycles(self, links: Ints, rng: np.random.Generator) -> Ints:
        """Lead each link that closes a cycle of nodes that take no time to one that takes some."""
        if not self.nodes.times.all():
            spare = rng.choice(np.flatnonzero(self.nodes.times), len(links) + 1)
            cut_timeless_cycles(links, self.nodes.times, self.nodes.branches, spare, self._root)
        return links


class LayoutWithStartNode(Layout):
    """A layout with one more node, which never runs. Its one link is where the graph starts."""

    _root = -1

    def _own_nodes(self, settings: LayoutSettings) -> tuple[list[tuple[Variable, float]], Ints]:
        dealt, times = super()._own_nodes(settings)
        start = _deal_nodes(self.signature.actions, 1, settings.action_levels, "action_levels")
        return dealt + start, np.append(times, 0)

    def graphs(self, links: Ints, values: Floats | None = None) -> Graphs:
        made = super().graphs(links, values)
        made["start"] = links[:, -1, 0]
        return made

    def _node_labels(self, values_evolve: bool) -> list[str]:
        return [*super()._node_labels(values_evolve)[:-1], "start"]

    def _copy_given(self, links: Ints) -> None:
        super()._copy_given(links)
        links[:, -1] = 0

    def without_timeless_cycles(self, links: Ints, rng: np.random.Generator) -> Ints:
        skip_last_node(links)  # links to the start node go on to where it leads
        return super().without_timeless_cycles(links, rng)


def _deal_nodes(
    variables: tuple[Variable, ...], count: int, levels: tuple[float, ...], key: str
) -> list[tuple[Variable, float]]:
    choices = levels_of(variables, levels, key)
    turns = (divmod(index, len(variables)) for index in range(count))
    return [(variables[at], choices[at][copy % len(choices[at])]) for copy, at in turns]


def levels_of(
    variables: tuple[Variable, ...], levels: tuple[float, ...], key: str
) -> list[tuple[float, ...]]:
    """Give each variable's levels: its own, or for a quantity any in the setting `key`."""
    quantities = [variable for variable in variables if not variable.choices]
    if levels and not quantities:
        raise InputError(f"{key} means nothing for this task, which has only named choices")
    for variable, level in product(quantities, levels):
        number(level, f"each of {key}, for {variable.name},", variable.low, variable.high)
    return [each.levels if each.choices or not levels else levels for each in variables]


def _position(grid: Floats, value: float) -> float:
    gaps = np.abs(grid - value)
    return float(np.linspace(0, 1, len(grid))[gaps == gaps.min()].mean())
