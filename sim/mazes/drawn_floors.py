"""A floor that is drawn from the centre of its line."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from pmbgnp.common.documents import fields, items, number, whole
from pmbgnp.common.errors import InputError
from pmbgnp.sim.mazes.floors import BLACK, MAX_SIDE, WHITE, FloorPicture
from pmbgnp.sim.mazes.lines import USUAL_WIDTH, Line, chain, distances_along, even_line
from pmbgnp.sim.mazes.regions import parse_coordinates

MAX_POINTS = 10_000
MAX_LENGTH, MAX_SPAN = 10_000, 600  # in widths of the line
_PIXELS_A_WIDTH = 10
_MARGIN = 2  # widths, from the line's centre to the picture's edge
_BATCH = 2000  # strokes that are drawn at once


@dataclass(frozen=True)
class DrawnFloor(FloorPicture):
    corners: tuple[tuple[float, float], ...]
    closed: bool
    width: float
    gaps: tuple[tuple[float, float], ...]  # from and to, in metres along the line
    shade: int
    floor_shade: int

    def _line(self) -> Line:
        corners = np.array(self.corners)
        return even_line(corners, self.closed, self.width, self.shade, self.floor_shade)

    def _shades(self) -> NDArray[np.uint8]:
        path = shapely.linestrings(chain(np.array(self.corners), self.closed) - self.origin)
        points = shapely.get_coordinates(shapely.segmentize(path, self.width)) / self.pixel
        along = distances_along(points)
        ink = np.zeros(self.shape, np.uint8)
        for first in range(0, len(points) - 1, _BATCH):
            batch = slice(first, first + _BATCH + 1)
            self._stroke(ink, points[batch], along[batch], along[-1])
        shades = np.full(self.shape, self.floor_shade, np.uint8)
        inked = ink > 0
        shades[inked] = np.linspace(self.floor_shade, self.shade, 256).round()[ink[inked]]
        return shades

    def _stroke(
        self,
        ink: NDArray[np.uint8],
        points: NDArray[np.float64],
        along: NDArray[np.float64],
        total: float,
    ) -> None:
        """Ink each pixel by the share of it that the strokes cover. Lengths are in pixels."""
        reach = self.width / self.pixel / 2 + 0.5
        lengths = np.maximum(np.diff(along), 1e-9)
        corner = np.floor(np.minimum(points[:-1], points[1:]) - reach).astype(int)
        window = np.arange(math.ceil(lengths.max() + 2 * reach) + 1, dtype=np.float32)
        columns = np.column_stack(
            [corner + 0.5 - points[:-1], np.diff(points, axis=0) / lengths[:, None], lengths]
        )
        x, y, cos, sin, length = columns.astype(np.float32).T[..., None, None]
        x, y = x + window, y + window[:, None]
        ahead, aside = x * cos + y * sin, y * cos - x * sin
        past = ahead - np.minimum(np.maximum(ahead, 0), length)
        cover = reach - np.sqrt(past * past + aside * aside)
        stroke, row, column = touched = np.nonzero(cover > 0)
        cover = np.minimum(cover[touched], 1)
        if self.gaps:
            edges = (np.array(self.gaps)[..., None] / self.pixel + [-0.5, 0.5]).ravel()
            levels, period = np.tile([1, 0, 0, 1], len(self.gaps)), total if self.closed else None
            cover *= np.interp(along[stroke] + ahead[touched], edges, levels, period=period)
        at = (corner[stroke, 1] + row) * self.shape[1] + corner[stroke, 0] + column
        np.maximum.at(ink.ravel(), at, (255 * cover + 0.5).astype(np.uint8))


def parse_drawn_floor(entry: Any, scale: float) -> DrawnFloor:
    table = fields(entry, ("line",), ("closed", "width", "gaps", "shade", "floor_shade"))
    points = items(table["line"], "line", 2, MAX_POINTS)
    corners = scale * np.array([parse_coordinates(each, "a point of line", 2) for each in points])
    width = scale * number(table.get("width", USUAL_WIDTH), "width (metres)", 0.001, 1)
    if not isinstance(closed := table.get("closed", True), bool):
        raise InputError("closed must be true or false")
    length, span = distances_along(chain(corners, closed))[-1], np.ptp(corners, axis=0)
    if not 2 * width <= span.max() <= MAX_SPAN * width or length > MAX_LENGTH * width:
        raise InputError(
            f"the line must span 2 to {MAX_SPAN} times its width, and be at most {MAX_LENGTH} "
            "times as long as it is wide; give metres for both"
        )
    shade, floor_shade = (
        whole(table.get(key, usual), key, BLACK, WHITE)
        for key, usual in (("shade", BLACK), ("floor_shade", WHITE))
    )
    if shade == floor_shade:
        raise InputError("the line has the floor's shade, so it cannot be seen")
    pixel = max(width / _PIXELS_A_WIDTH, (span.max() + 2 * _MARGIN * width) / (MAX_SIDE - 1))
    x, y = (corners.min(axis=0) - _MARGIN * width).tolist()
    columns, rows = np.ceil((span + 2 * _MARGIN * width) / pixel).astype(int).tolist()
    return DrawnFloor(
        origin=(x, y),
        pixel=float(pixel),
        shape=(rows, columns),
        corners=tuple(map(tuple, corners.tolist())),
        closed=closed,
        width=width,
        gaps=_parse_gaps(table.get("gaps", []), scale, length, pixel),
        shade=shade,
        floor_shade=floor_shade,
    )


def _parse_gaps(
    entries: Any, scale: float, length: float, pixel: float
) -> tuple[tuple[float, float], ...]:
    pairs = items(entries, "gaps", 0, MAX_POINTS)
    gaps = scale * np.array([parse_coordinates(each, "a gap (from, to)", 2) for each in pairs])
    if gaps.size and (gaps.min() < 0 or gaps.max() > length or np.diff(gaps.ravel()).min() < pixel):
        raise InputError(
            f"gaps must lie in order along the line's {length / scale:.3f} m, and each of them, "
            f"and the line between two, must be at least {pixel / scale:.4f} m long"
        )
    return tuple(map(tuple, gaps.tolist()))
