"""One trial of a robot: where it went, what it read, and which rules fired."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pmbgnp.controllers.gnp_controller.runtime.policy import sensor_signals
from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.figures.paths import PathStyle, Tour, goal_of
from pmbgnp.machines.machine import Machine
from pmbgnp.machines.running import Firing, replay
from pmbgnp.machines.words import MachineWords, WordedRule
from pmbgnp.sim.mazes.maze import Maze

_POSE = ("x", "y", "heading")


class Decisions(NamedTuple):
    """What a machine did in each step, and the values that it went by."""

    machine: Machine
    inputs: NDArray[np.float64]  # the given ones and then the derived ones, (steps, inputs)
    firings: list[Firing]

    @property
    def outputs(self) -> NDArray[np.float64]:
        return np.array([each.outputs for each in self.firings])

    @classmethod
    def on(cls, machine: Machine, inputs: NDArray[np.float64]) -> Self:
        """Run a machine on inputs that are derived already."""
        policy = machine.policy
        given = replace(policy, inputs=policy.testable, derived=(), arrival=0.0)
        return cls(machine, inputs, replay(machine._replace(policy=given), inputs.tolist()))


@dataclass(frozen=True)
class Recording:
    """Step n begins in frame n and ends in the next. What a log does not hold is NaN."""

    name: str  # such as "trial 7 in office"
    outcome: str  # its score, and what befell it
    robot: Robot
    maze: Maze | None
    style: PathStyle
    frames: NDArray[Any]  # the FRAME records that were played
    times: NDArray[np.float64]  # of the frames, in seconds
    rewards: NDArray[np.float64]  # of the steps, in the user's own units
    decisions: Decisions | None  # none for a controller that is code

    @property
    def tour(self) -> Tour:
        return Tour(self.maze, self.name, self.frames[None])

    @property
    def readings(self) -> dict[str, NDArray[np.float64]]:
        """Each sensor's reading in every frame."""
        columns = as_written(self.frames["readings"]).T
        sensors = zip(sensor_signals(self.robot, ground=True), columns, strict=False)
        return {sensor.name: column for sensor, column in sensors}

    def columns(self) -> dict[str, NDArray[Any]]:
        """Give a row for each step: how it began, what was decided, and what came of it."""
        before, after, steps = self.frames[:-1], self.frames[1:], len(self.rewards)
        table: dict[str, Any] = {"step": range(steps), "time": self.times[:-1].round(4)}
        table |= {name: before[name].round(6) for name in _POSE}
        if goal_of(self.frames, self.style):
            told = ["goal_x", "goal_y", *(f"believed_{name}" for name in _POSE)]
            table |= {name: before[name].round(6) for name in told}
        table |= {f"reading {name}": column[:-1] for name, column in self.readings.items()}
        table |= _decided(self.decisions) if self.decisions else {"state": "", "rule": ""}
        table |= {f"{side}_speed": as_written(after[side]) for side in ("left", "right")}
        table |= {"reward": as_written(self.rewards), "contact": after["contact"].astype(int)}
        table |= {f"end_{name}": after[name].round(6) for name in _POSE}
        return {name: np.broadcast_to(column, steps).copy() for name, column in table.items()}


def as_written(values: ArrayLike) -> NDArray[np.float64]:
    """Give the kernel's numbers of 32 bits as the shortest decimals that stand for them."""
    return np.asarray(values, np.float32).astype(str).astype(float)


def outcome_words(score: str, frames: NDArray[Any], failure: str = "") -> str:
    contacts = np.flatnonzero(frames["contact"])
    touch = f"touched a wall at step {contacts[0]}" if len(contacts) else ""
    return "; ".join(filter(None, [score, f"{len(frames) - 1:,} steps", failure, touch]))


def _decided(decisions: Decisions) -> dict[str, Any]:
    machine, inputs, firings = decisions
    policy, rules = machine.policy, list(map(_in_words, MachineWords(machine).rules()))
    derived = enumerate(policy.derived, len(policy.inputs))
    fired = ["; ".join(rules[at] for at in each.rules) for each in firings]
    return {f"input {each.name}": inputs[:, at] for at, each in derived} | {
        "state": [each.state or np.nan for each in firings],
        "rule": np.array(fired, object),
    }


def _in_words(rule: WordedRule) -> str:
    return f"if {rule.test}: {rule.action}" if rule.test else rule.action
