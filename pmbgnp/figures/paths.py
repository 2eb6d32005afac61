"""The paths that a robot takes, in panels."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure, FigureBase
from matplotlib.lines import Line2D
from matplotlib.patches import Circle
from numpy.typing import NDArray

from pmbgnp.figures.canvas import CONTACT, COVERED, GOAL, INK, REWARDED, UNREWARDED
from pmbgnp.figures.mazes import draw_maze, draw_scale, view
from pmbgnp.sim.mazes.maze import Maze

STEP_COLOURS = (REWARDED, UNREWARDED, CONTACT)  # by a step's kind
_PANEL_INCHES = 2.6
_TITLE_LETTERS = 32  # as many as fit over the smallest panel
_ARROW = np.array([0.022, -0.02 + 0.017j, -0.008, -0.02 - 0.017j])  # in widths of the panel
_ARROW_GAP, _MOST_ARROWS = 0.35, 20  # likewise; and on one path


class PathStyle:
    """How a task's trials are drawn. This one fits any reward, and `styles` has each task's own."""

    words: tuple[str, ...] = ("earning reward", "no reward")  # with only one, steps look alike
    paths = 2  # that one panel holds clearly
    arrival = 0.0  # the radius of the goal, if there is one
    square = 0.0  # the side of the squares that are covered

    def __init__(self, task: Any = None) -> None:
        pass

    def key(self, frames: NDArray[Any]) -> tuple[str, ...]:
        """Give the words for the first kinds of step. A log may hold no rewards."""
        return ("path",) if np.isnan(frames["reward"][..., 1:]).all() else self.words

    def kinds(self, frames: NDArray[Any]) -> NDArray[np.intp]:
        """Give the place in STEP_COLOURS of the step that ends in each frame."""
        return np.where(frames["contact"], 2, (frames["reward"] <= 0) & (len(self.words) > 1))

    def covered(self, maze: Maze | None, frames: NDArray[Any]) -> NDArray[np.float64]:
        """Give a row for each square covered: the frame that enters it, and its lowest x and y."""
        return np.zeros((0, 3))


class Tour(NamedTuple):
    maze: Maze | None  # a robot's log may come without one
    title: str
    trials: NDArray[Any]  # FRAME records, (trials, steps + 1)


_ANY_REWARD = PathStyle()


def paths_size(tours: Sequence[Tour], most_columns: int) -> tuple[int, int]:
    """Give the numbers of rows and columns of panels."""
    rows = math.ceil(len(tours) / most_columns)
    return rows, math.ceil(len(tours) / rows)


def paths_figure(tours: Sequence[Tour], style: PathStyle = _ANY_REWARD) -> Figure:
    rows, columns = paths_size(tours, 4)
    panel = max(_PANEL_INCHES, 6.4 / columns)
    figure = Figure(figsize=(columns * panel, rows * (panel + 0.25) + 0.5))
    draw_paths(figure, tours, rows, columns, style)
    return figure


def draw_paths(
    figure: FigureBase, tours: Sequence[Tour], rows: int, columns: int, style: PathStyle
) -> None:
    edges = {"left": 0.01, "right": 0.99, "bottom": 0.12 / rows, "top": 1 - 0.08 / rows}
    grid = figure.add_gridspec(rows, columns, wspace=0.04, hspace=0.14, **edges)
    key: dict[str, Artist] = {
        word: Line2D([], [], color=colour)
        for word, colour in zip(style.key(tours[0].trials), STEP_COLOURS, strict=False)
    }
    for index, (maze, title, trials) in enumerate(tours):
        axes = figure.add_subplot(grid[index], xticks=[], yticks=[])
        square = view(maze, trials)
        draw_maze(axes, maze, square)
        draw_scale(axes, square)
        axes.set_title(_shortened(title), fontsize=10, parse_math=False, y=1)
        for frames in trials:
            _draw_task(axes, maze, frames[frames["played"]], style)
            _draw_path(axes, frames[frames["played"]], style, square[2])
        handles, labels = axes.get_legend_handles_labels()
        key |= zip(labels, handles, strict=True)
    across = len(key) if columns > 1 else 4
    figure.legend(key.values(), key, loc="lower center", ncols=across, frameon=False, fontsize=9)


def _shortened(title: str) -> str:
    half = _TITLE_LETTERS // 2
    return title if len(title) <= _TITLE_LETTERS else f"{title[: half - 1]}…{title[-half:]}"


def _draw_task(axes: Axes, maze: Maze | None, frames: NDArray[Any], style: PathStyle) -> None:
    """Draw the covered floor, the goal, and the path that odometry gave if that is another."""
    if len(covered := style.covered(maze, frames)):
        corners = covered[:, None, 1:] + style.square * np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
        squares = PolyCollection(list(corners), facecolor=COVERED, label="covered floor", zorder=1)
        squares.set_clip_path(axes.patches[-1] if maze else None)
        axes.add_collection(squares, autolim=False)
    if goal := goal_of(frames, style):
        axes.add_artist(Circle(goal, style.arrival, color=GOAL, alpha=0.25, linewidth=0))
        axes.plot(*goal, "*", color=GOAL, markersize=10, label="goal", zorder=4)
    if drifts(frames, style):
        believed = frames["believed_x"], frames["believed_y"]
        axes.plot(*believed, ":", color=INK, linewidth=1, label="by odometry")


def goal_of(frames: NDArray[Any], style: PathStyle) -> tuple[float, float] | None:
    if not style.arrival or np.isnan(frames["goal_x"][0]):
        return None
    return float(frames["goal_x"][0]), float(frames["goal_y"][0])


def drifts(frames: NDArray[Any], style: PathStyle) -> bool:
    """Say whether a robot that seeks a goal was told another pose than its true one."""
    return bool(style.arrival and (abs(frames["believed_x"] - frames["x"]) > 1e-6).any())


def _draw_path(axes: Axes, frames: NDArray[Any], style: PathStyle, side: float) -> None:
    points = np.column_stack([frames["x"], frames["y"]])
    pieces = list(np.stack([points[:-1], points[1:]], axis=1))
    colours = [STEP_COLOURS[kind] for kind in style.kinds(frames[1:])]
    path = LineCollection(pieces, colors=colours, linewidth=1.5, capstyle="round")
    axes.add_collection(path, autolim=False)
    arrows = PolyCollection(list(_arrows(points, side)), color=INK, linewidth=0, zorder=3)
    axes.add_collection(arrows, autolim=False)
    axes.plot(*points[0], "o", color=INK, markersize=5, label="start")
    axes.plot(*points[-1], "s", color=INK, markerfacecolor="white", markersize=4, label="end")
    if frames["contact"].any():
        touches = points[frames["contact"]].T
        axes.plot(*touches, "x", color=CONTACT, markersize=5, label="touching a wall", zorder=4)


def _arrows(points: NDArray[np.float64], side: float) -> NDArray[np.float64]:
    """Give the corners of arrowheads that lie evenly along a path, and point the way it went."""
    places = points @ [1, 1j]
    along = np.append(0, np.abs(np.diff(places)).cumsum())
    count = min(math.ceil(along[-1] / (_ARROW_GAP * side)), _MOST_ARROWS)
    middles = (np.arange(count) + 0.5) * along[-1] / max(count, 1)
    offsets = side * np.array([[-0.01], [0], [0.01]])
    behind, middle, ahead = np.interp(middles + offsets, along, places)
    corners = middle[:, None] + side * np.exp(1j * np.angle(ahead - behind))[:, None] * _ARROW
    return np.stack([corners.real, corners.imag], axis=-1)
