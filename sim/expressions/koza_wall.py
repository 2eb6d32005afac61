"""Koza's wall follower (1992), in a stand-in room. Lengths are in feet.

The robot is a point that faces one of twelve ways, so its twelve sonars always look along the same
twelve bearings, and only a move changes what they see.

The room is 27.6 ft square, with a block on the south wall and one on the east. The robot starts in
the middle, facing south. `mf` goes 1 ft forward, `mb` 1.3 ft back, and `tr` and `tl` turn by 30°. A
move is skipped if a sonar on that side reads under 110% of its length. The functions are `iflte`
and `progn2`, and the values are the sonars `s00` to `s11`, their least `ss`, `msd` (2.0) and `edg`
(2.3). The tree runs again and again, until a pass leaves the robot as it was.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pmbgnp.common.jit import inlined, kernel
from pmbgnp.sim.expressions import Trees

SYMBOLS = {"iflte": 4, "progn2": 2} | dict.fromkeys(
    [*(f"s{index:02}" for index in range(12)), "ss", "msd", "edg", "mf", "mb", "tr", "tl"], 0
)
_IFLTE, _PROGN2, _S00, _SS, _MSD, _EDG, _MF, _MB, _TR, _TL = 0, 1, 2, *range(14, 21)
STEPS, CELL = 400, 2.3
OUTLINE = CELL * np.array(
    [(0, 0), (3, 0), (3, 3), (5, 3), (5, 0), (12, 0), (12, 6), (9, 6), (9, 8), (12, 8), (12, 12),
     (0, 12), (0, 0)]
)  # fmt: skip

_FREE = np.ones((12, 12), np.bool_)  # by x and y
_FREE[3:5, :3] = _FREE[9:, 6:8] = False
_AROUND = np.lib.stride_tricks.sliding_window_view(np.pad(_FREE, 1), (3, 3))
TILES = _FREE & ~_AROUND.all(axis=(2, 3))  # the free cells that touch a wall
TILE_COUNT = int(TILES.sum())

_ANGLES = np.radians(30 * np.arange(12))
_HEADINGS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_BEARINGS = np.column_stack([np.cos(_ANGLES + np.pi / 12), np.sin(_ANGLES + np.pi / 12)])
_SOUTH = 9
_ROBOT = np.dtype(
    [("x", "f8"), ("y", "f8"), ("heading", "i8"), ("steps", "i8"), ("ranges", "f8", (12,))]
)
_MAX_LEVELS = 32


def drive(trees: Trees) -> tuple[NDArray[np.float64], int, NDArray[np.float64]]:
    """Give the tiles that each tree touches, the steps taken, and the last tree's x, y by step."""
    robots, track = np.zeros(1, _ROBOT), np.empty((STEPS + 1, 2))
    return *_drive(trees, robots, track), track[: robots["steps"][0] + 1]


@kernel
def _drive(trees: Trees, robots: NDArray[Any], track: Any) -> tuple[NDArray[np.float64], int]:
    touched, steps = np.zeros(len(trees)), 0
    robot, untouched = robots[0], np.zeros_like(TILES)
    stack, first_arguments = np.zeros((_MAX_LEVELS, 2), np.int64), np.zeros(_MAX_LEVELS)
    for index, tree in enumerate(trees):
        robot.x, robot.y, robot.heading, robot.steps = 6 * CELL, 6 * CELL, _SOUTH, 0
        track[0, 0], track[0, 1] = robot.x, robot.y
        _scan(robot)
        while robot.steps < STEPS:
            before = robot.x, robot.y, robot.heading
            _run_once(tree, robot, stack, first_arguments, track)
            if before == (robot.x, robot.y, robot.heading):
                break
        untouched[:] = TILES
        for x, y in track[: robot.steps + 1]:
            touched[index] += untouched[int(x / CELL), int(y / CELL)]
            untouched[int(x / CELL), int(y / CELL)] = False
        steps += robot.steps
    return touched, steps


@inlined
def _run_once(tree: Any, robot: Any, stack: Any, first_arguments: Any, track: Any) -> None:
    """Run a tree from its root. `stack` holds each open function's place and arguments run."""
    depth, value = 0, 0.0
    stack[0, 0], stack[0, 1] = 0, 0
    while depth >= 0 and robot.steps < STEPS:
        place, done = stack[depth, 0], stack[depth, 1]
        symbol = tree[place]
        if symbol > _PROGN2:
            value = _terminal(symbol, robot)
            track[robot.steps, 0], track[robot.steps, 1] = robot.x, robot.y
        if symbol > _PROGN2 or done == (3 if symbol == _IFLTE else 2):
            depth -= 1
            continue
        if done == 1:
            first_arguments[depth] = value
        argument = 3 if done == 2 and first_arguments[depth] > value else done
        stack[depth, 1] += 1
        depth += 1
        stack[depth, 0], stack[depth, 1] = 4 * place + 1 + argument, 0


@inlined
def _sonar(robot: Any, number: int) -> float:
    """Give a sonar's range. They count clockwise from 75 degrees left, so 2 and 3 look ahead."""
    return float(robot.ranges[(robot.heading + 14 - number) % 12])


@inlined
def _terminal(symbol: int, robot: Any) -> float:
    if symbol < _SS:
        return _sonar(robot, symbol - _S00)
    if symbol == _SS:
        return _shortest_range(robot, 0, 12)
    if symbol <= _EDG:
        return 2.0 if symbol == _MSD else 2.3
    if symbol >= _TR:
        robot.heading = (robot.heading + (1 if symbol == _TL else 11)) % 12
    else:
        _move(robot, 1.0 if symbol == _MF else -1.3)
    robot.steps += 1
    return _shortest_range(robot, 2, 4)


@inlined
def _shortest_range(robot: Any, first: int, end: int) -> float:
    least = np.inf
    for number in range(first, end):
        least = min(least, _sonar(robot, number))
    return least


@inlined
def _move(robot: Any, length: float) -> None:
    if (_shortest_range(robot, 0, 6) if length > 0 else _shortest_range(robot, 6, 12)) < 1.1 * abs(
        length
    ):
        return
    x = robot.x + length * _HEADINGS[robot.heading, 0]
    y = robot.y + length * _HEADINGS[robot.heading, 1]
    # A corner can slip between two sonars.
    if min(x, y) > 0 and max(x, y) < 12 * CELL and _FREE[int(x / CELL), int(y / CELL)]:
        robot.x, robot.y = x, y
        _scan(robot)


@inlined
def _scan(robot: Any) -> None:
    for bearing in range(12):
        robot.ranges[bearing] = np.inf
    for wall in range(len(OUTLINE) - 1):
        x, y = OUTLINE[wall, 0] - robot.x, OUTLINE[wall, 1] - robot.y
        dx, dy = OUTLINE[wall + 1, 0] - OUTLINE[wall, 0], OUTLINE[wall + 1, 1] - OUTLINE[wall, 1]
        for bearing in range(12):
            cos, sin = _BEARINGS[bearing, 0], _BEARINGS[bearing, 1]
            scale = 1 / (cos * dy - sin * dx)
            distance, along = (x * dy - y * dx) * scale, (x * sin - y * cos) * scale
            hit = (distance >= 0) & (along >= 0) & (along <= 1)
            robot.ranges[bearing] = min(robot.ranges[bearing], distance if hit else np.inf)
