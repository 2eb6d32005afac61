"""Random closed lines on the floor of a square arena, as maze documents sized for an e-puck."""

import math
from typing import Any

import numpy as np
from numpy.random import RandomState
from numpy.typing import NDArray
from scipy.spatial.distance import pdist

from pmbgnp.sim.mazes.lines import chain, distances_along, evenly_spaced

SIDE = 1.5
WALL_CLEARANCE = 0.15
WIDTHS = (0.015, 0.025)
GAPS = (0.01, 0.04)  # the shortest and the longest
SHADE, FLOOR_SHADE = 3, 243  # which an e-puck reads as 310 and 850
SHARPEST_CORNER = math.radians(100)
TIGHTEST_BEND = 0.06  # its radius
APART = 0.125  # the centres of two parts of the line
_SAME_PART = 0.21  # points are of one part if they are no farther than this along the line
_STEP = 0.015  # between the points of a bend
_RUN_UP = 0.06  # the straight line before and after a gap

Points = NDArray[np.float64]


def smooth_loop(rng: RandomState) -> dict[str, Any]:
    """Make a loop of bends, from a rounded oval to a winding course."""
    angles = np.linspace(0, math.tau, 400, endpoint=False)
    waves = np.arange(2, 7)[:, None]
    winding = rng.uniform(0.15, 1)
    while True:
        heights = winding * rng.normal(0, 0.5, waves.shape) / waves
        radii = np.exp((heights * np.cos(waves * angles + rng.rand(5, 1) * math.tau)).sum(axis=0))
        x, y = radii * np.cos(angles), radii * np.sin(angles)
        x += winding * rng.uniform(0, 0.4) * np.sin(2 * y + rng.rand() * math.tau)
        points = evenly_spaced(_fitted(np.column_stack([x, y]), rng), True, _STEP)
        if np.abs(_turns(points)).max() < _STEP / TIGHTEST_BEND and _keeps_apart(points):
            return _document(points, rng)
        winding *= 0.95


def rough_track(rng: RandomState) -> dict[str, Any]:
    """Make a loop of straights, bends and sharp corners, with gaps in some of the straights."""
    while True:
        count = rng.randint(6, 12)
        angles = (np.arange(count) + rng.uniform(-0.3, 0.3, count)) * math.tau / count
        star = rng.uniform(0.4, 1, (count, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
        points = _partly_rounded(_fitted(star, rng), rng)
        if points is not None and _keeps_apart(points) and (gaps := _gaps(points, rng)):
            return _document(points, rng, gaps=gaps)


def _fitted(points: Points, rng: RandomState) -> Points:
    """Turn a shape at random, and stretch it over most of the arena."""
    angle = rng.rand() * math.tau
    points = points @ [[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]]
    size = (SIDE - 2 * WALL_CLEARANCE) * rng.uniform(0.7, 1, 2)
    fitted: Points = ((points - points.min(axis=0)) / np.ptp(points, axis=0) - 0.5) * size
    return fitted + SIDE / 2


def _sides(points: Points) -> NDArray[np.complex128]:
    """Give the step from each point to the next, as x + iy."""
    places = points[:, 0] + 1j * points[:, 1]
    return np.roll(places, -1) - places


def _turns(points: Points) -> NDArray[np.float64]:
    sides = _sides(points)
    return np.angle(sides / np.roll(sides, 1))


def _keeps_apart(corners: Points) -> bool:
    points = evenly_spaced(corners, True, _STEP)
    steps = pdist(np.arange(len(points))[:, None])
    others = np.minimum(steps, len(points) - steps) * _STEP > _SAME_PART
    return bool(pdist(points)[others].min() > APART)


def _partly_rounded(corners: Points, rng: RandomState) -> Points | None:
    """Replace some corners by arcs. Give None if no corner is left, or a bend is too tight."""
    sides, turns = _sides(corners), _turns(corners)
    shorter = np.minimum(np.abs(sides), np.abs(np.roll(sides, 1)))
    cuts = shorter * rng.uniform(0.3, 0.49, len(corners))
    radii = cuts / np.tan(turns / 2)  # negative to the right
    sharp = (np.abs(turns) < SHARPEST_CORNER) & (rng.rand(len(corners)) < 0.55)
    if (np.abs(radii[~sharp]) < TIGHTEST_BEND).any() or not (np.abs(turns[sharp]) > 0.7).any():
        return None
    places = []
    for at, corner in enumerate(corners @ [1, 1j]):
        if sharp[at]:
            places.append([corner])
            continue
        heading = sides[at - 1] / abs(sides[at - 1])
        swept = np.linspace(0, turns[at], 2 + int(radii[at] * turns[at] / _STEP))
        places.append(corner + heading * (1j * radii[at] * (1 - np.exp(1j * swept)) - cuts[at]))
    joined = np.concatenate(places)
    return np.column_stack([joined.real, joined.imag])


def _gaps(points: Points, rng: RandomState) -> list[list[float]]:
    along, gaps = distances_along(chain(points, True)), []
    for at in np.flatnonzero(np.diff(along) > 2 * _RUN_UP + GAPS[1]):
        if rng.rand() < 0.6:
            length = rng.uniform(*GAPS)
            start = rng.uniform(along[at] + _RUN_UP, along[at + 1] - _RUN_UP - length)
            gaps.append([round(start, 4), round(start + length, 4)])
    return gaps


def _document(points: Points, rng: RandomState, **more: Any) -> dict[str, Any]:
    floor = {"line": points.round(5).tolist(), "width": round(rng.uniform(*WIDTHS), 4), **more}
    return {
        "arena": [[0, 0], [SIDE, 0], [SIDE, SIDE], [0, SIDE]],
        "floor": floor | {"shade": SHADE, "floor_shade": FLOOR_SHADE},
    }
