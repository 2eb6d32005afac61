"""The nodes that all graphs of a GNP population share. Only links, and perhaps values, evolve."""

from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta, Struct

from controllers.gnp_controller.runtime.documents import number
from evolution.graphs import BRANCHES, Floats, Graphs, Ints, Mask, Signature, Variable, graph_type
from evolution.walks import cut_timeless_cycles

MAX_NODES = 250  # of each kind, and of a given graph
NodeCount = Annotated[int, Meta(ge=1, le=MAX_NODES)]
Delay = Annotated[int, Meta(ge=1, le=100)]


class LayoutSettings(Struct, frozen=True, kw_only=True):
    judgment_nodes: NodeCount = 40
    processing_nodes: NodeCount = 20
    judgment_time: Delay = 1
    processing_time: Delay = 5
    thresholds: tuple[float, ...] = ()  # empty: the task's own
    action_levels: tuple[float, ...] = ()


class Nodes(NamedTuple):
    functions: Ints
    times: Ints
    branches: Mask


class Layout:
    """Nodes take the task's functions in turn, and copies of a function take its levels in turn.

    The nodes of a `given` graph, which must start at node 0, come in front of them.
    """

    def __init__(
        self, signature: Signature, settings: LayoutSettings, given: Graphs | None
    ) -> None:
        self.signature = signature
        self._settings = settings
        self._given = np.zeros(0, graph_type(0)) if given is None else given
        variables = signature.inputs + signature.actions
        judgments = _deal(
            signature.inputs, settings.judgment_nodes, settings.thresholds, "thresholds"
        )
        actions = _deal(
            signature.actions, settings.processing_nodes, settings.action_levels, "action_levels"
        )
        dealt = judgments + actions
        functions = np.append(self._given["function"], [variables.index(each) for each, _ in dealt])
        times = [settings.judgment_time] * len(judgments) + [settings.processing_time] * len(
            actions
        )
        self.nodes = Nodes(
            functions, np.append(self._given["time"], times), signature.branches(functions)
        )
        self.size = len(functions)
        self.values = np.append(self._given["value"], [level for _, level in dealt])
        grids = [np.array(variables[function].grid) for function in functions]
        self.positions = np.array(list(map(_position, grids, self.values)))
        self._grid = np.concatenate(grids)
        self._grid_sizes = np.array(list(map(len, grids)))
        self._grid_starts = np.cumsum(self._grid_sizes) - self._grid_sizes

    def make_instant(self) -> None:
        """Let a step hold any number of judgments, and set several outputs."""
        first_action = self.size - self._settings.processing_nodes
        self.nodes.times[first_action - self._settings.judgment_nodes : first_action] = 0
        self.nodes.times[self.size - self._settings.processing_nodes // 2 :] = 0

    def graphs(self, links: Ints, positions: Floats | None = None) -> Graphs:
        """Positions, from 0 to 1, pick values from the grids. Start is node 0 (thesis 2.2.3)."""
        graphs = np.zeros(len(links), graph_type(self.size))
        graphs["function"], graphs["time"], graphs["links"] = (
            self.nodes.functions,
            self.nodes.times,
            links,
        )
        if positions is None:
            graphs["value"] = self.values
        else:
            steps = (positions * (self._grid_sizes - 1) + 0.5).astype(int)
            graphs["value"] = self._grid[self._grid_starts + steps]
        return graphs

    def random_links(self, count: int, rng: np.random.Generator) -> Ints:
        """Uniform over the other nodes, since no node links to itself (Eq. 2.3)."""
        links = rng.integers(self.size - 1, size=(count, self.size, BRANCHES), dtype=np.int16)
        return links + (links >= np.arange(self.size)[:, None])

    def given_links(self, rng: np.random.Generator) -> Ints:
        """The links of the given graph, as a population of one, or of none."""
        links = self.random_links(len(self._given), rng)
        links[:, : self._given["links"].shape[1]] = self._given["links"]
        return self.with_steps_that_end(links, rng)

    def with_steps_that_end(self, links: Ints, rng: np.random.Generator) -> Ints:
        """A link that closes a cycle of nodes that take no time is led to one that takes some."""
        _, times, branches = self.nodes
        if not times.all():
            spare = rng.choice(np.flatnonzero(times), links.shape)
            cut_timeless_cycles(links, times, branches, spare, 0)
        return links


def _deal(
    variables: tuple[Variable, ...], count: int, levels: tuple[float, ...], key: str
) -> list[tuple[Variable, float]]:
    nodes = []
    for index in range(count):
        copy, which = divmod(index, len(variables))
        variable = variables[which]
        choices = levels or variable.levels
        what = f"each of {key}, for {variable.name},"
        nodes.append(
            (variable, number(choices[copy % len(choices)], what, variable.low, variable.high))
        )
    return nodes


def _position(grid: Floats, value: float) -> float:
    gaps = np.abs(grid - value)
    return float(np.linspace(0, 1, len(grid))[gaps == gaps.min()].mean())
