"""The data of the player in a page."""

import base64
import gzip
import io
import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pmbgnp.controllers.gnp_controller.runtime.curves import distance_at
from pmbgnp.figures import canvas
from pmbgnp.figures.animation import backdrop, idle_ray, seen_at
from pmbgnp.figures.mazes import scale_bar, view
from pmbgnp.figures.paths import STEP_COLOURS, drifts, goal_of
from pmbgnp.machines.units import Unit, input_curves, units_of
from pmbgnp.machines.words import MachineWords
from pmbgnp.recordings.recording import Recording

_PIXELS, _COLOURS = 1200, 32  # of a maze's picture
_CLOSE_UP = 12  # body radii across
_UNITS = {"range": (1000, " mm"), "metres": (1000, " mm"), "ground": (100, "% white")}
_UNITS |= {"degrees": (1, "°")}


def player_values(recordings: Mapping[str, Recording]) -> dict[str, Any]:
    """Give what player.html needs, for trials of one policy under the words of their buttons."""
    first = next(iter(recordings.values()))
    robot, decisions = first.robot, first.decisions
    ground = robot.ground[: len(first.readings) - len(robot.sensors)]  # those that are read
    has_readings = not np.isnan(first.frames["readings"]).all()
    sensors = robot.sensors * has_readings
    document = {
        "radius": robot.radius,
        "sensors": [(it.x, it.y, it.heading, idle_ray(it, robot)) for it in sensors],
        "ground": [(it.x, it.y) for it in ground],
        "trials": [_trial(each) for each in recordings.values()],
    }
    packed = gzip.compress(json.dumps(document, separators=(",", ":")).encode(), 6, mtime=0)
    return {
        "buttons": list(recordings),
        "rules": MachineWords(decisions.machine).rules() if decisions else [],
        "key": first.style.key(first.frames),
        "colours": STEP_COLOURS,
        "palette": canvas,
        "style": first.style,
        "drifts": any(drifts(each.frames, each.style) for each in recordings.values()),
        "has_readings": has_readings,
        "unmapped": not first.maze,
        "data": base64.b64encode(packed).decode(),
    }


def _trial(recording: Recording) -> dict[str, Any]:
    frames, style, maze = recording.frames, recording.style, recording.maze
    square, picture = view(maze, frames), io.BytesIO()
    backdrop(maze, square, _PIXELS, scale=False).quantize(_COLOURS, 2).save(picture, "PNG")
    sides = square[2], min(square[2], _CLOSE_UP * recording.robot.radius)
    readings = zip(recording.robot.sensors, recording.readings.values(), strict=False)
    believed = [frames["believed_x"], frames["believed_y"]] * drifts(frames, style)
    firings = recording.decisions.firings if recording.decisions else []
    return {
        "name": recording.name,
        "outcome": recording.outcome,
        "picture": base64.b64encode(picture.getvalue()).decode(),
        "square": square,
        "mapped": bool(maze),
        "views": [(side, *scale_bar(side)) for side in sides],
        "goal": goal_of(frames, style),
        "covered": style.covered(maze, frames).round(5).tolist(),
        "square_side": style.square,
        "times": _changes(recording.times),
        "pose": [_changes(frames[name]) for name in ("x", "y", "heading")],
        "believed": list(map(_changes, believed)),
        "kinds": style.kinds(frames).tolist(),
        "speeds": [_short(frames[side][1:]) for side in ("left", "right")],
        "rewards": _short(recording.rewards),
        "rays": [_short(1000 * _each(partial(seen_at, it), row), 0) for it, row in readings],
        "inputs": list(_inputs(recording)),
        "fired": [each.rules for each in firings],
    }


def _inputs(recording: Recording) -> Iterator[tuple[str, str, list[Any]]]:
    """Give the name, unit and values of what the rules test, or else of the readings."""
    if not recording.decisions:
        known = {name: row for name, row in recording.readings.items() if np.isfinite(row).any()}
        yield from ((name, "", _short(row[:-1])) for name, row in known.items())
        return
    machine, inputs, _ = recording.decisions
    units = units_of(machine.policy, input_curves(machine.policy))
    tested = {test.input for rule in machine.rules for case in rule.cases for test in case}
    for at in sorted(tested):
        factor, words = _UNITS.get(units[at].kind, (1, ""))
        values = _each(partial(_place, units[at]), inputs[:, at]) if units[at].curves else None
        shown = factor * (inputs[:, at] if values is None else values)
        yield machine.policy.testable[at].name, words, _short(shown, 1 if words else None)


def _place(unit: Unit, reading: float) -> float:
    """Give the distance, or the share of white, that a reading stands for."""
    return fmean(min(distance_at(curve, reading), curve[-1][0]) for curve in unit.curves)


def _each(function: Callable[[float], float], values: NDArray[Any]) -> NDArray[np.float64]:
    """Apply a slow function once for each value that differs in its first four digits or so."""
    fractions, exponents = np.frexp(values)
    rounded = np.ldexp((fractions * 4096).round() / 4096, exponents)
    distinct, places = np.unique(rounded, return_inverse=True)
    results = [math.nan if math.isnan(it) else function(it) for it in distinct.tolist()]
    return np.array(results)[places]


def _short(values: NDArray[Any], decimals: int | None = None) -> list[float | None]:
    """Round to so many decimals, or else to four digits. What is not known becomes null."""
    form = ".4g" if decimals is None else f".{decimals}f"
    return [json.loads(f"{it:{form}}") if math.isfinite(it) else None for it in values.tolist()]


def _changes(values: ArrayLike) -> Sequence[int]:
    """Give a smooth column as steps of 1/10,000, which pack far smaller than the values."""
    return list(np.diff(np.multiply(values, 1e4).round().astype(np.int64), prepend=0).tolist())
