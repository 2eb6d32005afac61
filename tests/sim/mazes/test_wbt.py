import json
import warnings
from pathlib import Path

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot
from pmbgnp.sim.mazes.maze import SHIPPED_MAZES, load_maze
from pmbgnp.sim.mazes.wbt.reader import read_world
from pmbgnp.sim.mazes.wbt.writer import world_text
from tests.helpers import ROOT, SHARED, random_maze, shared
from tests.sim.mazes.worlds import ARENA, QUARTER, shape


def assert_same_space(a, b):
    assert a.enclosed == b.enclosed
    assert a.space.buffer(0.001).covers(b.space) and b.space.buffer(0.001).covers(a.space)


@pytest.mark.parametrize(
    ("release", "body", "bounds"),
    [
        ("R2025a", "Wall { }", (-0.1, -0.5, 0.1, 0.5)),
        ("R2025a", "SolidBox { }", (-1, -1, 1, 1)),
        ("R2025a", "WoodenBox { }", (-0.3, -0.3, 0.3, 0.3)),
        ("R2025a", "CardboardBox { size 2 2 2 }", (-0.3, -0.3, 0.3, 0.3)),
        ("R2025a", "WoodenBox { size 0.001 0.2 1 }", (-0.005, -0.1, 0.005, 0.1)),
        ("R2023b", f"Wall {{ rotation 1 0 0 {QUARTER} size .1,.2,.6 }}", (-0.05, -0.6, 0.05, 0)),
        ("R2021a", 'WorldInfo { coordinateSystem "NUE" } Wall { }', (-0.5, -0.1, 0.5, 0.1)),
        ("R2019b", "SolidBox { translation 1 0 .5 size .2 .1 .4 }", (0.9, -0.7, 1.1, -0.3)),
        ("R2019a", "WoodenBox { }", (-0.3, -0.3, 0.3, 0.3)),
        ("V8.6", f"Solid {{ {shape('Cylinder { radius .1 }')} }}", (-0.1, -0.1, 0.1, 0.1)),
        ("R2025a", f"Solid {{ {shape('Cylinder { radius .1 }')} }}", (-0.1, -0.1, 0.1, 0.1)),
        (
            "R2025a",
            f"Solid {{ rotation 0 1 0 {QUARTER} {shape('Cylinder { radius .1 height 1 }')} }}",
            (-0.5, -0.1, 0.5, 0.1),
        ),
        (
            "R2025a",
            f"Solid {{ translation 0 0 .0945 {shape('Sphere { radius .1 }')} }}",
            (-0.06, -0.06, 0.06, 0.06),
        ),
        (
            "R2025a",
            f"Solid {{ translation 0 0 .0145 {shape('Cone { bottomRadius .2 }')} }}",
            (-0.1, -0.1, 0.1, 0.1),
        ),
        (
            "R2025a",
            f"Pose {{ translation 1 0 0 rotation 0 0 1 {QUARTER} children Transform {{ scale 2 1 1"
            f" translation .1 0 0 {shape('Box { size .2 .1 .1 }')} }} }}",
            (0.95, -0.1, 1.05, 0.3),
        ),
        ("R2022b", f"Solid {{ scale .1 .1 .1 {shape('Box { }')} }}", (-0.1, -0.1, 0.1, 0.1)),
        ("R2025a", f"Solid {{ scale .1 .1 .1 {shape('Box { }')} }}", (-1, -1, 1, 1)),
        (
            "R2025a",
            f"Solid {{ rotation 1 0 0 {QUARTER} {shape('Plane { }')} }}",
            (-0.5, 0, 0.5, 0),
        ),
        (
            "R2025a",
            "Shape { geometry IndexedFaceSet { coordIndex [0 1 2 3 -1]"
            " coord Coordinate { point [0 0 0, 1 0 0, 1 0 1, 0 0 1] } } }",
            (0, 0, 1, 0),
        ),
        (
            "R2025a",
            'Wall { hidden position_0_0 1.5 colour "#}" # size 1 1 1 }\n new [ GPS { a = "b" } ]}',
            (-0.1, -0.5, 0.1, 0.5),
        ),
    ],
)
def test_where_a_shape_stands(world, release, body, bounds):
    maze = world(body + ARENA, release)
    assert maze["bounds"] == [pytest.approx(bounds, abs=0.0006)] and not maze["warnings"]
    assert shapely.Polygon(maze["arena"]).bounds == (-2, -1, 2, 1)


def test_use_repeats_the_nearest_earlier_def(world):
    first, second = "DEF S Box { size .2 .2 .2 }", "DEF S Box { size .4 .4 .4 }"
    solids = [
        f"Solid {{ {shape(each)} boundingObject USE S }}" for each in (first, second, "USE S")
    ]
    assert [bounds[2] for bounds in world("".join(solids))["bounds"]] == [0.1, 0.2, 0.2]


@pytest.mark.parametrize(
    ("release", "body", "start"),
    [
        ("R2025a", "Khepera2 { translation 1 .5 0 rotation 0 0 -1 1 }", (1, 0.5, -1)),
        ("R2020a", "E-puck { translation 1 0 .5 }", (1, -0.5, QUARTER)),
        (
            "R2025a",
            'Robot { supervisor TRUE } Mine { controller "c" translation 1 0 0 }',
            (1, 0, 0),
        ),
        ("R2025a", 'E-puck { controller "<none>" } Thymio2 { translation 1 0 0 }', (1, 0, 0)),
        ("R2020a", f"TiagoBase {{ translation 1 0 0 rotation 1 0 0 {-QUARTER} }}", (1, 0, 0)),
    ],
)
def test_the_start_is_the_robot_that_drives(world, release, body, start):
    maze = world(ARENA + body, release)
    assert maze["start"] == pytest.approx(start) and not maze["obstacles"]


def test_sensor_height_counts_from_what_the_robot_stands_on(world):
    table = (
        "SolidBox { translation 0 0 .35 size 1 1 .7 } Wall { translation .2 0 .7 size .1 .1 .1 }"
    )
    maze = world(f"Floor {{ }} {table} Khepera1 {{ translation 0 0 .7 }}")
    assert maze["bounds"] == [pytest.approx((0.15, -0.05, 0.25, 0.05))]
    assert shapely.Polygon(maze["arena"]).bounds == (-0.5, -0.5, 0.5, 0.5)
    assert maze["arena_reflectivity"] == 0.01 and "can fall" in maze["warnings"][0]


@pytest.mark.parametrize(
    ("body", "obstacles", "warning"),
    [
        ("Solid { boundingObject Box { } }", 1, "sensors do not see it"),
        (f"Solid {{ {shape('Box { size 1 1 1 }')} boundingObject Box {{ }} }}", 1, "is larger"),
        ("Wall { size 1 1 .01 }" * 3, 3, "line 3: Wall and 2 more: it blocks the robot"),
        ("Pioneer3dx { translation 0 0 .1 }", 0, "too low for the robot's sensors"),
        ("Khepera1 { translation 1.5 0 0 } E-puck { }", 0, "E-puck: another robot"),
        ('EXTERNPROTO "../protos/Wall.proto" Wall { }', 1, "a local PROTO"),
    ],
)
def test_nothing_that_may_block_the_robot_is_dropped_silently(world, body, obstacles, warning):
    maze = world(ARENA + body)
    (message,) = maze["warnings"]
    assert warning in message and len(maze["obstacles"]) == obstacles


@pytest.mark.parametrize(
    ("body", "warning"),
    [
        ("WoodenBox { translation 900 0 0 }", "outside the arena"),
        ("WoodenBox { } E-puck { }", "start is not on free floor"),
        ("WoodenBox { size 3 3 3 } Wall { size 9 9 1 }", "no room for the robot"),
    ],
)
def test_a_doubtful_world_is_still_converted(cli, body, warning):
    Path("w.wbt").write_text(f"#VRML_SIM R2025a utf8\n{ARENA}{body}")
    with pytest.warns(UserWarning, match=warning):
        assert cli("maze", "convert", "w.wbt", "w.json").status == 0
    assert json.loads(Path("w.json").read_text())["obstacles"]


BOMB = "DEF A Group { }\n" + "DEF A Group { children [ USE A USE A USE A ] }\n" * 40


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("Solid {\nchildren [\nShape { }", "line 4: the file ends too soon; the '[' of line 3"),
        ("Wall { }\nWal", "line 3: expected a node, not 'Wal'"),
        ("Wall { } }", "line 2: unexpected '}'"),
        ('Wall {\nname "a\n}', "line 3: a string is not closed"),
        ("\nWall { size 1 1 }", "line 3: Wall: size must be 3 numbers"),
        ("Wall { size 0,1 0,2 0,3 }", "size must be 3 numbers"),
        ("Wall { translation 0 nan 0 }", "translation must be 3 numbers"),
        ("Wall { translation 0 1e999 0 }", "too large"),
        ("Solid { children 3 }", "children must be only nodes"),
        ("Solid { children USE X }", "line 2: USE 'X' has no earlier DEF"),
        (f"RectangleArena {{ rotation 1 0 0 {QUARTER} }}", "does not lie flat"),
        ("WorldInfo { }", "has no walls"),
        pytest.param("Group { children [ " * 100_000, "line 2: nested deeper", id="deep"),
        pytest.param(
            "DEF A Group { }" + " DEF A Group { children USE A }" * 500, "nested deeper", id="use"
        ),
        pytest.param(BOMB, "more nodes than the limit", id="bomb"),
    ],
)
def test_a_broken_world_gives_file_line_and_cause(refusal, body, cause):
    Path("w.wbt").write_text(f"#VRML_SIM R2025a utf8\n{body}")
    line = refusal("maze", "convert", "w.wbt", "w.json")
    assert "w.wbt" in line and cause in line and not Path("w.json").exists()


@given(st.data())
def test_a_damaged_world_is_read_or_refused_and_never_crashes(tmp_path_factory, data):
    words = (ROOT / "worlds/room.wbt").read_text().split(" ")
    junk = st.sampled_from(
        ["", "{", "}", "[", "]", '"', "-1", "0", "USE", "DEF", "NULL", "Box { }", "TRUE"]
    )
    for _ in range(2):
        words[data.draw(st.integers(0, len(words) - 1))] = data.draw(junk)
    path = tmp_path_factory.mktemp("worlds") / "w.wbt"
    path.write_text(" ".join(words))
    try:
        with warnings.catch_warnings(action="ignore"):
            assert load_maze(str(path)).space.is_valid
    except InputError as error:
        assert str(error).startswith(str(path))


@pytest.mark.parametrize("name", SHIPPED_MAZES)
def test_a_shipped_world_has_the_free_region_of_its_maze(cli, name):
    maze, world = load_maze(name), ROOT / "worlds" / f"{name}.wbt"
    read_back = load_maze(str(world))
    assert_same_space(maze, read_back)
    walls = shapely.union_all([shapely.Polygon(each) for each in read_world(world)["obstacles"]])
    gaps = shapely.get_parts(shapely.box(-1, -1, 2, 2).difference(walls.buffer(-1e-5)))
    (inside,) = gaps[shapely.contains_xy(gaps, *maze.start[:2])]
    assert inside.area == pytest.approx(maze.space.area, abs=1e-3), "the walls have a seam"
    assert read_back.start == pytest.approx(maze.start)
    cli("maze", "convert", name, "worlds/fresh.wbt")
    assert Path("worlds/fresh.wbt").read_text() == world.read_text(), "run: make worlds"


@given(st.integers(0, 2**32))
def test_any_maze_keeps_its_free_region_as_a_world(tmp_path_factory, seed):
    maze = random_maze(np.random.default_rng(seed), thinnest=0.001)
    start = (*maze.space.buffer(-0.02).representative_point().coords[0], 0)
    path = tmp_path_factory.mktemp("worlds") / "w.wbt"
    path.write_text(world_text(maze, load_robot("webots-khepera1"), start, 0.064))
    assert_same_space(maze, load_maze(str(path)))


def test_a_world_serves_as_a_maze_everywhere(cli, refusal):
    text = "#VRML_SIM R2025a utf8\nCircleArena { radius 0.5 } # é\nWall { size .1 .2 .1 }"
    Path("Lab.WBT").write_text(text, "utf-8-sig", newline="\r")
    assert cli("evolve", "--maze", "Lab.WBT", "--evaluations", 1000, "--out", "a").status == 0
    assert cli("maze", "convert", "Lab.WBT", "lab.json").status == 0
    assert "exists" in refusal("maze", "convert", "room", "lab.json")
    scores = [
        cli("evaluate", "example", "--maze", each, "--json") for each in ("Lab.WBT", "lab.json")
    ]
    assert json.loads(scores[0].out)["fitness"] == json.loads(scores[1].out)["fitness"] > 0.6


ALSO_BLOCKING = {
    "create_solid_box_r2025a.wbt": [-1],  # a box saved 21 mm above the floor
    "epuck_solidbox_two_arenas_r2022b.wbt": [-1, 0],  # a flag's foot, and its pole
}


@pytest.mark.filterwarnings("ignore:.*(outside the arena|local PROTO|do not see)")
@pytest.mark.parametrize("name", sorted(path.name for path in SHARED.glob("worlds/*.wbt")))
def test_real_worlds(name):
    expected = json.loads(shared("worlds/expected.json").read_text())[name]
    maze = read_world(shared(f"worlds/{name}"))
    assert maze["start"] == pytest.approx(
        [expected["robot"][key] for key in ("x", "y", "heading")], abs=1e-3
    )
    radius = expected["arena"].get("inner_radius", 0)
    rim = expected["arena"].get("inner_bbox", [-radius, -radius, radius, radius])
    assert shapely.Polygon(maze["arena"]).bounds == pytest.approx(rim, abs=1e-3)
    outlines = [shapely.Polygon(outline) for outline in maze["obstacles"]]
    # The expected boxes are those at a Khepera's sensor height.
    for index in ALSO_BLOCKING.get(name, ()):
        del outlines[index]
    boxes = np.array([obstacle["bbox"] for obstacle in expected["obstacles"]])
    assert shapely.bounds(outlines) == pytest.approx(boxes, abs=1e-3)
    assert shapely.area(outlines).sum() == pytest.approx(expected["obstacle_area_sum"], rel=0.005)
    assert load_maze(str(shared(f"worlds/{name}"))).start
