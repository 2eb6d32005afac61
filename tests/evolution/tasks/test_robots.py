"""Evolving for any robot: its nodes, and the one that stands in a world."""

import html
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import pmbgnp
from pmbgnp.controllers.gnp_controller.runtime.policy_file import policy_text
from pmbgnp.controllers.gnp_controller.runtime.robot import robot_names
from pmbgnp.evolution.runs.layers import read_layer
from pmbgnp.evolution.tasks.base import Estimate
from pmbgnp.sim.robot.simulator import Programs
from tests.helpers import finish, new_search, ring_robot, seeds, through_a_file
from tests.pmbgnp.webots.helpers import bouncer

NO_PICTURES = {"paths.png": b""}
BACKGROUND = 'Background { backUrl "wood.png" }'


def world(name, robot="E-puck", more=""):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    arena = "RectangleArena { floorSize 1.5 1.5 }"
    Path(name).write_text(
        f"#VRML_SIM R2025a utf8\n{more}\n{arena}\n{robot} {{ translation 0.2 0 0 }}\n"
    )


@pytest.mark.parametrize("robot", robot_names())
@pytest.mark.parametrize("algorithm", ["racing-pmbgnp", "gnp"])
def test_a_policy_drives_as_its_graph_did_and_can_be_started_from(robot, algorithm, tmp_path):
    values = {"algorithm": algorithm, "mazes": "room", "steps": 60, "preset": "standard"}
    search = new_search(robot=robot, **values)
    task, graphs = search.task, search.algorithm.ask().graphs
    scores = task.score(graphs, seeds(8)).fitness
    best = scores.mean(axis=1).argmax()
    policy = through_a_file(task.policy_of(graphs[[best]]))
    outcomes = task.trials.simulator.run(Programs.of(policy), seeds(8)).outcomes
    assert scores[best].mean() > 0.02 and np.allclose(outcomes["reward"] / 60, scores[best])
    (tmp_path / "p.json").write_text(policy_text(policy))
    again = new_search(from_policy=str(tmp_path / "p.json"), mazes="room").task
    assert np.allclose(again.score(again.given_graph, seeds(8)).fitness, scores[best])


def test_racing_sets_both_wheels_unless_it_is_given_levels_for_one():
    def outputs_a_node(**values):
        search = new_search(mazes="room", **values)
        policy = search.task.policy_of(search.algorithm.ask().graphs[:1])
        return {len(node.sets) for node in policy.nodes} - {0}

    assert outputs_a_node() == {2}
    assert outputs_a_node(action_levels=[3, 10]) == outputs_a_node(preset="thesis") == {1}
    assert outputs_a_node(algorithm="gnp", rich_nodes=True) == {2}
    with pytest.raises(pmbgnp.InputError, match="action_levels are for single wheels"):
        outputs_a_node(action_levels=[3, 10], rich_nodes=True)


def test_a_run_that_is_no_better_than_driving_blindly_says_so():
    search = new_search(mazes="room", evaluations=1)
    result = finish(search)._replace(estimate=Estimate(0.005, 0.0001, 500))
    assert "learned nothing" in result.remark()


def test_a_run_is_for_the_robot_in_its_world_and_says_so(cli, refusal):
    world("a.wbt")
    assert "by e-puck" in cli("evolve", "--maze=a.wbt", "--evaluations=1", "--out=a").out
    assert read_layer(Path("a/settings.toml")).values["robot"] == "e-puck"
    assert "in a, office," in Path("a/report.html").read_text("utf-8")
    with pytest.warns(UserWarning, match="Nothing better"):
        assert pmbgnp.evolve(from_policy="a", evaluations=1).fitness > 0
    assert new_search(mazes="a.wbt", robot="thymio2").task.trials.robot.name == "thymio2"
    assert new_search(mazes="room", robot="a.wbt").task.trials.robot.name == "e-puck"
    world("b.wbt", "Thymio2")
    assert "different robots" in refusal("evolve", "--maze=a.wbt", "--maze=b.wbt")
    world("c.wbt", "Elisa3")
    assert "give --robot" in refusal("evolve", "--maze=c.wbt")
    assert "e-puck has others" in refusal("evaluate", "example", "--robot=e-puck")
    assert "e-puck has others" in refusal("evolve", "--from=example", "--robot=e-puck")


def test_an_unread_object_stops_a_run_until_the_user_says_what_it_is(cli):
    world("a.wbt", more="Gadget { translation 0.4 0.4 0 }")
    for command in ["evolve", "--evaluations=1", "--out=a"], ["evaluate", "example", "--trials=1"]:
        with pytest.warns(UserWarning, match="Gadget"):
            refused = cli(*command, "--maze=a.wbt")
        assert refused.status == 2 and "Gadget=ignore" in refused.err
        assert cli(*command, "--maze=a.wbt", "--object=Gadget=0.2x0.2").status == 0
    (maze,) = json.loads(Path("a/policy.json").read_text())["settings"]["mazes"]
    assert len(maze["obstacles"]) == 1 and cli("evaluate", "a", "--trials=1").status == 0
    assert cli("evaluate", "a", "--maze=a.wbt", "--trials=1").status == 0
    for flags, walls in ([], 8), (["--object=Gadget=ignore"], 4):
        assert cli("webots", "export", "a", *flags, f"--out=p{walls}").status == 0
        plan = Path(f"p{walls}/controllers/gnp_controller/plan.json")
        assert len(json.loads(plan.read_text())["walls"]) == walls


def test_a_worlds_own_protos_travel_with_the_run(cli):
    world("mine/worlds/a.wbt", more='EXTERNPROTO "../protos/Block.proto"\nBlock { }\n' + BACKGROUND)
    Path("mine/protos").mkdir()
    Path("mine/worlds/wood.png").write_text("a texture")
    Path("mine/protos/Block.proto").write_text(
        "#VRML_SIM R2025a utf8\n"
        "PROTO Block [ ] { SolidBox { translation -0.4 0 0 size 0.2 0.2 0.2 } }"
    )
    assert cli("evolve", "--maze=mine/worlds/a.wbt", "--evaluations=1", "--out=a").status == 0
    shutil.rmtree("mine")
    assert cli("resume", "a", "--evaluations=2").status == 0
    assert cli("webots", "export", "a", "--out=p").status == 0
    assert Path("p/worlds/wood.png").exists() and Path("p/protos/Block.proto").exists()
    (maze,) = json.loads(Path("a/policy.json").read_text())["settings"]["mazes"]
    assert len(maze["obstacles"]) == 1


def test_the_band_and_side_outlast_a_change_of_preset():
    values = {"robot": "e-puck", "band": [0.01, 0.03], "side": "left", "steps": 5}
    with pytest.warns(UserWarning, match="learned nothing"):
        policy = pmbgnp.evolve(evaluations=1, mazes="room", **values).policy
    measured = policy.evaluate(preset="open-floor", trials=1)["measured"]
    assert "open-floor trial, band = (0.01, 0.03), side = left;" in measured


@pytest.mark.parametrize(
    ("robot", "facts"),
    [
        (
            "khepera1",
            ["about 0 with nothing in range, and up to 1023", "beside a wall on its left"],
        ),
        ("e-puck", ["about 67.19 with nothing in range, and up to 4095", "5 to 65 mm", "ps5 90,"]),
        (ring_robot(2), ["s0 is about 50 with", "s1 is about 0.5 with nothing in range, and down"]),
    ],
)
def test_a_pages_notes_are_true_of_its_robot(robot, facts, cli, monkeypatch):
    monkeypatch.setattr(
        "pmbgnp.reports.robot_view.RobotView._still_pictures", lambda _: NO_PICTURES
    )
    policy = bouncer(robot, side="left", steps=5)
    assert cli("show", policy, "--maze=room", "--out=p.html").status == 0
    text = " ".join(html.unescape(Path("p.html").read_text("utf-8")).split())
    assert [fact for fact in facts if fact not in text] == []


@pytest.mark.parametrize("robot", ["khepera2", "e-puck", "webots-khepera2"])
def test_the_first_graph_finds_a_wall_from_anywhere(robot):
    task = new_search(robot=robot, mazes="room", preset="open-floor").task
    frames = task.trials.simulator.trace(task.nodes.programs(task.given_graph), seeds(100))[0]
    assert (frames["reward"] > 0).any(axis=1).mean() > 0.95 and task.users_graph is None


def test_values_without_a_grid_stay_finite_on_derived_inputs():
    search = new_search(algorithm="pbilc", rich_nodes=True, value_grid=False, mazes="room")
    assert np.isfinite(search.algorithm.ask().graphs["value"]).all()
