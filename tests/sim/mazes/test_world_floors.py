import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.random import RandomState
from PIL import Image

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.curves import reading_at
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot
from pmbgnp.sim.mazes.files import companion_files, goal_named
from pmbgnp.sim.mazes.maze import load_maze, parse_maze, read_document
from pmbgnp.sim.mazes.tracks import rough_track
from pmbgnp.sim.mazes.wbt.floor_writer import floor_files
from pmbgnp.sim.mazes.wbt.profiles import robot_in_world
from pmbgnp.sim.mazes.wbt.writer import world_text
from tests.sim.mazes.worlds import ARENA, QUARTER, shape, write

QUARTERS = [[-0.1, 0.1], [0.1, 0.1], [-0.1, -0.1], [0.1, -0.1]]  # in the order of reading
UPRIGHT = [10, 60, 120, 240]


def look(more="", url="C:/Users/me/tiles.png"):
    return f'PBRAppearance {{ baseColorMap ImageTexture {{ url "{url}" }} {more} }}'


def arena(more="", appearance=None):
    fields = f"floorSize .4 .4 floorTileSize .4 .4 floorAppearance {appearance or look()}"
    return f"RectangleArena {{ {fields} {more} }}"


def floor_of(folder, body, release="R2025a"):
    path = write(folder / "w.wbt", body, release)
    Image.fromarray(np.uint8(UPRIGHT).reshape(2, 2)).save(folder / "tiles.png")
    return parse_maze(read_document(path, floor="need")).floor


SHEET = """IndexedFaceSet { coord Coordinate { point [ -.2 -.2 0, .2 -.2 0, .2 .2 0, -.2 .2 0 ] }
  texCoord TextureCoordinate { point [ 0 0, 1 0, 1 1, 0 1 ] } coordIndex [ 0 1 2 3 -1 ] }"""
SHIFT = "textureTransform TextureTransform { translation .5 0 }"
TURN = f"textureTransform TextureTransform {{ rotation {QUARTER} }}"


@pytest.mark.parametrize(
    ("body", "release", "shades"),
    [
        (arena(), "R2025a", UPRIGHT),
        (arena(), "R2019b", UPRIGHT),
        (arena(f"rotation 0 0 1 {QUARTER}"), "R2025a", [60, 240, 10, 120]),
        (arena("", look("roughness 1")), "R2025a", [5, 30, 60, 120]),
        (arena("", look(SHIFT)), "R2025a", [60, 10, 240, 120]),
        (arena("", look(TURN)), "R2025a", [120, 10, 240, 60]),
        (f"Floor {{ size .8 .8 tileSize .4 .4 appearance {look()} }}", "R2025a", UPRIGHT[::-1]),
        (
            f"CircleArena {{ floorTileSize .4 .4 floorAppearance {look()} }}",
            "R2025a",
            UPRIGHT[::-1],
        ),
        (f"Solid {{ {shape('Plane { size .4 .4 }', look())} }}", "R2025a", UPRIGHT),
        (f"Solid {{ {shape('Plane { size .4 .4 }', look())} }}", "R2019b", UPRIGHT),
        (
            f"Solid {{ translation 0 -.05 0 {shape('Box { size .4 .1 .4 }', look())} }}",
            "R2019b",
            UPRIGHT,
        ),
        (f"Floor {{ }} Solid {{ {shape(SHEET, look())} }}", "R2025a", UPRIGHT),
    ],
)
def test_an_image_lies_on_the_floor_as_in_webots(tmp_path, body, release, shades):
    assert floor_of(tmp_path, body, release).shades_at(QUARTERS).tolist() == shades
    assert companion_files(tmp_path / "w.wbt") == [tmp_path / "tiles.png"]


def test_a_line_may_be_a_flat_shape_which_reads_brighter_for_its_height(tmp_path):
    tape = shape("Box { size 1 .02 .001 }", "PBRAppearance { baseColor 0 1 1 }")
    body = "RectangleArena { floorSize 2 2 floorAppearance NULL }"
    body += f"Solid {{ translation 0 .3 .0005 {tape} }}"
    line = floor_of(tmp_path, body).line
    assert line.points[:, 1] == pytest.approx(0.3, abs=0.003) and line.floor_shade == 255
    assert (line.length, line.width) == pytest.approx((1, 0.02), rel=0.05)
    reading = reading_at(load_robot("e-puck").ground[0].curve, line.shade / 255)
    assert reading == pytest.approx(1000 - 700 * (0.0023 / 0.2) / 0.016, abs=8)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (ARENA, "has no line: its floor has no ImageTexture"),
        (arena("", look(url="gone.png")), "gone.png is missing"),
        (arena("", look(url="https://example.org/oval.png")), "put oval.png beside the world"),
        (arena("", look(url="broken.png")), "broken.png: is damaged"),
    ],
)
def test_a_floor_that_cannot_be_read_stops_only_what_needs_a_line(tmp_path, body, cause):
    (tmp_path / "broken.png").write_text("no image")
    path = str(write(tmp_path / "w.wbt", body))
    assert load_maze(path).floor is None
    with pytest.raises(InputError, match=cause):
        load_maze(path, line=True)


@pytest.mark.parametrize("built", [False, True])
def test_a_written_world_is_read_back_with_its_floor_goal_and_ground_sensors(tmp_path, built):
    maze = parse_maze(rough_track(RandomState(0)) | {"goal": [0.7, 0.8]})
    robot = load_robot("e-puck")
    robot = replace(robot, webots=replace(robot.webots, proto="")) if built else robot
    path = tmp_path / "w.wbt"
    path.write_text(text := world_text(maze, robot, maze.floor.line.start, 0.064))
    for name, content in floor_files(maze).items():
        (tmp_path / name).write_bytes(content)
    back = load_maze(str(path), line=True)
    assert text.count("E-puckGroundSensors") == (0 if built else 2)
    assert back.goal == maze.goal and back.space.area == pytest.approx(maze.space.area)
    rows, columns = maze.floor.shape
    assert np.array_equal(back.floor.shades[:rows, :columns], maze.floor.shades)
    assert back.floor.origin == pytest.approx(maze.floor.origin, abs=1e-6)
    assert back.floor.line.length == pytest.approx(maze.floor.line.length, rel=0.015)
    for one, other in zip(robot_in_world(path).ground, robot.ground, strict=True):
        assert (one.name, one.x, one.y) == (other.name, other.x, other.y)
        assert all(abs(reading_at(one.curve, b) - reading) < 8 for b, reading in other.curve)


@pytest.mark.parametrize(
    ("release", "left"),
    [
        ("R2025a", f"translation 0 .01 .003 rotation 0 1 0 {QUARTER}"),
        ("R2021a", "translation -.003 -.01 0"),
    ],
)
def test_the_sensors_in_an_e_pucks_slot_are_its_ground_sensors(tmp_path, release, left):
    sensor = f'DistanceSensor {{ {left} name "ir" type "infra-red" }}'
    path = write(tmp_path / "w.wbt", f"E-puck {{ groundSensorsSlot [ {sensor} ] }}", release)
    (found,) = robot_in_world(path).ground
    assert (found.name, found.x, found.y) == ("ir", 0.03, 0.01)
    assert (*found.curve[0], *found.curve[-1]) == pytest.approx((0, 165, 1, 33))


CRATE = "Pose { translation 1 0 0 children [ DEF Prize WoodenBox { translation 0 .5 0 } ] }"
FLAG = f"Pose {{ translation -1 0 0 {shape('Box { size .1 .1 .1 }')} }}"


def test_a_named_node_is_the_goal_and_no_obstacle(tmp_path):
    path = write(tmp_path / "w.wbt", f'{ARENA} {CRATE} Solid {{ name "Goal" children [ {FLAG} ] }}')
    assert goal_named(path, "PRIZE") == (1, 0.5)
    found = [load_maze(str(path), goal=name) for name in (None, "", "prize")]
    assert [each.named_goal for each in found] == [(-1, 0), (-1, 0), (1, 0.5)]
    assert [(each.goal, len(each.walls())) for each in found] == [
        (None, 12),
        ((-1, 0), 8),
        ((1, 0.5), 8),
    ]
    with pytest.raises(InputError, match="no node is called 'home'; there are 'Goal', 'Prize'"):
        goal_named(path, "home")
    with pytest.raises(InputError, match="2 nodes in different places"):
        goal_named(write(path, f"{ARENA} {CRATE} USE Prize"), "prize")
    with pytest.raises(InputError, match="is not a Webots world"):
        goal_named(Path("lab.json"), "prize")


def test_a_converted_or_exported_world_has_its_floor_beside_it(cli):
    floor = {"line": [[0, 0], [0.6, 0], [0.3, 0.4]], "gaps": [[0.3, 0.33]]}
    Path("track.json").write_text(json.dumps({"floor": floor}))
    assert "no controller" in cli("maze", "convert", "track.json", "worlds/track.wbt").out
    assert cli("webots", "export", "example", "--maze", "track.json", "--out", "out").status == 0
    for world in "worlds/track.wbt", "out/worlds/track.wbt":
        assert load_maze(world, line=True).floor.line.length == pytest.approx(1.6, rel=0.05)
