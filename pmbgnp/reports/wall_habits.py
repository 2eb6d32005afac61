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
    """What a robot did from a start with no wall in sight, until one came into reach."""

    first_turn: float  # radians to the left, before it left the spot
    curvature: float | None  # after that, to the left; None if it stayed
    found: bool


def wall_habits(robot: Robot, traces: Traces) -> str:
    """Say on which side and how far off it follows walls, and how it finds one."""
    gaps, lefts, searches, steps = [], [], [], 0
    sight = max(math.hypot(each.x, each.y) + each.reach for each in robot.sensors)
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


def _search(frames: NDArray[Any], sighted: NDArray[np.bool_], radius: float) -> _Search:
    frames = frames[: np.append(sighted, True).argmax() + 1]
    places, turned = frames["x"] + 1j * frames["y"], np.unwrap(frames["heading"])
    left_at = int(np.append(abs(places - places[0]) > radius / 2, True).argmax())
    driven = abs(np.diff(places[left_at:])).sum()
    curvature = (turned[-1] - turned[left_at]) / driven if driven else None
    return _Search(
        turned[min(left_at, len(frames) - 1)] - turned[0], curvature, bool(sighted.any())
    )


def _finding(searches: list[_Search], radius: float) -> str:
    if len(searches) < _FEWEST_SEARCHES:
        return ""
    turn = float(np.median([each.first_turn for each in searches]))
    curvatures = [each.curvature for each in searches if each.curvature is not None]
    if 2 * len(curvatures) < len(searches):
        way = "turns on the spot" if abs(turn) > _LEAST_TURN else "stands still"
    else:
        curvature, way = float(np.median(curvatures)), "drives straight on"
        if abs(curvature) * _STRAIGHT * radius > 1:
            way = f"curves {_side(curvature)} with a radius of {1000 / abs(curvature):.0f} mm"
        if abs(turn) > _LEAST_TURN:
            way = f"turns {abs(round(math.degrees(turn), -1)):.0f}° {_side(turn)} and then {way}"
    found = np.mean([each.found for each in searches])
    return f" With no wall in sight it {way}" + (
        "." if found >= _USUAL else f", and reaches one in {found:.0%} of such trials."
    )


def _side(leftward: float) -> str:
    return "left" if leftward > 0 else "right"
