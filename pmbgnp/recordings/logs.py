"""What the logs of Webots and of a physical robot share."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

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


def replayed(
    machine: Machine | None,
    readings: Floats,
    poses: Floats,
    goal: tuple[float, float] | None,
    agreement: Callable[[Floats], int],
) -> Decisions | None:
    """Find the rules that fired, by running a machine on what was sensed before each step.

    `agreement` says for how many steps the log bears out some speeds. Later ones get no rule.
    """
    if not machine:
        return None
    if machine.policy.needs_goal and not goal:
        raise InputError("has no goal, and this policy seeks one; give the policy that was run")
    run, inputs, firings = MachineRun(machine, goal), [], []
    for given, pose in zip(readings.tolist(), poses.tolist(), strict=True):
        firings.append(run.fire(given, pose))
        inputs.append([*given, *run.derived_values])
    steps = agreement(np.array([each.outputs for each in firings]))
    if steps < len(firings):
        warnings.warn(
            f"from step {steps} the log's speeds are not this policy's, so no rules are shown "
            "there; give the policy, and any --robot, that it was run with",
            stacklevel=2,
        )
    unknown = [Firing(0, (), ())] * (len(firings) - steps)
    return Decisions(machine, np.array(inputs), firings[:steps] + unknown)


def steps_until_false(agrees: NDArray[np.bool_]) -> int:
    return int(np.logical_and.accumulate(agrees).sum())
