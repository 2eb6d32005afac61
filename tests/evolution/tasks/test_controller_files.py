"""Controllers in Python, measured as policies are."""

import json
from pathlib import Path

import numpy as np
import pytest

import pmbgnp
from pmbgnp.evolution.runs.layers import Layer
from pmbgnp.evolution.runs.opening import open_policy
from pmbgnp.evolution.runs.settings import resolve
from pmbgnp.export.files import export_code
from pmbgnp.machines.machine import machine_of
from pmbgnp.machines.watching import firings_of_frames
from pmbgnp.sim.robot.drivers import driver_of

QUICK = ("--maze", "room", "--set", "steps=30", "--trials", 3)


def test_an_export_scores_what_its_policy_scores(tmp_path):
    policy, options = pmbgnp.load("example"), {"trials": 300, "steps": 60, "mazes": ["room"]}
    policy.export(tmp_path / "a.py")
    evolved, written = (
        each.evaluate(**options) for each in (policy, pmbgnp.load(tmp_path / "a.py"))
    )
    for measures in evolved, written:
        del measures["seconds"], measures["mazes"]
    assert written == evolved and evolved["fitness"] > 0.1


@pytest.mark.parametrize(
    ("name", "maze"), [("go-to-goal", "room"), ("exploration", "room"), ("line-following", None)]
)
def test_an_export_and_the_machine_drive_as_the_graph_does(name, maze, tmp_path):
    values = {"task": name, "mazes": [maze or "unseen-tracks"]}
    task = resolve([Layer("test", values | {"steps": 400 if maze else 60})]).build_task(1)
    policy, seeds = task.policy_of(task.given_graph), np.arange(3, dtype=np.uint64)
    export_code(policy, tmp_path / "a.py")
    written = open_policy(tmp_path / "a.py")
    assert (written.task, written.made_for, written.inputs) == (name, task.robot, policy.inputs)
    evolved, coded = (
        task.trials.simulator.trace(driver_of(it), seeds)[0] for it in (policy, written)
    )
    for field in evolved.dtype.names:
        assert coded[field] == pytest.approx(evolved[field], nan_ok=True), field
    machine = machine_of(policy)
    for frames in evolved:
        moves = frames[frames["played"]][["left", "right"]][1:].tolist()
        assert [each.outputs for each in firings_of_frames(machine, frames)] == moves


def test_trials_share_no_variables_and_printing_spoils_no_result(cli):
    Path("a.py").write_text(
        "print('hello')\nseen = []\ndef step(readings):\n"
        "    seen.append(readings)\n    assert len(seen) <= 30\n    return [10, 10]\n"
    )
    result = cli("evaluate", "a.py", "--robot", "thymio2", "--json", *QUICK)
    assert "wall following by thymio2" in json.loads(result.out)["measured"]
    shown = cli("show", "a.py", *QUICK[:-2], "--out", "a.svg")
    assert "Python code in a.py" in shown.out and "follows a wall" in shown.out


def test_a_students_controller_gets_the_goal_and_the_pose(cli):
    Path("empty.json").write_text('{"arena": [[0, 0], [1, 0], [1, 1], [0, 1]]}')
    Path("a.py").write_text("""
import cmath
class Controller:
    def __init__(self, goal):
        self.goal = complex(*goal)
    def step(self, readings, pose):
        turn = cmath.phase((self.goal - complex(*pose[:2])) / cmath.rect(1, pose[2]))
        return (10, 10) if abs(turn) < 0.1 else (-4, 4) if turn > 0 else (4, -4)
""")
    flags = "--task", "go-to-goal", "--maze", "empty.json", "--trials", 5, "--json"
    measures = json.loads(cli("evaluate", "a.py", *flags).out)
    assert measures["arrived_share"] == 1 and measures["fitness"] > 0.9


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("x = 1", "neither a class Controller"),
        ("\ndef step(r:", "line 2"),
        ("\nfrom controller import Robot", "line 2: ModuleNotFoundError"),
        ("def step(r):\n    return r[99], 0", "line 2: IndexError: list index out of range, in st"),
        ("def step(r):\n    exit()", "line 2: SystemExit"),
        ("\ndef step(r):\n    pass", "line 2: step gave None in step 1"),
        ("def step(r):\n    return 1, float('nan')", "gave (1, nan)"),
        ("def step(r):\n    return 1, 11", "from -10 to 10"),
        ("def step(r):\n    return '12'", "gave '12'"),
        ("def step():\n    return 1, 1", "line 1: TypeError"),
        ("class Controller:\n    pass", "no attribute 'step'"),
        ("step = print\nMADE_FOR = {'task': 'tileworld'}", "only a robot's"),
        ("step = print\nMADE_FOR = {'robot': 3}", "MADE_FOR"),
    ],
)
def test_a_mistake_gets_one_line_with_its_place(refusal, code, cause):
    Path("a.py").write_text(code)
    message = refusal("evaluate", "a.py", *QUICK)
    assert "a.py: " in message and cause in message
