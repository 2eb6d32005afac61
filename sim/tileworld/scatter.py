"""Worlds with their tiles, and perhaps their holes, in random places (thesis 5.4.5)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pmbgnp.common.jit import inlined, kernel
from pmbgnp.sim.noise import draw, stream_key
from pmbgnp.sim.tileworld.board import BOARD, FLOOR, HOLE, STRIDE, TILE, Boards
from pmbgnp.sim.tileworld.rules import copy_board


def scattered(worlds: Boards, seeds: NDArray[np.uint64], holes: bool) -> Boards:
    """Scatter every world by the first seed, then by the second, and so on."""
    boards = np.zeros(len(seeds) * len(worlds), BOARD)
    _scatter(worlds, seeds.copy(), holes, boards)
    return boards


@kernel
def _scatter(worlds: Boards, seeds: NDArray[np.uint64], holes: bool, boards: Boards) -> None:
    for index in range(len(boards)):
        trial, world = divmod(index, len(worlds))
        board, key = boards[index], draw(stream_key(seeds[trial]), world)
        copy_board(worlds[world], board)
        for at in range(board.holes if holes else 0):
            board.cells[board.hole_cell[at]] = FLOOR
        for at in range(board.tiles):
            board.cells[board.tile_cell[at]] = FLOOR
        _place(board, TILE, board.tile_cell, board.tiles, draw(key, TILE))
        _place(board, HOLE, board.hole_cell, board.holes if holes else 0, draw(key, HOLE))


@inlined
def _place(board: Any, kind: int, cells: Any, count: int, key: np.uint32) -> None:
    """Put `count` things on free floor, and list them in reading order."""
    placed = tries = 0
    while placed < count:
        cell, tries = draw(key, tries) % ((board.rows + 1) * STRIDE), tries + 1
        if board.cells[cell] == FLOOR:
            board.cells[cell], at = kind, placed
            while at and cells[at - 1] > cell:
                cells[at], at = cells[at - 1], at - 1
            cells[at], placed = cell, placed + 1
