"""How much of a maze's wall a robot follows, which tells a tour from shuttling to and fro."""

from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from pmbgnp.sim.mazes.maze import Maze

_STRETCH = 0.02  # metres, unless the robot could pass one between two steps


def followed_share(maze: Maze, trials: NDArray[Any]) -> float:
    """Give the mean share of the walls' stretches that are the nearest on some rewarded step.

    `trials` holds FRAME records, (trials, steps + 1).
    """
    steps = np.hypot(np.diff(trials["x"]), np.diff(trials["y"]))
    walls, stretch = maze.walls(), max(_STRETCH, 1.5 * steps.max(initial=0))
    sides = walls[:, 2:] - walls[:, :2]
    lengths = np.hypot(*sides.T)
    rewarded = trials["reward"] > 0
    places = np.column_stack([trials["x"][rewarded], trials["y"][rewarded]])
    tree = shapely.STRtree(shapely.linestrings(walls.reshape(-1, 2, 2)))
    wall = tree.nearest(shapely.points(places))
    along = ((places - walls[wall, :2]) * sides[wall]).sum(axis=1) / lengths[wall]
    position = (np.cumsum(lengths) - lengths)[wall] + along.clip(0, lengths[wall])
    followed = np.unique(np.nonzero(rewarded)[0] + 1j * (position // stretch))
    return float(min(1, len(followed) / len(trials) * stretch / lengths.sum()))
