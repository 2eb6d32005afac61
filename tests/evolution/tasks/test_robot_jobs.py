"""Going to a goal, exploring and following a line, as tasks."""

import functools
import json

import pytest

import pmbgnp
from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.policy_file import parse_policy
from pmbgnp.evolution.runs import conclusion
from pmbgnp.evolution.runs.registry import ALGORITHMS, algorithms_for
from pmbgnp.evolution.tasks.robots.nodes import Move
from pmbgnp.sim.robot.simulator import Programs
from tests.helpers import SQUARE, box, new_search, save, seeds, steady, through_a_file

PLACES = {
    "go-to-goal": ["clutter-1", "cells-1"],
    "exploration": ["clutter-1", "cells-1"],
    "line-following": ["loops-1", "tracks-1"],
}
each_task = pytest.mark.parametrize("name", PLACES)


@functools.cache
def task_named(name, robot="e-puck"):
    return new_search(task=name, robot=robot, mazes=PLACES[name]).task


def steady_trials(task, left, right):
    driver = Programs.of(parse_policy(steady(left, right)))
    return task.reported_trials.simulator.trace(driver, seeds(40))[0, :, 1:]


@each_task
@pytest.mark.parametrize("speeds", [(0, 0), (-10, 10), (0, 10)], ids=["stand", "spin", "pivot"])
def test_staying_in_one_place_does_not_pay(name, speeds):
    frames = steady_trials(task_named(name), *speeds)
    assert frames["reward"].mean() < 0.02


@pytest.mark.parametrize("name", ["go-to-goal", "exploration"])
def test_pushing_does_not_pay(name):
    task = task_named(name)
    frames = steady_trials(task, 10, 10)
    touched, arrived = frames["contact"].any(axis=1), ~frames["played"][:, -1]
    assert touched.sum() > 30 and not frames[~arrived]["reward"][frames[~arrived]["contact"]].any()
    scores = task.score(task.nodes.sketched({"on": Move(0, "on")}), seeds(40)).fitness
    assert scores.mean() < 0.03


def test_pushing_at_a_box_on_the_line_does_not_pay():
    floor = {"line": [[0, 0], [1, 0]], "closed": False, "width": 0.02}
    place = {"floor": floor, "obstacles": [box(0.48, -0.2, 0.52, 0.2)]}
    frames = steady_trials(new_search(task="line-following", mazes=[place]).task, 10, 10)
    assert frames["contact"].sum() > 1000 and not frames["reward"][frames["contact"]].any()


@each_task
def test_the_controller_gives_the_kernels_commands(name):
    task = task_named(name)
    policy = through_a_file(task.policy_of(task.given_graph))
    for frames in task.reported_trials.simulator.trace(Programs.of(policy), seeds(4))[0]:
        frames = frames[frames["played"]][:300]
        control = policy.controller(frames[["goal_x", "goal_y"]][0].item())
        poses = frames[["x", "y", "heading"]].tolist()
        commands = list(map(control, frames["readings"][:-1].tolist(), poses))
        assert commands == frames[["left", "right"]][1:].tolist()


@pytest.mark.parametrize(
    ("name", "robot", "least"),
    [
        ("go-to-goal", "khepera1", 0.5),
        ("go-to-goal", "pioneer3dx", 0.3),
        ("exploration", "khepera1", 0.4),
        ("line-following", "thymio2", 0.4),
        ("line-following", "khepera3", 0.4),
        ("line-following", "webots-khepera4", 0.4),
    ],
)
def test_the_first_graph_suits_other_robots(name, robot, least):
    task = task_named(name, robot)
    assert task.reported_scores(task.given_graph, seeds(60)).mean() > least


@each_task
def test_every_algorithm_can_start_on_it(name):
    for algorithm in algorithms_for(name):
        entry = ALGORITHMS[algorithm]
        sizes = {"population_size": 12, "elites": 2, "episodes": 4, "trials": 2}
        small = {key: sizes[key] for key in sizes if key in entry.settings.__struct_fields__}
        search = new_search(
            task=name, algorithm=algorithm, mazes=PLACES[name][:1], steps=200, **small
        )
        assert search.advance() and search.steps


def test_a_light_line_on_a_dark_floor_is_followed_too():
    square = [[0, 0], [0.6, 0], [0.6, 0.6], [0, 0.6]]
    floor = {"line": square, "closed": True, "width": 0.02, "shade": 250, "floor_shade": 20}
    task = new_search(task="line-following", mazes=[{"floor": floor}]).task
    assert task.reported_scores(task.given_graph, seeds(40)).mean() > 0.8


def test_a_seeker_stops_for_good_at_its_nearest_approach():
    task = task_named("go-to-goal")
    policy = task.policy_of(task.given_graph)
    control = policy.controller((1, 0))
    speeds = [control([67] * 8, (x, 0, 0)) for x in (0.9, 0.96, 0.96, 0.95, 0.5)]
    assert list(map(any, speeds)) == [True, True, True, False, False]
    assert policy.controller((1, 0))([67] * 8, (0.995, 0, 0)) == (0, 0)
    for wrong in policy.controller, lambda: policy.controller((1, 0))([67] * 8):
        with pytest.raises(InputError, match=r"needs (a goal|the pose)"):
            wrong()


def test_a_given_goal_stays_with_its_maze(cli, tmp_path):
    save(tmp_path / "mine.json", {"arena": SQUARE, "obstacles": [box(0.4, 0.3, 0.5, 0.7)]})
    options = "--maze", "mine.json", "--goal", "0.8, 0.5", "--evaluations", 300, "--out", "run"
    assert cli("evolve", "go-to-goal", *options).status == 0
    (tmp_path / "mine.json").unlink()
    settings = json.loads((tmp_path / "run/policy.json").read_text())["settings"]
    assert "goal" not in settings and settings["mazes"][0]["goal"] == [0.8, 0.5]
    measured = pmbgnp.load("run").evaluate(trials=50)
    assert measured["arrived_share"] > 0.9 and 0 < measured["drift_arrived_share"] < 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["line-following", "--robot", "khepera1"], "no ground sensors"),
        (["line-following", "--maze", "room"], "no line"),
        (["go-to-goal", "--goal", "1,1"], "--maze"),
        (["go-to-goal", "--maze", "cells-1", "--goal", "9,9"], "inside a wall"),
        (["go-to-goal", "--maze", "cells-1", "--goal", "1,2,3"], "X,Y"),
        (["exploration", "--goal", "1,1"], "setting of go-to-goal"),
        (["exploration", "--maze", "room", "--set", "square=0.0001"], "squares"),
    ],
)
def test_what_a_task_lacks_is_named(refusal, arguments, cause):
    assert cause in refusal("evolve", *arguments)


@pytest.mark.parametrize("first_is_better", [True, False])
def test_a_long_search_ends_no_worse_than_its_first_graph(monkeypatch, first_is_better):
    search = new_search(task="exploration", mazes=["cells-1"], steps=200)
    task, search.evaluations = search.task, 5000
    graphs = [task.given_graph, task.nodes.sketched({"on": Move(0, "on")})]
    task.duel_trials, (task.given_graph, found) = 100, graphs[:: 1 if first_is_better else -1]
    monkeypatch.setattr(conclusion, "_best_found", lambda _: found)
    result = conclusion.conclude(search)
    assert result.program is graphs[0] and ("first graph" in result.remark()) == first_is_better
