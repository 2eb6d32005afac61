"""A Tileworld's state, and the text grids that describe one."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pmbgnp.common.documents import read_text
from pmbgnp.common.errors import InputError, errors_from

FLOOR, OBSTACLE, TILE, HOLE, AGENT = range(5)  # in the order of Table 5.1
ROW_BITS = 6
STRIDE = 2**ROW_BITS  # cell = row * STRIDE + column, with a ring of obstacles round the world
MAX_SIDE, MAX_AGENTS, MAX_TILES = 60, 16, 64
SHIPPED_WORLDS = tuple(str(number) for number in range(1, 11))
ARROWS = ">v<^"  # headings 0 to 3, clockwise

# The lists of tiles and holes are in reading order, and hold only those that remain.
BOARD = np.dtype(
    [
        *((name, "i4") for name in ("rows", "columns", "agents", "tiles", "holes", "pushes")),
        *((name, "u4", (MAX_AGENTS,)) for name in ("agent_cell", "heading")),
        *((name, "i4", (MAX_TILES,)) for name in ("tile_cell", "hole_cell")),
        ("cells", "u1", (STRIDE * STRIDE,)),
    ],
    align=True,
)
Boards = NDArray[Any]

_LEGEND = {".": FLOOR, "#": OBSTACLE, "T": TILE, "H": HOLE} | dict.fromkeys("A>V<^", AGENT)
_SEPARATORS = str.maketrans("", "", " \t,;")


def is_world_file(reference: str) -> bool:
    return not reference.isdecimal()


def load_board(reference: str) -> Boards:
    """Read a shipped world by its number, or a text grid by its path."""
    if is_world_file(reference):
        with errors_from(reference):
            return parse_board(read_text(Path(reference)))
    if reference not in SHIPPED_WORLDS:
        raise InputError(f"there is no world {reference}; choose from 1 to 10, or name a text file")
    return parse_board(read_text(Path(__file__).with_name("worlds") / f"{reference}.txt"))


def parse_board(text: str) -> Boards:
    letters = _letters(text)
    kinds = np.vectorize(_LEGEND.get)(letters)
    counts = {kind: int((kinds == kind).sum()) for kind in (AGENT, TILE, HOLE)}
    if not 1 <= counts[AGENT] <= MAX_AGENTS:
        raise InputError(f"needs 1 to {MAX_AGENTS} agents (A), and has {counts[AGENT]}")
    if not 1 <= counts[TILE] <= counts[HOLE] <= MAX_TILES:
        raise InputError(
            f"needs 1 to {MAX_TILES} tiles (T), with a hole (H) for each, and has "
            f"{counts[TILE]} tiles and {counts[HOLE]} holes"
        )
    board = np.zeros((), BOARD)
    board["rows"], board["columns"] = kinds.shape
    board["cells"] = OBSTACLE
    grid(board)[:] = kinds
    headings = [max(ARROWS.upper().find(letter), 0) for letter in letters[kinds == AGENT]]
    board["heading"][: len(headings)] = headings
    for kind, name in (AGENT, "agent"), (TILE, "tile"), (HOLE, "hole"):
        cells = np.flatnonzero(board["cells"] == kind)
        board[f"{name}s"], board[f"{name}_cell"][: len(cells)] = len(cells), cells
    return board


def _letters(text: str) -> NDArray[np.str_]:
    rows: list[str] = []
    for number, line in enumerate(text.splitlines(), 1):
        row = line.translate(_SEPARATORS).upper()
        unknown = [letter for letter in row if letter not in _LEGEND]
        if row and re.search(r"(^|[,;\t]) *[,;\t]", line.rstrip(" \t,;")):
            raise InputError(f"line {number} has an empty cell; write . for floor")
        if unknown:
            raise InputError(
                f"line {number} has {unknown[0]!r}; a grid holds only . (floor), # (obstacle), "
                "T (tile), H (hole) and A, >, v, < or ^ (agent), with no title"
            )
        if row and rows and len(row) != len(rows[0]):
            raise InputError(
                f"line {number} has {len(row)} cells, and the first row {len(rows[0])}"
            )
        rows += [row] * bool(row)
        if max(len(row), len(rows)) > MAX_SIDE:
            raise InputError(f"larger than the limit of {MAX_SIDE} by {MAX_SIDE} cells")
    if not rows:
        raise InputError("holds no grid")
    return np.array(list(map(list, rows)))


def grid(board: Boards) -> NDArray[np.uint8]:
    """Give a view of the cells inside the ring."""
    cells: NDArray[np.uint8] = board["cells"].reshape(STRIDE, STRIDE)
    return cells[1 : board["rows"] + 1, 1 : board["columns"] + 1]
