"""Joining strokes into one course: straight on at crossings, and across gaps."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from pmbgnp.sim.mazes.tracing.strokes import Mask, Stroke

_REACH = 9  # widths between two ends that may be joined
_TURN_ON_INK, _TURN_AT_GAP = math.radians(150), math.radians(55)  # in all; and at either end
_HAIRPIN = 2  # widths within which two ends are joined at any angle
_LOOP_SHARE = 0.5  # a loop is taken over an open course if it is this share of its length
_ROUNDS = 200

Link = tuple[int, int]  # stroke n has the ends 2n and 2n + 1


class Course(NamedTuple):
    points: NDArray[np.float64]
    closed: bool
    inked: float  # its length without the gaps


def best_course(strokes: list[Stroke], ink: Mask, width: float) -> Course:
    """Give the longest loop, or else the longest open course."""
    links, left = _links(strokes, ink, width), set(range(len(strokes)))
    courses: list[Course] = []
    for _ in range(_ROUNDS):
        links = [link for link in links if link[0] // 2 in left and link[1] // 2 in left]
        partner: dict[int, int] = {}
        for one, other in links:
            if one not in partner and other not in partner:
                partner[one], partner[other] = other, one
        loose = [end for at in sorted(left) for end in (2 * at, 2 * at + 1) if end not in partner]
        courses += _longest_courses(strokes, left, partner, loose)
        if not loose:
            break
        # A side branch may have taken the loop's place at a junction, so try again without it.
        linked = {end for link in links for end in link}
        dead_ends = {end // 2 for end in loose if end not in linked}
        left -= dead_ends or {min(loose, key=lambda end: strokes[end // 2].length) // 2}
    return max(courses, key=lambda each: each.inked * (1 if each.closed else _LOOP_SHARE))


def _links(strokes: list[Stroke], ink: Mask, width: float) -> list[Link]:
    """List the pairs of ends that may be joined, the straightest and shortest first."""
    places, headings = np.transpose(
        [_end(each.points[::way], width) for each in strokes for way in (1, -1)]
    )
    tree = KDTree(np.column_stack([places.real, places.imag]))
    one, other = tree.query_pairs(_REACH * width, output_type="ndarray").T
    chord = places[other] - places[one]
    turns = np.abs(np.angle([chord / headings[one], -chord / headings[other]]))
    between = places[one] + np.linspace(0, 1, 16)[:, None] * chord
    inked = ink[between.imag.round().astype(int), between.real.round().astype(int)].all(axis=0)
    allowed = np.where(inked, turns.sum(axis=0) < _TURN_ON_INK, turns.max(axis=0) < _TURN_AT_GAP)
    allowed |= inked & (np.abs(chord) < _HAIRPIN * width) & (one // 2 != other // 2)
    order = np.argsort(turns.sum(axis=0) + 0.15 * np.abs(chord) / width + ~inked, kind="stable")
    return list(map(tuple, np.column_stack([one, other])[order[allowed[order]]].tolist()))


def _end(points: NDArray[np.float64], width: float) -> tuple[complex, complex]:
    """Give a place just inside a stroke's first end, which bends, and the way out from there."""
    near = min(round(width / 3), (len(points) - 1) // 4)
    far = min(near + round(1.5 * width), len(points) - 1)
    return complex(*points[near]), complex(*(points[near] - points[far]))


def _longest_courses(
    strokes: list[Stroke], left: set[int], partner: dict[int, int], loose: list[int]
) -> list[Course]:
    """Follow the joined strokes, and give the longest open course and the longest loop."""
    unseen = set(left)
    best: dict[bool, tuple[float, list[int]]] = {}
    for first in [*loose, *(2 * at for at in sorted(left))]:
        ends, end = [], first
        while end // 2 in unseen:
            unseen.remove(end // 2)
            ends.append(end)
            end = partner.get(end ^ 1, -1)
        found = sum(strokes[each // 2].length for each in ends), ends
        if ends:
            best[end == first] = max(found, best.get(end == first, found))
    return [
        Course(np.vstack([strokes[at // 2].points[:: (1, -1)[at % 2]] for at in ends]), loop, inked)
        for loop, (inked, ends) in best.items()
    ]
