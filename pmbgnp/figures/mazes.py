"""Mazes, seen from above."""

import math
from contextlib import suppress
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Circle, Patch
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar
from numpy.typing import NDArray
from shapely.plotting import patch_from_polygon

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.figures.canvas import CONTACT, FLOOR, INK, REWARDED, UNREWARDED, WALL
from pmbgnp.sim.mazes.floors import BLACK, WHITE, FloorPicture
from pmbgnp.sim.mazes.lines import Line, chain
from pmbgnp.sim.mazes.maze import Maze
from pmbgnp.sim.mazes.reflectivity import UNSEEN

Square = tuple[float, float, float]  # its left edge, bottom edge and side
_MARGIN = 0.25  # metres round the paths in a close-up
_PALE_BLACK = "#7f8991"
_CLOSE_UP = 3.0  # metres; in a larger maze the view closes in on paths that keep to a part of it


def view(maze: Maze | None, frames: NDArray[Any] | None = None) -> Square:
    """Give the square to draw, which holds all frames. Without a maze it closes in on them."""
    points = np.reshape(maze.space.bounds if maze else (), (-1, 2))
    if frames is not None:
        places = np.column_stack([frames["x"].ravel(), frames["y"].ravel()])
        driven = np.ptp(places, axis=0).max()
        close_up = driven + 2 * max(_MARGIN, driven / 5)  # a large robot keeps farther from walls
        if not maze or np.ptp(points, axis=0).max() > max(_CLOSE_UP, 2 * close_up):
            return _square_round(places, close_up)
        points = np.concatenate([points, places])  # in Webots a robot can leave its maze
    return _square_round(points, np.ptp(points, axis=0).max() * 1.05)


def _square_round(points: NDArray[Any], side: float) -> Square:
    left, bottom = (points.min(axis=0) + points.max(axis=0) - side) / 2
    return float(left), float(bottom), float(side)


def scale_bar(side: float) -> tuple[float, str]:
    """Give a round length for the scale of a view that is so wide, in metres and in words."""
    power = 10.0 ** math.floor(math.log10(side / 4))
    length = max(each * power for each in (1, 2, 5) if each == 1 or each * power <= side / 4)
    return length, f"{length:g} m" if length >= 1 else f"{100 * length:g} cm"


def draw_scale(axes: Axes, square: Square) -> None:
    length, words = scale_bar(square[2])
    look = {"color": INK, "fontproperties": {"size": 7}, "pad": 0.3, "borderpad": 0.2, "sep": 1}
    bar = AnchoredSizeBar(axes.transData, length, words, "lower left", label_top=True, **look)
    bar.size_bar.get_children()[0].set_linewidth(2)
    bar.patch.set(linewidth=0, alpha=0.85)
    axes.add_artist(bar).set_zorder(2)


def draw_maze(axes: Axes, maze: Maze | None, square: Square) -> None:
    left, bottom, side = square
    axes.set(xlim=(left, left + side), ylim=(bottom, bottom + side), aspect="equal")
    axes.set_facecolor(WALL if maze and maze.enclosed else FLOOR)
    if not maze:
        return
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
