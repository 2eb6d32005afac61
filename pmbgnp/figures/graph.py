"""A decision graph as a flow chart.

Nodes stand in one column, so none can overlap. An arrow to the next row runs straight down. The
others take tracks at the sides, "yes" on the right and "no" on the left, or named answers
by turns. Arrows to one node share a track and a colour.
"""

from collections import defaultdict

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from pmbgnp.controllers.gnp_controller.runtime.graph import STEP_TIME
from pmbgnp.figures.canvas import INK, NotebookFigure
from pmbgnp.reports.outline import Box, Outline

MAX_DRAWN_NODES = 200
# Lengths are in inches.
_GAP, _HALF_WIDTH, _TRACK, _PORT, _LINE, _LETTER = 0.2, 1.4, 0.14, 0.06, 0.17, 0.058
_LETTERS_IN_A_BOX = 34  # at full size; a longer label is set smaller
_LEFT, _RIGHT = -1, 1
_SMALL = {"fontsize": 7.5, "parse_math": False}
_COLOURS = [colormaps["tab10"](index) for index in (0, 1, 2, 3, 4, 5, 6, 9)]


class FlowChart:
    def __init__(self, outline: Outline) -> None:
        self._boxes = outline.boxes
        order = outline.reading_order
        self._omitted = max(0, len(order) - MAX_DRAWN_NODES)
        self._order = order[:MAX_DRAWN_NODES]
        row_of = {at: row for row, at in enumerate(self._order)}
        self._down: list[tuple[int, str]] = []
        # By side and target: the row, port and label of each arrow.
        self._jumps: dict[tuple[int, int], list[tuple[int, int, str]]] = defaultdict(list)
        for row, at in enumerate(self._order):
            exits, turn = self._boxes[at].exits(), 0
            for label, link in exits:
                if row_of.get(link) == row + 1 and len({link for _, link in exits}) == len(exits):
                    self._down.append((row, label))
                elif link in row_of:
                    right = turn % 2 if self._boxes[at].answers else label == "yes"
                    side = _RIGHT if right else _LEFT
                    self._jumps[side, row_of[link]].append((row, turn // 2, label))
                    turn += 1
        arrows = [(0, 0, "yes"), *(arrow for each in self._jumps.values() for arrow in each)]
        self._half_height = 0.13 + _LINE / 2 * max(port for _, port, _ in arrows)
        self._row = 2 * self._half_height + _GAP
        self._first_track = 0.25 + _LETTER * max(len(label) for *_, label in arrows)
        self._tracks = self._assign_tracks()
        tracks = self._first_track + _TRACK * (max(self._tracks.values(), default=0) + 1)
        self.size = (2 * max(_HALF_WIDTH + tracks, 2.4), (len(self._order) + 1.6) * self._row)

    def _assign_tracks(self) -> dict[tuple[int, int], int]:
        """Choose the track along which jumps run. Short jumps get the inner ones."""
        spans = {}
        for (side, target), sources in self._jumps.items():
            rows = [target, *(row for row, *_ in sources)]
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
        figure = NotebookFigure(figsize=self.size)
        self.draw(figure.add_axes((0, 0, 1, 1)))
        return figure

    def draw(self, axes: Axes) -> None:
        width, height = self.size
        axes.set(
            xlim=(-width / 2, width / 2),
            ylim=(height - 1.2 * self._row, -1.2 * self._row),
            aspect=1,
        )
        axes.set_axis_off()
        axes.text(0, -0.85 * self._row, "start", ha="center", va="center", fontsize=9, color=INK)
        for row, at in enumerate(self._order):
            _draw_node(axes, row * self._row, self._half_height, self._boxes[at])
        for row, label in [(-1, ""), *self._down]:
            top, bottom = (
                row * self._row + self._half_height,
                (row + 1) * self._row - self._half_height,
            )
            axes.plot([0, 0], [top, bottom - 0.04], color=INK, linewidth=1.1)
            axes.plot(0, bottom - 0.04, "v", color=INK, markersize=4.5)
            axes.text(0.07, (top + bottom) / 2, label, _SMALL, va="center", color=INK)
        targets = sorted({target for _, target in self._jumps})
        for side, target in self._jumps:
            self._draw_jump(axes, side, target, _COLOURS[targets.index(target) % len(_COLOURS)])
        if self._omitted:
            note = f"{self._omitted} more nodes, and the arrows to them, are not drawn"
            axes.text(0, (len(self._order) - 0.2) * self._row, note, ha="center", fontsize=9)

    def _draw_jump(self, axes: Axes, side: int, target: int, colour: tuple[float, ...]) -> None:
        edge = side * _HALF_WIDTH
        track = edge + side * (self._first_track + _TRACK * self._tracks[side, target])
        top = 0.13 - self._half_height
        arrival, tip = target * self._row + top - _PORT, edge + side * 0.04
        for row, port, label in self._jumps[side, target]:
            y = row * self._row + top + _PORT + port * _LINE
            axes.plot(
                [edge, track, track, tip], [y, y, arrival, arrival], color=colour, linewidth=1.1
            )
            axes.plot(track, y, "o", color=colour, markersize=2.5)
            align = "left" if side == _RIGHT else "right"
            axes.text(edge + side * 0.1, y + 0.11, label, _SMALL, ha=align, color=colour)
        axes.plot(tip, arrival, "<" if side == _RIGHT else ">", color=colour, markersize=5)


def _draw_node(axes: Axes, y: float, half_height: float, node: Box) -> None:
    box = FancyBboxPatch(
        (-_HALF_WIDTH, y - half_height),
        2 * _HALF_WIDTH,
        2 * half_height,
        boxstyle=f"round,pad=0,rounding_size={0.12 if node.is_judgment else 0.01}",
        facecolor="#e3f0fa" if node.is_judgment else "#fdeccb",
        edgecolor=INK,
        linewidth=1.8 if node.time >= STEP_TIME else 0.7,
    )
    axes.add_artist(box)
    label = node.describe("≥") + ("?" if node.is_judgment else "")
    size = min(9, 9 * _LETTERS_IN_A_BOX / len(label))
    axes.text(0, y, label, ha="center", va="center", fontsize=size, color=INK, parse_math=False)
    small = {"va": "center", "fontsize": 7.5, "color": "#5c6b77"}
    axes.text(0.09 - _HALF_WIDTH, y, str(node.id), fontdict=small)
    if node.time:
        axes.text(_HALF_WIDTH - 0.07, y, f"t{node.time}", ha="right", fontdict=small)
