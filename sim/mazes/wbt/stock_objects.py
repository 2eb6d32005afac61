"""The shapes of Webots' stock objects, measured from their PROTOs.

Each entry names its source, as a folder under `projects/` in Webots' repository, and the release
that was read, where that is known. Furniture is simplified from its boundingObject, and lacks what
lies above 0.5 m, such as a chair's back.

Objects are built here with z up. Before R2022a their x, y and z were these y, z and x. An object
whose layout may have changed in another way is not read in such a world.
"""

from collections.abc import Callable
from typing import NamedTuple

from pmbgnp.sim.mazes.reflectivity import TEXTURED, Reflectivity
from pmbgnp.sim.mazes.wbt import stock_shapes as shapes
from pmbgnp.sim.mazes.wbt.appearances import painted, reflectivity_of, tinted
from pmbgnp.sim.mazes.wbt.stock_shapes import Parts, StockFields, block, legs, scalable
from pmbgnp.sim.mazes.wbt.syntax import WorldNode
from pmbgnp.sim.mazes.wbt.volumes import Volume, box, capsule, cylinder, lathe

_TO_OLD_AXES = [1, 2, 0]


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


def _red(node: WorldNode, default: float) -> float:
    return node.numbers("color", default, 0, 0)[0]


STOCK_OBJECTS = {
    "Wall": StockObject(
        "objects/apartment_structure R2023b", lambda f: [block(f.positive_size(0.2, 1, 2.4))]
    ),
    "Door": StockObject("objects/apartment_structure R2023b", shapes.door, old_lift=None),
    "Window": StockObject(
        "objects/apartment_structure R2022a",
        shapes.window,
        reflectivity=lambda node: _own_appearance(node, "wallAppearance"),
    ),
    "Panel": StockObject("objects/panels R2023b", shapes.panel),
    "SolidBox": StockObject("objects/solids R2023b", lambda f: [box(f.positive_size(2, 2, 2))], 1),
    "SolidPipe": StockObject("objects/solids R2023b", shapes.pipe, 1),
    "WoodenBox": StockObject(
        "objects/factory/containers R2023b",
        lambda f: [box(f.size(0.6, 0.6, 0.6).clip(0.01, 3))],
        0.3,
        0.3,
    ),
    "CardboardBox": StockObject(
        "objects/factory/containers R2023b", shapes.cardboard_box, 0.3, 0.3
    ),
    "PlasticCrate": StockObject(
        "objects/factory/containers R2023b",
        lambda f: [block(f.size(0.6, 0.6, 0.6))],
        old_lift=None,
        reflectivity=lambda node: tinted(_red(node, 0.9)),
    ),
    "WoodenPallet": StockObject("objects/factory/pallet R2023b", shapes.pallet),
    "WoodenPalletStack": StockObject("objects/factory/pallet R2023b", shapes.pallet_stack),
    "PipeSection": StockObject(
        "objects/factory/pipes R2023b", lambda f: shapes.upright_cylinder(f, 0.03, 0.5), 0.25, 0.03
    ),
    "OilBarrel": StockObject(
        "objects/obstacles R2021c", lambda f: shapes.upright_cylinder(f, 0.305, 0.88), 0.44, 0.44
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
    "Orange": StockObject(
        "objects/fruits R2019b", lambda _: [capsule(0.05)], 0.05, 0.05, loose=True
    ),
    "BeerBottle": StockObject(
        "objects/drinks",
        lambda _: [cylinder(0.031, 0, 0.143), cylinder(0.022, 0.13, 0.23)],
        old_lift=None,
    ),
    "WaterBottle": StockObject(
        "objects/drinks", lambda _: [cylinder(0.044, 0, 0.28)], old_lift=None
    ),
    "FireExtinguisher": StockObject(
        "objects/factory/fire_extinguisher R2024a",
        lambda _: [cylinder(0.092, 0, 0.66)],
        old_lift=None,
        loose=True,
    ),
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
        scalable(
            *legs((0.04, 0.03, 0.12), 0.108, 0.035, -0.022), block((0.31, 0.11, 0.13), z=0.12)
        ),
        old_lift=None,
    ),
    "Dog": StockObject(
        "objects/animals R2024a",
        scalable(*legs((0.1, 0.1, 0.3), 0.23, 0.078), block((0.64, 0.27, 0.27), 0.036, z=0.25)),
        old_lift=None,
    ),
    "Deer": StockObject(
        "objects/animals R2023b",
        scalable(
            *legs((0.08, 0.08, 0.58), 0.38, 0.095, 0.01), block((1.08, 0.36, 0.36), 0.04, z=0.58)
        ),
        old_lift=None,
    ),
    "RubberDuck": StockObject(
        "objects/toys R2023b",
        scalable(block((0.1, 0.076, 0.05), z=-0.02), block((0.05, 0.05, 0.054), 0.01, z=0.03)),
        0.02,
        None,
        loose=True,
    ),
    "PaperBoat": StockObject(
        "objects/toys R2023a",
        scalable(block((0.3, 0.02, 0.02)), block((0.37, 0.106, 0.04), z=0.02)),
        old_lift=None,
        loose=True,
    ),
    "TrafficCone": StockObject(
        "objects/traffic R2022a",
        lambda _: [block((0.5, 0.5, 0.0225)), lathe([(0.157, 0.0225), (0.04, 0.51)], 24)],
    ),
    "PedestrianCrossing": StockObject(
        "objects/traffic R2023a",
        lambda f: [block((*f.node.numbers("size", 20, 8), 0.4), z=-0.3)],
        old_lift=None,
    ),
    "MazeBlock": StockObject(
        "samples/robotbenchmark/maze_runner R2020b",
        lambda f: [block((0.015, f.number("length", 0.1), 0.065))],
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
        "objects/tables R2022a",
        shapes.table,
        reflectivity=lambda n: _own_appearance(n, "legAppearance"),
    ),
    "RoundTable": StockObject("objects/tables R2021c", shapes.round_table),
    "Desk": StockObject(
        "objects/tables R2023b",
        lambda _: [*legs((0.07, 0.046, 0.69), 0.305, 0.535), block((0.7, 1.2, 0.02), z=0.69)],
    ),
    "Chair": StockObject(
        "objects/chairs R2023b",
        lambda _: [*legs((0.06, 0.06, 0.4), 0.22, 0.22), block((0.5, 0.5, 0.1), z=0.4)],
    ),
    "WoodenChair": StockObject(
        "objects/chairs R2023b",
        lambda _: [
            *legs((0.03, 0.03, 0.46), 0.178, 0.178, -0.007),
            block((0.4, 0.42, 0.02), z=0.46),
        ],
    ),
    "SimpleChair": StockObject(
        "objects/chairs R2023b",
        lambda _: [
            *legs((0.075, 0.075, 0.52), 0.211, 0.256, -0.011),
            block((0.52, 0.6, 0.075), z=0.52),
        ],
        old_lift=None,
        loose=True,
    ),
    "Bed": StockObject(
        "objects/bedroom R2023a",
        lambda _: [
            *(block((0.1, 1.75, 0.83), x) for x in (-1.01, 1.01)),
            block((2.1, 1.75, 0.4), z=0.25),
        ],
        old_lift=None,
    ),
    "Fridge": StockObject("objects/kitchen/fridge R2022b", lambda _: [block((0.7, 0.7, 1.8))]),
    "Oven": StockObject("objects/kitchen/oven R2023b", shapes.oven, old_lift=None),
    "Worktop": StockObject(
        "objects/kitchen/components R2023b",
        lambda f: [box(f.positive_size(0.7, 0.44, 0.06))],
        0.03,
        None,
    ),
    "Toilet": StockObject(
        "objects/bathroom",
        lambda _: [
            block((0.5, 0.36, 0.24), -0.04),
            block((0.51, 0.48, 0.22), 0.048, z=0.24),
            block((0.22, 0.58, 0.78), -0.32, -0.01, 0.24),
        ],
        old_lift=None,
    ),
    "FloorLight": StockObject(
        "objects/lights R2023b",
        scalable(cylinder(0.15, 0, 0.05, 16), cylinder(0.02, 0.05, 1.33, 6)),
        old_lift=None,
    ),
    "Sofa": StockObject("objects/living_room_furniture", shapes.seat(1.8), old_lift=None),
    "Armchair": StockObject("objects/living_room_furniture", shapes.seat(1.1), old_lift=None),
    "Carpet": StockObject(
        "objects/living_room_furniture R2023b", lambda _: [block((2.4, 1.6, 0.02))], old_lift=None
    ),
    "Cabinet": StockObject(
        "objects/cabinet R2023b",
        shapes.cabinet,
        old_lift=None,
        reflectivity=lambda node: _own_appearance(node, "primaryAppearance"),
    ),
    "BunchOfSunFlowers": StockObject("objects/plants", lambda _: [cylinder(0.1, 0, 0.648)]),
    "PottedTree": StockObject(
        "objects/plants", lambda _: [cylinder(0.17, 0, 0.275), cylinder(0.04, 0.25, 0.71)]
    ),
}
