"""What is paid for, and that its scale and offset change nothing."""

from dataclasses import replace

import numpy as np
import pytest

import pmbgnp
from pmbgnp.api.policy import arguments
from pmbgnp.evolution.runs.settings import resolve
from pmbgnp.sim.mazes.maze import parse_maze
from pmbgnp.sim.robot.conditions import PRESETS
from pmbgnp.sim.robot.jobs.own import OwnReward
from pmbgnp.sim.robot.jobs.walls import FollowWalls
from tests import reference
from tests.helpers import KHEPERA, box, processing, seeds, trace
from tests.pmbgnp.api.test_api import act, crossing


@pytest.mark.parametrize(("acceleration", "delay"), [(10, 0), (None, 0.032), (40, 0.05)])
def test_wheels_that_lag_are_paid_for_what_they_do(acceleration, delay):
    nodes = [processing(0, "left", 10, 1, 0), processing(1, "right", 10, 2)]
    dithering = {"start": 0, "nodes": [*nodes, processing(2, "right", -10, 1)]}
    robot = replace(KHEPERA, acceleration=acceleration, command_delay=delay)
    maze = parse_maze({"arena": box(0, 0, 1, 1), "start": [0.5, 0.05, 0]})
    (frames,) = trace(dithering, maze, PRESETS["thesis"], robot=robot)
    unit = robot.speed_unit * robot.step_length
    turns = np.diff(np.unwrap(frames["heading"])) * robot.track / unit / 2
    moves = np.diff(frames["x"] + 1j * frames["y"]) * np.exp(-1j * frames["heading"][1:])
    forwards = np.abs(moves) * np.sign(moves.real) / unit
    free = ~frames["contact"][1:]
    for frame, turn, forward in zip(frames[1:][free], turns[free], forwards[free], strict=True):
        earned = reference.reward(forward - turn, forward + turn, frame["readings"], False)
        assert frame["reward"] == pytest.approx(earned, abs=2e-3)
    assert 0 < frames["reward"].mean() < 0.2


def wall_reward(scale, offset):
    def reward(left, right, readings, contact):
        beside = 100 < max(readings) < 1000 and not contact
        return offset + scale * beside * (left + right) / 20 * (1 - (abs(right - left) / 20) ** 0.5)

    return reward


@pytest.mark.parametrize("algorithm", ["racing-pmbgnp", "rpmbgnp", "sarsa"])
def test_a_rewards_scale_and_offset_change_only_the_figures(algorithm):
    values = {"algorithm": algorithm, "evaluations": 12_000, "mazes": "room", "steps": 300}
    plain, other = (
        pmbgnp.evolve(reward=wall_reward(*change), **values) for change in [(1, 0), (0.005, -0.9)]
    )
    assert str(other.policy) == str(plain.policy)
    assert (other.fitness + 0.9) / 0.005 == pytest.approx(plain.fitness)
    assert (other.history["best"] + 0.9) / 0.005 == pytest.approx(plain.history["best"])
    measured = other.policy.evaluate(reward=wall_reward(0.005, -0.9), mazes="room", steps=300)
    assert measured["fitness"] == pytest.approx(other.fitness, abs=0.005 * 0.05)
    assert measured["wall_share"] > 0


def test_a_reward_that_only_punishes_has_a_scale_too():
    reward = OwnReward(
        FollowWalls(), lambda left, right, readings, contact: 7 - 3.0 * contact, KHEPERA
    )
    assert (reward.zero, reward.unit) == (7, 3)


def test_node_costs_follow_the_scale_of_a_task_of_ones_own():
    def tiny(state, outputs, rng):
        reward, done = act(state, outputs, rng)
        return reward / 2**20 - 1, done

    tasks = crossing(), crossing(act=tiny)
    plain, other = (pmbgnp.evolve(task, evaluations=2000) for task in tasks)
    assert str(other.policy) == str(plain.policy) and plain.fitness > 9


def test_functions_of_one_name_do_not_stand_in_for_each_other(tmp_path):
    ahead, back = (lambda a, b, seen, hit: a + b), (lambda a, b, seen, hit: -a - b)
    values = {"mazes": "room", "preset": "standard", "steps": 20, "evaluations": 3000}
    pmbgnp.evolve(reward=ahead, out=tmp_path, **values)
    control = pmbgnp.evolve(reward=back, **values).policy.controller()
    assert np.mean([control([0] * 8) for _ in range(20)]) < -5
    with pytest.raises(pmbgnp.InputError, match="pass that object again"):
        pmbgnp.resume(tmp_path, evaluations=6000)
    with pytest.raises(pmbgnp.InputError, match="another reward"):
        pmbgnp.resume(tmp_path, reward=back, evaluations=6000)
    assert pmbgnp.resume(tmp_path, reward=ahead, evaluations=6000).fitness > 15


def test_only_a_reward_that_pays_for_finding_walls_starts_from_the_graph_that_finds_them():
    rewards = wall_reward(1, 0), lambda left, right, seen, hit: -left - right
    tasks = [
        resolve([arguments({"reward": each, "mazes": "room"})]).build_task() for each in rewards
    ]
    assert [task.given_graph is not None for task in tasks] == [True, False]


def test_a_reward_of_a_step_is_the_whole_score():
    def slow_and_sparse(step):
        return -1 - 5 * step.contact, step.number == 300

    values = {"reward": slow_and_sparse, "mazes": "room"}
    task = resolve([arguments(values)]).build_task()
    graphs, batch = task.constant_programs(), seeds(4)
    contacts = task.trials.simulator.run(task.nodes.programs(graphs), batch).outcomes["contacts"]
    assert contacts.any() and (task.score(graphs, batch).fitness == -301 - 5 * contacts).all()
    assert task.reported_scores(graphs, batch).max() == task.in_own_units(-301) == -301
    with pytest.raises(pmbgnp.InputError, match="whole score, so patience does not apply"):
        resolve([arguments(values | {"patience": 50})]).build_task()
