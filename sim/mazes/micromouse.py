"""Micromouse mazes drawn as text, with `o` or `+` for posts.

Lines above and below the drawing are skipped, and the origin is in the bottom left post. The robot
faces the first open side clockwise from north. A post without a wall is an obstacle too, except
between four goal cells. A drawing that marks unknown walls with dots is refused.
"""

import itertools
import math
import re
from typing import Any

import numpy as np

from pmbgnp.common.errors import InputError

CELL = 0.18
WALL = 0.012
MAX_CELLS = 128  # a side

_POST_ROW = re.compile(r" *[o+](?:-+[o+]| +[o+])+")


def micromouse_document(text: str) -> dict[str, Any] | None:
    """Give the maze document of the drawing, or None if the text holds none.

    The origin is the middle of the bottom left post.
    """
    lines = [(number, line.rstrip()) for number, line in enumerate(text.split("\n"), 1)]
    edges = [number for number, line in lines if "-" in line and _POST_ROW.fullmatch(line)]
    if not edges:
        return None
    lines = lines[edges[0] - 1 : edges[-1]]
    if len(lines) > 2 and not any(line for _, line in lines[1::2]):
        lines = lines[::2]  # saved with doubled line ends
    posts = [match.start() for match in re.finditer("[o+]", lines[0][1])]
    if max(len(posts) - 1, len(lines) // 2) > MAX_CELLS:
        raise InputError(f"has more cells a side than the limit of {MAX_CELLS}")
    if len(lines) < 3 or len(lines) % 2 == 0:
        raise InputError(f"line {lines[-1][0]}: rows of posts and rows of cells must alternate")
    # Places count in half cells, so that posts are at even ones and cells' middles at odd ones.
    places: dict[tuple[int, int], str] = {}
    for y, (number, line) in zip(reversed(range(len(lines))), lines, strict=True):
        places |= {(x, y): mark for x, mark in enumerate(_marks(line, posts, y, number)) if mark}
    starts, goals = ([at for at, mark in places.items() if mark == letter] for letter in "SG")
    if len(starts) > 1:
        raise InputError("more than one cell is marked S")
    walls = {at for at in places if sum(at) % 2}
    lone_posts = [
        (x, y)
        for x, y in places
        if x % 2 == y % 2 == 0
        and walls.isdisjoint([(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)])
        and not all(places.get((x + dx, y + dy)) == "G" for dx in (-1, 1) for dy in (-1, 1))
    ]
    x, y = starts[0] if starts else (1, 1)
    ways = (0, 1), (1, 0), (0, -1), (-1, 0)
    dx, dy = next(((dx, dy) for dx, dy in ways if (x + dx, y + dy) not in walls), ways[0])
    return {
        "obstacles": [_box(*at) for at in sorted(walls) + lone_posts],
        "start": [round(value, 7) for value in (x * CELL / 2, y * CELL / 2, math.atan2(dy, dx))],
        "goal": (np.mean(goals, axis=0) * CELL / 2).round(7).tolist() if goals else None,
    }


def _marks(line: str, posts: list[int], y: int, number: int) -> list[str]:
    """Give what is drawn at each post's column and between each two, or "" for nothing."""
    whole = line.ljust(posts[-1] + 1)
    marks = [whole[posts[0]]]
    for left, right in itertools.pairwise(posts):
        marks += [whole[left + 1 : right].strip().upper(), whole[right]]
    if "." in marks[1 - y % 2 :: 2]:
        raise InputError(f"line {number}: a dot marks a wall as unknown; draw it or leave it blank")
    at_post, between = ("[| ]", "[^|-]*") if y % 2 else ("[o+. ]", "-*")
    fits = all(re.fullmatch(between if x % 2 else at_post, mark) for x, mark in enumerate(marks))
    if not fits or whole[: posts[0]].strip() or len(whole) > posts[-1] + 1:
        raise InputError(f"line {number}: its posts and walls do not line up with the first row's")
    return [mark.strip() for mark in marks]


def _box(x: int, y: int) -> list[list[float]]:
    """Outline a post, or a wall with the posts at its ends."""
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    size = np.array([x % 2, y % 2]) * CELL + WALL
    return list((corners * size / 2 + np.array([x, y]) * CELL / 2).round(7).tolist())
