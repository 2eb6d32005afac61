"""The log of a physical or virtual Khepera, which has no map."""

import csv
import re
import reprlib
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np

from pmbgnp.common.documents import read_text
from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.curves import convert
from pmbgnp.controllers.gnp_controller.runtime.odometry import Odometer
from pmbgnp.controllers.gnp_controller.runtime.robot import MAX_SPEED, Robot
from pmbgnp.controllers.gnp_controller.runtime.wheels import Wheels
from pmbgnp.controllers.khepera_serial.dialects import DIALECTS
from pmbgnp.evolution.tasks.robots.standouts import RANKS
from pmbgnp.figures.styles import style_of
from pmbgnp.recordings import logs
from pmbgnp.recordings.logs import BELIEVED, POSE, Floats, LogSetting
from pmbgnp.recordings.recording import Decisions, Recording, outcome_words

_LARGEST = 1e9
_USED = re.compile(r"time|raw\d+|left|right|reward|heading|(goal_)?[xy]")
_GOAL, _WHEELS = ["goal_x", "goal_y"], ["left", "right"]


def read_serial_log(path: Path, setting: LogSetting) -> list[Recording]:
    """Give its one trial. The path is the logged one, or else it is reckoned from the speeds."""
    log, robot = _columns(path), setting.task.robot
    if setting.trial not in (None, 0, *RANKS):
        raise InputError("holds one trial, whose number is 0")
    if setting.maze and not setting.start:
        raise InputError("does not say where in the maze the robot began; give --start X,Y,HEADING")
    readings, logged = _readings(log, setting), _rows(log, POSE)
    decisions, speeds = _decisions_and_speeds(log, readings, setting)
    times = np.append(log["time"], log["time"][-1] + robot.step_length)
    has_pose = np.isfinite(logged).all()
    poses = np.vstack([logged, logged[-1]]) if has_pose else _reckoned(robot, speeds, times)
    frames = logs.unknown_frames(len(times), setting.inputs)
    for names in POSE, BELIEVED:
        logs.fill(frames, names, _placed(poses, setting))
    logs.fill(frames, _GOAL, _placed(np.append(_rows(log, _GOAL)[0], 0)[None], setting))
    logs.fill(frames[1:], _WHEELS, speeds)
    logs.fill(frames[:-1], ["reward"], _rows(log, ["reward"]))
    frames["readings"][:-1] = readings
    source = "its encoders" if has_pose else "the speeds that it was sent"
    recording = Recording(
        name=f"the run in {path.name}",
        outcome=outcome_words("", frames, f"its path is reckoned from {source}, and so drifts"),
        robot=setting.robot,
        maze=setting.maze,
        style=style_of(setting.task),
        frames=frames,
        times=times,
        rewards=frames["reward"][1:],
        decisions=decisions,
    )
    return [recording]


def _rows(log: dict[str, Floats], names: Sequence[str]) -> Floats:
    return np.column_stack([log.get(name, np.nan * log["time"]) for name in names])


def _decisions_and_speeds(
    log: dict[str, Floats], readings: Floats, setting: LogSetting
) -> tuple[Decisions | None, Floats]:
    """Give the speeds in whichever unit fits best, since a Khepera III's firmware changes that."""
    robot, sent, (x, y) = setting.task.robot, _rows(log, _WHEELS), _rows(log, _GOAL)[0]
    units = [each.speed_unit / robot.speed_unit for each in DIALECTS if robot.model in each.models]
    if not units:
        raise InputError(f"is a Khepera's log, and this policy is for {robot.name}")
    if not setting.machine:
        return None, sent * units[0]
    goal = (x, y) if np.isfinite([x, y, *_rows(log, POSE)[0]]).all() else None
    decisions = logs.replayed(setting.machine, readings, _rows(log, POSE), goal)
    steps = [_agreeing_steps(decisions.outputs / unit, sent) for unit in units]
    return logs.borne_out(decisions, max(steps)), sent * units[steps.index(max(steps))]


def _columns(path: Path) -> dict[str, Floats]:
    text = read_text(path)
    try:
        lines = list(csv.reader(text.lower().splitlines(), skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"is not a Khepera's log: {error}") from None
    rows = [(at, row) for at, row in enumerate(lines, 1) if any(map(str.strip, row))]
    names = [name.strip() for name in rows[0][1]] if rows else []
    if not {"time", "raw0", "left", "right"} <= set(names):
        raise InputError(
            "is not a log as 'khepera run' writes it, whose first line names the columns time, "
            "raw0, left, right and others, with commas between them"
        )
    if not text.endswith("\n") and (len(rows[-1][1]) < len(names) or not rows[-1][1][-1]):
        rows.pop()  # the power failed as it was written
    table = [_numbers(row, names, at) for at, row in rows[1:]]
    if not table:
        raise InputError("holds no step")
    log = dict(zip(names, np.transpose(table), strict=False))
    if len(back := np.flatnonzero(np.diff(log["time"]) < 0)):
        raise InputError(f"line {rows[back[0] + 2][0]}: the time goes back")
    return log


def _numbers(row: list[str], names: list[str], line: int) -> list[float]:
    """Read the cells of the columns that are used, and give 0 for the others."""
    if len(row) != len(names):
        raise InputError(f"line {line}: has {len(row)} cells, and the first line {len(names)}")
    values = []
    for name, cell in zip(names, row, strict=True):
        try:
            values.append(float(cell) if _USED.fullmatch(name) else 0.0)
        except ValueError:
            values.append(np.nan)
        if not abs(values[-1]) <= _LARGEST:
            raise InputError(f"line {line}: {name} must be a number, not {reprlib.repr(cell)}")
    return values


def _readings(log: dict[str, Floats], setting: LogSetting) -> Floats:
    """Carry the raw readings over onto the policy's curves, as the driver did."""
    raw = [log[name] for at in range(len(log)) if (name := f"raw{at}") in log]
    setting.check_inputs(len(raw))
    real, own = setting.task.robot, setting.robot
    converters = [
        partial(convert, source=one.raw_curve or one.curve, target=other.curve)
        for one, other in zip(real.sensors, own.sensors, strict=True)
    ]
    for one, other in zip(real.ground, own.ground, strict=False):
        converters.append(partial(one.converted, target=other))
    pairs = zip(converters, raw, strict=False)
    return np.column_stack([list(map(cache(each), column.tolist())) for each, column in pairs])


def _agreeing_steps(wanted: Floats, sent: Floats) -> int:
    """Count the first steps whose speeds are those wanted, at whichever --max-speed fits best.

    The driver rounds speeds and carries the remainder, and logs a link's fault as a stop.
    """
    stopped = ~sent.any(axis=1)
    errors = (abs(wanted * most / MAX_SPEED - sent) for most in range(1, MAX_SPEED + 1))
    return max(logs.steps_until_false(stopped | (each <= 1.0001).all(axis=1)) for each in errors)


def _reckoned(robot: Robot, speeds: Floats, times: Floats) -> Floats:
    """Give the pose at each time, if the wheels did as they were told."""
    wheels, seconds = Wheels(robot.acceleration, robot.command_delay), np.diff(times)
    means = np.array(list(map(wheels.roll, speeds.tolist(), seconds.tolist())))
    rolled = np.vstack([[0, 0], np.cumsum(means * seconds[:, None], axis=0)]) * robot.speed_unit
    return np.array(list(map(Odometer(robot.track).follow, *rolled.T.tolist())))


def _placed(poses: Floats, setting: LogSetting) -> Floats:
    """Move poses that count from the robot's start to where the user says that was."""
    x, y, heading = setting.start or (0, 0, 0)
    places = complex(x, y) + poses[:, :2] @ [1, 1j] * np.exp(1j * heading)
    return np.column_stack(
        [places.real, places.imag, np.angle(np.exp(1j * (poses[:, 2] + heading)))]
    )
