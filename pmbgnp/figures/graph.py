"""A state machine as a chart.

Each state is a card with a row for each rule, and the cards stand in one column, so none can
overlap. Moves lead to their next state on the right, and hand-overs on the left. Arrows to a state
have its colour and share a track, and the more steps take one the heavier it is.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Polygon, Rectangle
from matplotlib.textpath import text_to_path

from pmbgnp.figures.canvas import INK, NotebookFigure
from pmbgnp.machines.words import WordedRule, percentage

MAX_DRAWN_RULES = 48
# Lengths are in inches, and the sizes of type and lines in points.
_ROW, _HEAD, _GAP, _NOTE = 0.27, 0.26, 0.1, 0.2  # heights
_PAD, _TRACK, _SHARE, _MARGIN = 0.12, 0.2, 0.55, 0.15
_TYPE, _THINNEST, _HEAVIEST, _LONGEST_TEXT = 12, 0.8, 10, 110
_LEFT, _RIGHT = -1, 1
_BUSY = 0.1  # a rule with this share of the steps is set in bold
_COLOURS = [colormaps["tab10"](index) for index in (0, 1, 2, 3, 4, 5, 6, 9, 7)]


class StateChart:
    def __init__(self, rules: Sequence[WordedRule]) -> None:
        states = [list(each) for _, each in groupby(rules, lambda rule: rule.state)]
        self._cards = _busiest(states)
        self._notes = _notes(rules, len(rules) - sum(map(len, self._cards)))
        self._heads: dict[int, float] = {}  # the middle of each card's heading
        self._rows: list[tuple[float, WordedRule]] = []
        self._bottom = 0.0
        for card in self._cards:
            top = self._bottom + _HEAD
            self._heads[card[0].state] = top - _HEAD / 2
            self._rows += [(top + _ROW * (row + 0.5), rule) for row, rule in enumerate(card)]
            self._bottom = top + _ROW * len(card) + _GAP
        self._tests_at = _PAD + _SHARE * (rules[0].share is not None)
        tests, moves = zip(*(self._texts(rule) for _, rule in self._rows), strict=True)
        self._moves_at = self._tests_at + max(map(_width, tests)) + 2 * _PAD
        self._width = max(self._moves_at + max(map(_width, moves)) + _PAD, 4.2)
        self._tracks = self._assign_tracks()
        left, right = (
            _TRACK * max((at + 2 for (on, _), at in self._tracks.items() if on == side), default=0)
            for side in (_LEFT, _RIGHT)
        )
        self._left = left + _MARGIN
        height = self._bottom + _NOTE * len(self._notes) + 2 * _MARGIN
        self.size = (self._left + self._width + right + _MARGIN, height)

    def _texts(self, rule: WordedRule) -> tuple[str, str]:
        alone = sum(each.state == rule.state for _, each in self._rows) == 1
        test = f"if {rule.test}" if rule.test else "always" if alone else "else"
        move = rule.action if rule.hands_over else f"{rule.move} → {rule.next}".strip()
        return _clipped(test.replace(" >= ", " ≥ ")), _clipped(move)

    def _assign_tracks(self) -> dict[tuple[int, int], int]:
        """Choose, by side and state, the track of the arrows to it. Short ones run innermost."""
        ends: dict[tuple[int, int], list[float]] = defaultdict(list)
        for y, rule in self._rows:
            if rule.next in self._heads:
                ends[_side(rule), rule.next] += [y, self._heads[rule.next]]
        taken: dict[tuple[int, int], list[list[float]]] = defaultdict(list)
        tracks = {}
        for (side, state), ys in sorted(ends.items(), key=lambda it: max(it[1]) - min(it[1])):
            track = 0
            while any(min(ys) <= max(its) and min(its) <= max(ys) for its in taken[side, track]):
                track += 1
            taken[side, track].append(ys)
            tracks[side, state] = track
        return tracks

    def figure(self) -> Figure:
        figure = NotebookFigure(figsize=self.size)
        self.draw(figure.add_axes((0, 0, 1, 1)))
        return figure

    def draw(self, axes: Axes) -> None:
        width, height = self.size
        axes.set(xlim=(-self._left, width - self._left), ylim=(height - _MARGIN, -_MARGIN))
        axes.set(aspect=1, anchor="N")
        axes.set_axis_off()
        for card in self._cards:
            self._draw_card(axes, card)
        for y, rule in self._rows:
            self._draw_rule(axes, y, rule)
            if rule.next in self._heads:
                self._draw_arrow(axes, y, rule)
        for row, note in enumerate(self._notes):
            _write(axes, 0, self._bottom + _NOTE * (row + 0.4), note, fontsize=_TYPE - 2)

    def _draw_card(self, axes: Axes, card: list[WordedRule]) -> None:
        state = card[0].state
        corner, colour = (0, self._heads[state] - _HEAD / 2), _colour(state)
        height = _HEAD + _ROW * len(card)
        axes.add_artist(Rectangle(corner, self._width, height, fill=False, color=colour, zorder=3))
        axes.add_artist(Rectangle(corner, self._width, _HEAD, color=colour, linewidth=0))
        title = f"State {state}" + " (start)" * (state == 1)
        _write(axes, _PAD, self._heads[state], title, color="white", weight="bold")

    def _draw_rule(self, axes: Axes, y: float, rule: WordedRule) -> None:
        busy = (rule.share or 0) >= _BUSY and not rule.hands_over
        style = {"weight": "bold" if busy else "normal", "alpha": 0.5 if rule.share == 0 else 1}
        if rule.share is not None:
            share = f"({percentage(rule.share)})" if rule.hands_over else percentage(rule.share)
            _write(axes, self._tests_at - _PAD, y, share, ha="right", fontsize=_TYPE - 2, **style)
        test, move = self._texts(rule)
        _write(axes, self._tests_at, y, test, **style)
        _write(axes, self._moves_at, y, move, **style)

    def _draw_arrow(self, axes: Axes, y: float, rule: WordedRule) -> None:
        side, head, colour = _side(rule), self._heads[rule.next], _colour(rule.next)
        edge = self._width * (side == _RIGHT)
        track = edge + side * _TRACK * (self._tracks[side, rule.next] + 1.5)
        weight = 1.6 if rule.share is None else _THINNEST + _HEAVIEST * rule.share**0.75
        base, half = edge + side * 0.15, 0.045 + weight / 130
        style: dict[str, Any] = {"color": colour, "linewidth": weight, "solid_capstyle": "butt"}
        axes.plot([edge, track, track, base], [y, y, head, head], **style)
        tip = [(edge, head), (base, head - half), (base, head + half)]
        axes.add_artist(Polygon(tip, color=colour, linewidth=0))


def _busiest(states: list[list[WordedRule]]) -> list[list[WordedRule]]:
    """Give, in their order, the busiest states that fit, or the first if none was measured."""
    cards: list[list[WordedRule]] = []
    room = MAX_DRAWN_RULES
    for card in sorted(states, key=lambda card: -sum(rule.share or 0 for rule in card)):
        if len(card) > room and cards:
            break
        cards.append(card[:room])
        room -= len(card)
    return sorted(cards, key=lambda card: card[0].state)


def _notes(rules: Sequence[WordedRule], omitted: int) -> list[str]:
    notes = {
        "The first rule that applies fires. → gives the next step's state.": True,
        "“As in” hands this step over to another state.": any(rule.hands_over for rule in rules),
        "Percentages are shares of the steps.": rules[0].share is not None,
        f"{omitted} more rules are not drawn": omitted,
    }
    return [note for note, applies in notes.items() if applies]


def _side(rule: WordedRule) -> int:
    return _LEFT if rule.hands_over else _RIGHT


def _colour(state: int) -> tuple[float, ...]:
    return _COLOURS[(state - 1) % len(_COLOURS)]


def _clipped(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"


def _width(text: str) -> float:
    font = FontProperties(size=_TYPE, weight="bold")
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] / 72


def _write(axes: Axes, x: float, y: float, text: str, **style: Any) -> None:
    style = {"color": INK, "fontsize": _TYPE, **style}
    axes.text(x, y, text, va="center_baseline", parse_math=False, **style)
