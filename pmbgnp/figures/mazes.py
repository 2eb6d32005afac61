"""Mazes, and the paths that a robot takes in them."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure, FigureBase
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch
from numpy.typing import NDArray
from shapely.plotting import patch_from_polygon

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.figures.canvas import CONTACT, FLOOR, INK, REWARDED, UNREWARDED, WALL
from pmbgnp.sim.mazes.floors import BLACK, WHITE, FloorPicture
from pmbgnp.sim.mazes.lines import Line, chain
from pmbgnp.sim.mazes.maze import Maze
from pmbgnp.sim.mazes.reflectivity import UNSEEN

PANEL_INCHES = 2.6
_MARGIN = 0.25  # metres round the paths in a close-up
_PALE_BLACK = "#7f8991"
_CLOSE_UP = 3.0  # metres; in a larger maze the view closes in on paths that keep to a part of it
_TITLE_LETTERS = 32  # as many as fit over the smallest panel


class Tour(NamedTuple):
    maze: Maze
    title: str
    trials: NDArray[Any]  # FRAME records, (trials, steps + 1)


def step_colours(frames: NDArray[Any]) -> list[str]:
    kinds = np.where(frames["contact"], 2, frames["reward"] <= 0)
    return [(REWARDED, UNREWARDED, CONTACT)[kind] for kind in kinds]


def view(maze: Maze, frames: NDArray[Any] | None = None) -> tuple[float, float, float]:
    """Give the left edge, bottom edge and side of the square to draw, which holds all frames."""
    points = np.reshape(maze.space.bounds, (2, 2))
    if frames is not None:
        places = np.column_stack([frames["x"].ravel(), frames["y"].ravel()])
        whole, driven = (np.ptp(each, axis=0).max() for each in (points, places))
        close_up = driven + 2 * max(_MARGIN, driven / 5)  # a large robot keeps farther from walls
        if whole > max(_CLOSE_UP, 2 * close_up):
            return _square_round(places, close_up)
        points = np.concatenate([points, places])  # in Webots a robot can leave its maze
    return _square_round(points, np.ptp(points, axis=0).max() * 1.05)


def _square_round(points: NDArray[Any], side: float) -> tuple[float, float, float]:
    left, bottom = (points.min(axis=0) + points.max(axis=0) - side) / 2
    return float(left), float(bottom), float(side)


def draw_maze(axes: Axes, maze: Maze, square: tuple[float, float, float]) -> None:
    left, bottom, side = square
    axes.set(xlim=(left, left + side), ylim=(bottom, bottom + side), aspect="equal")
    axes.set_facecolor(WALL if maze.enclosed else FLOOR)
    if not maze.enclosed:
        axes.add_artist(patch_from_polygon(maze.space.envelope.buffer(-0.1), color=WALL))
    floor = patch_from_polygon(maze.space, facecolor=FLOOR, linewidth=0)
    axes.add_artist(floor)
    if maze.floor:
        _draw_picture(axes, maze.floor, floor)
    walls = list(maze.walls().reshape(-1, 2, 2))
    axes.add_collection(LineCollection(walls, color=WALL, linewidth=0.8), autolim=False)


def _draw_picture(axes: Axes, picture: FloorPicture, floor: Patch) -> None:
    """Draw a floor's picture in paler greys, on which paths stand out."""
    greys = LinearSegmentedColormap.from_list("floor", [_PALE_BLACK, FLOOR])
    left, bottom, right, top = picture.bounds
    floor.set_facecolor(greys(picture.beyond / WHITE))
    image = AxesImage(axes, cmap=greys, origin="lower", extent=(left, right, bottom, top), zorder=1)
    image.set(data=picture.shades, clim=(BLACK, WHITE))
    axes.add_image(image).set_clip_path(floor)


def _line_of(maze: Maze) -> Line | None:
    with suppress(InputError):
        return maze.floor.line if maze.floor else None
    return None


def maze_figure(maze: Maze, robot: Robot) -> Figure:
    figure = Figure(figsize=(6.4, 6.6), layout="constrained")
    axes = figure.subplots()
    marks = [place[:2] for unread in maze.unread for place in unread.places]
    points = np.vstack([np.reshape(maze.space.bounds, (2, 2)), *marks])
    draw_maze(axes, maze, _square_round(points, np.ptp(points, axis=0).max() * 1.05))
    if line := _line_of(maze):
        axes.plot(*chain(line.points, line.closed).T, color=CONTACT, linewidth=0.8, label="line")
    if maze.named_goal:
        colour, label = (REWARDED, "goal") if maze.goal else (CONTACT, "goal, out of reach")
        axes.plot(*maze.named_goal, "*", color=colour, markersize=14, label=label)
    _mark_doubts(axes, maze)
    axes.set(xlabel="x (m)", ylabel="y (m)")
    axes.set_title(maze.name, parse_math=False)
    anywhere = line.start if line else (*maze.space.representative_point().coords[0], 0)
    x, y, heading = maze.start or anywhere
    axes.add_artist(Circle((x, y), robot.radius, facecolor="white", edgecolor=REWARDED, zorder=2))
    nose = x + robot.radius * math.cos(heading), y + robot.radius * math.sin(heading)
    axes.plot([x, nose[0]], [y, nose[1]], color=REWARDED)
    return figure


def _mark_doubts(axes: Axes, maze: Maze) -> None:
    """Mark the objects that are unread, and the walls that the robot's sensors do not see."""
    unseen = maze.walls()[maze.reflectivity()[:, 1] <= UNSEEN[1]].reshape(-1, 2, 2)
    if len(unseen):
        lines = LineCollection(list(unseen), color=UNREWARDED, linewidth=2, label="unseen wall")
        axes.add_collection(lines, autolim=False)
    for unread in maze.unread:
        x, y, _ = np.transpose(unread.places)
        axes.plot(x, y, "X", color=CONTACT, markersize=9, label="unread object")
        axes.text(x[0], y[0], f"  {unread.kind}", color=CONTACT, va="center", parse_math=False)
    handles, labels = axes.get_legend_handles_labels()
    if key := dict(zip(labels, handles, strict=True)):
        axes.figure.legend(key.values(), key, loc="outside lower center", ncols=2, frameon=False)


def paths_size(tours: Sequence[Tour], most_columns: int) -> tuple[int, int]:
    """Give the numbers of rows and columns of panels."""
    rows = math.ceil(len(tours) / most_columns)
    return rows, math.ceil(len(tours) / rows)


def paths_figure(tours: Sequence[Tour]) -> Figure:
    rows, columns = paths_size(tours, 4)
    panel = max(PANEL_INCHES, 6 / columns)
    figure = Figure(figsize=(columns * panel, rows * (panel + 0.25) + 0.4))
    draw_paths(figure, tours, rows, columns)
    return figure


def _shortened(title: str) -> str:
    half = _TITLE_LETTERS // 2
    return title if len(title) <= _TITLE_LETTERS else f"{title[: half - 1]}…{title[-half:]}"


def draw_paths(figure: FigureBase, tours: Sequence[Tour], rows: int, columns: int) -> None:
    edge = 0.1 / rows
    grid = figure.add_gridspec(
        rows,
        columns,
        left=0.01,
        right=0.99,
        bottom=edge * 1.2,
        top=1 - edge,
        wspace=0.04,
        hspace=0.14,
    )
    for index, tour in enumerate(tours):
        axes = figure.add_subplot(grid[index], xticks=[], yticks=[])
        draw_maze(axes, tour.maze, view(tour.maze, tour.trials))
        axes.set_title(_shortened(tour.title), fontsize=10, parse_math=False, y=1)
        for frames in tour.trials:
            points = np.column_stack([frames["x"], frames["y"]])
            pieces = list(np.stack([points[:-1], points[1:]], axis=1))
            colours = step_colours(frames[1:])
            path = LineCollection(pieces, colors=colours, linewidth=1.5, capstyle="round")
            axes.add_collection(path, autolim=False)
            axes.plot(*points[0], "o", color=INK, markersize=4)
            axes.plot(*points[frames["contact"]].T, "x", color=CONTACT, markersize=4)
    key = [
        Line2D([], [], color=INK, marker="o", linestyle="", markersize=4, label="start"),
        Line2D([], [], color=REWARDED, label="earning reward"),
        Line2D([], [], color=UNREWARDED, label="no reward"),
        Line2D([], [], color=CONTACT, marker="x", linestyle="", label="contact"),
    ]
    figure.legend(handles=key, loc="lower center", ncols=4, frameon=False, fontsize=9)
