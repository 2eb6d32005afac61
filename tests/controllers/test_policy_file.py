"""Format version 2: named inputs and outputs, derived inputs, and nodes that set several."""

import json

import pytest

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.policy_file import parse_policy, policy_text
from pmbgnp.reports.listing import as_text


def document(**changes):
    def node(id, next, time=0, **function):
        kind = "processing" if "set" in function else "judgment"
        return {"id": id, "type": kind, **function, "time": time, "next": next}

    return {
        "version": 2,
        "task": "python:cart",
        "inputs": [{"name": "Angle", "range": [-1, 1]}, {"name": "speed", "range": [-1, 1]}],
        "derived": [
            {"name": "tilt", "sum": {"angle": 1, "speed": 0.5}},
            {"name": "worst", "max": ["angle", "tilt"]},
            {"name": "unsteady", "steps_since": "worst", "at_most": 0.1},
        ],
        "outputs": [{"name": "push", "range": [1, 3]}, {"name": "lamp", "choices": ["off", "on"]}],
        "start": 7,
        "nodes": [
            node(7, [1, 3], input="unsteady", threshold=3),
            node(1, [4, 2], input="tilt", threshold=0),
            node(2, [7], 5, set={"push": 2}),
            node(3, [7], 5, set={"push": 3, "lamp": "ON"}),
            node(4, [7], 5, set={"lamp": "off"}),
        ],
    } | changes


def test_derived_inputs_and_several_outputs_run_and_survive_a_file():
    policy = parse_policy(document())
    assert parse_policy(json.loads(policy_text(policy))) == policy
    control = policy.controller()
    inputs = [(0, -1), (0.2, -1), (0.2, 0), (0, 1), (0, -0.1), (0, 1)]
    assert list(map(control, inputs)) == [(1, 0), (1, 0), (2, 0), (3, 1), (3, 0), (2, 0)]
    assert as_text(policy).splitlines()[:3] == [
        "tilt = Angle + 0.5 * speed",
        "worst = max(Angle, tilt)",
        "unsteady = steps since worst <= 0.1",
    ]
    with pytest.raises(ValueError, match="one value for each input"):
        control([0])


def one_node(**function):
    return {"start": 0, "nodes": [{"id": 0, "time": 5, "next": [0], **function}]}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"derived": [{"name": "a", "max": ["a"]}]}, "entry 1 of derived: unknown input 'a'"),
        ({"derived": [{"name": "speed", "min": ["angle"]}]}, "'speed' is used twice"),
        ({"derived": [{"name": "a", "steps_since": "angle"}]}, "'at_least' is missing"),
        ({"derived": [{"name": "a", "max": ["angle"], "min": ["angle"]}]}, "unknown key 'min'"),
        ({"derived": [{"name": "a"}]}, "needs one of max, min"),
        ({"derived": [{"name": "a", "sum": ["angle"]}]}, "sum must be an object"),
        ({"inputs": [{"name": "a", "range": [1, 0]}]}, "a must be a number from 1"),
        ({"outputs": [{"name": "a", "choices": ["x", "X"]}]}, "'X' is used twice"),
        (one_node(type="processing", set={}), "node 0: set must be an object"),
        (one_node(type="processing", set={"push": 0}), "push must be a number from 1.0 to 3.0"),
        (one_node(type="processing", set={"lamb": "on"}), "did you mean 'lamp'"),
        (one_node(type="judgment", input="speed"), "'threshold' is missing"),
        ({"robot": "khepera1"}, "an input for each sensor"),
        ({"settings": []}, "settings must be an object"),
    ],
)
def test_a_mistake_is_named(changes, cause):
    with pytest.raises(InputError, match=cause):
        parse_policy(document(**changes))
