"""What users stored with a released version opens whole."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import pmbgnp
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot
from tests import reference
from tests.helpers import ROOT

STORED = ROOT / "tests/stored/8ce877a"
RUNS = sorted(path.name for path in STORED.glob("run-*"))


@pytest.mark.parametrize("name", ["run-wall", "run-khepera2-hpmbgnp"])
def test_a_wall_follower_steers_as_its_file_says(name, tmp_path):
    pmbgnp.load(STORED / name).save(tmp_path / "new.json")
    old, new = (pmbgnp.load(path).controller() for path in (STORED / name, tmp_path / "new.json"))
    plain = reference.commands(json.loads((STORED / name / "policy.json").read_text()))
    next(plain)
    for readings in (1023 * np.random.default_rng(0).random((2000, 8)) ** 8).tolist():
        assert old(readings) == new(readings) == plain.send(readings)


@pytest.mark.parametrize("name", ["run-tileworld", "run-max", "run-cartpole"])
def test_a_policy_scores_what_it_scored(name):
    stored = json.loads((STORED / name / "summary.json").read_text())
    assert pmbgnp.load(STORED / name).evaluate(trials=20)["fitness"] == stored["fitness"]


@pytest.mark.filterwarnings("ignore:This run learned nothing")
@pytest.mark.parametrize("name", RUNS)
def test_a_run_reports_again_and_goes_on_from_where_it_was(name, cli):
    folder = Path(shutil.copytree(STORED / name, "run"))
    before = {key: (folder / key).read_text() for key in ("policy.json", "history.csv")}
    budget = json.loads((folder / "summary.json").read_text())["budget"]
    assert "+-" in cli("resume", folder).out and (folder / "report.html").exists()
    assert before == {key: (folder / key).read_text() for key in before}
    result = pmbgnp.resume(folder, evaluations=budget + 2000 * (name != "run-cartpole") + 100)
    assert (folder / "history.csv").read_text().startswith(before["history.csv"])
    assert result.fitness > 0.8 * json.loads(before["policy.json"])["origin"]["fitness"]


def test_a_maze_and_a_calibration_serve_a_new_run():
    robot = str(STORED / "calibration.json")
    measures = pmbgnp.load("example").evaluate(mazes=[STORED / "lab.json"], robot=robot, trials=50)
    assert load_robot(robot).calibrated and measures["fitness"] > 0.3


def test_a_study_reports_and_keeps_its_results_when_it_is_run_again(cli, monkeypatch):
    monkeypatch.setattr("pmbgnp.studies.report._draw", lambda *_: ({}, {}))
    shutil.copytree(STORED / "study", "study")
    first = cli("study", "report", "study").out.split("Report:")[0].split("\n", 1)[1]
    again = cli("study", "run", STORED / "study.toml", "--out=study", "--runs=1", "--workers=1")
    assert "gnp" in first and first in again.out.split("earlier")[1]


def test_rule_and_traffic_models_predict(cli):
    rules = cli("rules", "predict", STORED / "rules", "cleveland")
    assert rules.status == 0 and {"absent", "present"} <= set(
        rules.out.replace("\n", ",").split(",")
    )
    traffic = cli("traffic", "predict", STORED / "traffic", STORED / "traffic.csv")
    assert traffic.status == 0 and len(traffic.out.splitlines()) > 1


def test_a_runs_policy_is_measured_in_the_runs_own_maze():
    assert pmbgnp.load(STORED / "run-wall").evaluate(trials=1)["measured"].endswith("in lab")
