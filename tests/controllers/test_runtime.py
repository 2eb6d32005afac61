import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller import runtime
from pmbgnp.controllers.gnp_controller.runtime.policy_file import (
    load_policy,
    parse_policy,
    policy_text,
)
from pmbgnp.controllers.gnp_controller.runtime.reward import reward
from pmbgnp.controllers.gnp_controller.runtime.robot import parse_robot
from tests.helpers import KHEPERA, follower, judgment, processing, random_policy, save


@pytest.mark.parametrize(
    ("left", "right", "strongest", "contact", "expected"),
    [
        (10, 10, 500, False, 1),
        (10, 5, 500, False, 0.375),
        (-10, 10, 500, False, 0),
        (-5, -5, 500, False, -0.5),
        (10, 10, 100, False, 0),
        (10, 10, 101, False, 1),
        (10, 10, 999, False, 1),
        (10, 10, 1000, False, 0),
        (10, 10, 500, True, 0),
        (-5, -5, 500, True, -0.5),
    ],
)
def test_equation_3_17(left, right, strongest, contact, expected):
    assert reward(left, right, strongest, contact) == expected


def test_a_step_ends_after_five_time_units_and_wheels_hold():
    chain = [judgment(id, 2, 140, id + 1, 6) for id in range(5)]
    nodes = [*chain, processing(5, "left", 3, 0), processing(6, "right", -6.5, 0)]
    policy = parse_policy({"start": 0, "nodes": nodes})
    controller = policy.controller()
    assert controller([139] * 8) == (0, 0)  # five judgments and no action
    assert controller([139] * 8) == (3, 0)
    assert controller([140] * 8) == (3, -6.5)


@given(st.integers(0, 2**32))
def test_a_policy_survives_writing_and_reading(seed):
    document = random_policy(np.random.default_rng(seed))
    document["nodes"].reverse()
    policy = parse_policy(document)
    assert [node.id for node in policy.nodes] == [node["id"] for node in document["nodes"]]
    assert parse_policy(json.loads(policy_text(policy))) == policy


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(tmp_path, encoding):
    text = json.dumps(follower(), indent=1).title()
    (tmp_path / "p.json").write_text(text, encoding, newline="\r\n")
    assert load_policy(tmp_path / "p.json") == parse_policy(follower())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"next": [1, 99]}, "node 0: next links to node 99, which does not exist"),
        ({"next": [1]}, "next must have 2 entries"),
        ({"threshold": float("nan")}, "threshold must be a number"),
        ({"threshold": "high"}, "threshold must be a number"),
        ({"treshold": 1}, "did you mean 'threshold'"),
        ({"sensor": 8}, "sensor must be a number from 0 to 7"),
        ({"sensor": True}, "sensor must be a number"),
        ({"time": 0.5}, "whole number"),
        ({"type": ["judgment"]}, "unknown type"),
        ({"id": 1}, "the id 1 is used twice"),
        ({"time": 0, "next": [1, 0]}, "node 0 is on a cycle of nodes that take no time"),
    ],
)
def test_a_broken_node_is_named(tmp_path, change, cause):
    document = follower()
    document["nodes"][0] |= change
    with pytest.raises(InputError, match=f"p.json: .*{cause}"):
        load_policy(save(tmp_path / "p.json", document))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not valid JSON"),
        ("[]", "expected an object"),
        ('{"version": 3, "future": 1}', "version 3 is newer"),
        ('{"start": 0}', "'nodes' is missing"),
        ('{"start": 0, "start": 1}', "given twice"),
        ('{"start": 0, "nodes": [{}], "task": "chess"}', "inputs must be an object"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        pytest.param(" " * 64_000_001, "limit of 64 MB", id="large"),
    ],
)
def test_a_broken_file_is_named(tmp_path, text, cause):
    (tmp_path / "p.json").write_text(text)
    with pytest.raises(InputError, match=f"p.json: .*{cause}"):
        load_policy(tmp_path / "p.json")


def test_long_timeless_chains_are_read_and_long_cycles_refused():
    nodes = [judgment(id, 0, 1, id + 1, min(id + 2, 9999), time=0) for id in range(9999)]
    chain = parse_policy({"start": 0, "nodes": [*nodes, processing(9999, "left", 1, 0)]})
    assert chain.controller()([0] * 8) == (1, 0)
    with pytest.raises(InputError, match="take no time"):
        parse_policy({"start": 0, "nodes": [*nodes, processing(9999, "left", 1, 0, time=0)]})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"radius": 28.5}, r"radius \(metres\)"),
        ({"radius": 0.02}, "sensor 0: y"),
        ({"step_length": 0.5}, "shorten the step"),
        ({"command_delay": 0.1}, "command_delay"),
    ],
)
def test_an_impossible_robot_is_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        parse_robot(json.loads(json.dumps(KHEPERA.to_document())) | change)


def test_the_runtime_works_alone_with_no_package_installed(tmp_path):
    shutil.copytree(Path(runtime.__file__).parent, tmp_path / "runtime")
    save(tmp_path / "p.json", follower())
    script = (
        "import pathlib, runtime.reward, runtime.policy_file as p;"
        "policy = p.load_policy(pathlib.Path('p.json'));"
        "print(policy.controller()([0] * 8))"
    )
    output = subprocess.check_output([sys.executable, "-S", "-c", script], cwd=tmp_path, text=True)
    assert output.strip() == "(10.0, 2.5)"
