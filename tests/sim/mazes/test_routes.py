"""Shortest paths for a round robot, and generated places."""

import math

import numpy as np
import pytest
import shapely
from scipy.sparse.csgraph import dijkstra

from pmbgnp.common.errors import InputError
from pmbgnp.sim.mazes.generated import SETS
from pmbgnp.sim.mazes.maze import load_maze, parse_maze
from pmbgnp.sim.mazes.places import in_turn
from pmbgnp.sim.mazes.routes import drivable_region, path_lengths
from tests.helpers import SQUARE, box

RADIUS = 0.037


def test_a_path_round_a_wall_is_two_tangents_and_an_arc():
    maze = parse_maze({"arena": SQUARE, "obstacles": [box(0.4999, 0, 0.5001, 0.6)]})
    ends = np.array([[0.2, 0.2], [0.8, 0.2], [0.3, 0.9]])
    round_it, straight = path_lengths(drivable_region(maze, RADIUS), ends[:1], ends[1:])[0]
    turn = math.atan2(0.4, 0.3) + math.asin(RADIUS / 0.5)
    assert round_it == pytest.approx(2 * (math.sqrt(0.25 - RADIUS**2) + RADIUS * turn), rel=2e-3)
    assert straight == pytest.approx(math.hypot(0.1, 0.7))


@pytest.mark.parametrize("name", ["clutter-3", "cells-3", "rotunda"])
def test_paths_are_as_short_as_those_between_all_corners_that_see_each_other(name):
    region = drivable_region(load_maze(name, 1.5), RADIUS)
    ends = np.random.default_rng(0).uniform(-1.5, 1.5, (80, 2))
    ends = ends[shapely.contains_xy(region, ends)][:8]
    points = np.vstack([ends, shapely.get_coordinates(region)])
    lines = shapely.linestrings(np.stack(np.broadcast_arrays(points[:, None], points), axis=2))
    shapely.prepare(roomy := region.buffer(1e-7))
    graph = shapely.length(lines) * shapely.covers(roomy, lines)
    expected = dijkstra(graph, indices=range(3))[:, 3 : len(ends)]
    assert path_lengths(region, ends[:3], ends[3:]) == pytest.approx(expected, abs=1e-4)


def test_the_region_is_the_one_round_the_start():
    walled = {"arena": SQUARE, "obstacles": [box(0.3, 0, 0.31, 0.95)]}
    assert drivable_region(parse_maze(walled), RADIUS).bounds[0] > 0.3
    assert drivable_region(parse_maze(walled | {"start": [0.1, 0.1, 0]}), RADIUS).bounds[2] < 0.3


def test_no_unseen_place_is_trained_on():
    names = [name for members in SETS.values() for name in members]
    assert len(set(names)) == len(names) and len(SETS["clutter"] + SETS["cells"]) == 200


@pytest.mark.parametrize("seed", range(1, 6))
def test_generated_places_leave_room_to_drive_everywhere(seed):
    clutter, cells = (load_maze(f"{kind}-{seed}", 1.5) for kind in ("clutter", "Cells"))
    rings = shapely.get_rings(clutter.space)
    assert np.sort(shapely.distance(rings[:, None], rings), axis=1)[:, 1].min() > 0.159
    middles = 0.15 + 0.3 * np.indices((5, 5)).reshape(2, -1)
    assert shapely.contains_xy(drivable_region(cells, RADIUS), *middles).all()
    assert load_maze(f"cells-{seed}", 3).space.area == pytest.approx(4 * cells.space.area)


def test_a_set_is_not_one_maze():
    with pytest.raises(InputError, match=r"set of places.*cells-1001"):
        load_maze("cells")


def test_places_take_equal_turns_whatever_their_size():
    assert "".join(in_turn(["abc", "x"])) == "axbxcx"
