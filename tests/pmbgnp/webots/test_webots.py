"""The real controller file, as a process of its own, against the stand-in for Webots."""

import contextlib
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from pmbgnp.controllers.gnp_controller.runtime.curves import convert
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot
from pmbgnp.sim.mazes.maze import SHIPPED_MAZES
from pmbgnp.sim.mazes.wbt.syntax import WorldNode, parse_world
from pmbgnp.webots import process
from tests.helpers import COMMAND, KHEPERA, ROOT, SQUARE, follower, save, shared, steady
from tests.pmbgnp.webots.helpers import RESULT, bouncer, needs_shell, read, replay
from tests.serial_rig import alternating

pytestmark = needs_shell


def evolved_for(robot, document):
    return save(Path("mine.json"), {**document, "robot": robot})


def is_gone(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


def test_readings_are_carried_over_by_distance():
    line, curve = load_robot("webots-khepera1").sensors[0].curve, KHEPERA.sensors[0].curve
    readings = [1030, 992, 1023 * 0.6, 1023 * 0.5, 0]  # at 0, 1.5, 20, 25 and over 50 mm
    assert [convert(raw, line, curve) for raw in readings] == pytest.approx(
        [1023, 1023, 911, 544.5, 0]
    )
    assert convert(400, line, line) == pytest.approx(400)


@pytest.mark.parametrize("maze", ["office", "courtyard"])
def test_the_shipped_policy_scores_as_in_the_simulator(cli, webots, maze):
    scores = replay(cli, "example", "--maze", maze, "--trials", 30)
    assert scores["webots"]["fitness"] == pytest.approx(scores["simulator"]["fitness"], abs=0.05)
    assert scores["webots"]["fitness"] > 0.7 and Path(scores["paths"]).exists()


@pytest.mark.parametrize("track", [0.052, 0.057])
def test_the_shipped_policy_bears_another_track_and_lagging_wheels(cli, webots, track):
    webots(track=track, lag=0.04)
    assert replay(cli, "example", "--maze", "harbour", "--trials", 40)["webots"]["fitness"] >= 0.7


@pytest.mark.parametrize(
    "robot", ["webots-khepera1", "webots-khepera1-kinematic", "webots-khepera2"]
)
def test_each_webots_profile_matches_its_robot(cli, webots, robot):
    """Driving straight earns until the wall is lost or hit, as ramp, size and rays decide."""
    scores = replay(cli, evolved_for(robot, steady(10, 10)), "--trials", 30, "--out", "p")
    assert scores["webots"]["contact_share"] == scores["simulator"]["contact_share"] == 1
    assert scores["webots"]["fitness"] == pytest.approx(scores["simulator"]["fitness"], abs=0.02)
    for trial in read(RESULT)["trials"]:
        path = np.array(trial["path"])
        assert not path[path[:, 4] == 1, 3].any()
        assert (np.hypot(*(path[1, :2] - path[0, :2])) < 0.001) == (robot != "webots-khepera1")


@pytest.mark.parametrize("robot", ["webots-khepera1-kinematic", "webots-khepera2"])
def test_ramping_wheels_are_paid_for_what_they_do(cli, webots, robot):
    """The commands would earn 0.5 beside a wall, while the robot only pivots on one wheel."""
    scores = replay(cli, evolved_for(robot, alternating()), "--trials", 4, "--out", "p")
    assert 0 < scores["webots"]["fitness"] < 0.17
    assert max(row[3] for trial in read(RESULT)["trials"] for row in trial["path"]) < 0.17


@pytest.mark.parametrize(
    ("robot", "speeds"),
    [
        ("webots-khepera1", [10] * 20),
        ("webots-khepera1-kinematic", [0.32 + 0.64 * step for step in range(15)] + [9.875, 10]),
        ("webots-khepera2", [0.32 + 0.64 * step for step in range(15)] + [9.875, 10]),
    ],
)
def test_the_reward_is_for_the_mean_speed_of_each_step(cli, webots, robot, speeds):
    policy = evolved_for(robot, steady(10, 10))
    cli("webots", "export", policy, "--maze", "room", "--out", "p")
    webots(steps=len(speeds) + 1)("p/worlds/room.wbt")
    (trial,) = read(RESULT)["trials"]
    assert [10 * row[3] for row in trial["path"][1:]] == pytest.approx(speeds)


def test_a_local_proto_serves_offline(cli, refusal, webots):
    webots(offline=True, steps=10_000)
    proto = Path("my protos/khepera1/protos/Khepera1.proto")
    proto.parent.mkdir(parents=True)
    local = "--protos", "my protos"
    assert "no Khepera1.proto" in refusal("webots", "export", "example", "--out", "p", *local)
    assert not Path("p").exists()
    proto.touch()
    assert replay(cli, "example", "--trials", 2, *local)["webots"]["fitness"] > 0.5
    assert cli("webots", "check", *local).status == 0
    cli("webots", "export", "example", "--out", "p", *local)
    cli("maze", "convert", "room", "p/worlds/room.wbt", *local)
    for world in "office", "room":
        protos = parse_world(Path(f"p/worlds/{world}.wbt").read_text()).protos
        assert list(protos) == [proto.resolve().as_posix()]


@pytest.mark.parametrize(
    "foreign", [None, "", "class Supervisor: pass", "import os; os.environ['WEBOTS_HOME']", "x ="]
)
def test_a_missing_or_foreign_controller_package_gets_one_line(tmp_path, foreign):
    if foreign is not None:
        (tmp_path / "controller.py").write_text(foreign)
    command = [sys.executable, "-S", "-B", ROOT / "controllers/gnp_controller/gnp_controller.py"]
    result = subprocess.run(command, env={"PYTHONPATH": tmp_path}, capture_output=True, text=True)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and "cannot load Webots' 'controller' package" in line


def test_a_converted_world_comes_with_its_controller(cli, webots):
    assert cli("maze", "convert", "room", "p/worlds/room.wbt").status == 0
    webots(steps=100)("p/worlds/room.wbt")
    assert read(RESULT)["fitness"] > 0.7
    mine = save(RESULT.with_name("policy.json"), steady(0, 0))
    for folder in "worlds", "other":
        assert cli("maze", "convert", "spiral", f"p/{folder}/spiral.wbt").status == 0
        text = Path(f"p/{folder}/spiral.wbt").read_text()
        assert text == (ROOT / "worlds/spiral.wbt").read_text()
    assert read(mine) == steady(0, 0)


def test_a_world_outside_a_project_names_no_controller(cli):
    assert "has no controller" in cli("maze", "convert", "room", "here/room.wbt").out
    assert 'controller "<none>"' in Path("here/room.wbt").read_text()
    assert not Path("controllers").exists()


def test_pressing_play_on_a_shipped_world(webots):
    for folder in "worlds", "controllers":
        shutil.copytree(ROOT / folder, Path("p", folder))
    output = webots(steps=701)("p/worlds/spiral.wbt")
    (line,) = output.stdout.splitlines()
    assert line.startswith("INFO: gnp_controller: Starting controller: ") and not output.stderr
    (trial,) = read(RESULT)["trials"]
    assert trial["fitness"] > 0.7 and (trial["steps"], trial["contacts"]) == (700, 0)
    assert np.array(trial["path"])[:, :2].tolist() == read("log.json")["path"]


@pytest.mark.parametrize("arguments", ['"--policy" "other.json"', '"other.json"'])
def test_another_policy_on_a_plain_robot_with_another_basic_step(cli, webots, arguments):
    cli("webots", "export", "example", "--maze", "room", "--out", "p")
    save(RESULT.with_name("other.json"), steady(10, 10))
    world = Path("p/worlds/room.wbt")
    text = world.read_text().replace('"--policy" "policy.json" "--plan" "plan.json"', arguments)
    world.write_text(
        text.replace("supervisor TRUE", "").replace("basicTimeStep 32", "basicTimeStep 10")
    )
    webots(steps=50)(world)
    log = read("log.json")
    assert set(log["steps"]) == {60, 70} and sum(log["steps"]) == 50 * 64
    assert log["path"][-1] == pytest.approx([0.15 + 0.075 * (3.2 - 0.06), 0.05])
    assert not RESULT.exists()


@pytest.mark.parametrize(
    ("made_for", "node", "kinematic"),
    [
        ("khepera1", "Khepera1", None),
        ("webots-khepera1-kinematic", "Khepera1", [True]),
        ("webots-khepera2", "Khepera2", None),
    ],
)
def test_export_picks_the_robot_and_mode(cli, made_for, node, kinematic):
    assert cli("webots", "export", evolved_for(made_for, follower()), "--out", "p").status == 0
    nodes = parse_world(Path("p/worlds/office.wbt").read_text()).nodes
    (robot,) = (each for each in nodes if each.label == "ROBOT")
    assert (robot.kind, robot.fields.get("kinematic")) == (node, kinematic)


@pytest.mark.parametrize("robot", ["webots-khepera1-kinematic", "webots-khepera2"])
def test_export_refuses_a_ramp_that_the_policy_never_met(refusal, robot):
    line = refusal("webots", "export", "example", "--robot", robot, "--out", "p")
    assert f"evolve --robot {robot}" in line and not Path("p").exists()


def test_export_overwrites_nothing(cli, refusal):
    for maze in "room", "room", "spiral":
        assert cli("webots", "export", "example", "--maze", maze, "--out", maze).status == 0
    Path("room/worlds/room.wbt").write_text("mine")
    assert "room.wbt: exists" in refusal("webots", "export", "example", "--maze=room", "--out=room")
    other = evolved_for("khepera1", follower())
    assert "policy.json: exists" in refusal("webots", "export", other, "--out", "spiral")
    assert not Path("spiral/worlds/office.wbt").exists()


def test_export_keeps_names_as_text_and_starts_beside_a_wall(cli):
    name = '../x" } Robot { name "\\'
    save(Path("lab.json"), {"arena": SQUARE, "name": name, "start": [0.5, 0.5, 0]})
    cli("webots", "export", "example", "--maze", "lab.json", "--out", "p")
    (world,) = Path("p/worlds").iterdir()
    nodes = {node.kind: node for node in parse_world(world.read_text()).nodes}
    assert nodes["WorldInfo"].fields["title"] == [name] and "Robot" not in nodes
    x, y, _ = nodes["Khepera1"].fields["translation"]
    assert min(x, y, 1 - x, 1 - y) == pytest.approx(0.0495, abs=0.002)


def test_check_compares_readings(cli, webots):
    result = cli("webots", "check")
    assert result.status == 0 and "R2025a at" in result.out and "readings agree" in result.out
    webots(reflection=0.6)
    result = cli("webots", "check")
    assert result.status == 1 and "readings differ" in result.err


def test_a_missing_webots(cli, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("WEBOTS_HOME", raising=False)
    monkeypatch.setattr(process, "USUAL_HOMES", ())
    for command in ("check",), ("run", "example"):
        result = cli("webots", *command)
        assert result.status == 1 and "Webots was not found" in result.err


def test_webots_is_found_on_path_and_in_the_usual_places(webots, monkeypatch, tmp_path):
    home = Path(os.environ["WEBOTS_HOME"])
    monkeypatch.delenv("WEBOTS_HOME")
    monkeypatch.setenv("PATH", str(home))
    assert process.find_webots() == home / "webots"
    (tmp_path / "Webots.app/Contents").mkdir(parents=True)
    home.rename(tmp_path / "Webots.app/Contents/MacOS")
    monkeypatch.setattr(process, "USUAL_HOMES", (str(tmp_path / "Webots.app"),))
    assert process.find_webots() == tmp_path / "Webots.app/Contents/MacOS/webots"


@pytest.mark.parametrize(
    ("options", "timeout", "message"),
    [
        ({"reflection": None}, 60, "the controller crashed or could not start: TypeError"),
        ({"model": "Thymio II"}, 60, "crashed or could not start: gnp_controller: error: the po"),
        ({"hang": True}, 4, "Webots timed out after 4 s"),
        ({"steps": 100}, 60, "Webots was closed, reset or reloaded before the last trial; see"),
        ({"steps": 100, "linger": True}, 60, "Webots was closed, reset or reloaded"),
        ({"steps": 100, "status": 139}, 60, "Webots ended with status 139 before the last trial; "),
        ({"python": "no-such-python"}, 60, f"set 'Python command' to {sys.executable}"),
        ({"unreadable": True}, 60, "Webots could not load the world: ERROR: "),
        ({"offline": True}, 600, "robot (Error downloading EXTERNPROTO 'Khepera1': Cannot"),
    ],
)
def test_each_failure_has_its_message_and_leaves_no_process(cli, webots, options, timeout, message):
    webots(**options)
    result = cli("webots", "run", "example", "--headless", "--timeout", timeout)
    (line,) = result.err.splitlines()
    assert result.status == 1 and message in line and ("crashed" in line) == ("crashed" in message)
    assert not psutil.Process().children(recursive=True)
    if "hang" in options:
        assert is_gone(read("log.json")["pid"])


@pytest.mark.parametrize("how", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_stopping_the_command_stops_webots(webots, how):
    import signal

    webots(hang=True)
    with subprocess.Popen([*COMMAND, "webots", "run", "example"]) as command:
        while not Path("log.json").exists():
            assert command.poll() is None
            time.sleep(0.02)
        family = psutil.Process(command.pid).children(recursive=True)
        command.send_signal(getattr(signal, how))
    assert command.returncode and len(family) == 2 and all(is_gone(each.pid) for each in family)


def test_every_api_call_is_in_webots_own_table(cli, webots):
    table = read(shared("reference/webots_python_api.json"))
    known = {f"{kind}.{method.split('(')[0]}" for kind in table for method in table[kind]}
    replay(cli, "example", "--trials", 1)
    calls = set(read("log.json")["calls"])
    assert len(calls) > 15 and calls <= known


def check_against_table(node, table):
    sizes = {"Vec2f": 2, "Vec3f": 3, "Color": 3, "Rotation": 4}
    kinds = {"Bool": bool, "String": str, "Node": WorldNode}
    for name, values in node.fields.items():
        field = table[node.kind][name]
        single, kind = field["type"].startswith("SF"), field["type"][2:]
        assert "status" not in field
        assert all(isinstance(value, kinds.get(kind, float)) for value in values)
        assert (
            len(values) == sizes.get(kind, 1) if single else len(values) % sizes.get(kind, 1) == 0
        )
        for value in values:
            if isinstance(value, WorldNode):
                check_against_table(value, table)


def test_every_node_and_field_is_in_webots_own_table(cli):
    table = read(shared("reference/webots_nodes.json"))
    for robot in "webots-khepera1", "webots-khepera1-kinematic", "webots-khepera2":
        cli("webots", "export", evolved_for(robot, follower()), "--out", robot)
    for robot in "e-puck", "webots-khepera4":
        cli("webots", "export", bouncer(robot), "--out", robot)
    worlds = [*Path().glob("*/worlds/*.wbt"), *ROOT.glob("worlds/*.wbt")]
    assert len(worlds) == 5 + len(SHIPPED_MAZES) + 3  # and one for each other task
    for path in worlds:
        text = path.read_text()
        world = parse_world(text)
        assert text.startswith("#VRML_SIM R2025a utf8\n")
        assert [node.kind for node in world.nodes[:2]] == ["WorldInfo", "Viewpoint"]
        (robot,) = (node.kind for node in world.nodes if node.label == "ROBOT")
        assert world.protos[0].endswith(f"/{robot.lower()}/protos/{robot}.proto")
        names = [node.fields["name"][0] for node in world.nodes if node.kind == "Solid"]
        assert len(names) == len(set(names))
        for node in world.nodes:
            check_against_table(node, table)
