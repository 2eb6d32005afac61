import math
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pmbgnp.sim.mazes.files import companion_files
from pmbgnp.sim.mazes.maze import load_maze

MOUSE = """\
o---o---o---o
|       | G |
o   o   o   o
|   |       |
o   o---o   o
| S |       |
o---o---o---o
"""
MAP = "image: {}\nresolution: 1e-1\norigin: [1, 2, {}]\nnegate: {}\nfree_thresh: 0.25\n"


@pytest.mark.parametrize(
    "text",
    [
        MOUSE,
        MOUSE.replace("o", "+").replace("\n", "  \r\n"),
        "\ufeffJapan 2011\n\n" + MOUSE.replace("S", " ") + "\n# best: 12 s",
        "".join(line[::2] + "\n" for line in MOUSE.splitlines()),
    ],
)
def test_a_micromouse_maze(tmp_path, text):
    (tmp_path / "m.txt").write_bytes(text.encode())
    maze = load_maze(str(tmp_path / "m.txt"))
    assert maze.space.bounds == pytest.approx((0.006, 0.006, 0.534, 0.534))
    assert maze.start == pytest.approx((0.09, 0.09, math.pi / 2)) and maze.goal == (0.45, 0.45)
    assert len(maze.document["obstacles"]) == 16 and maze.clearance(0.27, 0.18) < 0.007


def test_a_lone_post_stands_except_in_the_goal(tmp_path):
    room = "o---o---o\n| A   A |\no   o   o\n| A   A |\no---o---o"
    for mark, walls in (" ", 8), ("G", 4):
        (tmp_path / "m.txt").write_text(room.replace("A", mark))
        assert len(load_maze(str(tmp_path / "m.txt")).walls()) == walls


@pytest.mark.parametrize(
    ("name", "yaw", "negate", "bounds"),
    [
        ("m.pgm", 0, 0, (1.1, 2.1, 2.1, 2.9)),
        ("m.png", math.pi / 2, 1, (0.1, 2.1, 0.9, 3.1)),
        ("/home/someone/maps/m.pgm", 0, 0, (1.1, 2.1, 2.1, 2.9)),
    ],
)
def test_a_ros_map(tmp_path, name, yaw, negate, bounds):
    grey = np.pad(np.full((8, 10), 254, np.uint8), 1, constant_values=205)
    grey[3:5, 4:6] = 0
    image = tmp_path / Path(name).name
    Image.fromarray(np.where(grey == 205, 205, 255 - grey) if negate else grey).save(image)
    (path := tmp_path / "m.yaml").write_text(MAP.format(name, yaw, negate))
    maze = load_maze(str(path))
    assert maze.space.bounds == pytest.approx(bounds) and companion_files(path) == [image]
    hole = (0.3, 2.4, 0.5, 2.6) if yaw else (1.4, 2.5, 1.6, 2.7)
    assert [ring.bounds for ring in maze.space.interiors] == [pytest.approx(hole)]


@pytest.mark.parametrize(("origin", "area"), [("0, 0", 70), ("-50, -50", 70), ("-11.5, -11.5", 20)])
def test_the_floor_of_a_plan_is_a_room_and_not_its_margin(tmp_path, origin, area):
    plan = np.pad(np.full((10, 10), 255, np.uint8), 1)
    plan[:, 3] = 0
    Image.fromarray(np.pad(plan, 10, constant_values=255)).save(tmp_path / "m.png")
    (path := tmp_path / "m.yaml").write_text(f"image: m.png\nresolution: 1\norigin: [{origin}, 0]")
    assert load_maze(str(path)).space.area == pytest.approx(area)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("m.sdf", "<sdf/>", "give a .json maze, a .wbt world, a micromouse text maze, a ROS"),
        ("m.txt", MOUSE.replace("|   |  ", "|  |   "), "line 4: its posts and walls do not line"),
        ("m.txt", MOUSE.replace("| S |       |\n", ""), "must alternate"),
        ("m.txt", MOUSE.replace("|   |  ", "|   .  "), "line 4: a dot marks a wall as unknown"),
        ("m.txt", MOUSE.replace("o   o---o", "o . o---o"), "line 5: a dot marks"),
        ("m.txt", MOUSE[:40], "line 1: rows of posts"),
        ("m.yaml", "a: [", "not valid YAML"),
        ("m.yaml", "robot: a", "is not a ROS map"),
        ("m.yaml", MAP.format("gone.pgm", 0, 0), "gone.pgm is missing"),
        ("m.yaml", MAP.format("m.yaml", 0, 0), "is not a PGM"),
        ("m.yaml", MAP.format("m.yaml", "north", 0), "origin must be a number"),
    ],
)
def test_a_broken_file_gets_one_line(refusal, name, text, cause):
    Path(name).write_text(text)
    line = refusal("maze", "convert", name, "out.json")
    assert name in line and cause in line
