import json
from pathlib import Path

import pytest
import shapely
import trimesh

from pmbgnp.common.errors import InputError
from pmbgnp.sim.mazes.files import companion_files
from pmbgnp.sim.mazes.maze import load_maze
from pmbgnp.sim.mazes.wbt.stock_objects import STOCK_OBJECTS
from tests.helpers import ROOT
from tests.sim.mazes.worlds import ARENA, QUARTER, shape, write

CUBE = """IndexedFaceSet { coord Coordinate { point [
  0 0 0, .1 0 0, .1 .1 0, 0 .1 0, 0 0 .1, .1 0 .1, .1 .1 .1, 0 .1 .1 ] }
  coordIndex [ 0 1 5 4 -1 1 2 6 5 -1 2 3 7 6 -1 3 0 4 7 -1 4 5 6 7 -1 3 2 1 0 -1 ] }"""
IMAGE = 'ImageTexture { url "a.png" }'
PEN = "".join(
    f"Wall {{ translation {x} {y} 0 size {size} .1 }}"
    for at in (-0.5, 0.5)
    for x, y, size in ((0, at, "1.02 .02"), (at, 0, ".02 1.02"))
)


def covered(maze):
    return shapely.union_all([shapely.Polygon(outline) for outline in maze["obstacles"]])


@pytest.mark.parametrize(
    ("appearance", "factor"),
    [
        ("PBRAppearance { baseColor 0.5 0 0 roughness 1 }", 0.4),
        ("PBRAppearance { baseColor 0 1 1 }", 0.2),
        ("PBRAppearance { transparency 0.5 }", 0.6),
        (f"PBRAppearance {{ roughness 0.5 occlusionMap {IMAGE} }}", 0.8),
        ("Appearance { material Material { } }", 0.84),
        (f"Appearance {{ texture {IMAGE} }}", [0.44, 0.92]),
        ("Roughcast { }", [0.3, 0.8]),
        ("Roughcast { colorOverride 0 1 0 }", 0.2),
    ],
)
def test_reflectivity_follows_the_appearance(world, appearance, factor):
    walls = f"Solid {{ {shape('Box { }', appearance)} }} Wall {{ appearance {appearance} }}"
    maze = world(f"RectangleArena {{ wallAppearance {appearance} }} {walls}")
    assert [maze["arena_reflectivity"], *maze["obstacle_reflectivity"]] == [factor] * 3


@pytest.mark.parametrize(
    ("release", "body", "corner", "area"),
    [
        ("R2025a", "OilBarrel { radius .1 }", (0.1, 0.1), 0.0313),
        ("R2020a", "OilBarrel { radius .1 }", (0.1, 0.1), 0.0313),
        ("R2025a", "SolidPipe { radius .2 }", (0.2, 0.2), 0.0932),
        ("R2025a", "MazeBlock { length .3 }", (0.0075, 0.15), 0.0045),
        ("R2020b", 'WorldInfo { coordinateSystem "NUE" } MazeBlock { }', (0.05, 0.0075), 0.0015),
        ("R2025a", "LegoWall { }", (0.048, 0.008), 0.001536),
        ("R2025a", f"LegoWall {{ rotation 1 0 0 {QUARTER} }}", (0.008, 0.048), 0.001536),
        ("R2025a", "WoodenPallet { }", (0.6, 0.4), 0.288),
        ("R2025a", "Table { }", (0.5, 0.9), 0.04),
        ("R2019b", "Table { size 2 .7 1 }", (1, 0.5), 0.04),
        ("R2025a", "Window { }", (0.1, 0.4), 0.16),
        ("R2020a", "Window { size 2 2.4 .1 }", (1, 0.05), 0.2),
        ("R2025a", "Window { bottomWallHeight 0 }", (0.025, 0.4), 0.04),
        ("R2025a", "Panel { }", (0.025, 1.2), 0.06),
        ("R2025a", 'Oven { type "microwave" }', (0.125, 0.264), 0.132),
        ("R2025a", "Deer { scale .5 }", (0.215, 0.0675), 0.0064),
        ("R2025a", "Wall { size 3 0 1 }", (0.1, 0.5), 0.2),
        ("R2025a", "SolidBox { size 3 -1 1 }", (1, 1), 4),
        ("R2025a", f"Solid {{ {shape('Box { size 3 3 0 }')} }}", (0.5, 0.5), 1),
        ("R2025a", "Sofa { }", (0.4, 0.8), 0.04),
        ("R2025a", "Sofa { } Pioneer3dx { translation 2 0 .1 }", (0.5, 0.9), 1.8),
        ("R2025a", "Ball { translation 0 0 1 radius .0145 }", (0.0145, 0.0145), 0.000657),
        ("R2025a", f"Solid {{ {shape(CUBE)} }}", (0.1, 0.1), 0.01),
    ],
)
def test_what_an_object_covers_at_the_robots_height(world, release, body, corner, area):
    maze = world(body, release)
    assert covered(maze).bounds[2:] == pytest.approx(corner, abs=1e-4) and not maze["warnings"]
    assert covered(maze).area == pytest.approx(area, rel=0.01)


@pytest.mark.parametrize("kind", STOCK_OBJECTS)
def test_every_stock_object_stands_on_the_floor_and_is_documented(world, kind):
    assert world(f"{kind} {{ }}")["obstacles"] and kind in (ROOT / "docs/worlds.md").read_text()


def test_an_arenas_sizes_of_zero_are_reset(world):
    assert world("RectangleArena { floorSize 3 0 wallHeight 0 }") == world("RectangleArena { }")


def test_a_closed_mesh_round_the_robot_is_a_room(world):
    maze = world(f"Solid {{ {shape(CUBE)} }} Khepera1 {{ translation .05 .05 0 }}")
    assert len(maze["obstacles"]) == 4


@pytest.mark.parametrize(
    "body",
    [
        "Monitor { translation 0 0 .9 }",
        "Barbecue { translation 9 0 0 }",
        "Robot { children [ Emitter { } ] supervisor TRUE }",
        f"Solid {{ {shape('ElevationGrid { xDimension 2 yDimension 2 height [0 0 0 0] }')} }}",
        "WoodenBox { translation 1e8 2e8 0.3 mass 1 }",
        "WoodenBox { translation 0 0 -3e9 mass 1 }",
        "CircleArena { wallHeight 1e-6 }",
        f"Solid {{ translation 0 .9995 0 rotation 1 0 0 {QUARTER} {shape('Plane { }')} }}",
    ],
)
def test_what_cannot_block_the_robot_raises_no_alarm(world, body):
    maze = world(f"{ARENA}{body} E-puck {{ }}")
    assert not (maze["obstacles"] or maze["warnings"] or maze.get("unread")) and maze["start"]


@pytest.mark.parametrize("name", ["maze.stl", "maze.obj"])
def test_a_mesh_file_with_its_own_floor(world, tmp_path, name):
    plate = trimesh.creation.box(bounds=[(-1, -1, 0), (1, 1, 0.2)])
    ring = trimesh.creation.annulus(0.5, 0.6, segment=[(0, 0, 0.2), (0, 0, 0.3)])
    (plate + ring).export(tmp_path / name)
    mesh = f'DEF M Mesh {{ url "../{name}" }}'
    maze = world(f"Solid {{ {shape(mesh)} boundingObject USE M }} E-puck {{ translation 0 0 .2 }}")
    assert covered(maze).area == pytest.approx(ring.volume / 0.1, rel=1e-3)
    assert companion_files(tmp_path / "worlds/w.wbt") == [tmp_path / name]


def test_a_robot_in_a_pen_of_its_own_beside_the_arena_keeps_its_start(world):
    maze = world(f"RectangleArena {{ translation 3 0 0 }} {PEN} E-puck {{ }}")
    assert maze["arena"] is None and maze["start"] == [0, 0, 0]


def test_a_missing_mesh_file_is_read_by_its_bounding_object(world):
    mesh = f"Solid {{ {shape('Mesh { }')} boundingObject Box {{ }} }}"
    assert world(mesh)["bounds"] == [(-1, -1, 1, 1)] and "unread" not in world(mesh)
    assert world(f"Solid {{ {shape('Mesh { }')} }}")["unread"][0]["kind"] == "Mesh"


@pytest.mark.parametrize(
    ("walls", "place"), [(PEN, ".9 0 0"), (ARENA, "3 0 0"), (ARENA, "0 0 -5e8")]
)
def test_a_robot_outside_the_pen_gives_no_start(world, walls, place):
    maze = world(f"{walls} Thymio2 {{ translation {place} }}")
    assert "start" not in maze and "stands outside" in maze["warnings"][0]


def test_a_robot_beside_a_hollow_object_is_not_parked(world):
    scenery = "SolidPipe { radius .2 } OilBarrel { translation 1 0 .4 }"
    assert world(scenery + "E-puck { translation 0 2 0 }")["start"] == [0, 2, 0]


def test_walls_round_a_platform_leave_no_edge_to_warn_of(world):
    maze = world(f"SolidBox {{ translation 0 0 -.5 size 3 3 1 }} {PEN} E-puck {{ }}")
    assert len(maze["obstacles"]) == 4 and not maze["warnings"]


@pytest.fixture
def kitchen(tmp_path):
    barbecues = "".join(
        f"Barbecue {{ translation {x} 0 0 rotation 0 0 1 {QUARTER} }}" for x in (-1, 1)
    )
    return str(write(tmp_path / "kitchen.wbt", f"{ARENA}{barbecues} Stove {{ }}"))


def test_unread_objects_stop_a_run_with_one_line_for_each_kind(refusal, kitchen):
    with pytest.warns(UserWarning) as caught:
        line = refusal("evolve", "--maze", kitchen, "--out", "run")
    assert "Barbecue, Stove" in line and not Path("run").exists()
    assert [" and 1 more" in str(each.message) for each in caught] == [True, False]


@pytest.mark.parametrize(
    ("objects", "area"),
    [(["*=ignore"], 8), (["barbecue = 0.4 x 0.2", "*=ignore"], 7.84), (["*=0.2"], 7.9062)],
)
def test_rules_ignore_a_kind_or_give_its_footprint(kitchen, objects, area):
    maze = load_maze(kitchen, objects=objects)
    assert maze.space.area == pytest.approx(area, abs=1e-3) and not maze.unread
    assert area == 8 or maze.clearance(0.8, 0) == pytest.approx(0.1)


def test_a_rule_also_overrides_a_kind_that_is_read(tmp_path):
    path = write(tmp_path / "w.wbt", ARENA + "Ball { }")
    assert len(load_maze(str(path), objects=["Ball=ignore"]).walls()) == 4


@pytest.mark.parametrize(
    "rule", ["Stove", "Stove=", "=ignore", "Stove=1x2x3", "Stove=nan", "Stove=300"]
)
def test_a_bad_rule_is_told_the_forms(kitchen, rule):
    with pytest.raises(InputError, match="write Kind=ignore"):
        load_maze(kitchen, objects=[rule])


@pytest.mark.filterwarnings("ignore:.*not known")
def test_unread_objects_are_shown_and_converted_and_still_stop_a_run(cli, refusal, kitchen):
    assert cli("maze", "show", kitchen, "--out", "k.svg").status == 0
    assert "Barbecue" in Path("k.svg").read_text()
    assert cli("maze", "convert", kitchen, "k.json", "--object", "Stove=ignore").status == 0
    (unread,) = json.loads(Path("k.json").read_text())["unread"]
    assert [place[:2] for place in unread["places"]] == [[-1, 0], [1, 0]]
    assert "Barbecue" in refusal("evaluate", "example", "--maze", "k.json")
