"""What a wall follower does, in a sentence, from the frames of its trials."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.sim.mazes.maze import Maze

Traces = Sequence[tuple[Maze, NDArray[Any]]]  # with FRAME records, (trials, steps + 1)
_USUAL = 0.9  # the share of the steps, or of the trials, that makes a habit
_LEAST_PAID = 0.05  # of the steps; with fewer it follows nothing
_LEAST_TURN = math.radians(20)
_STRAIGHT = 30  # body radii; a wider curve is a straight line
_FEWEST_SEARCHES = 3


class _Search(NamedTuple):
    """What a robot did from a start with no wall near, until it came near one."""

    steps: int
    turn: float  # radians to the left, in all
    curvature: float | None  # to the left, in the last third; None if it kept to one spot
    found: bool


def wall_habits(robot: Robot, traces: Traces) -> str:
    """Say on which side and how far off it follows walls, and how it finds one."""
    gaps, lefts, searches, steps = [], [], [], 0
    sight = max(math.hypot(each.x, each.y) + each.reach for each in robot.sensors)
    sight = min(sight, robot.radius + robot.band[1]) if robot.band else sight
    for maze, trials in traces:
        walls = shapely.multilinestrings(maze.walls().reshape(-1, 2, 2))
        for frames in (trial[trial["played"]] for trial in trials):
            places = np.column_stack([frames["x"], frames["y"]])
            ends = shapely.get_coordinates(shapely.shortest_line(walls, shapely.points(places)))
            to_wall = (ends[::2] - places) @ [1, 1j] * np.exp(-1j * frames["heading"])
            paid, steps = frames["reward"] > 0, steps + len(frames)
            gaps += list(abs(to_wall[paid]) - robot.radius)
            lefts += list(to_wall[paid].imag > 0)
            if abs(to_wall[0]) > sight + robot.radius:
                searches.append(_search(frames, abs(to_wall) <= sight, robot.radius))
    if len(gaps) < _LEAST_PAID * steps:
        return "It hardly ever follows a wall."
    left = float(np.mean(lefts))
    side = "left" if left >= _USUAL else "right" if left <= 1 - _USUAL else ""
    side = side or f"left {left:.0%} of the time and otherwise on its right"
    near, middle, far = 1000 * np.quantile(gaps, [0.1, 0.5, 0.9])
    distance = f"about {middle:.0f} mm from its body (mostly {near:.0f} to {far:.0f})"
    return f"It follows a wall on its {side}, {distance}.{_finding(searches, robot.radius)}"


def _search(frames: NDArray[Any], near: NDArray[np.bool_], radius: float) -> _Search:
    frames = frames[: np.append(near, True).argmax() + 1]
    places, turned = frames["x"] + 1j * frames["y"], np.unwrap(frames["heading"])
    late = 2 * (len(frames) - 1) // 3
    driven, moved = abs(np.diff(places[late:])).sum(), abs(places - places[0]).max() > radius / 2
    curvature = (turned[-1] - turned[late]) / driven if moved and driven else None
    return _Search(len(frames), turned[-1] - turned[0], curvature, bool(near.any()))


def _finding(searches: list[_Search], radius: float) -> str:
    """Say how it searches, by the longest searches, since a short one shows only the beginning."""
    if len(searches) < _FEWEST_SEARCHES:
        return ""
    longest = sorted(searches, key=lambda each: -each.steps)[: 1 + len(searches) // 3]
    turn = float(np.median([each.turn for each in longest]))
    curvatures = [each.curvature for each in longest if each.curvature is not None]
    if 2 * len(curvatures) < len(longest):
        way = "turns on the spot" if abs(turn) > _LEAST_TURN else "stands still"
    elif abs(curvature := float(np.median(curvatures))) * _STRAIGHT * radius > 1:
        way = f"curves {_side(curvature)} with a radius of {1000 / abs(curvature):.0f} mm"
    else:
        first = f"turns {abs(round(math.degrees(turn), -1)):.0f}° {_side(turn)} and then "
        way = first * (abs(turn) > _LEAST_TURN) + "drives straight on"
    found = np.mean([each.found for each in searches])
    luck = "" if found >= _USUAL else f", and reaches one in {found:.0%} of such trials"
    return f" With no wall near, it {way}{luck}."


def _side(leftward: float) -> str:
    return "left" if leftward > 0 else "right"
