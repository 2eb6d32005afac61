import json
import math
import tomllib
import warnings

import numpy as np
import pytest
import shapely
import tomli_w

from pmbgnp.sim.mazes.maze import (
    HELD_OUT_MAZES,
    SHIPPED_MAZES,
    TRAINING_MAZES,
    load_maze,
    parse_maze,
)
from pmbgnp.sim.robot.conditions import PRESETS
from tests.helpers import KHEPERA, SQUARE, box, follower, save, steady, trace

RING = [
    box(-0.01, -0.01, 1.01, 0),
    box(-0.01, 1, 1.01, 1.01),
    box(-0.01, 0, 0, 1),
    box(1, 0, 1.01, 1),
]
DIVIDER = box(0.3, 0, 0.31, 1)


@pytest.mark.parametrize("name", SHIPPED_MAZES)
def test_the_robot_fits_through_all_of_a_shipped_maze(name):
    maze = load_maze(name)
    assert maze.space.buffer(-KHEPERA.radius - 0.02).geom_type == "Polygon"
    assert 100 < trace(steady(0, 0), maze, PRESETS["thesis"])["readings"][0, 0].max() < 1000


def test_some_mazes_are_kept_out_of_training():
    assert len(HELD_OUT_MAZES) >= 3 and not set(HELD_OUT_MAZES) & set(TRAINING_MAZES)


@pytest.mark.filterwarnings("ignore:.*outside the arena")
@pytest.mark.parametrize(
    ("document", "area"),
    [
        ({"arena": SQUARE[::-1]}, 1),
        ({"arena": [*SQUARE, SQUARE[0]]}, 1),
        ({"arena": None, "obstacles": RING}, 1),
        ({"arena": SQUARE, "obstacles": [box(0.1, 0.1, 0.3, 0.3), box(0.2, 0.2, 0.4, 0.4)]}, 0.93),
        ({"arena": SQUARE, "obstacles": [DIVIDER]}, 0.69),
        ({"arena": SQUARE, "obstacles": [DIVIDER], "start": [0.1, 0.5, 0]}, 0.3),
        ({"arena": SQUARE, "obstacles": [box(0.3, 1e-4, 0.31, 1), box(5, 5, 6, 6)]}, 0.69),
    ],
)
def test_the_robots_space(document, area):
    maze = parse_maze(document)
    assert maze.enclosed and maze.space.area == pytest.approx(area, abs=1e-4)


@pytest.mark.parametrize("x", [1.2, 30])
def test_a_start_outside_a_ring_of_walls_is_in_the_open(x):
    maze = parse_maze({"arena": None, "obstacles": RING, "start": [x, 0.5, 0]})
    assert not maze.enclosed and len(maze.walls()) == 4


def test_a_start_inside_a_wall_is_ignored_with_a_warning():
    with pytest.warns(UserWarning, match="start is not on free floor"):
        maze = parse_maze({"arena": SQUARE, "obstacles": [DIVIDER], "start": [0.305, 0.5, 0]})
    assert maze.start is None and maze.space.area == pytest.approx(0.69, abs=1e-4)


def test_a_maze_keeps_its_fitness_as_a_ring_of_walls_or_far_from_the_origin():
    far = (np.array(SQUARE) + 500_000).tolist()
    documents = {"arena": SQUARE}, {"obstacles": RING}, {"arena": far}
    fitness = [
        trace(follower(), parse_maze(each), trials=1500)["reward"].mean() for each in documents
    ]
    assert min(fitness) > 0.4 and np.ptp(fitness) < 0.02


def test_without_a_start_the_thesis_trial_begins_with_a_wall_on_the_right():
    (frames,) = trace(steady(10, 10), parse_maze({"arena": box(0, 0, 9, 9)}), PRESETS["thesis"])
    assert frames["readings"][0].argmax() == 5 and frames["reward"][1] == 1


def test_each_stretch_of_wall_has_the_reflectivity_of_its_own_outline():
    flush = [box(0.2, 0.4, 0.5, 0.5), box(0.5, 0.4, 0.8, 0.5)]
    finishes = {"arena_reflectivity": [0.3, 0.8], "obstacle_reflectivity": [0.2, 1]}
    maze = parse_maze({"arena": SQUARE, "obstacles": flush, **finishes})
    walls, found = maze.walls(), maze.reflectivity()
    lengths = np.hypot(*(walls[:, 2:] - walls[:, :2]).T)
    for finish, length in ((0.3, 0.8), 4), ((0.2, 0.2), 0.7), ((1, 1), 0.7):
        assert lengths[(found == finish).all(axis=1)].sum() == pytest.approx(length)
    assert walls[found[:, 0] == 0.2][:, [0, 2]].max() == pytest.approx(0.5)


def test_the_walls_of_a_version_1_maze_reflect_fully():
    maze = parse_maze({"version": 1, "arena": None, "obstacles": [DIVIDER]})
    assert maze.reflectivity().tolist() == [[1, 1]] * 4


@pytest.mark.filterwarnings("ignore")
def test_a_mazes_document_gives_the_same_maze_through_json_and_toml_with_no_warning():
    untidy = {
        "Arena": SQUARE,
        "obstacles": [box(5, 5, 6, 6), DIVIDER],
        "obstacle_reflectivity": [1, [0.2, 0.4]],
        "start": [0.305, 0.5, 0],
        "goal": None,
    }
    for maze in parse_maze(untidy, "lab"), load_maze("office", 2.5):
        stored = tomllib.loads(tomli_w.dumps(json.loads(json.dumps(maze.document))))
        with warnings.catch_warnings(action="error"):
            again = parse_maze(stored, source=maze.source)
        assert again == maze and np.array_equal(again.reflectivity(), maze.reflectivity())


POSTS = [box(x, y, x + 0.002, y + 0.002) for x in np.arange(30) / 250 for y in np.arange(30) / 250]


def circle(corners):
    return shapely.get_coordinates(shapely.points(0.5, 0.5).buffer(0.05, corners // 4)).tolist()


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"arena": [[0, 0], [1, 1], [1, 0], [0, 1]]}, "arena: the outline crosses itself"),
        ({"arena": SQUARE, "obstacles": [[[0, 0], [1, 1], [2, 2]]]}, "obstacle 1: the outline"),
        ({"arena": SQUARE, "obstacles": [[[0, 0], [1, 1], [0, 0]]]}, "obstacle 1: the outline"),
        ({"arena": SQUARE, "obstacles": SQUARE}, "obstacle 1 must have 3 to"),
        ({"arena": box(0, 0, 1000, 800)}, "metres, not millimetres"),
        ({"arena": SQUARE, "obstacles": [box(200, 200, 350, 350)]}, "metres, not millimetres"),
        ({"arena": box(0, 0, 0.06, 1)}, "no room for the robot"),
        ({"arena": box(0, 0, 1e-9, 1e-9)}, "no room for the robot"),
        ({"arena": SQUARE, "obstacles": [box(-1, -1, 2, 2)]}, "no room for the robot"),
        ({"arena": [[0, 0], [1, 0], [1, math.nan]]}, "must be a number"),
        ({"arena": SQUARE, "start": [0.5, 0.5]}, "must have 3 entries"),
        ({"arena": SQUARE, "obstacle": []}, "did you mean 'obstacles'"),
        ({"arena": SQUARE, "version": 3}, "newer"),
        ({"arena": SQUARE, "arena_reflectivity": [0.8, 0.3]}, "the lower number first"),
        ({"arena": SQUARE, "obstacle_reflectivity": [0.5]}, "one for each obstacle"),
        ({"arena": SQUARE, "obstacles": [DIVIDER] * 500}, "obstacles overlap than the limit"),
        ({"arena": SQUARE, "obstacles": POSTS}, "walls lie within sight"),
        ({"obstacles": [circle(1000)] * 201}, "the limit is 200000"),
        ({}, "no walls"),
    ],
)
@pytest.mark.parametrize("command", [("evaluate", "p.json", "--maze"), ("maze", "show")])
def test_a_broken_maze_gets_one_line(refusal, tmp_path, document, cause, command):
    save(tmp_path / "p.json", follower())
    save(tmp_path / "lab.json", document)
    line = refusal(*command, "lab.json")
    assert "lab.json" in line and cause in line
