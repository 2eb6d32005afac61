"""Which robot a run or a measurement is for."""

from collections.abc import Sequence
from pathlib import Path

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy, sensor_signals
from pmbgnp.controllers.gnp_controller.runtime.robot import (
    Robot,
    load_robot,
    robot_names,
)
from pmbgnp.sim.mazes.files import is_world_file


def is_world(reference: object) -> bool:
    return isinstance(reference, str) and is_world_file(Path(reference))


def robot_named(reference: str) -> Robot:
    """Give a shipped robot, that of a profile file, or the one that stands in a world."""
    if not is_world(reference):
        return load_robot(reference)
    if robot := _robot_in(reference):
        return robot
    raise InputError(f"{reference}: holds no robot with wheels")


def robot_for(policy: StoredPolicy, reference: str) -> Robot:
    """Give the policy's own robot, or the named one if that has the policy's sensors."""
    own = policy.robot
    robot = robot_named(reference) if reference else own
    if sensor_signals(own, policy.reads_ground) != sensor_signals(robot, policy.reads_ground):
        raise InputError(
            f"the policy reads the sensors of {own.name}, and {robot.name} has others; "
            f"evolve a new one with: pmbgnp evolve --robot {reference}"
        )
    return robot


def reference_in_worlds(mazes: Sequence[object]) -> str:
    """Give the name of the robot that stands in these mazes, or else the world that builds it.

    It is empty if no maze is a world with a robot.
    """
    try:
        found = {
            str(maze): robot for maze in mazes if is_world(maze) and (robot := _robot_in(maze))
        }
    except InputError as error:
        raise InputError(f"{error}; to evolve for another robot in it, give --robot") from None
    for world, robot in found.items():
        if others := [name for name, other in found.items() if other != robot]:
            raise InputError(f"{world} and {others[0]} hold different robots; give --robot")
        shipped = robot.name in robot_names() and robot == load_robot(robot.name)
        return robot.name if shipped else world
    return ""


def _robot_in(world: object) -> Robot | None:
    from pmbgnp.sim.mazes.wbt.profiles import robot_in_world  # only worlds need the parser

    return robot_in_world(Path(str(world)))
