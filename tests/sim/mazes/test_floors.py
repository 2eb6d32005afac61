import math
import pickle

import numpy as np
import pytest
import shapely
from numpy.random import RandomState

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.curves import reading_at
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot
from pmbgnp.sim.mazes.maze import parse_maze
from pmbgnp.sim.mazes.tracks import rough_track, smooth_loop
from tests.helpers import SQUARE

ELBOW = {"line": [[0, 0], [1, 0], [1, 0.5]], "closed": False, "gaps": [[0.4, 0.44]]}


@pytest.mark.parametrize("scale", [0.5, 1, 3])
def test_a_drawn_floor_has_its_line_and_gaps_where_the_document_says(scale):
    maze = parse_maze({"floor": ELBOW, "scale": scale})
    floor, line = maze.floor, maze.floor.line
    on = [[0.2, 0.008], [0.397, 0], [0.443, -0.008], [1.005, -0.005], [1, 0.4]]
    off = [[0.2, 0.013], [0.403, 0], [0.437, 0.008], [0, 0.4], [0.5, 0.25], [-9, 9]]
    assert floor.shades_at(scale * np.array(on + off)).tolist() == [0] * 5 + [255] * 6
    inked = (1 - floor.shades / 255).sum() * floor.pixel**2
    assert inked == pytest.approx(scale**2 * (1.46 * 0.02 + math.pi * 1e-4), rel=0.005)
    assert line.points[[0, -1]].tolist() == [[0, 0], [scale, scale / 2]] and not line.closed
    assert (line.width, line.length) == pytest.approx((0.02 * scale, 1.5 * scale), rel=0.002)
    assert maze.enclosed and maze.clearance(0, 0) > 0.2 * scale
    assert parse_maze(maze.document) == pickle.loads(pickle.dumps(maze)) == maze


@pytest.mark.parametrize("make", [smooth_loop, rough_track])
def test_a_generated_track_keeps_clear_of_itself_and_of_the_walls(make):
    assert make(RandomState(0)) == make(RandomState(0)) != make(RandomState(1))
    for seed in range(12):
        maze = parse_maze(make(RandomState(seed)))
        line = maze.floor.line
        ring = shapely.linearrings(line.points)
        assert line.closed and 0.015 <= line.width <= 0.025
        assert ring.is_simple and ring.distance(maze.space.exterior) > 0.14
        assert len(ring.buffer(0.05).interiors) == 1
        steps = np.diff(line.points[::2] @ [1, 1j])
        sharpest = np.abs(np.angle(steps[2:] / steps[:-2], deg=True)).max()
        missing = (maze.floor.shades_at(line.points) > 128).sum()
        if make is smooth_loop:
            assert sharpest < 30 and not missing
        else:
            assert 35 < sharpest < 105 and missing


def test_an_e_puck_reads_a_generated_track_as_310_on_850():
    line = parse_maze(smooth_loop(RandomState(0))).floor.line
    curve = load_robot("e-puck").ground[1].curve
    readings = [reading_at(curve, shade / 255) for shade in (line.shade, line.floor_shade)]
    assert readings == pytest.approx([310, 850], abs=4)


def test_a_goal_inside_a_wall_is_kept_apart():
    maze = parse_maze({"arena": SQUARE, "goal": [2, 0.5], "scale": 2})
    assert maze.goal is None and maze.named_goal == parse_maze(maze.document).named_goal == (4, 1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"line": [[0, 0], [1000, 0]]}, "give metres"),
        ({"line": [[1, 1], [1, 1]]}, "must span 2 to"),
        ({"gaps": [[0.5, 0.4]]}, "in order along the line's 1.500 m"),
        ({"gaps": [[1.4, 1.6]]}, "in order"),
        ({"shade": 255}, "cannot be seen"),
        ({"closed": "no"}, "true or false"),
    ],
)
def test_a_broken_drawn_floor_is_refused(change, cause):
    with pytest.raises(InputError, match=f"floor: .*{cause}"):
        parse_maze({"floor": ELBOW | change})
