"""The logs of a Khepera and of Webots, as their controllers write them."""

import json
import shutil
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import pmbgnp
from pmbgnp.controllers.khepera_serial import session
from pmbgnp.machines.words import move_in_words
from pmbgnp.sim.mazes.maze import load_maze
from pmbgnp.sim.robot import virtual_khepera
from pmbgnp.sim.robot.conditions import Conditions
from tests.helpers import ROOT, first_policy, follower, save, saved_first_policy
from tests.pmbgnp.webots.conftest import webots  # noqa: F401
from tests.pmbgnp.webots.helpers import RESULT, needs_shell, read, replay
from tests.serial_rig import EXAMPLE, Wire, on_wire

RELEASED = ROOT / "tests/stored/8ce877a/logs"


@pytest.fixture
def drive(cli, monkeypatch):
    """Drives a virtual Khepera into log.csv, and gives its true pose after each command."""

    def run(policy, max_speed=10, goal=None):
        monkeypatch.setattr(virtual_khepera, "Conditions", partial(Conditions, gain_spread=0))
        errors = {"slip_spread": 0, "wheel_size_spread": 0}
        khepera, poses = virtual_khepera.placed(policy.robot, load_maze("room"), 0, **errors), []

        def answer(line, now):
            reply = khepera.answer(line, now)
            poses.append(khepera.body.pose)
            return reply

        monkeypatch.setattr(session, "connected", contextmanager(lambda *_: (yield robot)))
        with on_wire(Wire(answer)) as robot:
            session.run_policy(policy, policy.robot, "", None, 8, max_speed, Path("log.csv"), goal)
        return poses

    return run


def moves_match_rules(trace):
    moves = map(move_in_words, trace["left_speed"], trace["right_speed"])
    return all(move in rule for move, rule in zip(moves, trace["rule"], strict=True))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("max_speed", [10, 7])
def test_a_kheperas_path_is_reckoned_and_its_rules_are_found(drive, max_speed):
    poses = drive(EXAMPLE, max_speed)
    trace = pmbgnp.load("example").trace(log="log.csv", mazes="room", start_pose=poses[0])
    assert len(trace["x"]) == len(Path("log.csv").read_text().splitlines()) - 1
    assert np.hypot(*np.subtract(poses[-1], poses[0])[:2]) > 0.2
    assert (trace["end_x"][-1], trace["end_y"][-1]) == pytest.approx(poses[-1][:2], abs=0.02)
    assert len(set(trace["rule"])) > 3 and all(trace["rule"])
    assert max_speed < 10 or moves_match_rules(trace)


@pytest.mark.filterwarnings("error")
def test_a_kheperas_way_to_a_goal_has_its_rules(drive):
    policy = first_policy("go-to-goal", "khepera1")
    drive(policy, goal="0.2,-0.1")
    trace = pmbgnp.Policy(policy).trace(log="log.csv")
    assert (trace["goal_x"][0], trace["goal_y"][0]) == (0.2, -0.1) and all(trace["rule"][:-1])


def test_another_policys_rules_are_not_claimed(cli):
    save(Path("other.json"), follower())
    with pytest.warns(match="not this policy's"):
        trace = pmbgnp.load("other.json").trace(log=RELEASED / "log.csv")
    assert not any(trace["rule"][10:])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "picture"), [("log.csv", "t.gif"), ("result.json", "t.png")])
def test_the_logs_of_the_release_open(cli, name, picture):
    for out in picture, "t.csv":
        result = cli("show", RELEASED, "--log", RELEASED / name, "--out", out)
        assert (result.status, result.err) == (0, "")
    trace = pmbgnp.load(RELEASED).trace(log=RELEASED / name)
    assert np.ptp(trace["x"]) + np.ptp(trace["y"]) > 0.02 and np.nanmax(trace["reward"]) > 0.5


def test_a_log_that_was_cut_off_or_saved_again_gives_the_same_steps(cli):
    text, policy = (RELEASED / "log.csv").read_text(), pmbgnp.load(RELEASED)
    whole = policy.trace(log=RELEASED / "log.csv")["x"]
    Path("cut.csv").write_text(text[:-20])
    Path("saved.CSV").write_text(
        text.title().replace(",", ", ") + ",,\n", "utf-8-sig", newline="\r\n"
    )
    assert (policy.trace(log="cut.csv")["x"] == whole[:-1]).all()
    assert (policy.trace(log="saved.CSV")["x"] == whole).all()


@needs_shell
@pytest.mark.filterwarnings("error:from step")
def test_a_run_in_webots_has_its_walls_goals_readings_and_rules(cli, webots):  # noqa: F811
    policy = saved_first_policy("go-to-goal")
    replay(cli, policy, "--maze=room", "--trials=2", "--set=steps=120", "--out=p")
    trace, logged = pmbgnp.load(policy).trace(1, log=RESULT), read(RESULT)["trials"][1]
    assert trace["x"] == pytest.approx([row[0] for row in logged["path"][:-1]], abs=1e-6)
    assert moves_match_rules(trace) and np.isfinite(trace["reading ps0"]).all()
    assert trace["goal_x"][0] == pytest.approx(
        read(RESULT.with_name("plan.json"))["goals"][1][0], abs=1e-6
    )
    assert trace._recording.maze.space.area == pytest.approx(
        pmbgnp.load(policy).trace(mazes="room")._recording.maze.space.area
    )


def test_the_worst_of_webots_trials_is_the_lowest():
    scores = [trial["fitness"] for trial in read(RELEASED / "result.json")["trials"]]
    trace = pmbgnp.load(RELEASED).trace("worst", log=RELEASED / "result.json")
    assert trace["reward"].mean() == pytest.approx(min(scores)) != max(scores)


HEADER = "time," + ",".join(f"raw{at}" for at in range(8)) + ",left,right\n"
ROW = ",0" * 10 + "\n"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "first line names"),
        ("a.csv", (HEADER + "0" + ROW).replace(",", ";"), "commas"),
        ("a.csv", HEADER, "no step"),
        ("a.csv", HEADER + "nan" + ROW, "line 2: time must be a number"),
        ("a.csv", HEADER + "0,1\n1" + ROW, "line 2: has 2 cells"),
        ("a.csv", HEADER + "1" + ROW + "0" + ROW, "line 3: the time"),
        ("a.csv", "time,raw0,left,right\n0,0,0,0\n", "this policy reads 8"),
        ("a.json", json.dumps(follower()), "not a result"),
        ("a.json", '{"trials": []}', "no step"),
        ("a.json", '{"trials": [{"path": [[NaN, 0, 0, 0, false]]}]}', "path"),
        ("a.json", '{"version": 99}', "upgrade"),
    ],
)
def test_a_bad_log_gets_one_line(refusal, name, content, cause):
    Path(name).write_text(content)
    line = refusal("show", "example", "--log", name)
    assert line.startswith(f"error: {name}: ") and cause in line


def test_a_log_is_not_overwritten_by_its_trace(refusal):
    shutil.copy(RELEASED / "log.csv", "log.csv")
    assert "overwritten" in refusal("show", "example", "--log=log.csv", "--out=./log.csv")
