"""The shapes of Webots' stock objects, measured from their PROTOs.

Each entry names its source, as a folder under `projects/` in Webots' repository, and the release
that was read, where that is known. Furniture is simplified from its boundingObject, and lacks what
lies above 0.5 m, such as a chair's back.

Objects are built here with z up. Before R2022a their x, y and z were these y, z and x. An object
whose layout may have changed in another way is not read in such a world.
"""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pmbgnp.sim.mazes.reflectivity import TEXTURED, Reflectivity
from pmbgnp.sim.mazes.wbt.appearances import painted, reflectivity_of, tinted
from pmbgnp.sim.mazes.wbt.syntax import WorldNode
from pmbgnp.sim.mazes.wbt.volumes import Volume, box, capsule, cylinder, lathe, subdivision

_TO_OLD_AXES = [1, 2, 0]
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


Parts = Callable[[StockFields], list[Volume]]


def _own_appearance(node: WorldNode, field: str = "appearance") -> Reflectivity:
    return reflectivity_of(node.nodes(field)) if field in node.fields else TEXTURED


class StockObject(NamedTuple):
    source: str
    parts: Parts
    lift: float = 0  # the height of its default translation
    old_lift: float | None = 0  # the same before R2022a; None if its layout then is not known
    reflectivity: Callable[[WorldNode], Reflectivity] = _own_appearance
    loose: bool = False  # it falls and can be pushed, whatever its fields say
    either_way_up: bool = False  # it is used both ways up, whatever the world's release

    def volumes(self, node: WorldNode, y_up: bool) -> list[Volume]:
        """Give its parts in its own frame."""
        axes, reflectivity = _TO_OLD_AXES if y_up else [0, 1, 2], self.reflectivity(node)
        return [
            part._replace(points=part.points[:, axes], reflectivity=reflectivity)
            for part in self.parts(StockFields(node, y_up))
        ]

    def translation(self, y_up: bool) -> tuple[float, float, float]:
        """Give its default translation."""
        return (0, self.old_lift or 0, 0) if y_up else (0, 0, self.lift)


def _block(
    size: NDArray[np.float64] | tuple[float, ...], x: float = 0, y: float = 0, z: float = 0
) -> Volume:
    """Make a box that stands on the point (x, y, z)."""
    return box(size, (x, y, z + size[2] / 2))


def _legs(size: tuple[float, float, float], x: float, y: float, shift: float = 0) -> list[Volume]:
    return [_block(size, a + shift, b) for a, b in itertools.product((-x, x), (-y, y))]


def _upright_cylinder(fields: StockFields, radius: float, height: float) -> list[Volume]:
    half = fields.number("height", height) / 2
    return [cylinder(fields.number("radius", radius), -half, half)]


def _cardboard_box(fields: StockFields) -> list[Volume]:
    sides = fields.size(0.6, 0.6, 0.6).clip(0.01, 2.5)
    return [box(sides if sides.prod() <= 1 else (0.6, 0.6, 0.6))]


def _pipe(fields: StockFields) -> list[Volume]:
    outer, half = fields.number("radius", 1), fields.number("height", 2) / 2
    thickness, sides = fields.number("thickness", 0.1), max(subdivision(fields.node, 24), 8)
    inner = outer - thickness if 0 < thickness < outer else outer / 2
    profile = list(itertools.product((inner, outer), (-half, half)))
    rings = lathe(profile, sides).points.reshape(4, sides, 3)
    return [Volume(rings[:, [side - 1, side]].reshape(-1, 3)) for side in range(sides)]


def _pallet(fields: StockFields) -> list[Volume]:
    x, y, z = fields.size(1.2, 0.8, 0.14)
    runners = [_block((x, 0.1 * y, 0.8 * z), y=at * y) for at in (-0.45, 0, 0.45)]
    return [*runners, _block((x, y, 0.2 * z), z=0.8 * z)]


def _pallet_stack(fields: StockFields) -> list[Volume]:
    size = fields.size(1.2, 0.8, 0.14, field="palletSize")
    return [_block(size * (1, 1, fields.number("palletNumber", 8)))]


def _table(fields: StockFields) -> list[Volume]:
    x, y, z = fields.size(1, 1.8, 0.74)
    foot_x, foot_y = fields.node.numbers("feetSize", 0.1, 0.1)[:: -1 if fields.y_up else 1]
    inset, top = fields.number("feetPadding", 0), fields.number("frameThickness", 0.05)
    legs = _legs((foot_x, foot_y, z - top), (x - foot_x) / 2 - inset, (y - foot_y) / 2 - inset)
    return [_block((x, y, top), z=z - top), *(legs if foot_x and foot_y else [])]


def _round_table(_: StockFields) -> list[Volume]:
    steps = (0.5, 0.5, 0.03), (0.35, 0.35, 0.06), (0.09, 0.09, 0.74)
    return [*map(_block, steps), cylinder(1, 0.74, 0.76, 24)]


def _cabinet(fields: StockFields) -> list[Volume]:
    frame, depth = 2 * fields.number("outerThickness", 0.03), fields.number("depth", 0.5)
    width = frame + (sum(fields.node.numbers("columnsWidths")) or 0.74)
    height = frame + (sum(fields.node.numbers("rowsHeights")) or 1.44)
    return [_block((depth, width, height), depth / 2)]


def _seat(width: float) -> Parts:
    return lambda _: [
        *_legs((0.1, 0.1, 0.1), 0.35, width / 2 - 0.15),
        _block((1, width, 0.6), z=0.1),
    ]


def _door(fields: StockFields) -> list[Volume]:
    x, y, z = fields.size(0.2, 1, 2.4)
    proud, post, _ = fields.size(0.05, 0.05, 0.05, field="frameSize")
    posts = [_block((x + 2 * proud, post, z), y=side * (y - post) / 2) for side in (-1, 1)]
    thickness, turn = fields.number("doorThickness", 0.05), fields.number("position", 0)
    side = -1 if fields.node.flag("jointAtLeft", True) else 1
    hinge = np.array([x / 2 + proud, side * (y - post) / 2, 0])
    leaf = _block((thickness, y - post, z), hinge[0] + thickness / 2).points - hinge
    cos, sin = np.cos(turn), np.sin(turn)
    return [*posts, Volume(leaf @ [[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]] + hinge)]


def _animal(legs: list[Volume], body: Volume) -> Parts:
    return lambda f: [
        part._replace(points=part.points * f.number("scale", 1)) for part in (*legs, body)
    ]


def _red(node: WorldNode, default: float) -> float:
    return node.numbers("color", default, 0, 0)[0]


STOCK_OBJECTS = {
    "Wall": StockObject(
        "objects/apartment_structure R2023b", lambda f: [_block(f.size(0.2, 1, 2.4))]
    ),
    "Door": StockObject("objects/apartment_structure R2023b", _door, old_lift=None),
    "SolidBox": StockObject("objects/solids R2023b", lambda f: [box(f.size(2, 2, 2))], 1),
    "SolidPipe": StockObject("objects/solids R2023b", _pipe, 1),
    "WoodenBox": StockObject(
        "objects/factory/containers R2023b",
        lambda f: [box(f.size(0.6, 0.6, 0.6).clip(0.01, 3))],
        0.3,
        0.3,
    ),
    "CardboardBox": StockObject("objects/factory/containers R2023b", _cardboard_box, 0.3, 0.3),
    "PlasticCrate": StockObject(
        "objects/factory/containers R2023b",
        lambda f: [_block(f.size(0.6, 0.6, 0.6))],
        old_lift=None,
        reflectivity=lambda node: tinted(_red(node, 0.9)),
    ),
    "WoodenPallet": StockObject("objects/factory/pallet R2023b", _pallet),
    "WoodenPalletStack": StockObject("objects/factory/pallet R2023b", _pallet_stack),
    "PipeSection": StockObject(
        "objects/factory/pipes R2023b", lambda f: _upright_cylinder(f, 0.03, 0.5), 0.25, 0.03
    ),
    "OilBarrel": StockObject(
        "objects/obstacles R2021c", lambda f: _upright_cylinder(f, 0.305, 0.88), 0.44, 0.44
    ),
    "Ball": StockObject(
        "objects/balls R2021c",
        lambda f: [capsule(f.number("radius", 0.0325))],
        reflectivity=lambda node: painted(_red(node, 1), 0.3),
        loose=True,
    ),
    "SoccerBall": StockObject(
        "objects/balls, as the user guide lists it",
        lambda f: [capsule(f.number("radius", 0.113))],
        loose=True,
    ),
    "Apple": StockObject("objects/fruits", lambda _: [capsule(0.05)], 0.05, 0.05, loose=True),
    "Can": StockObject(
        "objects/drinks", lambda _: [cylinder(0.03175, -0.0611, 0.0611)], 0.06, 0.06, loose=True
    ),
    "KukaBox": StockObject(
        "robots/kuka/youbot R2022b",
        lambda f: [box(f.size(0.025, 0.025, 0.025))],
        reflectivity=lambda node: painted(_red(node, 0.5), 0.2),
        loose=True,
    ),
    "Cat": StockObject(
        "objects/animals R2025b",
        _animal(
            _legs((0.04, 0.03, 0.12), 0.108, 0.035, -0.022), _block((0.31, 0.11, 0.13), z=0.12)
        ),
        old_lift=None,
    ),
    "Dog": StockObject(
        "objects/animals R2024a",
        _animal(_legs((0.1, 0.1, 0.3), 0.23, 0.078), _block((0.64, 0.27, 0.27), 0.036, z=0.25)),
        old_lift=None,
    ),
    "TrafficCone": StockObject(
        "objects/traffic R2022a",
        lambda _: [_block((0.5, 0.5, 0.0225)), lathe([(0.157, 0.0225), (0.04, 0.51)], 24)],
    ),
    "PedestrianCrossing": StockObject(
        "objects/traffic R2023a",
        lambda f: [_block((*f.node.numbers("size", 20, 8), 0.4), z=-0.3)],
        old_lift=None,
    ),
    "MazeBlock": StockObject(
        "samples/robotbenchmark/maze_runner R2020b",
        lambda f: [_block((0.015, f.number("length", 0.1), 0.065))],
        loose=True,
    ),
    "LegoWall": StockObject(
        "samples/contests/ratslife R2021c",
        lambda _: [box((0.096, 0.016, 0.05))],
        0.025,
        0.025,
        either_way_up=True,
    ),
    "LegoInterval": StockObject(
        "samples/contests/ratslife R2021c",
        lambda _: [box((0.016, 0.016, 0.05))],
        0.025,
        0.025,
        either_way_up=True,
    ),
    "YoubotFlag": StockObject(
        "samples/contests/tower_of_hanoi R2023b",
        lambda _: [cylinder(0.1, 0, 0.03, 20), cylinder(0.01, 0.02, 0.52, 8)],
    ),
    "Table": StockObject(
        "objects/tables R2022a", _table, reflectivity=lambda n: _own_appearance(n, "legAppearance")
    ),
    "RoundTable": StockObject("objects/tables R2021c", _round_table),
    "Desk": StockObject(
        "objects/tables R2023b",
        lambda _: [*_legs((0.07, 0.046, 0.69), 0.305, 0.535), _block((0.7, 1.2, 0.02), z=0.69)],
    ),
    "Chair": StockObject(
        "objects/chairs R2023b",
        lambda _: [*_legs((0.06, 0.06, 0.4), 0.22, 0.22), _block((0.5, 0.5, 0.1), z=0.4)],
    ),
    "WoodenChair": StockObject(
        "objects/chairs R2023b",
        lambda _: [
            *_legs((0.03, 0.03, 0.46), 0.178, 0.178, -0.007),
            _block((0.4, 0.42, 0.02), z=0.46),
        ],
    ),
    "Sofa": StockObject("objects/living_room_furniture", _seat(1.8), old_lift=None),
    "Armchair": StockObject("objects/living_room_furniture", _seat(1.1), old_lift=None),
    "Carpet": StockObject(
        "objects/living_room_furniture R2023b", lambda _: [_block((2.4, 1.6, 0.02))], old_lift=None
    ),
    "Cabinet": StockObject(
        "objects/cabinet R2023b",
        _cabinet,
        old_lift=None,
        reflectivity=lambda node: _own_appearance(node, "primaryAppearance"),
    ),
    "PottedTree": StockObject(
        "objects/plants", lambda _: [cylinder(0.17, 0, 0.275), cylinder(0.04, 0.25, 0.71)]
    ),
}
