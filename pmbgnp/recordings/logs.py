"""What the logs of Webots and of a physical robot share."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.odometry import Pose
from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.evolution.tasks.robots.task import RobotTask
from pmbgnp.machines.machine import Machine
from pmbgnp.machines.running import Firing, MachineRun
from pmbgnp.recordings.recording import Decisions
from pmbgnp.sim.mazes.maze import Maze
from pmbgnp.sim.robot.records import frame_record

Floats = NDArray[np.float64]
POSE, BELIEVED = ["x", "y", "heading"], ["believed_x", "believed_y", "believed_heading"]


class LogSetting(NamedTuple):
    """What the user says of a log."""

    task: RobotTask
    robot: Robot  # the one that the policy was made for; the task's is the one that ran it
    machine: Machine | None
    maze: Maze | None
    start: Pose | None
    trial: int | str | None

    @property
    def inputs(self) -> int:
        return len(self.robot.sensors) + len(self.robot.ground) * self.task.trials.job.reads_ground

    def check_inputs(self, count: int) -> None:
        if count != self.inputs:
            raise InputError(
                f"has {count} readings a step, and this policy reads {self.inputs}; "
                "give the policy that was run"
            )


def unknown_frames(count: int, inputs: int) -> NDArray[Any]:
    """Give played frames without contact, in which every number is NaN."""
    frames = np.zeros(count, frame_record(inputs))
    for name in frames.dtype.names or ():
        frames[name] = np.nan
    frames["played"], frames["contact"] = True, False
    return frames


def fill(frames: NDArray[Any], names: Sequence[str], rows: Floats) -> None:
    for name, column in zip(names, rows.T, strict=False):
        frames[name] = column


def replayed(
    machine: Machine, readings: Floats, poses: Floats, goal: tuple[float, float] | None
) -> Decisions:
    """Find the rules that fired, by running a machine on what was sensed before each step."""
    if machine.policy.needs_goal and not goal:
        raise InputError("has no goal, and this policy seeks one; give the policy that was run")
    run, inputs, firings = MachineRun(machine, goal), [], []
    for given, pose in zip(readings.tolist(), poses.tolist(), strict=True):
        firings.append(run.fire(given, pose))
        inputs.append([*given, *run.derived_values])
    return Decisions(machine, np.array(inputs), firings)


def borne_out(decisions: Decisions, steps: int) -> Decisions:
    """Keep the rules of the first steps, which are those whose speeds the log agrees with."""
    if unknown := len(decisions.firings) - steps:
        warnings.warn(
            f"from step {steps} the log's speeds are not this policy's, so no rules are shown "
            "there; give the policy, and any --robot, that it was run with",
            stacklevel=2,
        )
    return decisions._replace(firings=decisions.firings[:steps] + [Firing(0, (), ())] * unknown)


def steps_until_false(agrees: ArrayLike) -> int:
    return int(np.logical_and.accumulate(agrees).sum())
