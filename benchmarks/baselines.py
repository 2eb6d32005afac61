"""Scripted controllers for the e-puck, to measure evolved policies against.

Each takes its constants `c`, a step's inputs and its memory, and gives the wheels' speeds. A point
is a complex number in the robot's frame, in metres: real is ahead, and imaginary is to the left. A
side is 1 for a wall on the left and -1 for one on the right.
"""

import json
import random
from cmath import phase, rect
from math import pi, sin
from pathlib import Path

import numpy as np
from numba import njit
from numpy.lib.recfunctions import unstructured_to_structured

from pmbgnp.controllers.gnp_controller.runtime.derived import Derived
from pmbgnp.controllers.gnp_controller.runtime.robot import MAX_SPEED, load_robot

CONSTANTS = Path(__file__).with_suffix(".json")  # written by tune_baselines.py
ROBOT = load_robot("e-puck")
TRACK, TRAVEL = ROBOT.track, ROBOT.speed_unit * ROBOT.step_length
MOUNTS = np.array([complex(each.x, each.y) for each in ROBOT.sensors])
RAYS = np.array([rect(1.0, each.heading) for each in ROBOT.sensors])
DISTANCES, READINGS = np.array(ROBOT.sensors[0].curve[::-1]).T.copy()
SEEN, FAR = 85, 9.0  # a reading above the noise, and the distance of a point that is not there
FLOOR, LINE = 850, 310  # the ground sensors' readings
GOAL = Derived("bearing", "goal_bearing"), Derived("distance", "goal_distance")
MEMORY = np.dtype(
    [("points", complex, len(RAYS) + 1)]  # what each ray meets, and last the nearest one so far
    + [(name, float) for name in ("steps", "side", "last_side", "turn")]
    + [(name, float) for name in ("nearest", "hit", "reversals")]  # the first two are from the goal
    + [(name, float) for name in ("follow", "left_at", "error", "lost")]
)


@njit
def look(readings, memory):
    """Note where the rays meet walls. The nearest point is kept, for going round a corner."""
    points = memory.points
    if not memory.steps:
        points[-1], memory.nearest, memory.hit = FAR, FAR, FAR
    memory.steps += 1
    for at in range(len(RAYS)):
        points[at] = FAR
        if readings[at] > SEEN:
            points[at] = MOUNTS[at] + RAYS[at] * distance_of(readings[at])
            if abs(points[at]) < abs(points[-1]):
                points[-1] = points[at]


@njit
def distance_of(reading):
    at = min(np.searchsorted(READINGS, reading), len(READINGS) - 1)
    share = (READINGS[at] - reading) / (READINGS[at] - READINGS[at - 1])
    return DISTANCES[at] + share * (DISTANCES[at - 1] - DISTANCES[at])


@njit
def blocking_side(c, memory, heading):
    """Give the side of the nearest point that is in the way along a heading, or 0."""
    side, nearest, back = 0.0, c.look_ahead, rect(1.0, -heading)
    for point in memory.points:
        point *= back
        if 0 < point.real < nearest and abs(point.imag) < c.half_width:
            side, nearest = np.sign(point.imag), point.real
    return side


@njit
def along_wall(c, memory):
    """Give the heading that passes every point on the wall's side, in proportion to the gaps."""
    side, toward = memory.side, pi
    for at, point in enumerate(memory.points):
        if point.real == FAR:
            continue
        angle, berth = side * phase(point), pi / 2 - c.gap_gain * (abs(point) - c.gap)
        if at == len(RAYS) or (berth > 0 and angle > -c.far_side):
            toward = min(toward, angle % (2 * pi) - berth if angle < -pi / 2 else angle - berth)
    return side * toward


@njit
def weave(c, memory):
    """Give a sway, which sweeps the rays over the thin walls that would pass between them."""
    return c.sway * sin(memory.steps * c.sway_rate)


@njit
def drive(c, memory, heading):
    """Steer in proportion to a heading, and move the remembered point by dead reckoning."""
    turn = min(max(c.turn_gain * heading, -MAX_SPEED), MAX_SPEED)
    forward = MAX_SPEED - abs(turn)
    half = rect(1.0, -turn * TRAVEL / TRACK)
    memory.points[-1] = (memory.points[-1] * half - forward * TRAVEL) * half
    return forward - turn, forward + turn


@njit
def bug(c, inputs, memory):
    """Head for the goal, and follow a wall in the way until the goal is nearer and the way free.

    With no `slack` this is Com1. With some it leaves early, as DistBug does. It takes the side that
    needs less turning, and turns back whenever a detour has grown past a bound, which then grows.
    """
    look(inputs, memory)
    bearing, distance = inputs[-2] * pi / 180, inputs[-1]
    blocked = blocking_side(c, memory, bearing)
    if blocked and not memory.side:
        is_new_wall = distance < memory.hit - c.commitment
        memory.side = blocked if is_new_wall else memory.last_side
        memory.hit = min(memory.hit, distance)
        memory.reversals *= not is_new_wall
    elif not blocked and distance < memory.nearest + c.slack:
        memory.side = 0
    elif memory.side and distance > memory.nearest + c.detour * c.growth**memory.reversals:
        memory.side, memory.reversals = -memory.side, memory.reversals + 1
    memory.nearest = min(memory.nearest, distance)
    if not memory.side:
        return drive(c, memory, bearing + weave(c, memory))
    memory.last_side = memory.side
    return drive(c, memory, along_wall(c, memory))


@njit
def bounce(c, inputs, memory):
    """Drive to a wall, follow it for a random time, and leave it at a random angle."""
    look(inputs, memory)
    blocked = blocking_side(c, memory, 0.0)
    if blocked and not memory.side:
        is_new_wall = memory.steps > memory.left_at + c.commitment or not memory.last_side
        memory.side = memory.last_side = blocked if is_new_wall else memory.last_side
        memory.follow = c.following * random.random()
        memory.turn = c.least_turn + c.more_turn * random.random()
    if not memory.side:
        return drive(c, memory, weave(c, memory))
    memory.follow -= 1
    if memory.follow > 0 or blocked:
        return drive(c, memory, along_wall(c, memory))
    memory.turn -= 2 * MAX_SPEED * TRAVEL / TRACK
    if memory.turn < 0:
        memory.side, memory.left_at = 0, memory.steps
    return drive(c, memory, -memory.last_side * pi)


@njit
def follow_line(c, inputs, memory):
    """Steer by the line's offset. With none in sight, cross a gap or else turn back to it."""
    left, middle, right = (FLOOR - inputs[8:11]) / (FLOOR - LINE)
    if max(left, middle, right) > c.dark:
        error = (left - right) * (1 + c.off_middle * (1 - middle))
        turn = c.gain * error + c.damping * (error - memory.error) + c.carry * memory.turn
        memory.turn += c.smoothing * (turn - memory.turn)
        memory.side += c.recency * (error - memory.side)
        memory.error, memory.lost = error, 0
    else:
        memory.lost += 1
        turn = c.gap_carry * memory.turn
        if abs(memory.side) > c.corner or memory.lost > c.gap_steps:
            is_wrong_way = memory.lost > c.search_steps
            turn = np.sign(memory.side) * (-MAX_SPEED if is_wrong_way else c.recovery)
    turn = min(max(turn, -MAX_SPEED), MAX_SPEED)
    return MAX_SPEED - abs(turn) - turn, MAX_SPEED - abs(turn) + turn


BASELINES = {"go-to-goal": bug, "exploration": bounce, "line-following": follow_line}


@njit
def seed_chance():
    random.seed(0)


@njit
def steer_all(steer, constants, inputs, memories, running, speeds):
    for row in np.flatnonzero(running):
        speeds[row, 0], speeds[row, 1] = steer(constants[row], inputs[row], memories[row])


def stored_constants():
    return json.loads(CONSTANTS.read_text())


def play(task, simulator, seeds, constants=None):
    """Give a baseline's outcomes. Each of the constants is one number, or one for each seed."""
    constants = constants or stored_constants()[task]
    columns = np.column_stack([np.broadcast_to(each, len(seeds)) for each in constants.values()])
    records = unstructured_to_structured(columns.astype(float), names=list(constants))
    episodes = simulator.episodes(seeds, derived=GOAL if task == "go-to-goal" else ())
    memories, speeds = np.zeros(len(seeds), MEMORY), np.zeros((len(seeds), 2), np.float32)
    seed_chance()
    while episodes.running.any():
        steer_all(BASELINES[task], records, episodes.inputs, memories, episodes.running, speeds)
        episodes.step(speeds)
    return episodes.outcomes
