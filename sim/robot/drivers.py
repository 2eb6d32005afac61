"""What can drive a robot: graphs, which kernels run, or Python code, which runs between steps."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.sim.robot.lockstep import RobotEpisodes
from pmbgnp.sim.robot.programs import Programs

Steer = Callable[[Sequence[float], Sequence[float] | None], tuple[float, float]]
_POSE = ("believed_x", "believed_y", "believed_heading")


class CodeDriver(ABC):
    name: str

    @abstractmethod
    def start(self, goal: Sequence[float] | None) -> Steer:
        """Begin a trial, and give the function from a step's readings and pose to its speeds."""

    def drive(self, episodes: RobotEpisodes) -> Iterator[tuple[NDArray[np.intp], NDArray[np.void]]]:
        """Play trials to their ends. From the start on, yield the rows played and their frames."""
        frames, rows = episodes.frames(), np.arange(len(episodes.running))
        goals = frames[["goal_x", "goal_y"]].tolist()
        steers = [self.start(None if math.isnan(goal[0]) else goal) for goal in goals]
        speeds = np.zeros((len(rows), 2), np.float32)
        while True:
            yield rows, frames
            if not len(rows := np.flatnonzero(episodes.running)):
                return
            poses = zip(*(frames[name][rows].tolist() for name in _POSE), strict=True)
            sensed = zip(rows.tolist(), episodes.inputs[rows].tolist(), poses, strict=True)
            speeds[rows] = [steers[row](readings, pose) for row, readings, pose in sensed]
            episodes.step(speeds)
            frames = episodes.frames()


Driver = Programs | CodeDriver  # code counts as one program


@dataclass(frozen=True)
class WrittenPolicy(StoredPolicy):
    """A controller in Python, with whatever it says of its task, robot and settings."""

    code: CodeDriver = field(kw_only=True)


def driver_of(policy: StoredPolicy) -> Driver:
    return policy.code if isinstance(policy, WrittenPolicy) else Programs.of(policy)
