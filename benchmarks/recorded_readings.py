"""The standard trial on a real Khepera I's recorded readings. Never used for training.

Each wall segment is looked up in evorobotpy's `khepera-wall.sample` (S. Nolfi, GPL-3.0, not
shipped) at the gap and bearing of its closest point. Commands are whole numbers with the remainder
carried, and come a third of a step late. Only the graph step and reward are the product's own.
"""

import math
from pathlib import Path

import numba
import numpy as np
from pmbgnp.controllers.gnp_controller.runtime import graph
from pmbgnp.controllers.gnp_controller.runtime.policy import Policy
from pmbgnp.controllers.gnp_controller.runtime.reward import reward
from pmbgnp.sim.mazes.maze import Maze
from pmbgnp.sim.robot.conditions import PRESETS
from pmbgnp.sim.robot.simulator import Programs, Simulator

RADIUS, SAMPLED_RADIUS, TRACK, UNIT_TRAVEL = 0.0285, 0.0275, 0.053, 0.008 * 0.064
_step = numba.njit(graph.step)


def read_table(path: Path) -> np.ndarray:
    """Readings by gap (5, 7, ... 43 mm), clockwise bearing (0, 2, ... degrees) and sensor."""
    table = np.loadtxt(path, skiprows=1, comments=("TURN", "END"))
    return np.round(table * 1023).reshape(20, 180, 8)


def recorded_fitness(policy: Policy, maze: Maze, table: np.ndarray, trials: int) -> float:
    programs = Programs.of(policy)
    simulator = Simulator(policy.robot, [maze], PRESETS["standard"], threads=1)
    starts = simulator.starts(np.arange(trials, dtype=np.uint64))
    rng = np.random.default_rng(0)
    walls, nodes = maze.walls(), programs.nodes[0]
    poses = starts[["x", "y", "heading"]].tolist()
    return float(np.mean([_trial(nodes, policy.start, walls, table, *pose, rng) for pose in poses]))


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
def _trial(nodes, at, walls, table, x, y, heading, rng):
    gain = rng.uniform(0.97, 1.03, 2)
    wheels, remainder, previous = np.zeros(3), np.zeros(2), np.zeros(2)
    readings, total = _look_up(walls, table, x, y, heading), 0.0
    for _ in range(500):
        at = _step(nodes, at, readings, wheels)
        command = np.rint(wheels[:2] + remainder)
        remainder += wheels[:2] - command
        left, right = (previous + 2 * command) / 3 * gain * rng.uniform(0.95, 1.05, 2) * UNIT_TRAVEL
        previous = command
        turn = (right - left) / TRACK
        x += (left + right) / 2 * math.cos(heading + turn / 2)
        y += (left + right) / 2 * math.sin(heading + turn / 2)
        heading += turn
        contact = False
        for wall in walls:
            dx, dy, distance = _to_wall(wall, x, y)
            if distance < RADIUS:
                contact = True
                x, y = x - dx * (RADIUS / distance - 1), y - dy * (RADIUS / distance - 1)
        readings = _look_up(walls, table, x, y, heading)
        total += reward(command[0], command[1], readings.max(), contact)
    return total / 500
