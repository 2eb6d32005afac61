import ast
import json
import random
import shutil
import subprocess
import sys
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import pmbgnp
from pmbgnp.controllers.gnp_controller.runtime.derived import Derived
from pmbgnp.controllers.gnp_controller.runtime.policy import (
    WHEEL_SIGNALS,
    Node,
    Signal,
    StoredPolicy,
    sensor_signals,
)
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot
from pmbgnp.controllers.khepera_serial.dialects import DIALECTS
from pmbgnp.controllers.khepera_serial.fitting import ReadingConverter
from pmbgnp.export import states
from pmbgnp.export.files import source_code
from pmbgnp.export.states import state_form
from tests.helpers import ROOT

MOCK = Path(__file__).with_name("mock")
NAMES = [
    "class",
    "int",
    "a */ b /* ??/",
    "é\\",
    "状態",
    "self",
    "a b",
    "a-b",
    'coding: rot13 """',
    "9",
]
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


def with_graph(policy, rng, size, thresholds, values):
    """Add random nodes. Those that take no time link only onwards."""
    nodes, signals = [], policy.testable
    for at in range(size):
        time = rng.choice([0, 0, 0, 1, 2, 5]) if at < size - 1 else 5
        links = [rng.randrange(0 if time else at + 1, size) for _ in range(3)]
        if rng.random() < 0.6:
            input = rng.randrange(len(signals))
            links = links[: len(signals[input].choices) or 2]
            nodes.append(Node(at, time, tuple(links), input, rng.choice(thresholds)))
        else:
            sets = tuple((to, rng.choice(values)) for to in rng.sample([0, 1], rng.randint(1, 2)))
            nodes.append(Node(at, rng.choice([time, 5]), (links[0],), sets=sets))
    return replace(policy, nodes=tuple(nodes))


def any_task(rng, size):
    names = rng.sample(NAMES, len(NAMES))
    inputs = (*(Signal(name, 0, 3) for name in names[:3]), Signal(names[3], 0, 2, tuple(names[:3])))
    derived = (
        Derived(names[4], "max", (0, 1), (1, 1)),
        Derived(names[5], rng.choice(["min", "max"]), (2, 4), (1, 1)),
        Derived(names[6], "sum", (0, 3), (2.0, -1.0)),
        Derived(
            names[7],
            "steps_since",
            (rng.randrange(7),),
            (sign := rng.choice([1, -1]),),
            sign * rng.choice([1, 1.5]),
        ),
    )
    outputs = (Signal(names[0], 1, 2), Signal(names[8], 0, 2, tuple(names[-3:])))
    policy = StoredPolicy(names[9], inputs, derived, outputs)
    return with_graph(policy, rng, size, [0, 1, 1.5, 2, 3], [1, 2])


def any_rows(rng, values=(-1, 0, 1, 1.5, 2, 3)):
    return [[*rng.choices(values, k=3), rng.randrange(3)] for _ in range(150)]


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


def by_runtime(policy, rows):
    return list(map(policy.controller(), rows))


def by_python(code, rows):
    ast.parse(code.encode(), feature_version=(3, 8))
    exec(code.encode(), space := {"__name__": "exported"})
    return list(map(space["Controller"](goal=None).step, rows))


def by_c(folder, code, rows, *flags):
    (folder / "a.c").write_text(code, "utf-8")
    strict = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic"]
    subprocess.run(["gcc", *strict, *flags, "a.c", "-o", "a"], cwd=folder, check=True)
    text = " ".join(repr(value) for row in rows for value in row)
    out = subprocess.check_output([folder / "a"], input=text, text=True)
    return [tuple(map(float, line.split())) for line in out.splitlines()]


def by_plain_c(folder, code, rows, kind):
    return by_c(folder, code + MAIN, rows, f"-DTYPE={kind}", f"-DINS={len(rows[0])}", "-DOUTS=2")


@pytest.fixture(params=["full", "shared"])
def either_form(request, monkeypatch):
    if request.param == "shared":
        monkeypatch.setattr(states, "_FULL_EFFORT", -(10**9))


def test_python_gives_the_runtimes_outputs(either_form):
    for seed in range(80):
        rng = random.Random(seed)
        policy, rows = any_task(rng, rng.randint(1, 30)), any_rows(rng)
        assert by_python(source_code(policy, ".py"), rows) == by_runtime(policy, rows), seed


@needs_gcc
@pytest.mark.parametrize("kind", ["double", "long"])
def test_c_gives_the_runtimes_outputs(either_form, kind, tmp_path):
    for seed in range(4):
        rng = random.Random(seed)
        policy = any_task(rng, 1 + 12 * seed)
        rows = any_rows(rng, range(-1, 4)) if kind == "long" else any_rows(rng)
        code = source_code(policy, ".c", integer=kind == "long")
        assert by_plain_c(tmp_path, code, rows, kind) == by_runtime(policy, rows), seed


def test_every_rule_clause_and_state_matters():
    inputs = (Signal("a", 0, 2), Signal("b", 0, 2), Signal("c", 0, 2, ("x", "y", "z")))
    bare = StoredPolicy("t", inputs, (Derived("most", "max", (0, 1), (1, 1)),), WHEEL_SIGNALS)
    points = [(a, b, c, max(a, b)) for a, b, c in product(range(3), repeat=3)]

    def effects(rules):
        def holds(c, point):
            return c.low <= point[c.input] < c.high and c.choices >> point[c.input] & 1

        return tuple(next(e for cs, e in rules if all(holds(c, p) for c in cs)) for p in points)

    for seed in range(60):
        form = state_form(with_graph(bare, random.Random(seed), 12, [1, 2], [0, 1]))
        assert len(set(map(effects, form.states))) == len(form.states)
        assert {form.start, *(rule.effect.state for rule in form.rules)} == set(
            range(len(form.states))
        )
        for rules in form.states:
            for at, (clauses, effect) in enumerate(rules[:-1]):
                looser = [[([c for c in clauses if c != gone], effect)] for gone in clauses]
                for instead in [], *looser:
                    assert effects([*rules[:at], *instead, *rules[at + 1 :]]) != effects(rules), (
                        seed
                    )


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
        ("a.py --integer", ".c file"),
        ("controller.py --webots", "hide"),
        ("a.c --integer --robot khepera3", "made for"),
    ],
)
def test_mistakes_are_named(refusal, flags, cause):
    assert cause in refusal("export", "example", "--out", *flags.split())
