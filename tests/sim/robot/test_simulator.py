import math
from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from pmbgnp.controllers.gnp_controller.runtime.policy_file import parse_policy
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot
from pmbgnp.sim.mazes.maze import SHIPPED_MAZES, load_maze, parse_maze
from pmbgnp.sim.robot.conditions import PRESETS, Conditions
from pmbgnp.sim.robot.simulator import Programs, Simulator
from tests import reference
from tests.helpers import (
    KHEPERA,
    SQUARE,
    box,
    follower,
    joined,
    random_maze,
    random_policy,
    seeds,
    steady,
    trace,
)

NOISELESS = structs.replace(PRESETS["thesis"], start="near-wall", steps=120)
any_seed = st.integers(0, 2**32)


def pose(frame):
    return frame["x"], frame["y"], frame["heading"]


def beside_wall(gap):
    """The robot stands with a wall along its right, `gap` from sensor 5 along its ray."""
    y = 0.0245 + gap * math.sin(math.radians(85))
    return parse_maze({"arena": box(0, 0, 40, 1), "start": [0.5, y, 0]})


@pytest.mark.parametrize("name", SHIPPED_MAZES)
@pytest.mark.parametrize("robot_name", ["khepera1", "khepera2"])
def test_each_step_equals_the_reference(name, robot_name):
    maze, robot = load_maze(name), load_robot(robot_name)
    walls = reference.walls_of(maze)
    for document in follower(), steady(10, 9):
        for frames in trace(document, maze, NOISELESS, 2, robot):
            for before, after in zip(frames[::3], frames[1::3], strict=False):
                speeds = after["left"], after["right"]
                x, y, heading, contact = reference.move(robot, walls, *pose(before), *speeds)
                assert math.dist((x, y), pose(after)[:2]) < (1e-3 if contact else 1e-6)
                assert abs(math.remainder(heading - after["heading"], math.tau)) < 1e-5
                assert contact == after["contact"]
                expected = reference.clean_readings(robot, walls, *pose(after))
                assert after["readings"] == pytest.approx(expected, abs=0.5)
                earned = reference.reward(*speeds, after["readings"], contact)
                assert after["reward"] == pytest.approx(earned, abs=1e-6)


@given(st.floats(0, math.pi / 2), st.floats(0.04, 0.06), st.floats(-math.pi, math.pi))
def test_a_wide_beam_sees_a_corner_as_a_ray_sees_a_flat_wall(bearing, gap, heading):
    start = [0.5 + gap * math.cos(bearing), 0.5 + gap * math.sin(bearing), heading]
    maze = parse_maze({"arena": SQUARE, "obstacles": [box(0.2, 0.2, 0.5, 0.5)], "start": start})
    wide = structs.replace(PRESETS["thesis"], steps=1, harsh_share=1, wide_beam_share=1)
    flat = shapely.linestrings([[0, -1], [0, 1]])
    expected = reference.clean_readings(KHEPERA, flat, gap, 0, heading - bearing)
    assert trace(steady(0, 0), maze, wide)["readings"][0, 0] == pytest.approx(expected, abs=0.5)


def test_the_standard_trial_agrees_with_the_reference_on_average():
    maze, rng = load_maze("room"), np.random.default_rng(0)
    slow = [reference.standard_trial(follower(), KHEPERA, maze, rng, 60) for _ in range(200)]
    fast = trace(follower(), maze, Conditions(steps=60), 4000)["reward"][:, 1:].mean()
    assert fast > 0.3
    assert fast == pytest.approx(np.mean(slow), abs=3 * np.std(slow) / math.sqrt(len(slow)))


@given(any_seed)
def test_the_robot_stays_clear_of_walls_and_earns_nothing_by_contact(seed):
    rng = np.random.default_rng(seed)
    maze = random_maze(rng)
    for document in random_policy(rng), steady(10, 10), steady(-10, -9):
        frames = trace(document, maze, structs.replace(PRESETS["training"], steps=200), 12)
        assert shapely.contains_xy(maze.space, frames["x"], frames["y"]).all()
        gaps = shapely.distance(maze.space.boundary, shapely.points(frames["x"], frames["y"]))
        assert gaps.min() > KHEPERA.radius - 1e-6
        assert np.hypot(np.diff(frames["x"]), np.diff(frames["y"])).max() < 0.012
        assert frames["readings"].min() >= 0 and frames["readings"].max() <= 1023
        assert (frames["reward"][frames["contact"]] <= 0).all()
    assert frames["contact"].any()


@given(any_seed)
def test_the_controller_and_the_kernel_give_the_same_commands(seed):
    document = random_policy(np.random.default_rng(seed))
    policy = parse_policy(document)
    (frames,) = trace(document, "corridors")
    controller, plain = policy.controller(), reference.commands(document)
    next(plain)
    for readings, after in zip(frames["readings"].tolist(), frames[1:], strict=False):
        assert controller(readings) == plain.send(readings) == (after["left"], after["right"])


def test_pushing_into_a_thin_wall_that_the_rays_miss_earns_nothing():
    maze = {"arena": SQUARE, "obstacles": [box(0.3, 0.0535, 0.6, 0.0545)], "start": [0.2, 0.054, 0]}
    (frames,) = trace(
        steady(10, 10), parse_maze(maze), structs.replace(PRESETS["thesis"], steps=16)
    )
    strongest = frames["readings"].max(axis=1)
    assert frames["contact"][-1] and 100 < strongest[-1] < 1000
    assert (frames["reward"][1], frames["reward"][-1]) == (1, 0)


def test_a_robot_slides_along_a_wall():
    maze = parse_maze({"arena": SQUARE, "start": [0.1, 0.03, -math.pi / 3]})
    (frames,) = trace(steady(10, 10), maze, structs.replace(PRESETS["thesis"], steps=100))
    assert pose(frames[-1]) == pytest.approx((0.1 + 0.512 / 2, 0.0285, -math.pi / 3), abs=1e-4)


def test_a_trial_depends_only_on_its_program_and_seed():
    rng = np.random.default_rng(1)
    each = [Programs.of(parse_policy(random_policy(rng))) for _ in range(20)]
    programs = joined(each)
    mazes = [load_maze("room"), load_maze("rotunda")]
    one, three = (Simulator(KHEPERA, mazes, PRESETS["training"], 70, n) for n in (1, 3))
    together = one.run(programs, seeds(30))
    assert len(np.unique(together.outcomes["steps"])) > 10
    threaded = three.run(programs, seeds(30))
    assert (together.outcomes == threaded.outcomes).all()
    assert (together.visits == threaded.visits).all()
    rotunda = Simulator(KHEPERA, mazes[1:], PRESETS["training"], 70, 1)
    for program, outcomes in zip(each, together.outcomes, strict=True):
        assert (rotunda.run(program, seeds(30)[1::2]).outcomes == outcomes[1::2]).all()


def test_patience_ends_a_trial_and_branches_are_counted():
    simulator = Simulator(KHEPERA, [load_maze("room")], Conditions(), patience=70)
    outcomes, visits = simulator.run(Programs.of(parse_policy(steady(0, 0))), seeds(3))
    assert outcomes["steps"].tolist() == [[70, 70, 70]]
    assert visits.tolist() == [[[210, 0], [210, 0]]]


def test_starts_are_uniform_over_the_band_beside_the_walls():
    maze = parse_maze({"arena": SQUARE, "obstacles": [box(0.4, 0.4, 0.6, 0.6)]})
    starts = trace(steady(0, 0), maze, Conditions(steps=1), 20_000)[:, 0]
    points = shapely.points(starts["x"], starts["y"])
    gaps = shapely.distance(maze.space.boundary, points) - KHEPERA.radius
    assert (gaps.min(), gaps.max()) == pytest.approx((0.010, 0.040), abs=1e-4)
    island = 0.8 * 0.03 + math.pi * (0.0685**2 - 0.0385**2)
    outer = 0.923**2 - 0.863**2
    share = (shapely.distance(shapely.points(0.5, 0.5), points) < 0.3).mean()
    assert share == pytest.approx(island / (island + outer), abs=0.015)
    assert abs(np.exp(1j * starts["heading"]).mean()) < 0.03


def test_sensor_noise_has_the_stated_sizes():
    conditions = Conditions(start="fixed", steps=200)
    readings = trace(steady(0, 0), beside_wall(0.024), conditions, 2000)["readings"]
    side, idle = readings[..., 5], readings[..., 0]
    assert side.std(axis=1).mean() == pytest.approx(20, abs=0.3)
    # Scales of 0.85 and 1.15 turn 24 mm into 28.2 and 20.9 mm.
    assert (side.mean(1).min(), side.mean(1).max()) == pytest.approx((309, 858), abs=5)
    assert (idle.min(), idle.mean(), idle.max()) == pytest.approx((0, 7.5, 15), abs=0.05)
    assert abs(np.corrcoef(idle[:, 1:].ravel(), idle[:, :-1].ravel())[0, 1]) < 0.01
    assert abs(np.corrcoef(idle.ravel(), readings[..., 1].ravel())[0, 1]) < 0.01
    saturated = trace(steady(0, 0), beside_wall(0.01), conditions, 20)["readings"][..., 5]
    assert (saturated == 1023).all()


def test_wheel_noise_has_the_stated_sizes():
    open_floor = parse_maze({"arena": box(-2, -2, 2, 2), "start": [0, 0, 0]})
    frames = trace(steady(0, 10), open_floor, Conditions(start="fixed"), 1000)
    travel = np.diff(np.unwrap(frames["heading"])) * 0.053 / 0.00512
    gains = travel.mean(axis=1, keepdims=True)
    assert (gains.min(), gains.max()) == pytest.approx((0.97, 1.03), abs=0.004)
    assert (travel / gains).std() == pytest.approx(0.05 / math.sqrt(3), rel=0.02)


@pytest.mark.parametrize(("acceleration", "delay"), [(10, 0), (None, 0.02), (40, 0.05)])
def test_wheels_ramp_and_lag(acceleration, delay):
    robot = replace(KHEPERA, acceleration=acceleration, command_delay=delay)
    (frames,) = trace(steady(10, 10), beside_wall(0.3), PRESETS["thesis"], robot=robot)
    for step in 1, 2, 5, 30:
        time = np.linspace(0, step * 0.064, 100_001)
        speed = np.clip((time - delay) * (acceleration or 1e9), 0, 10) * 0.008
        assert frames["x"][step] - 0.5 == pytest.approx(np.trapezoid(speed, time), abs=3e-6)


def test_each_sensor_has_its_own_curve():
    linear = replace(KHEPERA.sensors[5], curve=((0, 1023), (0.1, 23)))
    robot = replace(KHEPERA, sensors=(*KHEPERA.sensors[:5], linear, *KHEPERA.sensors[6:]))
    (frames,) = trace(steady(0, 0), beside_wall(0.08), PRESETS["thesis"], robot=robot)
    assert frames["readings"][0] == pytest.approx([0, 0, 0, 0, 0, 223, 0, 0], abs=0.1)


def test_a_robot_may_leave_an_open_world():
    maze = parse_maze({"arena": None, "obstacles": [box(100, 200, 100.2, 200.2)]})
    frames = trace(steady(10, 10), maze, trials=50)
    assert frames["contact"].any()
    assert np.hypot(frames["x"] - 100, frames["y"] - 200).max() > 2.5
    assert frames["readings"][:, -1].max(axis=1).min() <= 15
