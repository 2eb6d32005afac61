"""Every robot, in a world that is built for it, against the stand-in's own figures."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from pmbgnp.controllers.gnp_controller.runtime.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot, parse_robot
from pmbgnp.controllers.gnp_controller.runtime.webots_fitting import fitted, stock_robots
from pmbgnp.sim.mazes.maze import load_maze
from pmbgnp.sim.mazes.wbt.syntax import parse_world
from tests.helpers import SQUARE, box, save
from tests.pmbgnp.webots.helpers import (
    NEW_ROBOTS,
    PLAIN_TRIAL,
    RESULT,
    bouncer,
    needs_shell,
    read,
    replay,
)
from tests.webots_stand_in.robots import RAY_HEIGHTS, STOCK

pytestmark = needs_shell


@pytest.mark.parametrize("robot", stock_robots(), ids=lambda robot: robot.name)
def test_a_profile_has_the_figures_of_its_proto(robot):
    model, proto = robot.webots, STOCK[robot.webots.proto]
    assert proto["model"] in model.models and model.motors == tuple(proto["motors"])
    assert model.wheel_radius == pytest.approx(proto["wheel_radius"])
    assert 10 * robot.speed_unit / model.wheel_radius <= proto["max_velocity"] + 1e-9
    assert robot.track == pytest.approx(proto["track"], rel=0.025)
    size = max(np.hypot(x, y) + radius for x, y, radius in proto["discs"])
    assert robot.radius == pytest.approx(size, rel=0.05)
    for sensor, device in zip(robot.sensors, model.devices, strict=True):
        real = proto["sensors"][device]
        assert (sensor.x, sensor.y, sensor.tilt) == pytest.approx(
            (real["x"], real["y"], real["tilt"]), abs=1e-4
        )
        assert np.cos(sensor.heading - real["heading"]) > 0.999999 and sensor.kind == real["kind"]
        table = np.array(real["table"])
        assert np.array(sensor.curve) == pytest.approx(table[:, :2], abs=1e-5)
        assert not sensor.noise or sensor.noise == pytest.approx(table[:, 2])


@pytest.mark.parametrize("robot", [*NEW_ROBOTS, "khepera3"])
def test_each_robot_scores_as_in_the_simulator(cli, webots, robot):
    scores = replay(cli, bouncer(robot), "--trials", 12, *PLAIN_TRIAL, "--out", "p")
    assert scores["webots"]["fitness"] == pytest.approx(scores["simulator"]["fitness"], abs=0.05)
    assert scores["webots"]["fitness"] > 0.15
    assert scores["measured"].startswith(f"wall following by {robot}, in the standard trial, ")
    nodes = parse_world(Path("p/worlds/office.wbt").read_text()).nodes
    (node,) = (each for each in nodes if each.label == "ROBOT")
    assert node.fields["translation"][2] == STOCK[node.kind]["rest_height"]
    contacts = nodes[0].nodes("contactProperties")
    frictions = {
        each.string("material1", ""): each.number("coulombFriction", 1) for each in contacts
    }
    assert frictions == STOCK[node.kind]["frictions"]
    assert nodes[-1].nodes("boundingObject")[0].numbers("size")[2] > 1.2 * RAY_HEIGHTS[node.kind]


def test_a_real_khepera_reads_the_devices_that_look_its_sensors_ways():
    three, four = (
        fitted(load_robot(name), load_robot(f"webots-{name}")).webots.devices
        for name in ("khepera3", "khepera4")
    )
    assert three == ("ds1", "ds2", "ds3", "ds4", "ds5", "ds6", "ds7", "ds0")
    places = ["left", "front left", "front", "front", "front right", "right", "rear right"]
    assert four == tuple(f"{place} infrared sensor" for place in [*places, "rear left"])


@pytest.mark.parametrize(
    ("made_for", "robot", "cause"),
    [
        ("e-puck", "pioneer3dx", "another size"),
        ("khepera3", "webots-khepera1", "another size"),
        ("khepera1", "e-puck", "whose sensors e-puck lacks"),
        ("webots-khepera3", "webots-khepera4", "whose sensors webots-khepera4 lacks"),
    ],
)
def test_export_refuses_another_robot(refusal, made_for, robot, cause):
    line = refusal("webots", "export", bouncer(made_for), "--robot", robot, "--out", "p")
    assert cause in line and f"evolve --robot {robot}" in line and not Path("p").exists()


def test_a_profile_cannot_claim_a_make_of_another_size(refusal):
    giant = bouncer(replace(load_robot("e-puck"), radius=0.2))
    assert "another size than e-puck" in refusal("webots", "export", giant, "--out", "p")


@pytest.mark.parametrize(
    "change",
    [
        {"proto": "Robot { } E-puck"},
        {"path": "../../../other/E-puck.proto"},
        {"fields": ['controller "other"']},
        {"fields": ["kinematic TRUE } Robot {"]},
    ],
)
def test_a_profile_cannot_write_nodes_into_a_world(change):
    document = load_robot("e-puck").to_document()
    with pytest.raises(InputError, match="is not"):
        parse_robot(document | {"webots": document["webots"] | change})


@pytest.mark.parametrize(
    ("options", "pace"),
    [({"basic_step": 26.3}, 1), ({"basic_step": 128}, 0.5), ({"max_velocity": 3.14}, 0.5)],
)
def test_speed_with_any_basic_step_and_slower_motors(cli, webots, options, pace):
    save(Path("lab.json"), {"arena": SQUARE, "start": [0.2, 0.08, 0]})
    cli("webots", "export", bouncer("e-puck"), "--maze", "lab.json", "--out", "p")
    webots(steps=41, supervisor=False, **options)("p/worlds/lab.wbt")
    log = read("log.json")
    assert np.mean(log["steps"]) == pytest.approx(max(64, options.get("basic_step", 0)), abs=0.4)
    seconds = sum(log["steps"][1:]) / 1000
    assert log["path"][-1] == pytest.approx([0.2 + pace * 0.1256 * seconds, 0.08])


def test_walls_keep_their_finishes(cli):
    obstacles = [box(0.2, 0.2, 0.4, 0.4), box(0.6, 0.6, 0.8, 0.8)]
    finishes = {"arena_reflectivity": 0.6, "obstacle_reflectivity": [[0.2, 0.4], 0.01]}
    save(Path("lab.json"), {"arena": SQUARE, "obstacles": obstacles, **finishes})
    cli("webots", "export", bouncer("e-puck"), "--maze", "lab.json", "--out", "p")
    with pytest.warns(UserWarning, match="do not see"):
        maze = load_maze("p/worlds/lab.wbt")
    for (x, *_), found in zip(maze.walls(), maze.reflectivity(), strict=True):
        assert found == pytest.approx(
            [0.3 if 0.1 < x < 0.5 else 0.01 if 0.5 < x < 0.9 else 0.6] * 2
        )


def test_only_the_side_and_band_that_were_asked_for_pay(cli, webots):
    """It starts 35 mm from a wall on its left, and drives along it."""
    save(Path("lab.json"), {"arena": SQUARE, "start": [0.8, 0.072, np.pi]})
    cli("webots", "export", bouncer("e-puck"), "--maze", "lab.json", "--out", "p")
    for settings, fitness in (
        ({"side": "left"}, 1),
        ({"side": "right"}, 0),
        ({"band": [0, 0.03]}, 0),
    ):
        bouncer("e-puck", RESULT.with_name("policy.json"), **settings)
        webots(steps=10)("p/worlds/lab.wbt")
        assert read(RESULT)["fitness"] == pytest.approx(fitness)


def test_a_users_reward_is_never_taken_for_wall_following(cli, refusal, webots):
    Path("pay.py").write_text(
        "def quick(left, right, readings, contact):\n    return 100 + right + 0 * readings[7]\n"
    )
    policy = bouncer("e-puck", reward="pay:quick")
    assert cli("webots", "export", policy, "--out", "exported").status == 0
    assert "add --set reward=pay:quick" in refusal("webots", "run", policy)
    flags = "--set=reward=pay:quick", "--set=steps=20", "--trials=2", "--out=p"
    scores = replay(cli, policy, *flags)
    assert scores["webots"]["fitness"] == pytest.approx(110)
    assert scores["simulator"]["fitness"] == pytest.approx(110) and "pay:quick" in json.dumps(
        scores
    )
    assert read(RESULT)["fitness"] is None
