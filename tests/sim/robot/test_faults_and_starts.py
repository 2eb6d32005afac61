"""Open-floor starts, the share of the wall, faults, and a reward of one's own."""

import json
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
import shapely
from msgspec import structs

from pmbgnp.bundle import EXAMPLE_POLICY
from pmbgnp.controllers.gnp_controller.runtime.policy_file import load_policy, parse_policy
from pmbgnp.sim.mazes.maze import load_maze, parse_maze
from pmbgnp.sim.robot.conditions import PRESETS
from pmbgnp.sim.robot.coverage import followed_share
from pmbgnp.sim.robot.records import FRAME
from pmbgnp.sim.robot.simulator import Programs, Simulator
from tests.helpers import (
    KHEPERA,
    SQUARE,
    box,
    follower,
    new_search,
    save,
    seeds,
    steady,
    trace,
)


def test_open_floor_starts_are_uniform_over_where_the_robot_fits():
    maze = load_maze("islands")
    conditions = structs.replace(PRESETS["open-floor"], steps=1)
    starts = Simulator(KHEPERA, [maze], conditions).starts(seeds(4000))
    gaps = shapely.distance(shapely.points(starts["x"], starts["y"]), maze.space.boundary)
    areas = [maze.space.buffer(-KHEPERA.radius - gap).area for gap in (0.01, 0.08)]
    assert gaps.min() > KHEPERA.radius + 0.0099
    assert np.mean(gaps > KHEPERA.radius + 0.08) == pytest.approx(areas[1] / areas[0], abs=0.03)


def test_the_shipped_policy_finds_a_wall_from_anywhere_in_a_hall():
    hall, policy = parse_maze({"arena": box(0, 0, 2, 2)}), load_policy(EXAMPLE_POLICY)
    conditions = structs.replace(PRESETS["open-floor"], steps=1000)
    outcomes = Simulator(KHEPERA, [hall], conditions).run(Programs.of(policy), seeds(500)).outcomes
    assert len(policy.nodes) <= 20 and np.mean(outcomes["reward"] > 200) > 0.99


def test_shuttling_along_one_wall_follows_little_of_it():
    maze, frames = parse_maze({"arena": SQUARE}), np.zeros((1, 400), FRAME)
    frames["y"], frames["reward"] = 0.05, 1
    frames["x"] = 0.3 + 0.4 * np.abs(np.linspace(0, 8, 400) % 2 - 1)
    assert followed_share(maze, frames) == pytest.approx(0.1, abs=0.01)
    frames["reward"] = 0
    assert followed_share(maze, frames) == 0
    assert followed_share(maze, trace(follower(), maze, trials=8)) > 0.25


def test_a_trial_has_more_patience_before_its_first_reward():
    task = new_search(patience=20, search_steps=30, mazes=["room"]).task
    steps = task._training.simulator.run(
        Programs.of(parse_policy(steady(10, 10))), seeds(200)
    ).outcomes
    assert set(steps["steps"][steps["reward"] == 0]) == {50} and steps["steps"].min() < 30


def test_spikes_come_at_their_rate():
    conditions = structs.replace(PRESETS["standard"], spike_share=0.03)
    readings = [
        trace(steady(0, 0), conditions=c, trials=8)["readings"]
        for c in (conditions, PRESETS["standard"])
    ]
    changed = readings[0] != readings[1]
    assert (readings[0][changed] == 1023).all()
    assert changed[readings[1] < 1023].mean() == pytest.approx(0.03, abs=0.004)


def test_faults_are_plotted_and_each_starts_from_the_sound_robot(cli):
    save(Path("p.json"), follower())
    flags = "--maze=room", "--trials=200", "--faults=f.png", "--json"
    result = json.loads(cli("evaluate", "p.json", *flags).out)
    faults = {name: fault["fitness"] for name, fault in result["faults"].items()}
    dead = faults.pop("a dead sensor")
    (sound,) = {levels[0] for levels in faults.values()}
    assert sound == pytest.approx(result["fitness"], abs=0.05) and Path("f.png").exists()
    assert all(levels[-1] != sound for levels in faults.values())
    assert max(dead[5], faults["darker walls"][-1], faults["spikes"][-1]) < sound - 0.03
    assert dead[7] == pytest.approx(sound, abs=0.03)  # this policy never looks behind


def test_a_reward_of_ones_own_is_what_trials_earn(cli, refusal, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("avoidance.py").write_text(
        "def reward(left, right, readings, contact):\n"
        "    fast, straight = (left + right) / 20, 1 - (abs(left - right) / 20) ** 0.5\n"
        "    return 0.0 if contact else fast * straight * (1 - max(readings) / 1023)\n"
    )
    reward = runpy.run_path("avoidance.py")["reward"]
    path = save(Path("p.json"), follower())
    values = {"preset": "standard", "mazes": ["room"], "from_policy": str(path)}
    task = new_search(reward="avoidance:reward", **values).task
    expected = [
        np.mean([reward(f["left"], f["right"], f["readings"], f["contact"]) for f in frames[1:]])
        for frames in trace(follower(), trials=3)
    ]
    scores = task.score(task.given_graph, seeds(3)).fitness[0]
    assert task.in_own_units(scores) == pytest.approx(expected, abs=1e-4)
    flags = "--set=reward=avoidance:reward", "--maze=room"
    assert cli("evolve", *flags, "--evaluations=60000", "--out=a").status == 0
    assert "add --set reward=avoidance:reward" in refusal("evaluate", "a")
    own, walls = (
        json.loads(cli("evaluate", "a", flags[1], each, "--json").out)
        for each in (flags[0], "--set=reward=")
    )
    assert own["fitness"] > 0.6 > 0.3 > walls["fitness"]
    Path("avoidance.py").write_text("def reward(left, right): return left")
    assert "must take (step), or (left, right, readings, contact)" in refusal("evolve", *flags)
    assert (
        cli("resume", "a", "--evaluations=61000", flags[0]).status == 0
    )  # from the run's own copy


def test_corner_starts_would_drive_into_an_outer_corner():
    maze = parse_maze({"arena": box(-1, -1, 2, 2), "obstacles": [box(0.4, 0.4, 0.6, 0.6)]})
    conditions = structs.replace(PRESETS["thesis"], start="near-wall", corner_share=1, steps=30)
    frames = trace(steady(10, 10), maze, conditions, 300)
    gaps = shapely.distance(
        shapely.points(frames["x"][:, 0], frames["y"][:, 0]), maze.space.boundary
    )
    assert frames["contact"].any(axis=1).all() and gaps.min() > KHEPERA.radius + 0.0099


@pytest.mark.parametrize(("headway", "steps"), [(0, 500), (4, 111)])
def test_circling_inside_the_band_does_not_renew_the_patience(headway, steps):
    values = {"preset": "standard", "band": [0.001, 1], "patience": 110, "headway": headway}
    simulator = new_search(mazes="room", **values).task._training.simulator
    outcomes = simulator.run(Programs.of(parse_policy(steady(10, -5))), seeds(20)).outcomes
    assert np.median(outcomes["steps"]) == steps


def test_long_steps_leave_no_gaps_in_the_wall_that_is_followed():
    frames = np.zeros((1, 200), FRAME)
    frames["x"], frames["y"], frames["reward"] = 1 + 0.04 * np.arange(200), 0.4, 1
    assert followed_share(parse_maze({"arena": box(0, 0, 10, 10)}), frames) == pytest.approx(
        0.2, abs=0.003
    )
