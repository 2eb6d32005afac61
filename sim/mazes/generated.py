"""Places that are drawn from a seed, such as clutter-17, and the sets of them.

They are laid out for an e-puck, and grow or shrink with a robot's `maze_scale`.
"""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import shapely
from numpy.random import RandomState  # whose stream is the same in every release of NumPy
from shapely import affinity

from pmbgnp.sim.mazes.tracks import rough_track, smooth_loop

E_PUCK_SCALE = 1.5
_SIDE = 1.5
_LEAST_GAP = 0.16  # between obstacles, and from them to the arena's wall
_UNSEEN, _TRAINING = range(1, 21), range(1001, 1101)  # the seeds of the two sets of each kind

Document = dict[str, Any]


def cluttered_room(rng: RandomState) -> Document:
    """Scatter boxes and U-shaped traps, at any angle."""
    inside = shapely.box(_LEAST_GAP, _LEAST_GAP, _SIDE - _LEAST_GAP, _SIDE - _LEAST_GAP)
    shapes = np.array([_trap(rng) if rng.rand() < 0.4 else _box(rng) for _ in range(8)])
    placed: list[shapely.Polygon] = []
    for shape in shapes[np.argsort(-shapely.length(shapes))][rng.randint(3) :]:
        corners = shapely.get_coordinates(shape) @ [1, 1j]
        turns = np.exp(2j * np.pi * rng.rand(40, 1))
        places = rng.uniform(_LEAST_GAP, _SIDE - _LEAST_GAP, (40, 2)) @ [[1], [1j]]
        tries = shapely.polygons((corners * turns + places)[..., None].view(float))
        tries = tries[shapely.contains(inside, tries)]
        clear = ~shapely.dwithin(tries, shapely.multipolygons(placed or [None]), _LEAST_GAP)
        placed += list(tries[clear][:1])
    return _room(placed)


def _box(rng: RandomState) -> shapely.Polygon:
    width, depth = rng.uniform(0.08, 0.4), rng.uniform(0.04, 0.25)
    return shapely.box(-width / 2, -depth / 2, width / 2, depth / 2)


def _trap(rng: RandomState) -> shapely.Polygon:
    width, depth, wall = rng.uniform(0.22, 0.5), rng.uniform(0.15, 0.32), rng.uniform(0.012, 0.03)
    shape = shapely.box(0, 0, width, depth) - shapely.box(wall, wall, width - wall, 2 * depth)
    return affinity.translate(shape, -width / 2, -depth / 2)


def cell_maze(rng: RandomState) -> Document:
    """Open walls between 5 by 5 cells until all are joined (Kruskal), and then a few more."""
    count, half = 5, rng.uniform(0.005, 0.012)
    cell, groups = _SIDE / count, np.arange(count * count).reshape(count, count)
    sides = [((x, y), (x + 1, y)) for x in range(count - 1) for y in range(count)]
    sides += [(one[::-1], other[::-1]) for one, other in sides]
    walls = []
    for at in rng.permutation(len(sides)):
        one, other = sides[at]
        if groups[one] != groups[other]:
            groups[groups == groups[other]] = groups[one]
        else:
            low, high = np.multiply(other, cell), np.add(one, 1) * cell
            walls.append(shapely.box(*low - half, *high + half))
    return _room(walls[rng.randint(2, 6) :])


def _room(obstacles: list[shapely.Polygon]) -> Document:
    arena, *outlines = (
        shapely.get_coordinates(each)[:-1].round(4).tolist()
        for each in (shapely.box(0, 0, _SIDE, _SIDE), *obstacles)
    )
    return {"arena": arena, "obstacles": outlines}


GENERATORS: dict[str, Callable[[RandomState], Document]] = {
    "clutter": cluttered_room,
    "cells": cell_maze,
    "loops": smooth_loop,
    "tracks": rough_track,
}
SETS = {
    prefix + kind: [f"{kind}-{seed}" for seed in seeds]
    for kind in GENERATORS
    for prefix, seeds in (("", _TRAINING), ("unseen-", _UNSEEN))
}


def generated_document(name: str, maze_scale: float) -> Document | None:
    """Give the maze document of a name such as cells-17, or None if it is no such name."""
    found = re.fullmatch(rf"({'|'.join(GENERATORS)})-(\d{{1,9}})", name.strip().lower())
    if not found:
        return None
    document = GENERATORS[found[1]](RandomState(int(found[2])))
    return document | {"name": found[0], "scale": maze_scale / E_PUCK_SCALE}
