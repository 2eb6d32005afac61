"""Goals, lines and exploration on a simulated wire, and the odometry that they go by."""

import math

import numpy as np
import pytest

from pmbgnp.controllers.gnp_controller.runtime.odometry import Odometer
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot
from pmbgnp.controllers.khepera_serial.link import RobotError
from pmbgnp.sim.mazes.maze import load_maze, parse_maze
from pmbgnp.sim.robot.virtual_khepera import placed
from tests.controllers.test_serial_driver import once
from tests.first_policies import first_policy
from tests.helpers import box
from tests.serial_rig import Listener, Wire, in_maze, in_open_floor, run_on_wire, virtual

GOAL = -0.2, 0.3


def test_the_odometer_follows_an_arc_however_seldom_it_is_told():
    """The left wheel rolls round a circle of 0.1 m, for a quarter of a turn."""
    for calls in 1, 7:
        odometer = Odometer(0.05, (1, 2, math.pi / 2))
        for share in np.linspace(0, math.pi / 2, calls + 1):
            pose = odometer.follow(5 + 0.1 * share, -3 + 0.15 * share)
        assert pose == pytest.approx((1 - 0.125, 2 + 0.125, math.pi))


def drive_to_goal(robot, baud=38400):
    policy = first_policy("go-to-goal", robot.khepera.profile.name)
    steps = []
    tally = run_on_wire(Wire(robot, baud), policy, on_step=steps.append, goal=GOAL)
    *believed, _, _, _, distance = steps[-1].figures
    assert tally.gauge.arrived and robot.khepera.speeds == (0, 0)
    assert (
        distance < 1.1 * policy.arrival and math.dist(robot.khepera.body.pose[:2], believed) < 0.025
    )
    return tally


@pytest.mark.parametrize(
    ("model", "letter"), [("khepera1", "H"), ("khepera3", "R"), ("khepera4", "R")]
)
def test_each_model_stops_at_its_goal_by_its_own_counters_which_may_wrap(model, letter):
    robot = Listener(in_open_floor(model))
    robot.khepera.first_counts = -(2**31) + 9, 2**31 - 9
    tally = drive_to_goal(robot, 115200)
    assert {command[0] for command in robot.commands} == set("BNDE" + letter)
    assert robot.commands.count(letter) >= tally.steps and not tally.overruns + tally.faults


def test_a_slow_link_counts_less_often_and_keeps_the_pace():
    robot = Listener(in_open_floor())
    robot.khepera.first_counts = 10**9, -(10**9)
    tally = drive_to_goal(robot, 9600)
    assert robot.commands.count("H") < tally.steps / 3 and tally.overruns < tally.steps / 3


@pytest.mark.parametrize("reply", ["h,90000,1\r\n", "h,12\r\n", ""])
def test_a_bad_count_is_passed_over_and_three_end_the_run(reply):
    drive_to_goal(Listener(in_open_floor(), once("H", 30, lambda _: reply)))

    def ruin(listener, line, sound):
        return reply if line == "H" and len(listener.moves) > 5 else sound

    robot = Listener(in_open_floor(), ruin)
    with pytest.raises(RobotError, match="3 replies in a row to H"):
        drive_to_goal(robot)
    assert len(robot.moves) < 10 and robot.khepera.speeds == (0, 0)


def test_the_goal_counts_from_where_the_robot_stood_before_it_checked_its_sensors():
    robot = Listener(in_maze("khepera1", {"arena": box(-1, -0.045, 1, 1), "start": [0, 0, 0]}))
    drive_to_goal(robot)
    assert robot.moves[0] == "D,-5,5"


def test_counters_miss_the_trials_slip_and_stand_still_against_a_wall():
    errors, profile = [], load_robot("khepera1")
    maze = parse_maze({"arena": box(-0.6, -0.6, 0.6, 0.6), "start": [0, 0, 0]})
    for seed in range(25):
        body = placed(profile, maze, seed, wheel_size_spread=0).body
        body.drive(10, 10)
        body.advance(100 * profile.step_length)
        errors.append(body.pose[2] - np.diff(body.rolled)[0] / profile.track)
    slip_a_step = 0.05 / math.sqrt(3) * 10 * profile.speed_unit * profile.step_length
    assert np.std(errors) == pytest.approx(slip_a_step * math.sqrt(200) / profile.track, rel=0.35)
    facing_wall = virtual(maze=None)
    facing_wall.answer("D,10,10", 0)
    assert abs(sum(map(int, facing_wall.answer("H", 1).split(",")[1:]))) < 10


@pytest.mark.parametrize("model", ["khepera3", "khepera4"])
def test_a_line_is_followed_over_the_wire(model):
    robot = Listener(virtual(model, "loops-1"))
    policy, maze = (
        first_policy("line-following", model),
        load_maze("loops-1", load_robot(model).maze_scale),
    )
    tally = run_on_wire(Wire(robot, 115200), policy, duration=10)
    gaps = np.hypot(*(maze.floor.line.points - robot.khepera.body.pose[:2]).T)
    assert gaps.min() < policy.robot.radius < gaps[0] / 5
    assert tally.gauge.result.startswith("It followed the line at 0.") and "R" not in robot.commands
    bare = run_on_wire(Wire(in_open_floor(model).answer, 115200), policy, duration=4)
    assert bare.gauge.result == "It has lost the line, after 0.000 of top speed"


def test_exploration_counts_the_squares_that_it_enters():
    steps, policy = [], first_policy("exploration", "khepera1")
    run_on_wire(Wire(in_open_floor().answer), policy, duration=5, on_step=steps.append)
    x, y, _, squares = steps[-1].figures
    assert x == pytest.approx(0.4, abs=0.02) and squares == 7 + (abs(y) > 0.033)
