"""The nodes that all graphs of a GNP population share. Only links, and perhaps values, evolve."""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from controllers.gnp_controller.runtime.documents import number
from evolution.graphs import BRANCHES, Floats, Graphs, Ints, Signature, Variable, graph_type

NodeCount = Annotated[int, Meta(ge=1, le=250)]
Delay = Annotated[int, Meta(ge=1, le=100)]


class LayoutSettings(Struct, frozen=True, kw_only=True):
    judgment_nodes: NodeCount = 40
    processing_nodes: NodeCount = 20
    judgment_time: Delay = 1
    processing_time: Delay = 5
    thresholds: tuple[float, ...] = ()  # empty: the task's own
    action_levels: tuple[float, ...] = ()


class Layout:
    """Nodes take the task's functions in turn, and copies of a function take its levels in turn."""

    def __init__(self, signature: Signature, settings: LayoutSettings) -> None:
        judgments = _deal(
            signature.inputs, settings.judgment_nodes, settings.thresholds, "thresholds"
        )
        actions = _deal(
            signature.actions, settings.processing_nodes, settings.action_levels, "action_levels"
        )
        variables = signature.inputs + signature.actions
        self.signature = signature
        self.size = len(judgments) + len(actions)
        self.functions = np.array(
            [variables.index(variable) for variable, _ in judgments + actions]
        )
        self.values = np.array([level for _, level in judgments + actions], float)
        self.times = np.repeat(
            [settings.judgment_time, settings.processing_time], [len(judgments), len(actions)]
        )
        self.branches = signature.branches(self.functions)
        grids = [np.array(variable.grid) for variable, _ in judgments + actions]
        self.positions = np.array(list(map(_position, grids, self.values)))
        self._grid = np.concatenate(grids)
        self._grid_sizes = np.array(list(map(len, grids)))
        self._grid_starts = np.cumsum(self._grid_sizes) - self._grid_sizes

    def make_instant(self) -> None:
        """Let a step hold any number of judgments, and set several outputs."""
        judges = self.branches[:, 1]
        self.times[judges] = 0
        self.times[self.size - np.sum(~judges) // 2 :] = 0

    def graphs(self, links: Ints, positions: Floats | None = None) -> Graphs:
        """Positions, from 0 to 1, pick values from the grids. Start is node 0 (thesis 2.2.3)."""
        graphs = np.zeros(len(links), graph_type(self.size))
        graphs["function"], graphs["time"], graphs["links"] = self.functions, self.times, links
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
