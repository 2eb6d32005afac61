"""Reaching a goal. A start's `par` is the length of the shortest path to within `arrival` of it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from msgspec import structs
from numpy import float32
from numpy.typing import NDArray

from pmbgnp.common.errors import InputError
from pmbgnp.common.jit import inlined
from pmbgnp.controllers.gnp_controller.runtime.goals import goal_reward, has_arrived
from pmbgnp.controllers.gnp_controller.runtime.robot import MAX_SPEED, Robot
from pmbgnp.sim.mazes.routes import drivable_region, path_lengths
from pmbgnp.sim.robot.deciding import believed_distance
from pmbgnp.sim.robot.grid import Floors
from pmbgnp.sim.robot.jobs.base import Job
from pmbgnp.sim.robot.lanes import lanes
from pmbgnp.sim.robot.starts import Site, start_poses, within

_FARTHEST_SHARE = 0.5  # of the longest distance, which is far enough in a small maze


@dataclass(frozen=True)
class ReachGoal(Job):
    """Goals are the maze's own, or else drawn at random."""

    arrival: float  # metres from the goal that count as there
    least_distance: float  # from a drawn start to its goal, in a straight line
    drift_share: float = 0.0  # of trials, whose pose comes from the wheels' encoders
    wheel_size_spread: float = 0.0  # the error in each wheel's size, in those trials

    draws_trials = True

    def lay_out(self, site: Site) -> Floors:
        maze, origin, side = site.maze, site.floor.origin, math.isqrt(site.pool)
        if maze.named_goal and not maze.goal:
            x, y = maze.named_goal
            raise InputError(f"the goal ({x:g}, {y:g}) is inside a wall, or walled off")
        region = drivable_region(maze, site.robot.radius)
        poses = _poses_in(region, site, 4 * side)
        if maze.goal:
            goals, ends = np.array([maze.goal]), self._nearest_to(maze.goal, region)
        else:
            drawn = _poses_in(region, site, side, start="near-wall", open_share=1.0)
            goals = ends = drawn[:, :2] + origin
        straight = np.linalg.norm(goals[:, None] - (poses[:, :2] + origin), axis=2)
        least = max(min(self.least_distance, _FARTHEST_SHARE * straight.max()), 2 * self.arrival)
        goal, start = np.nonzero(straight >= least)
        if not len(goal):
            raise InputError(f"no start is even {2 * self.arrival:g} m from the goal")
        if maze.start and maze.goal and math.dist(maze.start[:2], maze.goal) > 2 * self.arrival:
            poses = np.vstack([poses, _poses_in(region, site, 1, start="fixed")])
            goal, start = np.tile(goal, 2), np.append(start, np.full_like(start, len(poses) - 1))
        lengths = path_lengths(region, ends, poses[:, :2] + origin)
        lengths += np.linalg.norm(goals - ends, axis=1)[:, None] - self.arrival
        goal_x, goal_y = (goals[goal] - origin).T
        par = lengths[goal, start]
        _check_time(par.max() if maze.goal else par.min(), site)
        return site.floor.with_starts(poses[start], goal_x=goal_x, goal_y=goal_y, par=par)

    def _nearest_to(self, goal: tuple[float, float], region: Any) -> NDArray[np.float64]:
        """Give the place nearest to a goal that the robot can get to, as one row."""
        way = shapely.shortest_line(region.buffer(-1e-4), shapely.Point(goal))
        if way is None or way.length > 0.8 * self.arrival:
            raise InputError(
                f"the goal ({goal[0]:g}, {goal[1]:g}) cannot be reached: no way that is wide "
                f"enough for the robot leads to within {self.arrival:g} m of it"
            )
        return np.asarray(shapely.get_coordinates(way)[:1])

    def fitness(self, outcomes: NDArray[Any], steps: int) -> NDArray[np.float64]:
        """Give the SPL: 0 without arrival, and else the shortest path over the one driven."""
        shortest, driven = outcomes["par"].astype(float), outcomes["driven"]
        return np.asarray(outcomes["succeeded"] * shortest / np.maximum(shortest, driven))

    def describe(self, setup: Any, robot: Robot, floors: Floors) -> None:
        setup.arrival, setup.drift_share = self.arrival, self.drift_share
        setup.wheel_size_spread = self.wheel_size_spread

    @staticmethod
    @inlined
    def pay(state: Any, setup: Any, marks: NDArray[Any], visited: NDArray[Any]) -> None:
        """With an exact pose a trial ends on arrival, and with drift where the robot stops."""
        arrival, whole = setup.arrival, float32(setup.steps)
        for lane in lanes(state):
            x, y, begun = state.x[lane], state.y[lane], state.step[lane] >= 0
            distance = _length(state.goal_x[lane] - x, state.goal_y[lane] - y)
            believed, there = believed_distance(state, lane), distance <= arrival
            closest, believed_closest = state.closest[lane], state.believed_closest[lane]
            stops = has_arrived(believed, believed_closest, arrival)
            ends = begun & (stops if state.drifts[lane] else there)
            driven = state.driven[lane] + _length(x - state.old_x[lane], y - state.old_y[lane])
            gained: Any = max(closest - max(distance, arrival), float32(0))
            gained = float32(0) if state.contact[lane] else gained
            earned = whole * goal_reward(gained, ends & there, state.par[lane], driven, float32)
            state.earned[lane] = earned if begun else float32(0)
            state.driven[lane] = driven if begun else float32(0)
            state.ended[lane], state.succeeded[lane] = ends, ends & there
            state.closest[lane] = min(closest, distance) if begun else distance
            state.believed_closest[lane] = min(believed_closest, believed) if begun else believed


@inlined
def _length(x: float32, y: float32) -> Any:
    return float32(math.sqrt(x * x + y * y))


def _poses_in(region: Any, site: Site, count: int, **changes: Any) -> NDArray[np.float64]:
    """Draw starts, and keep those on the floor that the robot can drive over."""
    conditions = structs.replace(site.conditions, **changes)
    return within(region, site, start_poses(site._replace(conditions=conditions, pool=count)))


def _check_time(metres: float, site: Site) -> None:
    needed = metres / (MAX_SPEED * site.robot.speed_unit * site.robot.step_length)
    if needed > site.conditions.steps:
        raise InputError(
            f"the goal cannot be reached in {site.conditions.steps} steps, since the shortest path "
            f"takes {needed:.0f}; allow several times as many, with --set steps=N"
        )
