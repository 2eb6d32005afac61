"""Following walls (Eq. 3.17)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy import float32
from numpy.typing import NDArray

from pmbgnp.common.jit import inlined
from pmbgnp.controllers.gnp_controller.runtime.reward import band_of, reward
from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.sim.robot.grid import Floors
from pmbgnp.sim.robot.jobs.base import Job
from pmbgnp.sim.robot.lanes import lanes
from pmbgnp.sim.robot.starts import Site, start_poses


@dataclass(frozen=True)
class FollowWalls(Job):
    band: tuple[float, ...] = ()  # the least and most metres to a wall; empty: the robot's own
    side: str = "either"  # on which the nearest wall must lie

    def lay_out(self, site: Site) -> Floors:
        goal_x, goal_y = (site.maze.goal or (math.nan, math.nan)) - site.floor.origin
        return site.floor.with_starts(start_poses(site), goal_x=goal_x, goal_y=goal_y)

    def describe(self, setup: Any, robot: Robot, floors: Floors) -> None:
        setup.band_near, setup.band_far, setup.band_side = band_of(self.gaps(robot), self.side)

    def gaps(self, robot: Robot) -> Sequence[float]:
        return self.band or robot.band or ()

    @staticmethod
    @inlined
    def pay(state: Any, setup: Any, marks: NDArray[Any], visited: NDArray[Any]) -> None:
        band, radius = (setup.band_near, setup.band_far, setup.band_side), setup.radius
        for lane in lanes(state):
            left, right = state.mean_speed[0, lane], state.mean_speed[1, lane]
            wall = math.sqrt(state.nearest[lane]) - radius, state.leftward[lane]
            contact = state.contact[lane] != 0
            state.earned[lane] = reward(
                left, right, state.strongest[lane], contact, band, wall, float32
            )


FOLLOW_WALLS = FollowWalls()
