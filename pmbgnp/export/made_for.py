"""The end of an exported Python file, which lets `evaluate` and `show` measure it."""

import json
from pprint import pformat

from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.controllers.gnp_controller.runtime.robot import Robot, load_robot, robot_names


def made_for(policy: StoredPolicy, robot: Robot | None) -> str:
    """Write the task and settings of a policy, and the robot whose readings the code takes."""
    table: dict[str, object] = {"task": policy.task}
    if robot:
        shipped = robot.name in robot_names() and robot == load_robot(robot.name)
        table["robot"] = robot.name if shipped else robot.to_document()
        table |= {"reads_ground": True} if policy.reads_ground else {}
        table["settings"] = json.loads(json.dumps(policy.settings))
    literal = pformat(table, width=88, compact=True, sort_dicts=False).replace(
        "\n", "\n" + " " * 11
    )
    return f"\n\n# Only 'pmbgnp evaluate' and 'pmbgnp show' read this.\nMADE_FOR = {literal}\n"
