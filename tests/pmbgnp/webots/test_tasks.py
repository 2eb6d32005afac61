"""Goals, lines and exploration, through the real controller and the stand-in for Webots."""

import math
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot
from pmbgnp.sim.mazes.maze import load_maze
from pmbgnp.sim.mazes.wbt.robots import find_robot
from tests.first_policies import saved_first_policy
from tests.helpers import ROOT, SQUARE, save
from tests.pmbgnp.webots.helpers import PLAIN_TRIAL, RESULT, bouncer, needs_shell, read, replay
from tests.pmbgnp.webots.test_own_worlds import HEAD, ROOM, WORLDS, write

pytestmark = needs_shell
PRIZE = '\nDEF PRIZE Solid { translation %s name "prize" }\n'
ODD_MOUNTS = "turretSlot [ GPS { translation 0.03 0.01 0 } Compass { rotation 1 2 3 2 } ]"


def export(cli, policy, *flags):
    result = cli("webots", "export", policy, "--out", "p", *flags)
    assert result.status == 0, result.err
    (world,) = Path("p/worlds").glob("*.wbt")
    return world


@pytest.mark.parametrize(
    ("task", "flags", "own"),
    [
        ("go-to-goal", [], {"arrived_share": 1}),
        ("go-to-goal", ["--odometry"], {"arrived_share": 1}),
        ("exploration", [], {}),
        ("line-following", ["--maze=loops-1"], {"lost_share": 0}),
    ],
)
def test_each_task_has_its_own_measures_on_both_sides(cli, webots, task, flags, own):
    save(Path("lab.json"), {"arena": SQUARE})
    trial = *PLAIN_TRIAL, "--set=steps=200", "--trials=2", "--out=p", "--maze=lab.json"
    scores = replay(cli, saved_first_policy(task), *trial, *flags)
    assert scores["webots"] == pytest.approx(scores["simulator"], abs=0.05)
    assert scores["webots"]["fitness"] > 0.1 and own.items() <= scores["webots"].items()
    assert (
        read(RESULT)["odometry"] == ("drift_share" in scores["measured"]) == ("--odometry" in flags)
    )
    assert read(RESULT)["fitness"] is None


@pytest.mark.parametrize(
    ("world", "flag", "goal", "moved"),
    [
        (WORLDS["z up"], "--goal=-0.2,0.1", (-0.2, 0.1), False),
        (WORLDS["y up"] + PRIZE % "0.8 0.5 2.1", "--goal=Prize", (0.8, -2.1), False),
        (
            WORLDS["y up"].replace("synchronization FALSE", ODD_MOUNTS),
            "--goal=.8,-2.1",
            (0.8, -2.1),
            True,
        ),
    ],
    ids=["wheels", "wheels and a named node", "a GPS and compass at any place"],
)
def test_a_plain_robot_stops_at_its_goal(cli, webots, world, flag, goal, moved):
    path = export(cli, saved_first_policy("go-to-goal"), "--world", write("mine.wbt", world), flag)
    if moved:  # after the export, so that the start which that wrote is wrong
        path.write_text(re.sub('--start=[^"]*', "--start=5,5,2", path.read_text()))
    (believed,) = re.findall(
        r"arrived in \d+ steps, and is (\S+) m", webots(steps=500)(path).stdout
    )
    driven = read("log.json")["path"]
    assert math.dist(driven[-1], goal) == pytest.approx(float(believed), abs=0.012)
    assert float(believed) < 0.05 and len(driven) < 100 and not RESULT.exists()


def test_an_export_takes_the_goal_that_was_evolved_for_or_else_draws_one(cli):
    lab = {"arena": SQUARE, "start": [0.2, 0.2, 1], "scale": 2}
    world = export(cli, saved_first_policy("go-to-goal", mazes=[lab | {"goal": [0.8, 0.7]}]))
    assert '"--goal=1.6,1.4" "--start=0.4,0.4,1"' in world.read_text()
    drawn = cli("webots", "export", saved_first_policy("go-to-goal", mazes=[lab]), "--out", "q")
    (world,) = Path("q/worlds").iterdir()
    x, y = load_maze(str(world)).goal
    assert f'"--goal={x:g},{y:g}"' in world.read_text() and f"({x:g}, {y:g})" in drawn.out
    assert math.dist((x, y), (0.4, 0.4)) > 0.7


def test_a_users_e_puck_gets_ground_sensors_and_is_put_on_its_line(cli, webots):
    policy = saved_first_policy("line-following")
    cli("webots", "export", policy, "--out", "mine")
    mine = Path("mine/worlds/loops-1.wbt")
    text = re.sub(r"EXTERNPROTO.*GroundSensors.*\n|  supervisor TRUE\n", "", mine.read_text())
    text = text.replace("E-puckGroundSensors { }", "Pen { } # mine\n")
    maze = load_maze("loops-1", 1.5)
    middle = " ".join(map(str, maze.floor.line.points.mean(axis=0)))
    mine.write_text(re.sub(r"(E-puck \{\s+translation) \S+ \S+", rf"\1 {middle}", text))
    world = export(cli, policy, "--world", mine)
    slot = find_robot(world).node.nodes("groundSensorsSlot")
    assert [each.kind for each in slot] == ["E-puckGroundSensors", "Pen"]
    webots(steps=150)(world)
    driven = np.array(read("log.json")["path"])
    gaps = np.linalg.norm(driven[:, None] - maze.floor.line.points, axis=2).min(axis=1)
    assert gaps.max() < 0.03 and math.dist(driven[0], driven[-1]) > 0.3


@pytest.mark.parametrize(
    ("task", "flags", "cause"),
    [
        ("exploration", ["--goal=1,1"], "--goal is for a policy that seeks a goal"),
        ("go-to-goal", ["--maze=room", "--goal=9,9"], "is inside a wall"),
        ("go-to-goal", ["--maze=room", "--goal=prize"], "not a Webots world"),
        ("go-to-goal", ["--world=mine.wbt", "--goal=home"], "no node is called 'home'"),
        ("line-following", ["--world=mine.wbt"], "mine.wbt: "),
        ("line-following", ["--maze=room"], "no line"),
    ],
)
def test_what_is_lacking_gets_one_line(refusal, task, flags, cause):
    write("mine.wbt", f"{HEAD}{ROOM}E-puck {{ }}")
    line = refusal("webots", "export", saved_first_policy(task), "--out", "p", *flags)
    assert cause in line and not Path("p").exists()


def test_a_built_robot_with_no_way_to_locate_itself_is_refused(cli, refusal):
    document = load_robot("e-puck").to_document()
    model = {"motors": ["port", "starboard"], "wheel_radius": 0.02}
    save(Path("robot.json"), document | {"webots": model})
    cli("webots", "export", bouncer("robot.json"), "--maze", "room", "--out", "mine")
    world = Path("mine/worlds/room.wbt")
    policy = saved_first_policy("go-to-goal", str(world.resolve()))
    export(cli, policy, "--world", world)
    world.write_text(re.sub(r"PositionSensor \{.*\}", "", world.read_text(), count=1))
    assert "a PositionSensor on each" in refusal(
        "webots", "export", policy, "--world", world, "--out=q"
    )


@pytest.mark.parametrize(
    ("task", "metres"), [("go-to-goal", 1), ("exploration", 2.5), ("line-following", 3.3)]
)
def test_pressing_play_on_a_tasks_shipped_world(cli, webots, task, metres):
    fresh = export(cli, f"example-{task}").read_text()
    arguments = '"policy.json" "--plan" "plan.json"', f'"example-{task}.json"'
    assert (ROOT / f"worlds/{task}.wbt").read_text() == fresh.replace(*arguments), (
        "run: make worlds"
    )
    for folder in "worlds", "controllers":
        shutil.copytree(ROOT / folder, Path("shipped", folder))
    assert not webots(steps=501)(f"shipped/worlds/{task}.wbt").stderr
    (trial,) = read(Path("shipped", *RESULT.parts[1:]))["trials"]
    path = np.array(trial["path"], float)[:, :2]
    assert not trial["contacts"] and np.hypot(*np.diff(path, axis=0).T).sum() > metres
    assert task != "go-to-goal" or math.dist(path[-1], trial["goal"]) < 0.02
