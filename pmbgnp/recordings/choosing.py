"""Which trials a user asked to see."""

import re
import reprlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pmbgnp.common.documents import number, whole
from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.controllers.gnp_controller.runtime.arguments import coordinates
from pmbgnp.controllers.gnp_controller.runtime.odometry import Pose
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.evolution.tasks.base import BaseTask
from pmbgnp.evolution.tasks.robots.standouts import RANKS
from pmbgnp.evolution.tasks.robots.task import RobotTask
from pmbgnp.machines.machine import machine_of
from pmbgnp.recordings.logs import LogSetting
from pmbgnp.recordings.recording import Recording
from pmbgnp.recordings.serial_log import read_serial_log
from pmbgnp.recordings.simulated import NumberedTrials, only_maze, starting_from
from pmbgnp.recordings.webots_log import read_webots_log


class TrialChoice(NamedTuple):
    """The options of `show`, as they were given."""

    trial: int | str | None = None
    start: str | Sequence[float] | None = None
    log: Path | None = None
    names_maze: bool = False  # whether the task's mazes were named with it
    trials: int = 1000  # in each place, among which the worst and the typical one are found
    seed: int = 0


def chosen_recordings(task: BaseTask, policy: StoredPolicy, asked: TrialChoice) -> list[Recording]:
    """Give one trial; or, if none is named, the first ones in a log."""
    if not isinstance(task, RobotTask):
        raise InputError(f"single trials can be shown only for a robot, and not for {task.name}")
    trial = None if asked.trial is None else _parse_trial(asked.trial)
    start = None if asked.start is None else _parse_pose(asked.start)
    machine = machine_of(policy) if policy.nodes else None
    if asked.log:
        maze = only_maze(task.trials, "a log") if asked.names_maze else None
        setting = LogSetting(task, policy.made_for or task.robot, machine, maze, start, trial)
        read = read_webots_log if asked.log.suffix.lower() == ".json" else read_serial_log
        with errors_from(asked.log):
            return read(asked.log, setting)
    trials = starting_from(task.trials, start) if start else task.trials
    count = whole(asked.trials, "trials", 1, 10**9)
    numbered = NumberedTrials(task, trials, policy, machine, count, asked.seed)
    if isinstance(trial, str):
        trial = RANKS[trial](numbered.total.scored)
    return [numbered.recording(trial or 0)]


def _parse_trial(trial: int | str) -> int | str:
    text = str(trial).strip().lower()
    if text not in RANKS and not re.fullmatch("[0-9]{1,12}", text):
        raise InputError(f"a trial is a number from 0, worst or typical, not {reprlib.repr(trial)}")
    return text if text in RANKS else int(text)


def _parse_pose(pose: str | Sequence[float]) -> Pose:
    text = pose if isinstance(pose, str) else ",".join(map(str, pose))
    x, y, heading = coordinates(text, "the start", "X,Y,HEADING")
    return x, y, number(heading, "the start's heading, in radians,", -6.3, 6.3)
