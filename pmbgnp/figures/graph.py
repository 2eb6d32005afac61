"""A decision graph as a flow chart.

Nodes stand in one column, so none can overlap. An arrow to the next row runs straight down. The
others take tracks at the sides, "yes" on the right and "no" on the left, and arrows to one node
share a track and a colour.
"""

from collections import defaultdict

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from controllers.gnp_controller.runtime.graph import STEP_TIME, Node
from controllers.gnp_controller.runtime.policy import Policy
from pmbgnp.figures.canvas import INK
from pmbgnp.listing import describe

MAX_DRAWN_NODES = 200
# Lengths are in inches.
_ROW, _HALF_WIDTH, _HALF_HEIGHT, _FIRST_TRACK, _TRACK, _PORT = 0.46, 1.1, 0.13, 0.42, 0.14, 0.06
_LEFT, _RIGHT = -1, 1
_COLOURS = [colormaps["tab10"](index) for index in (0, 1, 2, 3, 4, 5, 6, 9)]


class FlowChart:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        order = policy.reading_order()
        self._omitted = max(0, len(order) - MAX_DRAWN_NODES)
        self._order = order[:MAX_DRAWN_NODES]
        row_of = {at: row for row, at in enumerate(self._order)}
        self._down: list[tuple[int, str]] = []
        self._jumps: dict[tuple[int, int], list[tuple[int, str]]] = defaultdict(list)
        for row, at in enumerate(self._order):
            node = policy.nodes[at]
            labels = ("no", "yes") if node.is_judgment else ("",)
            for label, link in zip(labels, node.links, strict=True):
                if row_of.get(link) == row + 1 and len(set(node.links)) == len(labels):
                    self._down.append((row, label))
                elif link in row_of:
                    side = _RIGHT if label == "yes" else _LEFT
                    self._jumps[side, row_of[link]].append((row, label))
        self._tracks = self._assign_tracks()
        widest = _HALF_WIDTH + _FIRST_TRACK + _TRACK * (max(self._tracks.values(), default=0) + 1)
        self.size = (2 * max(widest, 2.4), (len(self._order) + 1.6) * _ROW)

    def _assign_tracks(self) -> dict[tuple[int, int], int]:
        """Short jumps get the inner tracks."""
        spans = {}
        for (side, target), sources in self._jumps.items():
            rows = [target, *(row for row, _ in sources)]
            spans[side, target] = range(min(rows), max(rows) + 1)
        taken: dict[tuple[int, int], set[int]] = defaultdict(set)
        tracks = {}
        for (side, target), span in sorted(spans.items(), key=lambda item: len(item[1])):
            track = 0
            while not taken[side, track].isdisjoint(span):
                track += 1
            taken[side, track].update(span)
            tracks[side, target] = track
        return tracks

    def figure(self) -> Figure:
        figure = Figure(figsize=self.size)
        self.draw(figure.add_axes((0, 0, 1, 1)))
        return figure

    def draw(self, axes: Axes) -> None:
        width, height = self.size
        axes.set(xlim=(-width / 2, width / 2), ylim=(height - 1.2 * _ROW, -1.2 * _ROW), aspect=1)
        axes.set_axis_off()
        axes.text(0, -0.85 * _ROW, "start", ha="center", va="center", fontsize=9, color=INK)
        for row, at in enumerate(self._order):
            _draw_node(axes, row * _ROW, self._policy.ids[at], self._policy.nodes[at])
        for row, label in [(-1, ""), *self._down]:
            top, bottom = row * _ROW + _HALF_HEIGHT, (row + 1) * _ROW - _HALF_HEIGHT
            axes.plot([0, 0], [top, bottom - 0.04], color=INK, linewidth=1.1)
            axes.plot(0, bottom - 0.04, "v", color=INK, markersize=4.5)
            axes.text(0.07, (top + bottom) / 2, label, fontsize=7.5, va="center", color=INK)
        targets = sorted({target for _, target in self._jumps})
        for side, target in self._jumps:
            self._draw_jump(axes, side, target, _COLOURS[targets.index(target) % len(_COLOURS)])
        if self._omitted:
            note = f"{self._omitted} more nodes, and the arrows to them, are not drawn"
            axes.text(0, (len(self._order) - 0.2) * _ROW, note, ha="center", fontsize=9)

    def _draw_jump(self, axes: Axes, side: int, target: int, colour: tuple[float, ...]) -> None:
        edge = side * _HALF_WIDTH
        track = edge + side * (_FIRST_TRACK + _TRACK * self._tracks[side, target])
        arrival, tip = target * _ROW - _PORT, edge + side * 0.04
        for row, label in self._jumps[side, target]:
            y = row * _ROW + _PORT
            axes.plot(
                [edge, track, track, tip], [y, y, arrival, arrival], color=colour, linewidth=1.1
            )
            axes.plot(track, y, "o", color=colour, markersize=2.5)
            axes.text(edge + side * 0.2, y + 0.11, label, fontsize=7.5, ha="center", color=colour)
        axes.plot(tip, arrival, "<" if side == _RIGHT else ">", color=colour, markersize=5)


def _draw_node(axes: Axes, y: float, node_id: int, node: Node) -> None:
    box = FancyBboxPatch(
        (-_HALF_WIDTH, y - _HALF_HEIGHT),
        2 * _HALF_WIDTH,
        2 * _HALF_HEIGHT,
        boxstyle=f"round,pad=0,rounding_size={0.12 if node.is_judgment else 0.01}",
        facecolor="#e3f0fa" if node.is_judgment else "#fdeccb",
        edgecolor=INK,
        linewidth=1.8 if node.time >= STEP_TIME else 0.7,
    )
    axes.add_artist(box)
    label = describe(node, "≥") + ("?" if node.is_judgment else "")
    axes.text(0, y, label, ha="center", va="center", fontsize=9, color=INK)
    small = {"va": "center", "fontsize": 7.5, "color": "#5c6b77"}
    axes.text(0.09 - _HALF_WIDTH, y, str(node_id), fontdict=small)
    if node.time:
        axes.text(_HALF_WIDTH - 0.07, y, f"t{node.time}", ha="right", fontdict=small)
