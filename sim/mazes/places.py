"""The places that a setting lists: names, sets of generated ones, files and stored documents."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.controllers.gnp_controller.runtime.arguments import coordinates
from pmbgnp.sim.mazes.generated import SETS
from pmbgnp.sim.mazes.maze import Maze, is_maze_file, load_maze, parse_maze

MazeEntry = str | dict[str, Any]  # a name, a path, or what a maze file holds
Place = tuple[Maze, ...]  # one maze, or a set of them


def is_own_maze(entry: object) -> bool:
    return not isinstance(entry, str) or is_maze_file(entry)


def maze_of(
    entry: MazeEntry,
    scale: float,
    objects: Sequence[str] = (),
    line: bool = False,
    goal: str | None = None,
) -> Maze:
    """Give an entry's maze, or the first of its set. `line` and `goal` are as in `load_maze`."""
    if isinstance(entry, str):
        return load_maze(first_of(entry), scale, objects, line, goal)
    with errors_from("a stored maze"):
        if goal:
            raise InputError("has no named nodes; give the goal as X,Y, or the world itself")
        return parse_maze(entry)


def first_of(name: str) -> str:
    """Give the name of a set's first maze, or any other name as it is."""
    return SETS.get(name.strip().lower(), [name])[0]


def mazes_of(
    entry: MazeEntry,
    scale: float,
    objects: Sequence[str] = (),
    line: bool = False,
    goal: str | None = None,
) -> Place:
    """Give an entry's mazes. Those of a set have its name as their `source`."""
    if isinstance(entry, str) and (name := entry.strip().lower()) in SETS:
        return _generated_set(name, scale)
    return (maze_of(entry, scale, objects, line, goal),)


def with_goal(
    entry: MazeEntry, goal: Sequence[float | str], scale: float, objects: Sequence[str] = ()
) -> Maze:
    """Give an entry's maze with a goal: its x and y, or the name of a node in a world."""
    if isinstance(entry, str) and entry.strip().lower() in SETS:
        raise InputError("a goal lies in one maze, so give that with --maze")
    if len(goal) == 1 and isinstance(goal[0], str):
        if isinstance(entry, str) and not is_maze_file(entry):
            raise InputError(f"{entry}: is not a Webots world, so give the goal as X,Y")
        return maze_of(entry, scale, objects, goal=goal[0] or " ")
    maze = maze_of(entry, scale, objects, goal="")
    with errors_from(maze.source):
        enlarged = maze.document.get("scale", 1)
        point = [each / enlarged for each in coordinates(",".join(map(str, goal)), "the goal")]
        with warnings.catch_warnings(action="ignore"):  # the task refuses a goal in a wall
            return parse_maze(maze.document | {"goal": point}, maze.name, maze.source)


def name_of(place: Place) -> str:
    return place[0].source if place[1:] else place[0].name


def in_turn(places: Sequence[Place]) -> list[Maze]:
    """List the mazes so that places take turns, each as often as the largest set needs."""
    turns = range(max(map(len, places)))
    return [place[turn % len(place)] for turn in turns for place in places]


@lru_cache(8)
def _generated_set(name: str, scale: float) -> Place:
    return tuple(replace(load_maze(member, scale), source=name) for member in SETS[name])
