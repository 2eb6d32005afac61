"""The parts of stock objects, built with z up from each object's fields."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pmbgnp.sim.mazes.wbt.syntax import WorldNode
from pmbgnp.sim.mazes.wbt.volumes import Volume, box, cylinder, lathe, subdivision

_FROM_OLD_AXES = [2, 0, 1]


class StockFields(NamedTuple):
    """An object's fields, with its sizes given as they are since R2022a."""

    node: WorldNode
    y_up: bool

    def number(self, field: str, default: float) -> float:
        return self.node.number(field, default)

    def size(self, *default: float, field: str = "size") -> NDArray[np.float64]:
        if field not in self.node.fields:
            return np.array(default, float)
        size = np.array(self.node.numbers(field, *default))
        return size[_FROM_OLD_AXES] if self.y_up else size

    def positive_size(self, *default: float) -> NDArray[np.float64]:
        """Give its size, which is reset to the default unless all of it is positive."""
        size = self.size(*default)
        return size if size.min() > 0 else np.array(default, float)


Parts = Callable[[StockFields], list[Volume]]


def block(
    size: NDArray[np.float64] | tuple[float, ...], x: float = 0, y: float = 0, z: float = 0
) -> Volume:
    """Make a box that stands on the point (x, y, z)."""
    return box(size, (x, y, z + size[2] / 2))


def legs(size: tuple[float, float, float], x: float, y: float, shift: float = 0) -> list[Volume]:
    return [block(size, a + shift, b) for a, b in itertools.product((-x, x), (-y, y))]


def upright_cylinder(fields: StockFields, radius: float, height: float) -> list[Volume]:
    half = fields.number("height", height) / 2
    return [cylinder(fields.number("radius", radius), -half, half)]


def cardboard_box(fields: StockFields) -> list[Volume]:
    sides = fields.size(0.6, 0.6, 0.6).clip(0.01, 2.5)
    return [box(sides if sides.prod() <= 1 else (0.6, 0.6, 0.6))]


def pipe(fields: StockFields) -> list[Volume]:
    outer, half = fields.number("radius", 1), fields.number("height", 2) / 2
    thickness, sides = fields.number("thickness", 0.1), max(subdivision(fields.node, 24), 8)
    inner = outer - thickness if 0 < thickness < outer else outer / 2
    profile = list(itertools.product((inner, outer), (-half, half)))
    rings = lathe(profile, sides).points.reshape(4, sides, 3)
    return [Volume(rings[:, [side - 1, side]].reshape(-1, 3)) for side in range(sides)]


def pallet(fields: StockFields) -> list[Volume]:
    x, y, z = fields.size(1.2, 0.8, 0.14)
    runners = [block((x, 0.1 * y, 0.8 * z), y=at * y) for at in (-0.45, 0, 0.45)]
    return [*runners, block((x, y, 0.2 * z), z=0.8 * z)]


def pallet_stack(fields: StockFields) -> list[Volume]:
    size = fields.size(1.2, 0.8, 0.14, field="palletSize")
    return [block(size * (1, 1, fields.number("palletNumber", 8)))]


def table(fields: StockFields) -> list[Volume]:
    x, y, z = fields.size(1, 1.8, 0.74)
    foot_x, foot_y = fields.node.numbers("feetSize", 0.1, 0.1)[:: -1 if fields.y_up else 1]
    inset, top = fields.number("feetPadding", 0), fields.number("frameThickness", 0.05)
    feet = legs((foot_x, foot_y, z - top), (x - foot_x) / 2 - inset, (y - foot_y) / 2 - inset)
    return [block((x, y, top), z=z - top), *(feet if foot_x and foot_y else [])]


def round_table(_: StockFields) -> list[Volume]:
    steps = (0.5, 0.5, 0.03), (0.35, 0.35, 0.06), (0.09, 0.09, 0.74)
    return [*map(block, steps), cylinder(1, 0.74, 0.76, 24)]


def cabinet(fields: StockFields) -> list[Volume]:
    frame, depth = 2 * fields.number("outerThickness", 0.03), fields.number("depth", 0.5)
    width = frame + (sum(fields.node.numbers("columnsWidths")) or 0.74)
    height = frame + (sum(fields.node.numbers("rowsHeights")) or 1.44)
    return [block((depth, width, height), depth / 2)]


def seat(width: float) -> Parts:
    return lambda _: [
        *legs((0.1, 0.1, 0.1), 0.35, width / 2 - 0.15),
        block((1, width, 0.6), z=0.1),
    ]


def door(fields: StockFields) -> list[Volume]:
    x, y, z = fields.size(0.2, 1, 2.4)
    proud, post, _ = fields.size(0.05, 0.05, 0.05, field="frameSize")
    posts = [block((x + 2 * proud, post, z), y=side * (y - post) / 2) for side in (-1, 1)]
    thickness, turn = fields.number("doorThickness", 0.05), fields.number("position", 0)
    side = -1 if fields.node.flag("jointAtLeft", True) else 1
    hinge = np.array([x / 2 + proud, side * (y - post) / 2, 0])
    leaf = block((thickness, y - post, z), hinge[0] + thickness / 2).points - hinge
    cos, sin = np.cos(turn), np.sin(turn)
    return [*posts, Volume(leaf @ [[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]] + hinge)]


def window(fields: StockFields) -> list[Volume]:
    x, y, z = fields.positive_size(0.2, 0.8, 2.4)
    sill = fields.number("bottomWallHeight", 0.7)
    pane = block((fields.node.sizes("windowThickness", 0.05)[0], y, z))
    return [block((x, y, sill)), pane] if sill > 0 else [pane]


def panel(fields: StockFields) -> list[Volume]:
    size = fields.positive_size(0.05, 1.2, 1.5)
    return [block(size, y=size[1] / 2)]


def oven(fields: StockFields) -> list[Volume]:
    microwave = fields.node.string("type", "oven") == "microwave"
    return [block((0.25, 0.528, 0.272) if microwave else (0.5, 0.44, 0.68))]


def scalable(*parts: Volume) -> Parts:
    """Make an object whose field `scale` enlarges it."""
    return lambda f: [p._replace(points=p.points * f.node.sizes("scale", 1)[0]) for p in parts]
