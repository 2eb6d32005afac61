"""Runs wherever Webots is installed."""

import json
import os

import pytest

from pmbgnp.sim.mazes.maze import SHIPPED_MAZES
from pmbgnp.webots.process import WebotsError, find_webots
from tests.helpers import ROOT
from tests.pmbgnp.webots.helpers import NEW_ROBOTS, replay


@pytest.fixture(autouse=True)
def installed():
    try:
        find_webots()
    except WebotsError:
        if os.environ.get("PMBGNP_REQUIRE_WEBOTS"):
            raise
        pytest.skip("Webots is not installed")


def test_sensors_read_as_the_profile_says(cli):
    result = cli("webots", "check")
    assert result.status == 0, result.out + result.err


@pytest.mark.parametrize("name", SHIPPED_MAZES)
def test_the_shipped_policy_follows_the_walls_of_a_shipped_world(cli, name):
    world = ROOT / "worlds" / f"{name}.wbt"
    result = cli("webots", "run", "example", "--maze", world, "--headless", "--trials=10", "--json")
    assert result.status == 0, result.err
    scores = json.loads(result.out)
    assert scores["webots"]["fitness"] > scores["simulator"]["fitness"] - 0.1


@pytest.mark.parametrize("robot", [*NEW_ROBOTS, "webots-khepera2", "khepera3", "khepera4"])
def test_each_robot_scores_as_in_the_simulator(cli, robot):
    """First in a world that is built for it, and then in a copy of that as a user's own."""
    assert cli("evolve", "--robot", robot, "--evaluations", 200_000, "--out", "run").status == 0
    for flags in ("--out", "built"), ("--world", "built/worlds/office.wbt"):
        scores = replay(cli, "run", "--trials=10", *flags)
        assert scores["webots"]["fitness"] > max(0.1, scores["simulator"]["fitness"] - 0.1)


@pytest.mark.parametrize("task", ["go-to-goal", "exploration", "line-following"])
def test_each_task_scores_as_in_the_simulator(cli, task):
    assert cli("evolve", task, "--evaluations", 100_000, "--out", "run").status == 0
    scores = replay(cli, "run", "--trials=10")
    assert scores["webots"]["fitness"] > max(0.1, scores["simulator"]["fitness"] - 0.15)
