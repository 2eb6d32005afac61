"""A controller in Python as a policy: what it was made for, or else what the user names."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pmbgnp.common.documents import fields, text
from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy, sensor_signals
from pmbgnp.controllers.gnp_controller.runtime.robot import parse_robot
from pmbgnp.evolution.runs.layers import Layer
from pmbgnp.evolution.runs.registry import task_entry, task_name
from pmbgnp.evolution.tasks.robots.controller_files import ControllerFile
from pmbgnp.evolution.tasks.robots.profiles import reference_in_worlds
from pmbgnp.evolution.tasks.robots.settings import RobotSettings
from pmbgnp.sim.robot.drivers import WrittenPolicy

_USUAL_TASK = "wall-following"


def read_controller(path: Path) -> WrittenPolicy:
    """Run a controller's file, and read its MADE_FOR if it has one."""
    with errors_from(path):
        code = ControllerFile(path)
        with errors_from("MADE_FOR"):
            keys = ("task", "robot", "reads_ground", "settings")
            table = fields(code.names.get("MADE_FOR", {}), (), keys)
            task, settings = text(table.get("task", ""), "task"), table.get("settings", {})
            if not isinstance(settings, dict):
                raise InputError("settings must be a dict")
            robot = parse_robot(table["robot"]) if "robot" in table else None
    inputs = sensor_signals(robot, bool(table.get("reads_ground"))) if robot else ()
    return WrittenPolicy(task, inputs, settings=settings, made_for=robot, code=code)


def completed(
    policy: WrittenPolicy, changes: Sequence[Layer]
) -> tuple[WrittenPolicy, Sequence[Layer], StoredPolicy | None]:
    """Settle a controller's task and robot.

    Give it with its task, the changes to its settings, and itself again if it has its own robot.
    """
    named = {key: value for layer in changes for key, value in layer.values.items()}
    task = task_name(policy.task or str(named.get("task", _USUAL_TASK)))
    if not issubclass(task_entry(task).settings, RobotSettings):
        raise InputError(f"only a robot's controller can be measured as code, and not {task}'s")
    policy = replace(policy, task=task)
    if policy.made_for:
        return policy, changes, policy
    if "robot" not in named and isinstance(mazes := named.get("mazes"), list):
        changes = [*changes, Layer("the world", {"robot": reference_in_worlds(mazes)})]
    return policy, changes, None
