import json
import os
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.helpers import SQUARE, follower, processing, run_process, save, steady


@pytest.fixture
def policy(tmp_path):
    return save(tmp_path / "p.json", follower())


def test_evaluate_prints_one_json_document(cli, policy):
    arguments = "evaluate", policy, "--maze", "room", "--maze", "Office", "--trials", 200, "--json"
    result = json.loads(cli(*arguments).out)
    assert result["steps"] == 2 * 200 * 500 and result["seconds"] > 0
    assert result["fitness"] == pytest.approx(np.mean([row["fitness"] for row in result["mazes"]]))
    assert json.loads(cli(*arguments, "--threads", 1).out)["fitness"] == result["fitness"]
    for other in ("--seed", 1), ("--robot", "khepera2"), ("--preset", "training"):
        assert json.loads(cli(*arguments, *other).out)["fitness"] != result["fitness"]


@pytest.mark.parametrize(("speed", "share"), [(0, 0), (10, 1)])
def test_contact_share(cli, speed, share):
    save(Path("p.json"), steady(speed, speed))
    assert json.loads(cli("evaluate", "p.json", "--json").out)["contact_share"] == share


@pytest.mark.parametrize(
    ("kind", "name"),
    [("algorithms", "gnp"), ("tasks", "wall-following"), ("mazes", "room"), ("robots", "khepera2")],
)
def test_list(cli, kind, name):
    assert name in [entry["name"] for entry in json.loads(cli("list", kind, "--json").out)]
    assert name in cli("list", kind).out


@pytest.mark.parametrize(
    "arguments",
    [
        ("evolve", "--colour"),
        ("evolve", "chess"),
        ("evolve", "--set", "seed"),
        ("evolve", "--evaluations", "many"),
        ("evaluate", "missing.json"),
        ("evaluate", "p.json", "--trials", 0),
        ("evaluate", "p.json", "--maze", "a\nb.json"),
        ("show", "p.json", "--out", "p.json"),
        ("list", "colours"),
    ],
)
def test_a_wrong_command_gets_one_line(refusal, policy, arguments):
    assert refusal(*arguments).startswith("error: ")


def test_pictures(cli, policy):
    for name in "a.gif", "a.png":
        assert (
            "%  if front right within" in cli("show", policy, "--maze", "room", "--out", name).out
        )
    assert cli("maze", "show", "spiral").status == 0
    with Image.open("a.gif") as gif:
        assert gif.n_frames > 100
    for name in "a.png", "spiral.png":
        with Image.open(name) as image:
            assert np.asarray(image).std() > 10


def test_the_largest_policy_can_be_shown(cli):
    nodes = [processing(id, "left", id // 9999, (id + 1) % 10_000) for id in range(10_000)]
    save(Path("p.json"), {"start": 0, "nodes": nodes})
    assert cli("show", "p.json", "--maze", "room").status == 0
    assert "9999:" in Path("policy.html").read_text("utf-8")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.addresses, self.text = [], ""
        self.source = path.read_text("utf-8")
        self.feed(self.source)

    def handle_starttag(self, tag, attrs):
        self.addresses += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_is_self_contained_and_names_stay_text(cli):
    name = "<script>alert(1)</script> $\\nope{$ 迷路"
    save(Path("lab.json"), {"arena": SQUARE, "name": name})
    assert cli("evolve", "--maze", "lab.json", "--evaluations", 1, "--out", "a&lt;").status == 0
    page = Page(Path("a&lt;/report.html"))
    assert name in page.text and "a&lt;" in page.text and "<script>alert" not in page.source
    assert sum(address.startswith("data:image/") for address in page.addresses) >= 3
    assert all(address.startswith("data:") for address in page.addresses)


def test_help_imports_no_numba():
    result = run_process("--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert (
        "evolve" in result.stdout and "typer" in result.stderr and "numba.core" not in result.stderr
    )


def test_a_users_modules_with_the_names_of_our_folders_work_beside_it(tmp_path):
    for name in "sim.py", "evolution.py", "common.py", "controllers/pid.py":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("mine = True")
    code = "import pmbgnp, sim, evolution, controllers.pid as pid; pmbgnp.evolve; print(pid.mine)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).strip() == b"True"
