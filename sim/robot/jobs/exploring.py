"""Covering the floor. A start's `par` is the number of squares that the robot's centre can enter.

A maze's one mark holds the corner of its squares, and their columns and rows.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from numpy import float32, int32, uint32
from numpy.typing import NDArray

from pmbgnp.common.errors import InputError
from pmbgnp.common.jit import inlined
from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.sim.mazes.maze import Maze
from pmbgnp.sim.mazes.routes import drivable_region
from pmbgnp.sim.robot.grid import Floors
from pmbgnp.sim.robot.jobs.base import Job
from pmbgnp.sim.robot.lanes import lanes
from pmbgnp.sim.robot.records import MARK
from pmbgnp.sim.robot.starts import Site, start_poses, within

MAX_SQUARES = 1_000_000


@dataclass(frozen=True)
class Explore(Job):
    square: float  # metres along a side

    def squares(self, maze: Maze) -> tuple[NDArray[np.float64], int, int]:
        """Give the corner of the squares that cover a maze, and their columns and rows."""
        corner, far_corner = np.reshape(maze.space.bounds, (2, 2))
        columns, rows = np.ceil((far_corner - corner) / self.square - 1e-6).astype(int).tolist()
        if columns * rows > MAX_SQUARES:
            raise InputError(f"has more than {MAX_SQUARES} squares of floor; --set square=METRES")
        return corner, columns, rows

    def lay_out(self, site: Site) -> Floors:
        region = drivable_region(site.maze, site.robot.radius)
        corner, columns, rows = self.squares(site.maze)
        x, y = np.indices((columns, rows)).reshape(2, -1) * self.square + corner[:, None]
        par = shapely.intersects(region, shapely.box(x, y, x + self.square, y + self.square)).sum()
        floors = site.floor.with_starts(within(region, site, start_poses(site)), par=par)
        return floors._replace(marks=np.array([(*corner - site.floor.origin, columns, rows)], MARK))

    def describe(self, setup: Any, robot: Robot, floors: Floors) -> None:
        setup.squares_a_metre = 1 / self.square
        setup.visited_words = (floors.marks["first"] * floors.marks["second"]).max() // 32 + 1

    @staticmethod
    @inlined
    def pay(state: Any, setup: Any, marks: NDArray[Any], visited: NDArray[Any]) -> None:
        """Pay for each new square, the first one too, in a step without contact."""
        for lane in lanes(state):
            mark, begun = marks[state.mark[lane]], state.step[lane] >= 0
            state.earned[lane] = 0
            if not begun and state.trial[lane] >= 0:
                for word in range(mark.first * mark.second // 32 + 1):
                    visited[lane, word] = 0
            x = (state.x[lane] - mark.x) * setup.squares_a_metre
            y = (state.y[lane] - mark.y) * setup.squares_a_metre
            counts = begun & (state.contact[lane] == 0)
            if counts & (min(x, y) >= 0) & (x < float32(mark.first)) & (y < float32(mark.second)):
                square = uint32(int32(y) * mark.first + int32(x))
                bit = uint32(uint32(1) << (square & uint32(31)))
                earlier = visited[lane, square >> uint32(5)]
                visited[lane, square >> uint32(5)] = earlier | bit
                is_new = float32(earlier & bit == 0)
                state.earned[lane] = is_new * float32(setup.steps) / state.par[lane]
