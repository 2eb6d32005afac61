"""A self-contained Webots project for one policy and maze."""

import json
import math
import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from msgspec import structs

from pmbgnp.bundle import CONTROLLER, WEBOTS_CONTROLLER, sources
from pmbgnp.common.documents import choice
from pmbgnp.common.errors import InputError
from pmbgnp.common.files import write_new_files
from pmbgnp.controllers.gnp_controller.runtime import webots as controller
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.controllers.gnp_controller.runtime.policy_file import policy_text
from pmbgnp.controllers.gnp_controller.runtime.robot import Robot, load_robot
from pmbgnp.sim.mazes.maze import Maze
from pmbgnp.sim.mazes.wbt.writer import STOCK_ROBOTS, world_text
from pmbgnp.sim.robot.conditions import PRESETS
from pmbgnp.sim.robot.simulator import Simulator

Pose = tuple[float, float, float]


def stock_robot(policy: StoredPolicy, wanted: str | None = None) -> Robot:
    """The Webots robot that suits the policy best, or the wanted one if it can work."""
    own = policy.robot
    names = [choice(wanted, "Webots robot", STOCK_ROBOTS)] if wanted else STOCK_ROBOTS

    def misfit(robot: Robot) -> tuple[bool, float, bool]:
        return (
            _too_sluggish(robot, own),
            _layout_gap(robot, own),
            robot.acceleration != own.acceleration,
        )

    robot = min(map(load_robot, names), key=misfit)
    remedy = f"make a policy for it with: pmbgnp evolve --robot {robot.name}"
    if _too_sluggish(robot, own):
        raise InputError(
            f"{robot.name} takes a second to reach full speed, and a policy evolved for the quick "
            f"wheels of {own.name} fails on it; {remedy}"
        )
    if not 0.7 < robot.radius / own.radius < 1.4:
        raise InputError(f"{own.name} is of another size than {robot.name}; {remedy}")
    if _layout_gap(robot, own) > 0.1:
        message = f"the sensors of {robot.name} point other ways than those of {own.name}"
        warnings.warn(f"{message}, which can cost fitness; {remedy}", stacklevel=2)
    return robot


def _too_sluggish(robot: Robot, own: Robot) -> bool:
    return 2 * (robot.acceleration or math.inf) < (own.acceleration or math.inf)


def _layout_gap(robot: Robot, own: Robot) -> float:
    pairs = zip(robot.sensors, own.sensors, strict=True)
    return max(abs(math.remainder(a.heading - b.heading, math.tau)) for a, b in pairs)


def start_beside_wall(maze: Maze, robot: Robot) -> Pose:
    """The maze's own start if the robot fits there and sees a wall; else a place where it does."""
    if maze.start and 0.002 < maze.clearance(*maze.start[:2]) - robot.radius < 0.04:
        return maze.start
    conditions = structs.replace(PRESETS["thesis"], steps=1)
    simulator = Simulator(robot, [replace(maze, start=None)], conditions, threads=1)
    x, y, heading = simulator.starts(np.zeros(1, np.uint64))[["x", "y", "heading"]].item()
    return x, y, heading


def write_project(
    folder: Path,
    policy: StoredPolicy,
    maze: Maze,
    robot: Robot,
    steps: int | None = None,
    starts: Sequence[Pose] = (),
    protos: Path | None = None,
) -> Path:
    """Returns the world file. With `steps` the controller runs the starts and then quits Webots."""
    plan = {"version": controller.FORMAT_VERSION, "steps": steps, "starts": starts}
    arguments = ["--policy", "policy.json", "--plan", "plan.json"] + ["--quit"] * (
        steps is not None
    )
    world = Path("worlds", (re.sub(r"[^\w-]+", "_", maze.name)[:60].strip("_-") or "maze") + ".wbt")
    start = starts[0] if starts else start_beside_wall(maze, robot)
    files = {
        **sources(*WEBOTS_CONTROLLER),
        CONTROLLER / "policy.json": policy_text(policy),
        CONTROLLER / "plan.json": json.dumps({**plan, "walls": maze.walls().round(7).tolist()}),
        world: world_text(maze, robot, start, policy.robot.step_length, arguments, protos),
    }
    write_new_files(folder, files)
    return folder / world
