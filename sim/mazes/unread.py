"""Objects of unknown shape in a maze, and the user's rules for what to do with them."""

import math
import reprlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import shapely

from pmbgnp.common import documents
from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.sim.mazes.regions import MAX_SPAN

EVERY_KIND = "*"
_MAX_PLACES = 500_000


class UnreadKind(NamedTuple):
    """The objects of one kind that may block the robot, and whose shape is not known."""

    kind: str
    reason: str
    places: tuple[tuple[float, ...], ...]  # x, y, heading

    def __str__(self) -> str:
        x, y, _ = self.places[0]
        others = f" and {len(self.places) - 1} more" if len(self.places) > 1 else ""
        return f"{self.kind} at ({x:.2f}, {y:.2f}){others}: {self.reason}"

    def to_document(self) -> dict[str, Any]:
        return {**self._asdict(), "places": list(map(list, self.places))}


def parse_unread(entries: Any) -> tuple[UnreadKind, ...]:
    """Read the list under a maze's key `unread`."""
    with errors_from("unread"):
        return tuple(map(_parse_kind, documents.items(entries, "it", 0, _MAX_PLACES)))


def _parse_kind(entry: Any) -> UnreadKind:
    table = documents.fields(entry, UnreadKind._fields)
    places = tuple(
        tuple(
            documents.number(value, "a coordinate", -(10**7), 10**7)
            for value in documents.items(place, "a place (x, y, heading)", 3, 3)
        )
        for place in documents.items(table["places"], "places", 1, _MAX_PLACES)
    )
    kind, reason = (documents.text(table[key], key) for key in ("kind", "reason"))
    return UnreadKind(kind, reason, places)


def parse_object_rules(objects: Sequence[str]) -> dict[str, shapely.Polygon | None]:
    """Give a footprint, or None to ignore it, for each kind's name in lower case.

    A rule is `Kind=ignore`, `Kind=0.3x0.2` for a box, or `Kind=0.3` for a disc of that diameter.
    """
    rules: dict[str, shapely.Polygon | None] = {}
    for rule in objects:
        kind, _, footprint = (part.strip() for part in rule.lower().rpartition("="))
        try:
            sizes = [] if footprint == "ignore" else list(map(float, footprint.split("x")))
        except ValueError:
            sizes = [math.nan]
        if not kind or len(sizes) > 2 or not all(0.001 <= size <= MAX_SPAN for size in sizes):
            raise InputError(
                f"object rule {reprlib.repr(rule)}: write Kind=ignore, Kind=0.3x0.2 for a box or "
                f"Kind=0.3 for a disc, with sizes from 0.001 to {MAX_SPAN} metres"
            )
        rules[kind] = _footprint(*sizes) if sizes else None
    return rules


def _footprint(length: float, width: float | None = None) -> shapely.Polygon:
    if width is None:
        return shapely.Point(0, 0).buffer(length / 2, quad_segs=9)
    return shapely.box(-length / 2, -width / 2, length / 2, width / 2)


def placed_footprints(unread: UnreadKind, footprint: shapely.Polygon) -> list[list[list[float]]]:
    """Give the outline at each of the kind's places, turned by its heading."""
    corners = shapely.get_coordinates(footprint)[:-1]
    outlines = []
    for x, y, heading in unread.places:
        cos, sin = math.cos(heading), math.sin(heading)
        outlines.append((corners @ [[cos, sin], [-sin, cos]] + [x, y]).round(7).tolist())
    return outlines
