"""Paths stay inside the panels in which they are drawn."""

from dataclasses import replace

import numpy as np
import pytest

from pmbgnp.api.policy import arguments
from pmbgnp.controllers.gnp_controller.runtime.policy import sensor_signals
from pmbgnp.controllers.gnp_controller.runtime.policy_file import parse_policy
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot, robot_names
from pmbgnp.evolution.runs.opening import task_of
from pmbgnp.figures.mazes import scale_bar, view
from pmbgnp.figures.paths import Tour, paths_figure
from pmbgnp.figures.styles import style_of
from pmbgnp.sim.mazes.maze import parse_maze
from pmbgnp.sim.robot.simulator import Programs
from tests.helpers import first_policy, follower, seeds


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
        for (maze,) in setup.places[:1]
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
    frames = np.rec.fromrecords(
        [[(0.5, 0.5, False, 0.0, True)] * 2], names="x,y,contact,reward,played"
    )
    tour = Tour(hall(1), "epuck_solidbox_two_arenas_r2022b (training)", frames)
    figure = paths_figure([tour] * 4)
    figure.draw_without_rendering()
    first, second = (axes.title for axes in figure.axes[:2])
    assert not first.get_window_extent().overlaps(second.get_window_extent())
    assert first.get_text().startswith("epuck") and first.get_text().endswith("(training)")


def test_arrows_point_the_way_that_the_robot_went():
    steps = [(0.5, y, False, 1.0, True) for y in np.linspace(0.9, 0.1)]
    frames = np.rec.fromrecords([steps], names="x,y,contact,reward,played")
    arrows = paths_figure([Tour(hall(1), "", frames)]).axes[0].collections[-1].get_paths()
    assert len(arrows) > 1 and all(each.vertices[:4, 1].argmin() == 0 for each in arrows)


def test_a_scale_is_a_round_length():
    assert [scale_bar(side)[1] for side in (0.3, 1.05, 4, 25)] == ["5 cm", "20 cm", "1 m", "5 m"]


def test_the_squares_drawn_are_those_that_were_paid_for():
    policy = first_policy("exploration")
    task = task_of(policy, "test", [arguments({"mazes": "clutter-2"})])
    frames = task.trials.simulator.trace(Programs.of(policy), seeds(1))[0, 0, 1:]
    entries = style_of(task).covered(task.trials.places[0][0], frames)[:, 0]
    assert len(entries) > 20 and entries.tolist() == np.flatnonzero(frames["reward"]).tolist()
