"""A sensor that reads high with nothing in view ends the run, and a real wall does not."""

import math
from dataclasses import replace

import numpy as np
import pytest

from pmbgnp.controllers.gnp_controller.runtime.policy_file import parse_policy
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot
from pmbgnp.controllers.khepera_serial.link import RobotError
from pmbgnp.controllers.khepera_serial.signals import StopRequest
from pmbgnp.khepera.calibration import calibrated, survey
from pmbgnp.sim.mazes.maze import SHIPPED_MAZES
from tests.helpers import KHEPERA, follower, steady
from tests.serial_rig import (
    Listener,
    Wire,
    in_maze,
    in_open_floor,
    like_the_khepera_2_logs,
    on_wire,
    run_on_wire,
    virtual,
)


def idling_at(level, index, profile=KHEPERA):
    sensors = list(profile.sensors)
    curve = sensors[index].raw_curve or sensors[index].curve
    (_, top), (_, idle) = curve[0], curve[-1]
    raised = tuple((at, level + (raw - idle) * (top - level) / (top - idle)) for at, raw in curve)
    sensors[index] = replace(sensors[index], raw_curve=raised)
    return replace(profile, sensors=tuple(sensors))


def names(index):
    name = load_robot("khepera1").sensors[index].name
    return rf"^sensor {index} \({name}\) stayed high.*pmbgnp khepera calibrate"


def circle(radius):
    return [[radius * math.cos(at), radius * math.sin(at)] for at in np.arange(48) * math.tau / 48]


def box(length, width):
    return [[0, 0], [length, 0], [length, width], [0, width]]


@pytest.mark.parametrize("level", [90, 165, 500, 1010])
@pytest.mark.parametrize("index", range(8))
def test_a_high_sensor_is_named_before_anything_is_scored(index, level):
    truth, steps = idling_at(level, index), []
    for khepera in in_open_floor(truth), virtual(truth), virtual(truth, maze=None):
        with pytest.raises(RobotError, match=names(index)):
            run_on_wire(Wire(khepera.answer), on_step=steps.append)
        assert khepera.speeds == (0, 0) and not steps


@pytest.mark.parametrize(
    ("model", "level"), [("khepera2", 150), ("khepera3", 600), ("khepera4", 250)]
)
def test_a_high_sensor_on_the_other_models(model, level):
    khepera = in_open_floor(idling_at(level, 5, load_robot(model)))
    with pytest.raises(RobotError, match=names(5)):
        run_on_wire(Wire(khepera.answer, 115200), parse_policy(follower() | {"robot": model}))


def test_a_khepera_2_is_stopped_for_its_published_idle_levels_and_not_for_a_wall_behind():
    policy = parse_policy(steady(5, 5) | {"robot": "khepera2"})
    with pytest.raises(RobotError, match=names(7)):
        run_on_wire(Wire(in_open_floor(like_the_khepera_2_logs()).answer), policy)
    backed_up = in_maze("khepera2", {"arena": box(1, 1), "start": [0.04, 0.5, 0]})
    assert run_on_wire(Wire(backed_up.answer), policy, duration=1).steps == 16


def test_a_low_idle_level_matters_only_to_a_policy_that_tests_for_it():
    truth, wary = idling_at(50, 3), follower()
    assert run_on_wire(Wire(in_open_floor(truth).answer), parse_policy(wary), duration=2).steps
    wary["nodes"][0]["threshold"] = 45
    with pytest.raises(RobotError, match=names(3)):
        run_on_wire(Wire(in_open_floor(truth).answer), parse_policy(wary))


def test_a_sensor_that_goes_high_during_the_run_ends_the_spinning():
    khepera = in_open_floor()
    wire = Wire(khepera.answer)

    def dazzle(step):
        khepera.profile = idling_at(400, 3) if step.time > 10 else KHEPERA

    with pytest.raises(RobotError, match=names(3)):
        run_on_wire(wire, on_step=dazzle)
    assert 10 < wire.now < 20 and khepera.speeds == (0, 0)


def test_once_calibrated_the_robot_follows_walls():
    truth = idling_at(165, 3)
    with on_wire(Wire(virtual(truth, maze=None).answer)) as robot:
        found = survey(robot, KHEPERA, StopRequest(), lambda _: None)
    profile = calibrated(KHEPERA, found, "mine", 1023)
    assert run_on_wire(Wire(virtual(truth).answer), profile=profile).gauge.fitness > 0.6


HEALTHY = {
    "long wall": {"arena": box(6, 1), "start": [0.1, 0.05, 0]},
    "long corridor": {"arena": box(6, 0.1), "start": [0.1, 0.05, 0]},
    "dead ends": {"arena": box(0.25, 0.1), "start": [0.05, 0.05, math.pi]},
    "corner": {"arena": box(1, 1), "start": [0.03, 0.03, -2.356]},
    "round arena": {"arena": circle(0.15), "start": [0, -0.1, 0]},
    "post": {"arena": circle(1), "obstacles": [circle(0.02)], "start": [0, 0.07, 0]},
}


@pytest.mark.parametrize("place", [*HEALTHY, *SHIPPED_MAZES])
def test_a_healthy_robot_is_never_stopped(place):
    khepera = in_maze(KHEPERA, HEALTHY[place]) if place in HEALTHY else virtual(maze=place)
    tally = run_on_wire(Wire(khepera.answer), duration=64)
    assert tally.steps == 1000 and tally.gauge.fitness > 0.1


def test_a_healthy_robot_may_spin_in_a_corner():
    wire = Wire(in_maze(KHEPERA, HEALTHY["corner"]).answer)
    assert run_on_wire(wire, parse_policy(steady(10, -10))).steps == 500


@pytest.mark.parametrize("lag", [{}, {"acceleration": 10}])
@pytest.mark.parametrize("max_speed", [2, 10])
def test_the_check_leaves_the_robot_as_it_stood(lag, max_speed):
    profile = replace(KHEPERA, **lag)
    robot = Listener(virtual(profile))
    before = robot.khepera.body.pose
    run_on_wire(Wire(robot), parse_policy(steady(0, 0)), profile, 0.1, max_speed)
    speed = min(5, max_speed)
    assert set(robot.moves) == {f"D,-{speed},{speed}", f"D,{speed},-{speed}"}
    assert robot.khepera.body.pose[:2] == pytest.approx(before[:2], abs=0.001)
    assert robot.khepera.body.pose[2] == pytest.approx(before[2], abs=0.05)


def test_with_nothing_in_view_there_is_no_turn():
    robot = Listener(in_open_floor())
    run_on_wire(Wire(robot), parse_policy(steady(7, 7)), duration=0.1)
    assert set(robot.moves) == {"D,7,7"}
