"""The same trials, and the same sensor readings, in Webots and in the built-in simulator."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from pmbgnp.bundle import EXAMPLE_POLICY
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.controllers.gnp_controller.runtime.policy_file import load_policy
from pmbgnp.controllers.gnp_controller.runtime.robot import Robot, load_robot
from pmbgnp.evolution.tasks.base import fresh_seeds
from pmbgnp.sim.mazes.maze import THESIS_MAZE, Maze, load_maze
from pmbgnp.sim.robot.conditions import PRESETS
from pmbgnp.sim.robot.records import FRAME
from pmbgnp.sim.robot.simulator import Programs, Simulator
from pmbgnp.webots.process import run_world
from pmbgnp.webots.project import write_project

SENSOR_TOLERANCE = 30  # counts, or 1.5 mm
_POSES = 12


class Launch(NamedTuple):
    webots: Path
    folder: Path
    headless: bool
    timeout: float
    protos: Path | None


def replay(
    launch: Launch, policy: StoredPolicy, maze: Maze, robot: Robot, trials: int, seed: int
) -> dict[str, NDArray[Any]]:
    """FRAME records, (trials, steps + 1), of standard trials from the same starts on each side."""
    conditions = PRESETS["standard"]
    seeds = fresh_seeds(trials, np.random.default_rng(seed))
    (built_in,) = Simulator(policy.robot, [maze], conditions).trace(Programs.of(policy), seeds)
    result = _play(launch, policy, maze, robot, conditions.steps, built_in[:, 0])
    paths = np.array([trial["path"] for trial in result])
    in_webots = np.zeros(built_in.shape, FRAME)
    for column, name in enumerate(("x", "y", "heading", "reward", "contact")):
        in_webots[name] = paths[..., column]
    return {"webots": in_webots, "simulator": built_in}


def sensor_readings(launch: Launch) -> tuple[NDArray[Any], NDArray[Any]]:
    """What a Khepera1 reads in Webots at set poses, and what its profile says it should."""
    robot, maze = load_robot("webots-khepera1"), load_maze(THESIS_MAZE)
    conditions = structs.replace(PRESETS["thesis"], start="near-wall", steps=1)
    starts = Simulator(robot, [maze], conditions).starts(np.arange(_POSES, dtype=np.uint64))
    result = _play(launch, load_policy(EXAMPLE_POLICY), maze, robot, 0, starts)
    return np.array([trial["first_readings"] for trial in result]), starts["readings"]


def _play(
    launch: Launch, policy: StoredPolicy, maze: Maze, robot: Robot, steps: int, starts: NDArray[Any]
) -> list[dict[str, Any]]:
    poses = starts[["x", "y", "heading"]].tolist()
    world = write_project(launch.folder, policy, maze, robot, steps, poses, launch.protos)
    return list(run_world(launch.webots, world, launch.headless, launch.timeout)["trials"])
