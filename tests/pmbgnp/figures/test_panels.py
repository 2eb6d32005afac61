"""Paths stay inside the panels in which they are drawn."""

from dataclasses import replace

import numpy as np
import pytest

from pmbgnp.controllers.gnp_controller.runtime.policy import sensor_signals
from pmbgnp.controllers.gnp_controller.runtime.policy_file import parse_policy
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot, robot_names
from pmbgnp.evolution.runs.opening import task_of
from pmbgnp.figures.mazes import Tour, paths_figure, view
from pmbgnp.sim.mazes.maze import parse_maze
from pmbgnp.sim.robot.simulator import Programs
from tests.helpers import follower, seeds


def frames_at(*points):
    return np.rec.fromrecords(points, names="x,y")


def hall(side):
    return parse_maze({"arena": [[0, 0], [side, 0], [side, side], [0, side]]})


@pytest.mark.parametrize("robot", robot_names())
def test_every_path_of_every_robot_is_in_its_panel(robot):
    policy, body = parse_policy(follower()), load_robot(robot)
    setup = task_of(replace(policy, inputs=sensor_signals(body), made_for=body), "test").trials
    tours = [
        Tour(
            maze,
            "",
            replace(setup, places=[(maze,)]).simulator.trace(Programs.of(policy), seeds(3))[0],
        )
        for (maze,) in setup.places
    ]
    for tour, axes in zip(tours, paths_figure(tours).axes, strict=True):
        for name, (low, high) in ("x", axes.get_xlim()), ("y", axes.get_ylim()):
            assert low < tour.trials[name].min() and tour.trials[name].max() < high


def test_the_view_closes_in_only_on_paths_that_keep_to_a_part_of_a_large_maze():
    assert view(hall(20), frames_at((1, 1), (2, 1))) == pytest.approx((0.75, 0.25, 1.5))
    assert view(hall(20), frames_at((1, 1), (15, 1))) == view(hall(20))
    assert view(hall(2), frames_at((1, 1), (1.1, 1))) == view(hall(2))


def test_the_view_follows_a_robot_that_has_left_its_maze():
    left, _, side = view(hall(1), frames_at((0.5, 0.5), (2, 0.5)))
    assert left < 0 and left + side > 2


def test_a_close_up_holds_the_walls_that_a_large_robot_follows():
    left, _, _ = view(hall(20), frames_at((0.6, 1), (5, 1)))
    assert left < 0


def test_a_long_title_fits_over_its_panel():
    frames = np.rec.fromrecords([[(0.5, 0.5, False, 0.0)] * 2], names="x,y,contact,reward")
    tour = Tour(hall(1), "epuck_solidbox_two_arenas_r2022b (training)", frames)
    figure = paths_figure([tour] * 4)
    figure.draw_without_rendering()
    first, second = (axes.title for axes in figure.axes[:2])
    assert not first.get_window_extent().overlaps(second.get_window_extent())
    assert first.get_text().startswith("epuck") and first.get_text().endswith("(training)")
