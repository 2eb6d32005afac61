"""A policy is measured, shown and improved on as what it was made for."""

import json
from pathlib import Path

import pytest

import pmbgnp
from pmbgnp.evolution.runs.layers import read_layer
from tests.helpers import SQUARE, follower, new_search, save

pytestmark = pytest.mark.filterwarnings("ignore:This run learned nothing", "ignore:Nothing better")


def measured(cli, *arguments):
    return json.loads(cli("evaluate", *arguments, "--trials=20", "--json").out)


def test_a_tileworld_policy_keeps_its_own_world(cli):
    Path("mine.txt").write_text("A.T..H\r\n\r\n. # . . # .\r\n>.T.H.\r\n")
    result = pmbgnp.evolve("tileworld", worlds="mine.txt", steps=40, evaluations=3000)
    result.policy.save("p.json")
    Path("mine.txt").unlink()
    own, shipped = measured(cli, "p.json"), measured(cli, "p.json", "--world=1")
    assert own["fitness"] == result.fitness > 200 > shipped["fitness"]
    assert own["measured"] == "tileworld, steps = 40; in the worlds mine"
    assert "worlds mine" in cli("show", "p.json", "--out=p.gif").out
    assert cli("evolve", "--from=p.json", "--evaluations=300", "--out=b").status == 0
    assert measured(cli, "b")["fitness"] >= result.fitness


def test_a_wall_follower_keeps_its_mazes_robot_and_trial(cli):
    save(Path("lab.json"), {"arena": SQUARE})
    values = {"mazes": ["lab.json", "room"], "robot": "khepera2", "steps": 50, "slip_spread": 0.2}
    pmbgnp.evolve(evaluations=1, **values).policy.save("p.json")
    Path("lab.json").unlink()
    trial = "the standard trial, steps = 50, slip_spread = 0.2"
    assert measured(cli, "p.json")["measured"].endswith(f"khepera2, in {trial}; in lab, room")
    assert measured(cli, "p.json", "--preset=open-floor", "--maze=office")["measured"].endswith(
        "in the open-floor trial; in office"
    )
    assert (
        cli("evolve", "--from=p.json", "--evaluations=1", "--set=steps=60", "--out=b").status == 0
    )
    stored = read_layer(Path("b/settings.toml")).values
    assert (stored["preset"], stored["steps"], stored["slip_spread"]) == (
        "training-corners",
        60,
        0.2,
    )
    assert measured(cli, "b")["measured"].endswith("lab, room")
    assert cli("resume", "b", "--evaluations=2").status == 0


@pytest.mark.parametrize(
    ("values", "flags", "expected"),
    [
        ({"mazes": "room"}, [], "standard trial; in office, spiral, courtyard, harbour"),
        ({"preset": "thesis"}, [], "thesis trial; in room"),
        ({"preset": "thesis"}, ["--preset=standard"], "standard trial; in office, spiral"),
        ({}, ["--preset=thesis"], "thesis trial; in room"),
        ({"patience": 7}, ["--preset=training"], "training trial; in office"),
    ],
)
def test_shipped_mazes_give_way_to_the_unseen_ones(cli, values, flags, expected):
    search = new_search(**values)
    pmbgnp.Policy(search.task.policy_of(search.algorithm.candidates()[:1])).save("p.json")
    assert expected in measured(cli, "p.json", *flags)["measured"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"settings": {"reward": "theirs.py:f"}}, "add --set reward=theirs.py:f"),
        ({"settings": {"reward_source": "theirs.py"}}, "unknown setting 'reward_source'"),
        ({"settings": {"task": "theirs.py:f"}}, "unknown setting 'task'"),
        ({"task": "theirs.py:f"}, "add --task theirs.py:f"),
        ({"task": "gym:theirs:A-v0"}, "add --task gym:theirs:A-v0"),
    ],
)
def test_a_file_alone_never_makes_code_run(refusal, changes, cause):
    Path("theirs.py").write_text("open('ran', 'w').close()")
    pmbgnp.load(save(Path("p.json"), follower())).save("p.json")
    save(Path("p.json"), json.loads(Path("p.json").read_text()) | changes)
    for command in ["evaluate"], ["show"], ["evolve", "--from"]:
        assert cause in refusal(*command, "p.json")
    assert pmbgnp.load("p.json").controller()([0] * 8) == (10, 2.5) and not Path("ran").exists()


def test_a_policy_of_another_task_is_refused(refusal):
    assert "not for tileworld" in refusal("evolve", "tileworld", "--from=example")
    save(Path("p.json"), {"task": "max", "tree": "0.5"})
    assert "not for a robot" in refusal("webots", "export", "p.json", "--out=a")
