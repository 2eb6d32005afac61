"""The log of a physical or virtual Khepera, which has no map."""

import csv
import reprlib
from functools import cache
from pathlib import Path

import numpy as np

from pmbgnp.common.documents import read_text
from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.curves import convert
from pmbgnp.controllers.gnp_controller.runtime.odometry import Odometer
from pmbgnp.controllers.gnp_controller.runtime.robot import MAX_SPEED, Robot
from pmbgnp.controllers.gnp_controller.runtime.wheels import Wheels
from pmbgnp.controllers.khepera_serial.dialects import DIALECTS
from pmbgnp.figures.styles import style_of
from pmbgnp.recordings import logs
from pmbgnp.recordings.logs import BELIEVED, POSE, Floats, LogSetting
from pmbgnp.recordings.recording import Recording, outcome_words

_LARGEST = 1e9


def read_serial_log(path: Path, setting: LogSetting) -> list[Recording]:
    """Give its one trial. The path is the logged one, or else it is reckoned from the speeds."""
    log, robot = _columns(path), setting.task.robot
    if setting.trial not in (None, 0, "worst", "typical"):
        raise InputError("holds one trial, whose number is 0")
    if setting.maze and not setting.start:
        raise InputError("does not say where in the maze the robot began; give --start X,Y,HEADING")
    readings, sent = _readings(log, setting), np.column_stack([log["left"], log["right"]])
    times = np.append(log["time"], log["time"][-1] + robot.step_length)
    units = [each.speed_unit / robot.speed_unit for each in DIALECTS if robot.model in each.models]
    if not units:
        raise InputError(f"is a Khepera's log, and this policy is for {robot.name}")
    has_pose = log.keys() >= set(POSE)
    logged = np.column_stack([log[name] if has_pose else 0 * log["time"] for name in POSE])
    goal = (log["goal_x"][0], log["goal_y"][0]) if log.keys() >= {"goal_x", "goal_y"} else None

    def agreement(outputs: Floats) -> int:
        """Also put first the unit that fits best, since a Khepera III's firmware changes it."""
        units.sort(key=lambda unit: -_agreeing_steps(outputs / unit, sent))
        return _agreeing_steps(outputs / units[0], sent)

    decisions = logs.replayed(setting.machine, readings, logged, goal, agreement)
    frames, speeds = logs.unknown_frames(len(times), setting.inputs), sent * units[0]
    poses = np.vstack([logged, logged[-1]]) if has_pose else _reckoned(robot, speeds, times)
    for names in POSE, BELIEVED:
        frames[names[0]], frames[names[1]], frames[names[2]] = _placed(poses, setting).T
    frames["goal_x"], frames["goal_y"], _ = _placed(np.array([[*(goal or [np.nan] * 2), 0]]), setting)[0]
    frames["left"][1:], frames["right"][1:] = speeds.T
    frames["readings"][:-1], frames["reward"][1:-1] = readings, log.get("reward", np.nan * times[1:])[1:]
    source = "its encoders" if has_pose else "the speeds that it was sent"
    outcome = outcome_words("", frames, f"its path is reckoned from {source}, and so drifts")
    style, rewards = style_of(setting.task), frames["reward"][1:]
    name = f"the run in {path.name}"
    return [
        Recording(name, outcome, setting.robot, setting.maze, style, frames, times, rewards, decisions)
    ]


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
        raise InputError(f"line {rows[back[0] + 2][0]}: the time is earlier than in the line before")
    return log


def _numbers(row: list[str], names: list[str], line: int) -> list[float]:
    """Read the cells of the named columns."""
    if len(row) != len(names):
        raise InputError(f"line {line}: has {len(row)} cells, and the first line {len(names)}")
    values = []
    for name, cell in zip(names, row, strict=True):
        try:
            values.append(float(cell) if name else 0.0)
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
        cache(lambda raw, one=one, other=other: convert(raw, one.raw_curve or one.curve, other.curve))
        for one, other in zip(real.sensors, own.sensors, strict=True)
    ] + [
        cache(lambda raw, one=one, other=other: one.converted(raw, other))
        for one, other in zip(real.ground, own.ground, strict=False)
    ]
    pairs = zip(converters, raw, strict=False)
    return np.column_stack([list(map(each, column.tolist())) for each, column in pairs])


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
    return np.column_stack([places.real, places.imag, np.angle(np.exp(1j * (poses[:, 2] + heading)))])
