"""Runs a policy in Webots. A supervisor also records its path, contacts and fitness."""

from __future__ import annotations

import argparse
import json
import math
import sys
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, Sequence

from . import documents
from .arguments import coordinates, with_negatives_attached
from .documents import items, number
from .errors import InputError, errors_from, one_line
from .files import write_atomically
from .policy import StoredPolicy
from .policy_file import load_policy
from .webots_fitting import model_of
from .webots_locating import WheelLocator, locator_of
from .webots_robot import SimulationEnded, WebotsDrive
from .webots_scoring import StepJudge, TrialRecord
from .webots_supervisor import SupervisedBody

FORMAT_VERSION = 1  # of plans and results
_SAVE_EVERY = 500  # steps of a trial with no end


class ReplayPlan(NamedTuple):
    """The trials to run. With no `steps`, the robot drives on until Webots stops."""

    steps: int | None = None
    starts: Sequence[Sequence[float]] = ()
    walls: Sequence[Sequence[float]] = ()
    axle: Sequence[float] = ()  # as SupervisedBody takes it, for a robot built in the world's file
    goals: Sequence[Sequence[float]] = ()  # one for each start


class Errand(NamedTuple):
    """What a policy that seeks a goal is told in the controller's arguments."""

    goal: Sequence[float] | None
    start: Sequence[float] | None
    odometry: bool  # whether to go by the wheels even if there is a GPS
    y_up: bool  # whether the GPS gives the height second


class WebotsReplay:
    """Carries out a plan, and on a supervisor writes the `result` file."""

    def __init__(
        self, api: Any, policy: StoredPolicy, plan: ReplayPlan, errand: Errand, result: Path
    ) -> None:
        self._policy, self._plan, self._errand, self._result = policy, plan, errand, result
        self._robot = WebotsDrive(api, policy)
        self._locator = None
        if policy.needs_goal:
            self._locator = locator_of(api, self._robot, errand.odometry, errand.y_up)
        self._trials: list[TrialRecord] = []
        self._judge = None
        if api.getSupervisor():
            profile = self._robot.profile
            body = SupervisedBody(api, model_of(profile), plan.axle)
            self._judge = StepJudge(policy, body, profile.radius, plan.walls)
        if self._robot.pace < 1:
            print(
                "gnp_controller: basicTimeStep is longer than the policy's step, so the robot "
                f"drives at {self._robot.pace:.0%} of its speed"
            )

    def run(self) -> None:
        finished = False
        try:
            for at, start in enumerate(self._plan.starts or [()]):
                if start and self._judge:
                    self._robot.come_to_rest()
                    self._judge.body.put_at(*start)
                self._run_trial(self._plan.goals[at] if self._plan.goals else self._errand.goal)
            finished = True
        finally:
            self._robot.stop()
            self._save(finished)

    def _run_trial(self, goal: Sequence[float] | None) -> None:
        robot, locator, judge, limit = self._robot, self._locator, self._judge, self._plan.steps
        robot.step()  # sensors have no value before the first step
        controller = self._policy.controller(goal)
        if locator:
            locator.begin(judge.body.pose() if judge else self._errand.start)
        pose = locator.pose((0, 0)) if locator else None
        if judge:
            self._trials.append(TrialRecord(judge, robot.raw_readings(), goal))
            self._trials[-1].sense((0, 0), robot.readings(), pose)
        command, steps = controller(robot.readings(), pose), 0
        while steps != limit and not controller.arrived:
            robot.drive(*command)
            speeds = robot.step()
            readings, steps = robot.readings(), steps + 1
            pose = locator.pose(speeds) if locator else None
            given, command = command, controller(readings, pose)
            if judge:
                self._trials[-1].add_step(given, speeds, readings, pose)
                self._trials[-1].arrived = controller.arrived
                if limit is None and steps % _SAVE_EVERY == 0:
                    self._save(False)
        if goal and pose:
            verdict = "arrived" if controller.arrived else "did not arrive"
            away = f"{math.dist(goal, pose[:2]):.3f} m from the goal, as it believes"
            print(f"trial {len(self._trials) or 1}: {verdict} in {steps} steps, and is {away}")
        elif judge:
            fitness, why = self._trials[-1].fitness, judge.why_unscored
            score = f"no fitness, since {why}" if fitness is None else f"fitness {fitness:.3f}"
            print(f"trial {len(self._trials)}: {score}")

    def _save(self, finished: bool) -> None:
        if not self._judge or not self._trials:
            return
        trials, why = [trial.to_document() for trial in self._trials], self._judge.why_unscored
        document = {
            "version": FORMAT_VERSION,
            "finished": finished,
            "measured": f"no fitness, since {why}" if why else "wall following",
            "odometry": isinstance(self._locator, WheelLocator),
            "fitness": None if why else sum(trial["fitness"] for trial in trials) / len(trials),
            "contact_share": sum(trial["contacts"] > 0 for trial in trials) / len(trials),
            "trials": trials,
        }
        try:
            write_atomically(self._result, json.dumps(document))
        except OSError as error:  # such as a read-only project, which can still be watched
            print(f"gnp_controller: cannot write {self._result}: {error.strerror}", file=sys.stderr)


class _ControllerArguments(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"controllerArgs: {message}")


def main(api: Any, arguments: Sequence[str], home: Path) -> int:
    """Run the controller and give its exit status. `api` is Webots' Supervisor."""
    status = 1
    try:
        _replay(api, [argument for argument in arguments if argument], home).run()
        status = 0
    except SimulationEnded:
        return 0
    except InputError as error:
        print(f"gnp_controller: error: {one_line(error)}", file=sys.stderr)
    if "--quit" in arguments and api.getSupervisor():
        api.simulationQuit(status)
    return status


def _replay(api: Any, arguments: Sequence[str], home: Path) -> WebotsReplay:
    """Read the arguments, whose paths count from `home`."""
    parser = _ControllerArguments(allow_abbrev=False, add_help=False)
    parser.add_argument("bare_policy", nargs="?", default="policy.json")
    parser.add_argument("--policy")
    parser.add_argument("--plan")
    parser.add_argument("--result", default="result.json")
    parser.add_argument("--quit", action="store_true")
    parser.add_argument("--goal", type=lambda text: coordinates(text, "--goal"))
    parser.add_argument("--start", type=lambda text: coordinates(text, "--start", "X,Y,HEADING"))
    parser.add_argument("--odometry", action="store_true")
    parser.add_argument("--y-up", action="store_true")
    options = parser.parse_args(with_negatives_attached(arguments))
    policy = load_policy(home / (options.policy or options.bare_policy))
    plan = _load_plan(home / options.plan) if options.plan else ReplayPlan()
    if plan.starts and not api.getSupervisor():
        raise InputError("a plan with starts needs 'supervisor TRUE' on the robot")
    if policy.needs_goal and not (options.goal or plan.goals):
        raise InputError("the policy seeks a goal; add --goal=X,Y to controllerArgs")
    errand = Errand(options.goal, options.start, options.odometry, options.y_up)
    return WebotsReplay(api, policy, plan, errand, home / options.result)


def _load_plan(path: Path) -> ReplayPlan:
    with errors_from(path):
        document = documents.read_json(path)
        documents.check_version(document, FORMAT_VERSION)
        table = documents.fields(document, (), ("version", *ReplayPlan._fields))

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
        axle = items(table["axle"], "axle", 3, 3) if table.get("axle") else []
        offsets = [number(value, "axle", -100, 100) for value in axle]
        starts, goals = rows("starts", 3), rows("goals", 2)
        if goals and len(goals) != len(starts):
            raise InputError("there must be one of goals for each of starts")
        return ReplayPlan(limit, starts, rows("walls", 4), offsets, goals)
