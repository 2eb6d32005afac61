"""Runs a policy in Webots. A supervisor also records its path, contacts and fitness."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, Sequence

from . import documents
from .curves import convert
from .documents import items, number
from .errors import InputError, errors_from
from .files import write_atomically
from .policy import StoredPolicy
from .policy_file import load_policy
from .reward import reward
from .webots_robot import Ended, WebotsKhepera

FORMAT_VERSION = 1  # of plans and results
MAX_PATH_STEPS = 20_000  # later steps count, but their poses are not kept
_SAVE_EVERY = 500  # steps of a trial with no end


class Plan(NamedTuple):
    """With no `steps`, the robot drives from where it stands until Webots stops."""

    steps: int | None = None
    starts: Sequence[Sequence[float]] = ()
    walls: Sequence[Sequence[float]] = ()


class Trial:
    def __init__(self, robot: WebotsKhepera) -> None:
        self.steps = self.contacts = 0
        self.total = 0.0
        self.first_readings = robot.raw_readings()
        self.path = [(*robot.pose(), 0.0, False)]  # x, y, heading, reward, contact

    def add(self, pose: tuple[float, float, float], earned: float, contact: bool) -> None:
        self.steps += 1
        self.contacts += contact
        self.total += earned
        if self.steps <= MAX_PATH_STEPS:
            self.path.append((*pose, earned, contact))

    @property
    def fitness(self) -> float:
        return self.total / max(self.steps, 1)  # Eq. 3.18

    def to_document(self) -> dict[str, Any]:
        return {
            "fitness": self.fitness,
            "steps": self.steps,
            "contacts": self.contacts,
            "first_readings": self.first_readings,
            "path": self.path,
        }


class Replay:
    def __init__(
        self, robot: WebotsKhepera, policy: StoredPolicy, plan: Plan, result: Path | None
    ) -> None:
        self._robot, self._policy, self._plan, self._result = robot, policy, plan, result
        self._trials: list[Trial] = []

    def run(self) -> None:
        finished = False
        try:
            for start in self._plan.starts or [()]:
                if start:
                    self._robot.put_at(*start)
                self._run_trial()
            finished = True
        finally:
            self._robot.drive(0, 0)  # wheels keep turning after a controller has gone
            self._save(finished)

    def _run_trial(self) -> None:
        robot, limit = self._robot, self._plan.steps
        robot.step()  # sensors have no value before the first step
        controller = self._policy.controller()
        if self._result:
            self._trials.append(Trial(robot))
        readings, steps = self._readings(), 0
        while steps != limit:
            robot.drive(*controller(readings))
            left, right = robot.step()
            readings, steps = self._readings(), steps + 1
            if self._result:
                contact = robot.touches(self._plan.walls)
                self._trials[-1].add(
                    robot.pose(), reward(left, right, max(readings), contact), contact
                )
                if limit is None and steps % _SAVE_EVERY == 0:
                    self._save(False)
        if self._result:
            print(f"trial {len(self._trials)}: fitness {self._trials[-1].fitness:.3f}")

    def _readings(self) -> list[float]:
        """On the curves that the policy was evolved on."""
        sensors = zip(
            self._robot.raw_readings(), self._robot.profile.sensors, self._policy.robot.sensors
        )
        return [convert(raw, source.curve, target.curve) for raw, source, target in sensors]

    def _save(self, finished: bool) -> None:
        if not self._result or not self._trials:
            return
        trials = [trial.to_document() for trial in self._trials]
        document = {
            "version": FORMAT_VERSION,
            "finished": finished,
            "fitness": sum(trial["fitness"] for trial in trials) / len(trials),
            "contact_share": sum(trial["contacts"] > 0 for trial in trials) / len(trials),
            "trials": trials,
        }
        try:
            write_atomically(self._result, json.dumps(document))
        except OSError as error:  # such as a read-only project, which can still be watched
            print(f"gnp_controller: cannot write {self._result}: {error.strerror}", file=sys.stderr)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"controllerArgs: {message}")


def main(api: Any, arguments: Sequence[str], home: Path) -> int:
    """`api` is Webots' Supervisor, and paths count from `home`."""
    status = 1
    try:
        _replay(api, [argument for argument in arguments if argument], home).run()
        status = 0
    except Ended:
        return 0
    except InputError as error:
        print(f"gnp_controller: error: {error}", file=sys.stderr)
    if "--quit" in arguments and api.getSupervisor():
        api.simulationQuit(status)
    return status


def _replay(api: Any, arguments: Sequence[str], home: Path) -> Replay:
    parser = _Parser(allow_abbrev=False, add_help=False)
    parser.add_argument("bare_policy", nargs="?", default="policy.json")
    parser.add_argument("--policy")
    parser.add_argument("--plan")
    parser.add_argument("--result", default="result.json")
    parser.add_argument("--quit", action="store_true")
    options = parser.parse_args(arguments)
    policy = load_policy(home / (options.policy or options.bare_policy))
    plan = _load_plan(home / options.plan) if options.plan else Plan()
    if plan.starts and not api.getSupervisor():
        raise InputError("a plan with starts needs 'supervisor TRUE' on the robot")
    robot = WebotsKhepera(api, policy.robot.step_length)
    return Replay(robot, policy, plan, home / options.result if api.getSupervisor() else None)


def _load_plan(path: Path) -> Plan:
    with errors_from(path):
        document = documents.read_json(path)
        documents.check_version(document, FORMAT_VERSION)
        table = documents.fields(document, (), ("version", *Plan._fields))

        def rows(key: str, width: int) -> list[list[float]]:
            entries = [
                items(row, f"each of {key}", width, width)
                for row in items(table.get(key, []), key, 0, 10**6)
            ]
            return [[number(value, key, -(10**7), 10**7) for value in entry] for entry in entries]

        steps = table.get("steps")
        if steps is None and table.get("starts"):
            raise InputError("starts need steps, the length of each trial")
        limit = None if steps is None else documents.whole(steps, "steps", 0, 10**9)
        return Plan(limit, rows("starts", 3), rows("walls", 4))
