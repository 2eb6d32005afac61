import ast
import json
import random
import shutil
import subprocess
import sys
from dataclasses import replace
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import pmbgnp
from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.derived import Derived
from pmbgnp.controllers.gnp_controller.runtime.policy import (
    WHEEL_SIGNALS,
    Node,
    Signal,
    StoredPolicy,
    sensor_signals,
)
from pmbgnp.controllers.gnp_controller.runtime.policy_file import policy_text
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot
from pmbgnp.controllers.khepera_serial.dialects import DIALECTS
from pmbgnp.controllers.khepera_serial.fitting import ReadingConverter
from pmbgnp.export.files import source_code
from pmbgnp.machines import machine
from tests.helpers import ROOT
from tests.pmbgnp.random_graphs import GOAL, any_poses, any_rows, any_task, by_runtime

MOCK = Path(__file__).with_name("mock")
needs_gcc = pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
MAIN = """#include <stdio.h>
int main(void) {
    Controller c; TYPE in[INS], out[OUTS]; double value;
    for (controller_start(&c);; puts("")) {
        for (int i = 0; i < INS; i++) { if (scanf("%lf", &value) != 1) return 0; in[i] = value; }
        controller_step(&c, in, out);
        for (int i = 0; i < OUTS; i++) printf("%.17g ", (double)out[i]);
    }
}"""


def for_robot(name, rng):
    robot = load_robot(name)
    count = len(robot.sensors)
    derived = (
        Derived("ahead", "max", tuple(robot.ahead), (1,) * len(robot.ahead)),
        Derived("since near", "steps_since", (count,), (1,), 500),
        Derived("since clear", "steps_since", (0,), (-1,), -200),
    )
    policy = StoredPolicy(
        "wall-following", sensor_signals(robot), derived, WHEEL_SIGNALS, made_for=robot
    )
    tests = [*product(range(count + 1), [0, 2, 100.2, 100.7, 400, 1023, 2000])]
    tests += [(count + 1, 2), (count + 2, 2)] * 5
    nodes = []
    for test in rng.sample(tests, len(tests)):  # a ring, in which each answer shows in the speeds
        at = len(nodes)
        onward = ((at + 3) % (3 * len(tests)),)
        nodes.append(Node(at, 0, (at + 1, at + 2), *test))
        nodes.append(Node(at + 1, 5, onward, sets=((0, -10), (1, rng.choice([2.5, 10])))))
        nodes.append(Node(at + 2, 5, onward, sets=((0, 10),)))
    return replace(policy, nodes=tuple(nodes))


def by_python(code, rows, *poses):
    ast.parse(code.encode(), feature_version=(3, 8))
    exec(code.encode(), space := {"__name__": "exported"})
    return list(map(space["Controller"](goal=GOAL).step, rows, *poses))


def by_c(folder, code, rows, *flags):
    (folder / "a.c").write_text(code, "utf-8")
    strict = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic"]
    subprocess.run(["gcc", *strict, *flags, "a.c", "-lm", "-o", "a"], cwd=folder, check=True)
    text = " ".join(repr(value) for row in rows for value in row)
    out = subprocess.check_output([folder / "a"], input=text, text=True)
    return [tuple(map(float, line.split())) for line in out.splitlines()]


def by_plain_c(folder, code, rows, kind):
    return by_c(folder, code + MAIN, rows, f"-DTYPE={kind}", f"-DINS={len(rows[0])}", "-DOUTS=2")


@pytest.fixture(params=["shortest", "shared"])
def either_form(request, monkeypatch):
    if request.param == "shared":
        monkeypatch.setattr(machine, "_EFFORT", -(10**9))


def test_python_gives_the_runtimes_outputs(either_form):
    for seed in range(30):
        rng = random.Random(seed)
        policy, given = any_task(rng, rng.randint(1, 30), seed % 2), (any_rows(rng), any_poses(rng))
        assert by_python(source_code(policy, ".py"), *given) == by_runtime(policy, *given), seed


def showing_every_input(policy, thresholds):
    """Make a ring that tests each derived input in turn, and shows the answer in the outputs."""
    nodes, tests = [], [*product(range(len(policy.inputs), len(policy.testable)), thresholds)]
    for test in tests:
        at, onward = len(nodes), ((len(nodes) + 3) % (3 * len(tests)),)
        nodes.append(Node(at, 0, (at + 1, at + 2), *test))
        nodes += [Node(at + 1 + yes, 5, onward, sets=((0, 2), (1, yes))) for yes in (0, 1)]
    return replace(policy, nodes=tuple(nodes))


@needs_gcc
def test_every_derived_input_and_arrival_are_the_runtimes(tmp_path):
    rng = random.Random(1)
    plain, seeking = (showing_every_input(any_task(rng, 1, goal), [0.5]) for goal in (0, 1))
    seeking, rows, poses = replace(seeking, arrival=0.02), any_rows(rng, range(4)), any_poses(rng)
    poses[120] = [0.51, -1, 0]
    wanted = by_runtime(seeking, rows, poses)
    assert wanted[-1] == (1, 0) != wanted[40]
    assert by_python(source_code(seeking, ".py"), rows, poses) == wanted
    main = MAIN.replace("start(&c)", "start(&c, GOAL)").replace("in, out)", "in, in + 4, out)")
    code, both = source_code(seeking, ".c", goal=GOAL) + main, np.hstack([rows, poses]).tolist()
    assert by_c(tmp_path, code, both, "-DTYPE=double", "-DINS=7", "-DOUTS=2") == wanted
    code = source_code(plain, ".c", integer=True)
    assert "double" not in code
    assert by_plain_c(tmp_path, code, rows, "long") == by_runtime(plain, rows)
    with pytest.raises(InputError, match="--integer cannot work out where a goal lies"):
        source_code(seeking, ".c", integer=True)


@needs_gcc
@pytest.mark.parametrize("kind", ["double", "long"])
def test_c_gives_the_runtimes_outputs(either_form, kind, tmp_path):
    for seed in range(4):
        rng = random.Random(seed)
        policy = any_task(rng, 1 + 12 * seed)
        rows = any_rows(rng, range(-1, 4)) if kind == "long" else any_rows(rng)
        code = source_code(policy, ".c", integer=kind == "long")
        assert by_plain_c(tmp_path, code, rows, kind) == by_runtime(policy, rows), seed


def large(shape, size):
    rng = random.Random(0)

    def node(at):
        test = rng.randrange(8), rng.randrange(1000)
        move = ((at % 2, rng.randint(-10, 10)),)
        if shape == "ring":
            return Node(at, 5, ((at + 1) % size,), sets=((0, int(at == 0)),))
        if shape == "tree" and 2 * at + 2 < size:
            return Node(at, 0, (2 * at + 1, 2 * at + 2), at.bit_length() % 8, test[1])
        if shape == "ladder" and at + 2 < size:
            return (
                Node(at, 0, (at + 1, at + 2), *test)
                if at % 3
                else Node(at, 0, (at + 1,), sets=move)
            )
        return Node(at, 5, (0,), sets=move)

    inputs = tuple(Signal(f"s{at}", 0, 1000) for at in range(8))
    return StoredPolicy("t", inputs, (), WHEEL_SIGNALS, tuple(map(node, range(size))))


@pytest.mark.parametrize("shape", ["ring", "tree", "ladder"])
def test_large_graphs_keep_their_size(shape):
    policy, rows = large(shape, 1200), np.random.default_rng(0).integers(0, 1000, (30, 8)).tolist()
    code = source_code(policy, ".py")
    assert code.count("\n") < 4 * 1200
    assert by_python(code, rows) == by_runtime(policy, rows)


@needs_gcc
@pytest.mark.parametrize(
    ("name", "calibrated"), [("khepera2", True), ("khepera3", False), ("khepera4", True)]
)
def test_whole_number_code_drives_as_the_serial_driver_would(name, calibrated, tmp_path):
    rng = random.Random(3)
    policy, profile = for_robot(name, rng), load_robot(name)
    if calibrated:
        sensors = [
            replace(
                s, raw_curve=tuple((d, v * (0.9 - at / 30) + 9) for d, v in s.raw_curve or s.curve)
            )
            for at, s in enumerate(profile.sensors)
        ]
        profile = replace(profile, sensors=tuple(sensors))
    (tmp_path / "mine.json").write_text(profile.to_json())
    dialect = next(each for each in DIALECTS if name in each.models)
    rows = [
        [int(dialect.most * rng.random() ** 3) for _ in range(dialect.readings)]
        for _ in range(3000)
    ]
    code = source_code(policy, ".c", integer=True, robot=str(tmp_path / "mine.json"))
    wanted = np.array(by_runtime(policy, map(ReadingConverter(profile, policy, dialect), rows)))
    wanted *= policy.robot.speed_unit / dialect.speed_unit
    sent = np.array(by_plain_c(tmp_path, code, rows, "long"))
    assert "double" not in code and len(np.unique(wanted, axis=0)) > 2
    assert sent == pytest.approx(wanted, abs=2)
    assert sent.mean(0) == pytest.approx(wanted.mean(0), abs=0.01)


@needs_gcc
@pytest.mark.parametrize(
    ("name", "model"),
    [("e-puck",) * 2, ("thymio2",) * 2, *((f"khepera{n}", f"webots-khepera{n}") for n in "134")],
)
def test_a_webots_controller_in_c_turns_the_right_motors(name, model, tmp_path):
    rng = random.Random(3)
    policy, body = for_robot(name, rng), load_robot(model)
    rows = [[s.high * rng.random() ** 2 for s in body.sensors] for _ in range(1000)]
    carried = [
        [body.sensors[s.channel].converted(row[s.channel], s) for s in policy.robot.sensors]
        for row in rows
    ]
    devices = ",".join(map(json.dumps, body.webots.motors + body.webots.devices))
    flags = f"-I{MOCK}", f"-DDEVICES={devices}", MOCK / "webots.c"
    speeds = by_c(tmp_path, source_code(policy, ".c", webots=True), rows, *flags)
    wanted = np.array(by_runtime(policy, carried)) * body.speed_unit / body.webots.wheel_radius
    assert np.array(speeds) == pytest.approx(wanted, rel=1e-5)


def test_a_webots_controller_in_python_drives_as_the_runtime_does(cli, tmp_path, monkeypatch):
    def path_driven():
        monkeypatch.setenv(
            "STAND_IN", json.dumps({"steps": 150, "log": str(tmp_path / "log.json")})
        )
        (world,) = tmp_path.glob("p/worlds/*.wbt")
        command = [sys.executable, "-m", "tests.webots_stand_in.program", world]
        subprocess.run(command, cwd=ROOT, check=True, timeout=60)
        return (tmp_path / "log.json").replace(tmp_path / "read.json").read_text()

    assert cli("webots", "export", "example", "--out", "p").status == 0
    wanted = json.loads(path_driven())["path"]
    file = Path("p/controllers/gnp_controller/gnp_controller.py")
    assert cli("export", "example", "--webots", "--out", file, "--force").status == 0
    # The stand-in has only Robot's subclass.
    file.write_text(file.read_text().replace("import Robot", "import Supervisor as Robot"))
    assert json.loads(path_driven())["path"] == wanted and wanted[0] != wanted[-1]


def seeker():
    """Give an e-puck's policy that tests its goal and ground sensors, from a maze with a start."""
    robot = load_robot("e-puck")
    derived = (
        Derived("bearing", "goal_bearing"),
        Derived("distance", "goal_distance"),
        Derived("darkest", "min", (8, 9, 10), (1, 1, 1)),
    )
    policy = StoredPolicy("t", sensor_signals(robot, True), derived, WHEEL_SIGNALS, made_for=robot)
    arena = [[-1, -1], [1, -1], [1, 1], [-1, 1]]
    settings = {
        "mazes": [{"arena": arena, "start": [0.2, -0.3, 2], "goal": [0.25, -0.5], "scale": 2}]
    }
    return replace(showing_every_input(policy, [0.5, 40, 500]), settings=settings)


def python_in_mock_webots(code, rows, monkeypatch, devices, located):
    """Run a controller as tests/pmbgnp/export/mock/webots.c does, on the same rows."""
    now, speeds, rest = [], [], iter(rows)

    class Device:
        def __init__(self, first):
            self.first, self.speed, self.period = first, None, 0

        def enable(self, period):
            self.period = period

        def getValues(self):
            assert self.period
            return now[self.first :][:3]

        def getValue(self):
            return self.getValues()[0]

        def setVelocity(self, speed):
            self.speed = speed

        def setPosition(self, _):
            pass

        def getPositionSensor(self):
            return Device(len(devices) + self.first)

    named = {name: Device(at) for at, name in enumerate(devices, -2)}
    listed = [*named.values()]
    if located:
        listed += [type(kind, (Device,), {})(at) for kind, at in [("GPS", -6), ("Compass", -3)]]

    def step(_):
        speeds.extend([(listed[0].speed, listed[1].speed)] * bool(now))
        now[:] = next(rest, [])
        return 0 if now else -1

    robot = SimpleNamespace(
        getDevice=named.get,
        getDeviceByIndex=listed.__getitem__,
        getNumberOfDevices=listed.__len__,
        getBasicTimeStep=lambda: 16,
        step=step,
    )
    monkeypatch.setitem(sys.modules, "controller", SimpleNamespace(Robot=lambda: robot))
    exec(code, {"__name__": "__main__"})
    return speeds


@needs_gcc
@pytest.mark.parametrize("located", [False, True])
def test_webots_controllers_find_the_pose_and_read_the_ground(located, tmp_path, monkeypatch):
    policy, rng = seeker(), np.random.default_rng(0)
    robot, turns = policy.robot, rng.uniform(-0.1, 0.5, (300, 2))
    rolled = robot.webots.wheel_radius * turns * (np.arange(300) > 0)[:, None]
    turned = (rolled[:, 1] - rolled[:, 0]) / robot.track
    heading = 2 + turned.cumsum()
    place = 0.4 - 0.6j + np.cumsum(rolled.mean(1) * np.exp(1j * (heading - turned / 2)))
    readings, zero = rng.uniform(300, 900, (300, 11)), 0 * heading
    poses = np.c_[place.real, place.imag, heading]
    outside = np.c_[poses[:, :2], zero, np.sin(heading), np.cos(heading), zero]
    rows = np.c_[readings, turns.cumsum(0) * (not located), outside * located].tolist()
    wanted = np.array(by_runtime(policy, readings, poses.tolist())) * 0.628
    devices = [*robot.webots.motors, *robot.webots.devices, "gs0", "gs1", "gs2"]
    names = ",".join(map(json.dumps, devices))
    flags = f"-I{MOCK}", f"-DDEVICES={names}", f"-DLOCATED={located:d}", MOCK / "webots.c"
    in_c, in_python = (source_code(policy, suffix, webots=True) for suffix in (".c", ".py"))
    assert np.array(by_c(tmp_path, in_c, rows, *flags)) == pytest.approx(wanted, rel=1e-3)
    speeds = python_in_mock_webots(in_python, rows, monkeypatch, devices, located)
    assert np.array(speeds) == pytest.approx(wanted, rel=1e-3)


def test_the_goal_is_a_constant_in_the_file(cli, refusal):
    Path("p.json").write_text(policy_text(replace(seeker(), settings={})))
    assert "--goal X,Y" in refusal("export", "p.json", "--webots", "--out", "a.py")
    for wrong in "1", "nan,1", "1;2":
        assert "goal" in refusal("export", "p.json", "--goal", wrong, "--out", "a.py")
    assert cli("export", "p.json", "--webots", "--goal", "-1, 0.5", "--out", "a.py").status == 0
    assert "\nGOAL = (-1.0, 0.5)" in Path("a.py").read_text()


@pytest.mark.parametrize("name", ["a.py", "a.c"])
def test_the_example_is_short_and_edits_to_it_are_kept(cli, refusal, name):
    pmbgnp.load("example").export(name)
    code = Path(name).read_text()
    assert code.count("\n") < 120 and "spin left" in code and " mm" in code
    assert cli("export", "example", "--out", name).status == 0
    Path(name).write_text("mine")
    assert "--force" in refusal("export", "example", "--out", name)
    assert Path(name).read_text() == "mine"
    assert cli("export", "example", "--out", name, "--force").status == 0
    assert Path(name).read_text() == code


def test_a_makefile_is_written_but_never_replaced(cli):
    cli("export", "example", "--webots", "--out", "a/a.c")
    assert "Makefile.include" in Path("a/Makefile").read_text()
    Path("a/Makefile").write_text("mine")
    assert cli("export", "example", "--webots", "--out", "a/a.c", "--force").status == 0
    assert Path("a/Makefile").read_text() == "mine"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("a.txt", "file type"),
        ("a.py --goal 1,1", "seeks one"),
        ("a.py --integer", ".c file"),
        ("controller.py --webots", "hide"),
        ("a.c --integer --robot khepera3", "made for"),
    ],
)
def test_mistakes_are_named(refusal, flags, cause):
    assert cause in refusal("export", "example", "--out", *flags.split())
