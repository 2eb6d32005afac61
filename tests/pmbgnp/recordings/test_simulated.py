"""A trial that `evaluate` names is the one that `show` plays."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

import pmbgnp
from pmbgnp.evolution.tasks.robots import standouts, trials
from pmbgnp.machines.words import move_in_words
from tests.helpers import SQUARE, blind_seeker, first_policy, follower, save, saved_first_policy

MAZES = {"go-to-goal": "cells-3", "exploration": "cells-3", "line-following": "tracks-1"}


def table(path="t.csv"):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_show_plays_the_trials_that_evaluate_names(cli):
    save(Path("p.json"), follower())
    options = "p.json", "--maze=room", "--maze=office", "--seed=5", "--trials=4", "--set=steps=150"
    result = json.loads(cli("evaluate", *options, "--json").out)
    played = []
    for number in range(8):
        assert cli("show", *options, "--trial", number, "--out", "t.csv").status == 0
        played.append(table())
    scores = [np.mean([float(row["reward"]) for row in rows]) for rows in played]
    touched = [at for at, rows in enumerate(played) if any(row["contact"] == "1" for row in rows)]
    assert {len(rows) for rows in played} == {150} and 0 < len(touched) < 8
    for at, place in enumerate(result["mazes"]):
        assert place["fitness"] == pytest.approx(np.mean(scores[at::2]), abs=1e-5)
    assert result["failed_trials"] == []
    assert (result["touched_trials"], result["worst_trial"]) == (touched, np.argmin(scores))
    assert f"touched a wall: {', '.join(map(str, touched))}." in cli("evaluate", *options).out
    for rank, number in ("worst", np.argmin(scores)), ("Typical", np.argsort(scores)[4]):
        assert f"Trial {number} in " in cli("show", *options, "--trial", rank, "--out", "t.csv").out
        assert table() == played[number]


def test_numbers_do_not_depend_on_how_many_trials_are_played_at_once(monkeypatch):
    policy, options = pmbgnp.Policy(blind_seeker()), {"mazes": "cells-3", "steps": 900}
    whole = policy.evaluate(trials=60, **options)
    monkeypatch.setattr(trials, "_TRIALS_AT_ONCE", 25)
    monkeypatch.setattr(standouts, "LISTED", 2)
    parts = policy.evaluate(trials=60, **options)
    assert whole["touched_trials"][:2] == parts["touched_trials"] != []
    assert whole["worst_trial"] == parts["worst_trial"]


def test_a_failed_trial_in_a_set_of_mazes_is_played_again():
    policy = pmbgnp.Policy(blind_seeker())
    options = {"mazes": "unseen-clutter", "steps": 400}
    failed = policy.evaluate(trials=8, **options)["failed_trials"]
    for number, arrives in (failed[0], False), (min({*range(8)} - {*failed}), True):
        trace = policy.trace(number, **options)
        gap = np.hypot(trace["end_x"] - trace["goal_x"], trace["end_y"] - trace["goal_y"])[-1]
        assert (gap <= 0.05) == arrives == ("did not arrive" not in str(trace))


@pytest.mark.parametrize("task", MAZES)
def test_each_steps_rule_is_the_one_that_made_its_move(task):
    trace = pmbgnp.Policy(first_policy(task)).trace(1, mazes=MAZES[task], steps=500)
    moves = list(map(move_in_words, trace["left_speed"], trace["right_speed"]))
    assert len(set(moves)) > 1 and (trace["x"][1:] == trace["end_x"][:-1]).all()
    assert all(
        move in rule.split("; ")[-1] for move, rule in zip(moves, trace["rule"], strict=True)
    )
    assert [f"go to {state}" for state in trace["state"][1:]] == [
        rule[rule.rindex("go to") :] for rule in trace["rule"][:-1]
    ]


@pytest.mark.parametrize("task", ["wall-following", "go-to-goal"])
def test_a_trial_starts_from_the_users_pose(cli, task):
    save(Path("lab.json"), {"arena": SQUARE, "scale": 2})
    cli("show", saved_first_policy(task), "--maze=lab.json", "--start=1.5,0.3,-2", "--out=t.csv")
    assert [float(table()[0][name]) for name in ("x", "y", "heading")] == pytest.approx(
        [1.5, 0.3, -2]
    )


def test_code_has_a_trace_without_rules(cli):
    Path("c.py").write_text(
        "class Controller:\n    def __init__(self, goal=None): pass\n"
        "    def step(self, readings, pose=None): return 3, 4"
    )
    options = "--task=wall-following", "--robot=e-puck", "--maze=room", "--set=steps=9"
    assert cli("show", "c.py", *options, "--out=t.csv").status == 0
    assert [(row["state"], row["right_speed"]) for row in table()] == [("", "4.0")] * 9


def test_users_names_stay_text_in_a_table(cli):
    text = Path(saved_first_policy("line-following")).read_text()
    Path("p.json").write_text(text.replace("gs0", "x;=1+cmd").replace("gs1", "x"))
    cli("show", "p.json", "--maze=loops-0", "--set=steps=5", "--out=t.csv")
    assert {"x", "reading x", "reading x;'=1+cmd"} <= table()[0].keys()
    assert ";=" not in Path("t.csv").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--trial=-1", "a number from 0"),
        ("--trial=best", "worst or typical"),
        ("--start=0.5,0.5,0", "with --maze"),
        ("--maze=lab.json --start=0.5,0.5", "X,Y,HEADING"),
        ("--maze=lab.json --start=0.5,0.5,90", "radians"),
        ("--maze=lab.json --start=2,0.5,0", "not on the free floor"),
        ("--maze=lab.json --start=0.01,0.5,0", "overlap a wall"),
    ],
)
def test_a_wrong_choice_gets_one_line(refusal, options, cause):
    save(Path("lab.json"), {"arena": SQUARE})
    assert cause in refusal("show", "example", *options.split())


def test_only_a_robot_has_single_trials(refusal):
    policy = Path(__file__).parents[2] / "stored/8ce877a/run-tileworld"
    assert "only for a robot" in refusal("show", policy, "--out=t.csv")
