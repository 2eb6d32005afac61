"""The standard trial on a real Khepera I's recorded readings. Never used for training.

Each wall segment is looked up in evorobotpy's `khepera-wall.sample` (S. Nolfi, GPL-3.0, not
shipped) at the gap and bearing of its closest point. Commands are whole numbers with the remainder
carried, and come a third of a step late. Only the graph step and reward are the product's own.
"""

import math
from pathlib import Path

import numba
import numpy as np

from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.controllers.gnp_controller.runtime.reward import reward
from pmbgnp.sim.mazes.maze import Maze
from pmbgnp.sim.robot.conditions import PRESETS
from pmbgnp.sim.robot.simulator import Simulator

RADIUS, SAMPLED_RADIUS, TRACK, UNIT_TRAVEL = 0.0285, 0.0275, 0.053, 0.008 * 0.064


def read_table(path: Path) -> np.ndarray:
    """Readings by gap (5, 7, ... 43 mm), clockwise bearing (0, 2, ... degrees) and sensor."""
    table = np.loadtxt(path, skiprows=1, comments=("TURN", "END"))
    return np.round(table * 1023).reshape(20, 180, 8)


def recorded_fitness(policy: StoredPolicy, maze: Maze, table: np.ndarray, trials: int) -> float:
    simulator = Simulator(policy.robot, [maze], PRESETS["standard"], threads=1)
    starts = simulator.starts(np.arange(trials, dtype=np.uint64))
    rng = np.random.default_rng(0)
    walls = maze.walls()
    poses = starts[["x", "y", "heading"]].tolist()
    return float(np.mean([_trial(policy.controller(), walls, table, *pose, rng) for pose in poses]))


@numba.njit
def _to_wall(wall, x, y):
    ex, ey = wall[2] - wall[0], wall[3] - wall[1]
    along = min(max(((x - wall[0]) * ex + (y - wall[1]) * ey) / (ex * ex + ey * ey), 0), 1)
    dx, dy = wall[0] + along * ex - x, wall[1] + along * ey - y
    return dx, dy, math.sqrt(dx * dx + dy * dy)


@numba.njit
def _look_up(walls, table, x, y, heading):
    readings = np.zeros(8)
    for wall in walls:
        dx, dy, distance = _to_wall(wall, x, y)
        gap = min(max(round(((distance - SAMPLED_RADIUS) * 1000 - 5) / 2), 0), 19)
        bearing = round(math.degrees(heading - math.atan2(dy, dx)) / 2) % 180
        for sensor in range(8):
            readings[sensor] = max(readings[sensor], table[gap, bearing, sensor])
    return readings


@numba.njit
def _move(walls, x, y, heading, left, right):
    turn = (right - left) / TRACK
    x += (left + right) / 2 * math.cos(heading + turn / 2)
    y += (left + right) / 2 * math.sin(heading + turn / 2)
    contact = False
    for wall in walls:
        dx, dy, distance = _to_wall(wall, x, y)
        if distance < RADIUS:
            contact = True
            x, y = x - dx * (RADIUS / distance - 1), y - dy * (RADIUS / distance - 1)
    return x, y, heading + turn, contact


def _trial(control, walls, table, x, y, heading, rng):
    gain = rng.uniform(0.97, 1.03, 2)
    remainder, previous = np.zeros(2), np.zeros(2)
    readings, total = _look_up(walls, table, x, y, heading).tolist(), 0.0
    for slip in rng.uniform(0.95, 1.05, (500, 2)):
        wanted = control(readings) + remainder
        command = np.rint(wanted)
        travel = (previous + 2 * command) / 3 * gain * slip * UNIT_TRAVEL
        remainder, previous = wanted - command, command
        x, y, heading, contact = _move(walls, x, y, heading, *travel.tolist())
        readings = _look_up(walls, table, x, y, heading).tolist()
        total += reward(*command.tolist(), max(readings), contact)
    return total / 500
