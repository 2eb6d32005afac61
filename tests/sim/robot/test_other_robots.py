"""Robots other than the Khepera I, richer graphs, bands, sides and the walls' finish."""

import math
from dataclasses import replace

import numpy as np
import pytest
import shapely
from msgspec import structs
from scipy import stats

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime import reward
from pmbgnp.controllers.gnp_controller.runtime.policy_file import parse_policy
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot, robot_names
from pmbgnp.evolution.tasks.robots.wall_following import WallSettings
from pmbgnp.sim.mazes.maze import SHIPPED_MAZES, load_maze, parse_maze
from pmbgnp.sim.robot.conditions import PRESETS, Conditions
from pmbgnp.sim.robot.jobs.own import OwnReward
from pmbgnp.sim.robot.jobs.walls import FollowWalls
from pmbgnp.sim.robot.scene import scene_of
from pmbgnp.sim.robot.simulator import Programs, Simulator
from tests import reference
from tests.helpers import (
    KHEPERA,
    box,
    follower,
    joined,
    painted,
    random_robot_policy,
    ring_robot,
    seeds,
    steady,
    trace,
)

E_PUCK = load_robot("e-puck")
NEW = ["e-puck", "thymio2", "pioneer3dx", "webots-khepera3", "webots-khepera4"]
ROBOTS = [*map(load_robot, NEW), ring_robot(1), ring_robot(32), KHEPERA]
each_robot = pytest.mark.parametrize("robot", ROBOTS, ids=lambda robot: robot.name)
NOISELESS = structs.replace(PRESETS["thesis"], start="near-wall", steps=60)


def at_rest(robot, maze, trials=1, **changes):
    conditions = Conditions(**{"start": "fixed", "steps": 1} | changes)
    return trace(steady(0, 0), maze, conditions, trials, robot)["readings"]


def e_puck_beside(gap):
    """A wall is `gap` from ps2, along its ray."""
    return parse_maze({"arena": box(0, 0, 1, 1), "start": [0.5, 0.031 + gap * math.cos(0.16), 0]})


@each_robot
@pytest.mark.parametrize(("name", "side"), [("angles", "either"), ("harbour", "left")])
def test_each_step_equals_the_reference(robot, name, side):
    maze = painted(load_maze(name, robot.maze_scale), spread=0)
    walls, faces = reference.walls_of(maze), shapely.linestrings(maze.walls().reshape(-1, 2, 2))

    def finish_at(point):
        face = shapely.distance(faces, shapely.points(point.real, point.imag)).argmin()
        return maze.reflectivity()[face, 0]

    robot = replace(robot, acceleration=None)
    spans = np.array([sensor.high - sensor.low for sensor in robot.sensors])
    trials = trace(steady(10, 9), maze, NOISELESS, 6, robot, FollowWalls(side=side))
    assert trials["reward"].any() and trials["contact"].any()
    for before, after in zip(trials[:, :-1:6].flat, trials[:, 1::6].flat, strict=True):
        was, pose = (frame[["x", "y", "heading"]].item() for frame in (before, after))
        x, y, _, contact = reference.move(robot, walls, *was, 10, 9)
        assert math.dist((x, y), pose[:2]) < robot.radius * (0.03 if contact else 1e-4)
        assert contact == after["contact"]
        expected = reference.clean_readings(robot, walls, *pose, finish_at=finish_at)
        assert after["readings"] / spans == pytest.approx(expected / spans, abs=1e-3)
        gap, wall_side = reference.nearest_wall(robot, walls, *pose)
        along = robot.band and robot.band[0] <= gap <= robot.band[1]
        along = along if side in ("either", wall_side) else False
        earned = reference.reward(10, 9, after["readings"], contact, along)
        assert after["reward"] == pytest.approx(earned, abs=1e-6)
        wall = reward.nearest_wall(maze.walls(), pose, robot.radius)
        situation = max(after["readings"]), contact, reward.band_of(robot.band, side), wall
        assert reward.reward(10, 9, *situation) == pytest.approx(earned)


@each_robot
def test_the_controller_and_the_kernel_give_the_same_commands(robot):
    rng = np.random.default_rng(0)
    policies = [parse_policy(random_robot_policy(rng, robot)) for _ in range(30)]
    conditions = structs.replace(PRESETS["training"], steps=30)
    simulator = Simulator(robot, [load_maze("room", robot.maze_scale)], conditions, threads=1)
    traces = simulator.trace(joined(map(Programs.of, policies)), seeds(3))  # lanes are used again
    for policy, trials in zip(policies, traces, strict=True):
        for frames in trials:
            commands = map(policy.controller(), frames["readings"][:-1].tolist())
            assert list(commands) == frames[["left", "right"]][1:].tolist()


def test_episodes_give_the_derived_inputs():
    policy = parse_policy(random_robot_policy(np.random.default_rng(0), E_PUCK))
    simulator = Simulator(E_PUCK, [load_maze("room", 1.5)], Conditions())
    episodes, before = simulator.episodes(seeds(1), derived=policy.derived), [0] * 5
    for _ in range(40):
        values = episodes.inputs[0].tolist()
        expected = [
            each.value(values, old, (0, 0))
            for each, old in zip(policy.derived, before, strict=True)
        ]
        assert values[8:] == pytest.approx(expected, abs=1e-3)
        before = expected
        episodes.step(np.array([[10, 5]], np.float32))


def test_a_policy_that_reads_more_sensors_than_there_are_is_refused():
    with pytest.raises(InputError, match="more sensors than ring2's 2"):
        trace(follower(), robot=ring_robot(2))


def test_the_standard_trial_has_exactly_the_noise_of_webots():
    readings = at_rest(E_PUCK, e_puck_beside(0.035), 400, steps=499).reshape(-1, 8)
    for sensor, mean, noise in (2, 196.48, 0.0264), (5, 67.19, 0.04897):
        draws = (readings[:, sensor] / mean - 1) / noise
        assert stats.kstest(draws, "norm").statistic < 0.007
        assert draws.std() == pytest.approx(1, abs=0.01)
        assert np.mean(abs(draws) > 3) == pytest.approx(0.0027, rel=0.2)


def test_conditions_in_counts_carry_over_to_another_scale():
    maze = e_puck_beside(0.3)
    assert at_rest(E_PUCK, maze, 2000, sensor_noise=60).std() == pytest.approx(9.87, rel=0.02)
    idle = at_rest(E_PUCK, maze, 2000, sensor_noise=0, idle_level=15 + 1023 / 7)
    assert (idle.min(), idle.max()) == pytest.approx((67.19, 104.09), abs=0.01)  # 70 to 60 mm
    assert (at_rest(E_PUCK, maze, spike_share=1) == 4095).all()
    rising = ring_robot(4)
    assert at_rest(rising, maze, spike_share=1)[0, 0].tolist() == pytest.approx(
        [990, 0.02, -5, 1023]
    )
    plain = at_rest(rising, maze, 4000, idle_level=0)[..., 2]
    assert plain.std() == pytest.approx(35 * 20 / 1023, rel=0.03)


def test_no_two_sensors_share_a_random_number():
    one = ring_robot(4).sensors[3]
    robot = replace(KHEPERA, sensors=(replace(one, x=0, y=0, heading=-1),) * 32)
    quiet = {"sensor_noise": 0, "idle_level": 0, "scale_spread": 0, "harsh_share": 1}
    sources = {"scale_spread": 0.1}, {"mounting_error": 0.2}, {"extra_idle": 1023}
    steps = [{"sensor_noise": 20}]
    runs = [
        at_rest(robot, e_puck_beside(0.02), 2000, **quiet | each) for each in (*sources, *steps)
    ]
    draws = np.hstack([*(run[:, 0] for run in runs[:2]), runs[3][:, 0], runs[3][:, 1]])
    assert abs(np.corrcoef(draws.T) - np.eye(128)).max() < 0.12
    assert abs(np.corrcoef(runs[2][:, 0].T, draws.T)[:32] - np.eye(32, 160)).max() < 0.12


def test_a_trial_draws_its_walls_finish_for_infra_red_alone():
    maze = parse_maze({"arena": box(0, 0, 0.1, 0.1), "start": [0.05, 0.05, 0]})
    dull = replace(maze, _reflectivity=np.tile([0.5, 0.75], (4, 1)))
    quiet = {"sensor_noise": 0, "idle_level": 0, "scale_spread": 0}
    bright, dim = (at_rest(ring_robot(4), each, 2000, **quiet)[:, 0] for each in (maze, dull))
    factors = 0.03 / (0.08 * (1 - dim[:, 3] / 1023))
    assert stats.kstest(factors, "uniform", (0.5, 0.25)).statistic < 0.04
    assert (dim[:, 1:3] == bright[:, 1:3]).all()
    fixed = trace(steady(0, 0), dull, PRESETS["thesis"], 3, ring_robot(4))["readings"][..., 3]
    assert fixed == pytest.approx(1023 * (1 - 0.03 / 0.625 / 0.08), abs=0.01)


@pytest.mark.parametrize("name", ["khepera1", "webots-khepera1", "e-puck", "pioneer3dx"])
def test_only_real_infra_red_has_wide_beams(name):
    robot = load_robot(name)
    maze, values = load_maze("islands", robot.maze_scale), {"start": "near-wall", "harsh_share": 1}
    narrow, wide = (at_rest(robot, maze, 300, wide_beam_share=s, **values) for s in (0, 1))
    assert (narrow != wide).any() == (name == "khepera1")


@pytest.mark.parametrize(
    ("changes", "earned"),
    [
        ({}, 0),
        ({"band": (0.1, 0.3)}, 1),
        ({"band": (0.1, 0.3), "side": "right"}, 1),
        ({"band": (0.1, 0.3), "side": "left"}, 0),
        ({"band": (0.21, 0.3)}, 0),
    ],
)
def test_a_band_may_lie_beyond_the_sensors_reach(changes, earned):
    conditions = structs.replace(PRESETS["thesis"], steps=3)
    frames = trace(steady(10, 10), e_puck_beside(0.2), conditions, job=FollowWalls(**changes))
    assert frames["reward"][0, 1:].tolist() == [earned] * 3 and not conditions.noisy


@pytest.mark.parametrize("band", [(0.1,), (0.2, 0.1), (-1, 0.1), (5, 65)])
def test_an_impossible_band_is_refused(band):
    with pytest.raises(InputError, match="band"):
        WallSettings(preset="standard", band=band)


@pytest.mark.parametrize("name", NEW)
def test_standard_starts_fill_the_robots_own_band(name):
    robot = load_robot(name)
    maze = load_maze("room", robot.maze_scale)
    starts = Simulator(robot, [maze], Conditions(steps=1)).starts(seeds(2000))
    gaps = maze.space.boundary.distance(shapely.points(starts["x"], starts["y"])) - robot.radius
    assert robot.band[0] < gaps.min() < 0.3 * robot.radius
    assert gaps.max() == pytest.approx(robot.band[1], rel=0.01)


@pytest.mark.parametrize("name", robot_names())
def test_every_robot_fits_the_start_of_every_shipped_maze(name):
    robot = load_robot(name)
    mazes = [load_maze(each, robot.maze_scale) for each in SHIPPED_MAZES]
    assert all(maze.clearance(*maze.start[:2]) > robot.radius for maze in mazes)


def test_a_users_reward_gets_every_reading():
    def own(left, right, readings, contact):
        return (readings[15] - readings[9]) / len(readings) + left * (max(readings) > 500)

    robot = load_robot("pioneer3dx")
    compiled = OwnReward(FollowWalls(), own, robot)
    simulator = Simulator(robot, [load_maze("room", 10)], NOISELESS, job=compiled)
    frames = simulator.trace(Programs.of(parse_policy(steady(5, 4))), seeds(3))[0, :, 1:].ravel()
    expected = [own(5, 4, frame["readings"], False) for frame in frames]
    assert compiled.in_own_units(frames["reward"]) == pytest.approx(expected, abs=1e-3)
    probed = OwnReward(
        FollowWalls(), lambda left, right, readings, contact: readings[0], E_PUCK
    ).samples
    assert 67.19 < min(probed) < 75 and 4000 < max(probed) < 4095


def test_empty_floor_takes_almost_no_memory():
    hall = parse_maze({"arena": box(0, 0, 50, 50)})
    floors = scene_of(KHEPERA, [hall], PRESETS["thesis"], 1).floors
    assert sum(array.nbytes for array in floors) < 2_000_000


def test_no_kind_of_sensor_sees_an_unseen_wall():
    document = {"arena": box(0, 0, 0.1, 0.1), "start": [0.05, 0.05, 0]}
    mazes = (
        document,
        document | {"arena_reflectivity": 0.01},
        document | {"arena": box(-1, -1, 1, 1)},
    )
    seen, unseen, absent = (at_rest(ring_robot(4), parse_maze(each), 1)[0, 0] for each in mazes)
    assert (unseen == absent).all() and (seen != absent).all()
