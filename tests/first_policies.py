"""A plain policy for each of a robot's tasks, which takes no evolving."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from pmbgnp.controllers.gnp_controller.runtime.policy_file import policy_text
from pmbgnp.evolution.runs.layers import Layer
from pmbgnp.evolution.runs.settings import resolve
from pmbgnp.evolution.tasks.robots import nodes


@cache
def first_task(name, robot="e-puck", **settings):
    maze = "loops-1" if name == "line-following" else "clutter-1"
    values = {"task": name, "robot": robot, "mazes": [maze], **settings}
    return resolve([Layer("test", values)]).build_task(1)


def first_policy(name, robot="e-puck"):
    task = first_task(name, robot)
    left, right = nodes.Move(nodes.SPIN, "look"), nodes.Move(-nodes.SPIN, "look")
    moves = {"forward": nodes.Move(0, "look"), "left": left, "right": right}
    if name == "line-following":
        return task.policy_of(task.given_graph)
    if name == "exploration":
        tests = {"look": task.nodes.wall_test("nearest ahead", 0.7, "left", "forward")}
    else:
        tests = {
            "look": nodes.Test("goal bearing", 10, "left", "right?"),
            "right?": nodes.Test("goal bearing", -10, "forward", "right"),
        }
    return task.policy_of(task.nodes.sketched(tests | moves))


def saved_first_policy(name, robot="e-puck", **settings):
    policy, path = first_policy(name, robot), Path(f"{name}.json")
    path.write_text(policy_text(replace(policy, settings=policy.settings | settings)))
    return path
