"""The result that the controller writes in Webots."""

from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
import numpy as np
import shapely
from msgspec import Meta, Struct

from pmbgnp.common.documents import check_version, read_json
from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.controllers.gnp_controller.runtime.webots import FORMAT_VERSION
from pmbgnp.evolution.tasks.robots import standouts
from pmbgnp.figures.styles import style_of
from pmbgnp.recordings import logs
from pmbgnp.recordings.logs import BELIEVED, POSE, LogSetting
from pmbgnp.recordings.recording import Decisions, Recording, outcome_words
from pmbgnp.sim.mazes.maze import Maze, parse_maze

_LARGEST_FILE = 400_000_000
_SHOWN_TRIALS, _SHOWN_STEPS = 20, 20_000  # at most, if none is named
_Figure = Annotated[float, Meta(ge=-1e9, le=1e9)]
_Document = TypeVar("_Document")


class _LoggedTrial(Struct):
    # Rows of x, y, heading, reward and contact.
    path: Annotated[
        list[tuple[_Figure, _Figure, _Figure, _Figure | None, bool]], Meta(min_length=1)
    ]
    fitness: _Figure | None = None
    contacts: Annotated[int, Meta(ge=0, le=10**9)] = 0
    arrived: bool = False
    goal: tuple[_Figure, _Figure] | None = None
    # Release 0.1.0 wrote none of these. A row of `sensed` is two speeds, a pose and the readings.
    first_sensed: list[_Figure] = []
    sensed: list[list[_Figure]] = []
    commands: list[tuple[_Figure, _Figure]] = []


class _LoggedResult(Struct):
    trials: list[_LoggedTrial]


class _LoggedPlan(Struct):
    walls: list[tuple[_Figure, _Figure, _Figure, _Figure]] = []


def read_webots_log(path: Path, setting: LogSetting) -> list[Recording]:
    """Give the trial that is asked for, or the first ones. The walls are in the plan beside it."""
    if setting.start:
        raise InputError("says where the robot began, so it takes no --start")
    trials = _read(path, _LoggedResult, "a result").trials
    numbers = _chosen(trials, setting.trial)
    maze = setting.maze or _planned_maze(path.with_name("plan.json"))
    return [_recording(trials[at], at, setting._replace(maze=maze)) for at in numbers]


def _read(path: Path, kind: type[_Document], what: str) -> _Document:
    document = read_json(path, _LARGEST_FILE)
    check_version(document, FORMAT_VERSION)
    try:
        return msgspec.convert(document, kind, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"is not {what} of the Webots controller: {error}") from None


def _chosen(trials: list[_LoggedTrial], trial: int | str | None) -> list[int]:
    driven = [at for at, each in enumerate(trials) if each.path[1:]]
    if not driven:
        raise InputError("holds no step")
    if trial is None:
        steps = np.cumsum([len(trials[at].path) for at in driven[:_SHOWN_TRIALS]])
        return driven[: max(1, (steps <= _SHOWN_STEPS).sum())]
    if isinstance(trial, int):
        if trial not in driven:
            raise InputError(f"holds the trials {driven[0]} to {driven[-1]}, and not {trial}")
        return [trial]
    logged = ((at, trials[at]) for at in driven)
    rows: Any = [(at, it.fitness or it.arrived, 0, it.contacts, it.arrived) for at, it in logged]
    return [standouts.RANKS[trial](np.array(rows, standouts.SCORED_TRIAL))]


def _planned_maze(path: Path) -> Maze | None:
    """Join a plan's walls into outlines. Each has the floor on its left, which tells an arena."""
    with errors_from(path.name):
        walls = _read(path, _LoggedPlan, "a plan").walls if path.exists() else []
        if not walls:
            return None
        lines = shapely.multilinestrings(np.reshape(walls, (-1, 2, 2)))
        rings = shapely.get_parts(shapely.line_merge(lines, directed=True))
        arenas, obstacles = (
            [list(map(list, ring.coords)) for ring in rings if shapely.is_ccw(ring) == is_arena]
            for is_arena in (True, False)
        )
        return parse_maze({"arena": arenas[0] if arenas else None, "obstacles": obstacles})


def _recording(trial: _LoggedTrial, number: int, setting: LogSetting) -> Recording:
    frames = logs.unknown_frames(len(trial.path), setting.inputs)
    logs.fill(frames, [*POSE, "reward", "contact"], np.array(trial.path, float))
    frames["goal_x"], frames["goal_y"] = trial.goal or (np.nan, np.nan)
    decisions = _add_senses(frames, trial, setting) if trial.first_sensed else None
    score = "" if trial.fitness is None else f"fitness {trial.fitness:.3f}"
    failure = "did not arrive" if trial.goal and not trial.arrived else ""
    return Recording(
        name=f"trial {number} in Webots",
        outcome=outcome_words(score, frames, failure),
        robot=setting.robot,
        maze=setting.maze,
        style=style_of(setting.task),
        frames=frames,
        times=np.arange(len(frames), dtype=np.float64) * setting.robot.step_length,
        rewards=frames["reward"][1:],
        decisions=decisions,
    )


def _add_senses(frames: Any, trial: _LoggedTrial, setting: LogSetting) -> Decisions | None:
    """Put the readings, believed poses and commands in the frames, and find the rules."""
    rows, steps = [trial.first_sensed, *trial.sensed], len(frames) - 1
    if {len(trial.sensed), len(trial.commands)} != {steps} or len(set(map(len, rows))) > 1:
        raise InputError("a trial's path, sensed and commands do not match in length")
    sensed, commands = np.array(rows), np.array(trial.commands)
    poses, readings = sensed[:, 2:5], sensed[:, 5:]
    setting.check_inputs(readings.shape[1])
    frames["readings"] = readings
    logs.fill(frames[1:], ["left", "right"], commands)
    logs.fill(frames, BELIEVED, poses)
    if not setting.machine:
        return None
    decisions = logs.replayed(setting.machine, readings[:-1], poses[:-1], trial.goal)
    agrees = np.isclose(decisions.outputs, commands).all(axis=1)
    return logs.borne_out(decisions, logs.steps_until_false(agrees))
