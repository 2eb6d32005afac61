"""The kernel's measures for going to a goal, exploring and following a line."""

import math

import numpy as np
import pytest
from msgspec import structs

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.derived import Derived
from pmbgnp.controllers.gnp_controller.runtime.policy_file import parse_policy
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot
from pmbgnp.sim.mazes.maze import load_maze, parse_maze
from pmbgnp.sim.robot.conditions import PRESETS, Conditions
from pmbgnp.sim.robot.jobs.exploring import Explore
from pmbgnp.sim.robot.jobs.goals import ReachGoal
from pmbgnp.sim.robot.jobs.lines import FollowLine
from pmbgnp.sim.robot.simulator import Programs, Simulator
from tests.helpers import SQUARE, box, seeds, steady

E_PUCK = load_robot("e-puck")
STEP = 10 * E_PUCK.speed_unit * E_PUCK.step_length
EXACT = PRESETS["thesis"]
GOAL = ReachGoal(0.05, 0.75)
HALL = {"arena": box(10, 20, 12, 21), "start": [10.15, 20.55, 0]}


def played(job, maze, speeds=(10, 10), conditions=EXACT, trials=1):
    """Give the fitness, the outcomes and the frames of a robot with steady wheels."""
    maze = parse_maze(maze) if isinstance(maze, dict) else maze
    simulator = Simulator(E_PUCK, [maze], conditions, threads=1, job=job)
    program = Programs.of(parse_policy(steady(*speeds)))
    outcomes = simulator.run(program, seeds(trials)).outcomes[0]
    frames = simulator.trace(program, seeds(trials))[0]
    return job.fitness(outcomes, conditions.steps), outcomes, frames


def test_a_straight_drive_arrives_with_a_perfect_path_and_ends_there():
    (spl,), (outcome,), (frames,) = played(GOAL, HALL | {"goal": [11.15, 20.55]})
    assert outcome["steps"] == math.ceil(0.95 / STEP) and outcome["par"] == pytest.approx(0.95)
    assert spl == pytest.approx(0.95 / (outcome["steps"] * STEP), abs=1e-4)
    assert outcome["reward"] / EXACT.steps == pytest.approx(0.5 + 0.5 * spl, abs=1e-4)
    assert frames["played"].sum() == outcome["steps"] + 1
    assert frames[["x", "goal_x"]][-1].item() == pytest.approx((11.1, 11.15), abs=STEP)


def test_passing_the_goal_by_is_no_arrival():
    (spl,), (outcome,), _ = played(GOAL, HALL | {"goal": [11.15, 20.61]})
    assert spl == 0 and 0.09 < outcome["reward"] / EXACT.steps < 0.1


def test_drawn_goals_are_far_from_their_starts_and_the_shortest_path_is_longer_still():
    _, outcomes, frames = played(GOAL, load_maze("cells-1", 1.5), (0, 0), Conditions(), 60)
    first = frames[:, 0]
    straight = np.hypot(first["goal_x"] - first["x"], first["goal_y"] - first["y"])
    assert straight.min() >= 0.75 and len(set(first["goal_x"])) > 20
    assert (outcomes["par"] >= straight - 0.0501).all() and (outcomes["par"] > straight + 0.3).any()


def test_odometry_misses_only_slip_and_the_wheels_size():
    def errors(job, **conditions):
        trial = structs.replace(EXACT, steps=100, **conditions)
        last = played(job, HALL | {"goal": [10.6, 20.1]}, conditions=trial, trials=200)[2][:, -1]
        return np.std(last["believed_heading"] - last["heading"])

    drifting, turn = ReachGoal(0.05, 0.75, 1), math.sqrt(2 / 3) * STEP / E_PUCK.track
    assert errors(GOAL, slip_spread=0.05) == 0 and errors(drifting, gain_spread=0.03) < 1e-5
    assert errors(drifting, slip_spread=0.05) == pytest.approx(0.05 * turn * 10, rel=0.15)
    assert errors(ReachGoal(0.05, 0.75, 1, 0.002)) == pytest.approx(0.002 * turn * 100, rel=0.15)


@pytest.mark.parametrize(
    ("changes", "steps", "cause"),
    [
        ({"obstacles": [box(11, 20.4, 11.2, 20.6)], "goal": [11.1, 20.5]}, 500, "inside a wall"),
        ({"obstacles": [box(11, 20, 11.1, 21)], "goal": [11.5, 20.5]}, 500, "walled off"),
        ({"obstacles": [box(11, 20, 11.1, 20.95)], "goal": [11.5, 20.5]}, 500, "wide enough"),
        ({"goal": [11.5, 20.5]}, 100, "in 100 steps"),
    ],
)
def test_a_goal_that_cannot_be_reached_is_refused(changes, steps, cause):
    with pytest.raises(InputError, match=cause):
        played(GOAL, HALL | changes, conditions=structs.replace(EXACT, steps=steps))


def test_the_kernel_derives_what_the_controller_does():
    derived = (
        Derived("bearing", "goal_bearing"),
        Derived("distance", "goal_distance"),
        Derived("least", "lowest", (9,), (1.0,)),
        Derived("chance", "random"),
    )
    episodes = Simulator(E_PUCK, [load_maze("clutter-1", 1.5)], Conditions(), job=GOAL).episodes(
        seeds(1), derived=derived
    )
    before = [each.first_value for each in derived]
    for _ in range(60):
        (frame,), values = episodes.frames(), [0.0] * 8
        way = complex(frame["goal_x"] - frame["x"], frame["goal_y"] - frame["y"])
        way *= np.exp(-1j * frame["heading"])
        for each, old in zip(derived, before, strict=True):
            values.append(each.value(values, old, (way.real, way.imag)))
        before = values[8:]
        assert episodes.inputs[0, 8:] == pytest.approx(before, abs=1e-3)
        episodes.step(np.array([[10, -2]], np.float32))


def test_coverage_is_the_share_of_squares_that_the_centre_entered():
    room = {"arena": SQUARE, "obstacles": [box(0.39, 0.39, 0.61, 0.61)]}
    trial = Conditions(steps=150, open_share=1)
    covered, outcomes, frames = played(Explore(0.1), room, (10, 9), trial, 150)  # lanes are reused
    assert set(outcomes["par"]) == {96}
    for share, steps in zip(covered, frames[:, 1:], strict=True):
        clear = steps[~steps["contact"]]
        squares = {(x // 0.1, y // 0.1) for x, y in clear[["x", "y"]].tolist()}
        assert share == pytest.approx(len(squares) / 96, abs=1e-5)


def track(points, closed):
    return {"floor": {"line": np.asarray(points).tolist(), "closed": closed, "width": 0.02}}


def test_progress_round_a_circle_is_the_speed_along_it():
    radius = E_PUCK.track / 2 * 18 / 2
    circle = radius * np.exp(2j * np.pi * np.arange(200) / 200)
    loop = track(circle[:, None].view(float), True) | {"start": [radius, 0, math.pi / 2]}
    (pace,), (outcome,), (frames,) = played(FollowLine(), loop, (8, 10))  # more than two laps
    assert pace == pytest.approx(0.9, abs=0.005) and outcome["succeeded"]
    assert np.median(frames["readings"][:, 9]) == pytest.approx(310, abs=15)
    (pace,), (outcome,), (frames,) = played(FollowLine(), loop)
    assert pace < 0.05 and not outcome["succeeded"] and outcome["steps"] < 30
    assert frames["readings"][outcome["steps"], 8:] == pytest.approx([850] * 3, abs=10)


def test_the_end_of_an_open_line_ends_a_trial_at_its_pace():
    line = track([[0, 0], [1, 0]], False) | {"start": [0.9, 0, math.pi]}
    (pace,), (outcome,), _ = played(FollowLine(), line, (5, 5))
    assert pace == pytest.approx(0.5, abs=0.01) and outcome["succeeded"] and outcome["steps"] < 230


def test_ground_sensors_read_the_pixel_under_them():
    maze = load_maze("tracks-2", 1.5)
    _, _, frames = played(
        FollowLine(), maze, (10, 7), structs.replace(EXACT, start="near-wall"), 30
    )
    frames = frames[frames["played"]]
    for sensor, readings in zip(E_PUCK.ground, frames["readings"].T[8:], strict=True):
        spots = complex(sensor.x, sensor.y) * np.exp(1j * frames["heading"])
        shades = maze.floor.shades_at(np.c_[frames["x"] + spots.real, frames["y"] + spots.imag])
        expected = np.interp(shades / 255, *np.transpose(sensor.curve))
        assert np.mean(np.abs(readings - expected) < 0.01) > 0.99 and np.ptp(expected) > 500
