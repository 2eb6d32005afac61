"""Pictures of a policy at work in Tileworld, and in Koza's room."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from PIL import ImageDraw, ImageFont

from pmbgnp.evolution.programs.graphs import Floats
from pmbgnp.figures.canvas import FLOOR, INK, REWARDED, UNREWARDED, WALL, blank_picture, gif
from pmbgnp.sim.expressions import koza_wall
from pmbgnp.sim.tileworld import board as boards

MAX_WORLDS_SHOWN = 10
_WIDTH, _CAPTION, _GAP, _PICTURES = 1100, 22, 12, 200


def tileworld_animation(plays: Sequence[boards.Boards], names: Sequence[str]) -> bytes:
    """Animate worlds side by side. `plays` holds each world's board at every step."""
    columns = min(len(plays), 5)
    rows, longest = math.ceil(len(plays) / columns), max(map(len, plays))
    panel = min(_WIDTH // columns, 440)
    font = ImageFont.load_default(13)
    pictures = []
    for step in np.linspace(0, longest - 1, min(longest, _PICTURES)).round().astype(int):
        picture = blank_picture(columns * panel, rows * (panel + _CAPTION))
        pen = ImageDraw.Draw(picture)
        for index, (play, name) in enumerate(zip(plays, names, strict=True)):
            corner = complex(index % columns * panel, index // columns * (panel + _CAPTION))
            at = min(step, len(play) - 1)
            caption = f"{name[-12:]}: step {at}, {play['tiles'][at]} left"
            pen.text((corner.real, corner.imag + 3), caption, INK, font)
            _draw_board(pen, play[at, ...], corner + _CAPTION * 1j, panel - _GAP)
        pictures.append(picture)
    return gif([*pictures, *[pictures[-1]] * 6], 250)


def _draw_board(pen: ImageDraw.ImageDraw, board: boards.Boards, corner: complex, side: int) -> None:
    cells = boards.grid(board)
    size = side // max(cells.shape)

    def box(row: float, column: float, inset: float) -> list[float]:
        x, y = corner.real + column * size, corner.imag + row * size
        return [x + inset * size, y + inset * size, x + (1 - inset) * size, y + (1 - inset) * size]

    pen.rectangle(box(0, 0, 0)[:2] + box(len(cells) - 1, len(cells.T) - 1, 0)[2:], FLOOR, WALL)
    for row, column in np.argwhere(cells == boards.OBSTACLE):
        pen.rectangle(box(row, column, 0), WALL)
    for row, column in np.argwhere(cells == boards.TILE):
        pen.rectangle(box(row, column, 0.14), UNREWARDED)
    for row, column in np.argwhere(cells == boards.HOLE):
        pen.ellipse(box(row, column, 0.1), INK)
    for agent in range(board["agents"]):
        row, column = divmod(board["agent_cell"][agent] - boards.STRIDE - 1, boards.STRIDE)
        shape = np.array([0.45, -0.35 + 0.35j, -0.35 - 0.35j]) * 1j ** board["heading"][agent]
        points = corner + size * (complex(column + 0.5, row + 0.5) + shape)
        pen.polygon([(point.real, point.imag) for point in points], REWARDED)


def koza_figure(track: Floats) -> Figure:
    figure = Figure(figsize=(5, 5.2), layout="constrained")
    axes = figure.subplots()
    axes.set(aspect="equal", facecolor=WALL, xlabel="feet", title="Touched tiles are filled")
    axes.fill(*koza_wall.OUTLINE.T, color=FLOOR)
    touched = set(map(tuple, (track / koza_wall.CELL).astype(int)))
    for cell in np.argwhere(koza_wall.TILES):
        corners = (cell + np.array([(0, 0), (1, 0), (1, 1), (0, 1)])) * koza_wall.CELL
        axes.fill(*corners.T, color=UNREWARDED, fill=tuple(cell) in touched, alpha=0.5)
    axes.plot(*track.T, color=REWARDED)
    axes.plot(*track[0], "o", color=INK)
    return figure
