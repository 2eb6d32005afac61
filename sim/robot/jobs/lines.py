"""Following a line on the floor.

Marks lie evenly along the line, once in each direction. A trial's mark keeps one body radius
ahead of the robot, and passing marks is progress. A start's `par` is the distance between two.
Spare marks follow the last one: each holds the way back to a true one, and whether that is the end.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from numpy import float32, int32
from numpy.typing import NDArray

from pmbgnp.common.errors import InputError
from pmbgnp.common.jit import inlined
from pmbgnp.controllers.gnp_controller.runtime.robot import MAX_SPEED
from pmbgnp.sim.mazes.lines import evenly_spaced
from pmbgnp.sim.robot.grid import Floors
from pmbgnp.sim.robot.ground import with_picture
from pmbgnp.sim.robot.jobs.base import Job
from pmbgnp.sim.robot.lanes import lanes
from pmbgnp.sim.robot.records import MARK
from pmbgnp.sim.robot.starts import Site, start_poses

_MARKS_A_RADIUS = 12
_LOST = 1.75  # body radii from its mark, at which a robot has lost the line
_SHORTEST = 6  # body radii of line
_START_TURN = 0.35  # radians off the line's direction, at most


@dataclass(frozen=True)
class FollowLine(Job):
    """A trial succeeds unless the robot loses the line. One that comes to its end is over."""

    reads_ground = True

    def lay_out(self, site: Site) -> Floors:
        picture, radius = site.maze.floor, site.robot.radius
        if picture is None:
            raise InputError("has no picture on its floor, and so no line to follow")
        line = picture.line
        spacing = line.length / math.ceil(line.length / (radius / _MARKS_A_RADIUS))
        points: NDArray[Any] = evenly_spaced(line.points, line.closed, spacing) @ [1, 1j]
        if len(points) < _SHORTEST * _MARKS_A_RADIUS:
            raise InputError(f"its line must be at least {_SHORTEST * radius:.2g} m long")
        points -= complex(*site.floor.origin)
        count, places = len(points), np.arange(len(points) + _MARKS_A_RADIUS + 1)
        true = places % count if line.closed else np.minimum(places, count - 1)
        both = np.append(points[true], points[::-1][true])
        marks = np.zeros(len(both), MARK)
        marks["x"], marks["y"], marks["first"] = both.real, both.imag, np.tile(true - places, 2)
        marks["second"] = np.tile((true == count - 1) & (not line.closed), 2)
        # An open line is begun in its first half.
        at, poses = _starts(site, both, count if line.closed else count // 2, line.width)
        floors = site.floor.with_starts(poses, par=np.median(np.abs(np.diff(points))), mark=at)
        return with_picture(floors._replace(marks=marks), picture)

    @staticmethod
    @inlined
    def pay(state: Any, setup: Any, marks: NDArray[Any], visited: NDArray[Any]) -> None:
        radius, top_travel = setup.radius, float32(MAX_SPEED) * setup.unit_travel
        for lane in lanes(state):
            mark = marks[state.mark[lane]]
            state.mark_x[lane], state.mark_y[lane] = mark.x, mark.y
            state.ended[lane] = mark.second
        for lane in lanes(state):
            dx, dy = state.mark_x[lane] - state.x[lane], state.mark_y[lane] - state.y[lane]
            gap, step, total = math.sqrt(dx * dx + dy * dy), state.step[lane], state.total[lane]
            passed = int32(max(radius - gap, float32(0)) * (float32(_MARKS_A_RADIUS) / radius))
            earned = float32(passed * (state.contact[lane] == 0)) * state.par[lane] / top_travel
            rest = total * float32(setup.steps - step) / float32(max(step, 1))  # at the same pace
            lost, finished = gap > radius * float32(_LOST), state.ended[lane] != 0
            state.earned[lane] = float32(step >= 0) * (rest if finished else earned)
            state.mark[lane] += passed * (state.trial[lane] >= 0)
            state.ended[lane], state.succeeded[lane] = (step >= 0) & (lost | finished), not lost
        for lane in lanes(state):
            state.mark[lane] += marks[state.mark[lane]].first


def _starts(
    site: Site, points: NDArray[Any], first: int, width: float
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Give each start's mark and pose, among the `first` of the marks in each direction."""
    ahead, choices = (
        np.diff(points),
        np.append(np.arange(first), np.arange(first) + len(points) // 2),
    )
    if site.conditions.start == "fixed" and site.maze.start:
        poses = start_poses(site)
        place, heading = poses[0].view(complex)
        gaps = np.where((ahead / heading).real > 0, np.abs(points[:-1] - place), np.inf)
        if gaps.min() > site.robot.radius:
            raise InputError("its start is not on the line")
        return np.array([gaps.argmin()]), poses
    rng = np.random.default_rng(3)
    at = rng.choice(choices, site.pool)
    varies = site.conditions.start != "fixed"
    along = ahead[at] / np.abs(ahead[at])
    aside, turn = varies * rng.uniform(-1, 1, (2, site.pool))
    places = points[at] + 0.5j * width * aside * along
    headings = along * np.exp(1j * _START_TURN * turn)
    poses = np.column_stack([places, headings]).view(float)
    usable = np.hypot(*site.floor.offsets(poses[:, :2]).T) > site.robot.radius
    usable &= shapely.contains_xy(site.maze.space, poses[:, :2] + site.floor.origin)
    usable &= _sees_line(site, places, headings)
    if not usable.any():
        raise InputError("there is nowhere on its line that the robot can stand and see it")
    kept = np.flatnonzero(usable)[: None if varies else 1]
    return at[kept], poses[kept]


def _sees_line(site: Site, places: NDArray[Any], headings: NDArray[Any]) -> NDArray[np.bool_]:
    """Say of each pose whether a ground sensor is over the line."""
    picture = site.maze.floor
    assert picture
    mounts = np.array([complex(each.x, each.y) for each in site.robot.ground])[:, None]
    spots = (places + mounts * headings).reshape(-1, 1).view(float) + site.floor.origin
    shades = picture.shades_at(spots).reshape(len(mounts), -1).astype(int)
    line = picture.line
    return np.asarray((abs(shades - line.shade) < abs(shades - line.floor_shade)).any(axis=0))
