"""What an agent senses (Table 5.1) and does (Table 5.2). `board` is a BOARD record.

The inputs are what is `ahead`, `behind`, `on the left` and `on the right`, and the direction of the
`nearest tile`, `nearest hole`, `hole from tile` and `second tile`.

Where the thesis is silent: agents move one by one, in reading order, and a step ends at an agent's
first action. Holes, other agents and the border block an agent. A tile moves only onto floor or
into a hole. Distances are Manhattan, and of equally near things the first in reading order counts.
A direction is that of the larger offset, and on a diagonal it is forward or backward.
"""

from typing import Any

import numpy as np

from pmbgnp.common.jit import inlined
from pmbgnp.sim.tileworld.board import AGENT, FLOOR, HOLE, ROW_BITS, STRIDE, TILE

CONTENTS = ("floor", "obstacle", "tile", "hole", "agent")
DIRECTIONS = ("forward", "backward", "left", "right", "none")
SENSORS = {
    "ahead": CONTENTS,  # JF
    "behind": CONTENTS,  # JB
    "on the left": CONTENTS,  # JL
    "on the right": CONTENTS,  # JR
    "nearest tile": DIRECTIONS,  # DT
    "nearest hole": DIRECTIONS,  # DH
    "hole from tile": DIRECTIONS,  # DHT
    "second tile": DIRECTIONS,  # DST
}
ACTIONS = ("forward", "turn left", "turn right", "stay")
SENSOR_COUNT = len(SENSORS)

_NOWHERE = 0  # a corner of the ring
_CANNOT_FIND = 4
_OFFSETS = np.array([1, STRIDE, -1, -STRIDE])  # of the next cell, by heading
_COS, _SIN = np.array([1, 0, -1, 0]), np.array([0, 1, 0, -1])
_TURNS = np.array([0, 3, 1, 0])  # quarter turns clockwise, by action
_SIDES = np.array([0, 2, 3, 1])  # quarter turns clockwise to ahead, behind, left and right


@inlined
def copy_board(source: Any, board: Any) -> None:
    """Copy only the parts in use, since the record has room for the largest world."""
    board.rows, board.columns, board.pushes = source.rows, source.columns, source.pushes
    board.agents, board.tiles, board.holes = source.agents, source.tiles, source.holes
    for agent in range(source.agents):
        board.agent_cell[agent] = source.agent_cell[agent]
        board.heading[agent] = source.heading[agent]
    for index in range(source.holes):
        board.tile_cell[index] = source.tile_cell[index]
        board.hole_cell[index] = source.hole_cell[index]
    for cell in range((source.rows + 2) * STRIDE):
        board.cells[cell] = source.cells[cell]


@inlined
def sense(board: Any, agent: int, sensor: int) -> int:
    cell, heading = board.agent_cell[agent], board.heading[agent]
    if sensor < 4:
        return int(board.cells[np.uint32(cell + _OFFSETS[(heading + _SIDES[sensor & 3]) & 3])])
    target = _NOWHERE
    if sensor != 5:
        target = _nearest(board.tile_cell, board.tiles, cell, _NOWHERE)
    origin = target if sensor == 6 else cell
    if sensor > 4:
        cells = board.tile_cell if sensor == 7 else board.hole_cell
        target = _nearest(cells, board.tiles if sensor == 7 else board.holes, origin, target)
    return _direction(origin, target, heading)


@inlined
def act(board: Any, agent: int, action: int, push_reward: float) -> float:
    """Do an action, and give 1 for a dropped tile plus `push_reward` a cell of progress."""
    if action:
        board.heading[agent] = (board.heading[agent] + _TURNS[action & 3]) & 3
        return 0.0
    cell, offset, reward = board.agent_cell[agent], _OFFSETS[board.heading[agent]], 0.0
    ahead = cell + offset
    if board.cells[ahead] == TILE:
        reward = _push(board, ahead, ahead + offset, push_reward)
    if board.cells[ahead] == FLOOR:
        board.cells[cell], board.cells[ahead], board.agent_cell[agent] = FLOOR, AGENT, ahead
    return reward


@inlined
def _push(board: Any, tile: int, beyond: int, push_reward: float) -> float:
    drops = board.cells[beyond] == HOLE
    if not drops and board.cells[beyond] != FLOOR:
        return 0.0
    progress = _hole_distance(board, tile) - _hole_distance(board, beyond)
    board.pushes += 1
    board.cells[tile], board.cells[beyond] = FLOOR, FLOOR if drops else TILE
    if drops:
        board.tiles = _remove(board.tile_cell, board.tiles, tile)
        board.holes = _remove(board.hole_cell, board.holes, beyond)
    for index in range(board.tiles):
        if board.tile_cell[index] == tile:
            board.tile_cell[index] = beyond
    return float(drops + push_reward * progress)


@inlined
def remaining_distance(board: Any) -> int:
    """Give the sum of d(t) in Eq. 5.11."""
    total = 0
    for index in range(board.tiles):
        total += _hole_distance(board, board.tile_cell[index])
    return total


@inlined
def _hole_distance(board: Any, cell: int) -> int:
    return _distance(cell, _nearest(board.hole_cell, board.holes, cell, _NOWHERE))


@inlined
def _remove(cells: Any, count: int, cell: int) -> int:
    kept = 0
    for index in range(count):
        cells[kept] = cells[index]
        kept += cells[index] != cell
    return kept


@inlined
def _offset(origin: int, target: int) -> tuple[int, int]:
    """Give how many columns east and rows south the target lies."""
    return (target & STRIDE - 1) - (origin & STRIDE - 1), (target >> ROW_BITS) - (
        origin >> ROW_BITS
    )


@inlined
def _distance(origin: int, target: int) -> int:
    east, south = _offset(origin, target)
    return abs(east) + abs(south)


@inlined
def _nearest(cells: Any, count: int, origin: int, besides: int) -> int:
    """Find the first nearest cell. Distance, index and cell share a number, to spare jumps."""
    least = 1 << 30 | _NOWHERE
    for index in range(count):
        distance = _distance(origin, cells[index])
        least = min(
            least, (distance << 20 | index << 12 | cells[index]) | (cells[index] == besides) << 30
        )
    return least & 0xFFF


@inlined
def _direction(origin: int, target: int, heading: int) -> int:
    """Give the target's direction by its larger offset; on a diagonal, forward or backward."""
    east, south = _offset(origin, target)
    cos, sin = _COS[heading], _SIN[heading]
    forward, right = east * cos + south * sin, south * cos - east * sin
    lengthwise, sideways = int(forward < 0), 2 + int(right > 0)
    direction = lengthwise if abs(forward) >= abs(right) else sideways
    return _CANNOT_FIND if target == _NOWHERE else direction
