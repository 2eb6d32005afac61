"""A policy that works for each robot task: the graph that a search starts from."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from pmbgnp.controllers.gnp_controller.runtime.policy_file import policy_text
from pmbgnp.evolution.runs.layers import Layer
from pmbgnp.evolution.runs.settings import resolve


@cache
def first_task(name, robot="e-puck", **settings):
    maze = "loops-1" if name == "line-following" else "clutter-1"
    values = {"task": name, "robot": robot, "mazes": [maze], **settings}
    return resolve([Layer("test", values)]).build_task(1)


def first_policy(name, robot="e-puck"):
    task = first_task(name, robot)
    return task.policy_of(task.given_graph)


def saved_first_policy(name, robot="e-puck", **settings):
    policy, path = first_policy(name, robot), Path(f"{name}.json")
    path.write_text(policy_text(replace(policy, settings=policy.settings | settings)))
    return path
