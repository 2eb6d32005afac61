"""Watching a machine play trials of its task."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pmbgnp.machines.machine import Machine
from pmbgnp.machines.running import Firing, MachineRun, replay
from pmbgnp.sim.paths import Episodes

_MOST_STEPS = 100_000


def firings_of_frames(machine: Machine, frames: NDArray[Any]) -> list[Firing]:
    """Replay a robot's trial. Firing n reads frame n, and its move ends in frame n + 1."""
    before = frames[frames["played"]][:-1]
    poses = before[["believed_x", "believed_y", "believed_heading"]].tolist()
    goal = frames[["goal_x", "goal_y"]][0].tolist()
    return replay(machine, before["readings"].tolist(), poses, goal)


def firings_in(
    machine: Machine, episodes: Episodes, idle: Sequence[float] | None = None
) -> Iterator[Firing]:
    """Drive the trials to their end. `idle` stands for the outputs of a step that sets none."""
    rows, given, rules = len(episodes.running), len(machine.policy.inputs), machine.rules
    agents = [[MachineRun(machine) for _ in range(rows)] for _ in range(episodes.agents)]
    outputs = np.zeros((rows, len(machine.policy.outputs)), np.float32)
    for runs in cycle(agents):
        if not episodes.running.any() or episodes.steps > _MOST_STEPS:
            return
        for row in np.flatnonzero(episodes.running):
            firing = runs[row].fire(episodes.inputs[row, :given].tolist())
            acted = idle is None or any(rules[number].effect.sets for number in firing.rules)
            outputs[row] = firing.outputs if acted else idle
            yield firing
        episodes.step(outputs)
