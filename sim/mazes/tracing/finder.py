"""The line in a grey picture. Lengths are in pixels."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from scipy.spatial import KDTree

from pmbgnp.common.errors import InputError
from pmbgnp.sim.mazes.lines import Line, chain, distances_along, even_line, evenly_spaced
from pmbgnp.sim.mazes.tracing.courses import best_course
from pmbgnp.sim.mazes.tracing.strokes import Mask, Stroke, find_strokes

MAX_STROKES = 2000
_LEAST_CONTRAST = 20  # of 255
_LEAST_LENGTH = 10  # widths
_MOST_INK = 10_000  # the length of all strokes, in widths
_PATCH = 3  # a mark that is this many widths across is no line
_LEAST_SPAN = 0.15  # of the picture's longer side
_LEAST_SHARE = 0.2  # of all strokes of about its width
_PLAIN_SHARE = 0.2  # ink that covers less of the picture is not the floor
_WORKING_WIDTH = 7  # the picture is reduced until the line is about this wide
_FRAME_BAND, _FRAME_SHARE = 0.04, 0.85  # how near the edge a frame begins, and its side's length

Shades = NDArray[np.uint8]


def find_line(shades: Shades) -> Line:
    """Find a dark line on light or a light one on dark. (0, 0) is the first pixel's corner."""
    threshold = _threshold(shades)
    dark = shades < threshold
    lines: list[Line] = []
    for ink in (dark, ~dark) if dark.mean() < 0.5 else (~dark, dark):
        inside = _unframed(ink)
        found = [_trace(each, shades) for each in ([ink] if inside is ink else [inside, ink])]
        if line := _line_or_frame(*found):
            lines.append(line)
            if ink.mean() < _PLAIN_SHARE:
                break
    if not lines:
        raise InputError(
            f"has no line: no mark in it is of even width, at least {_LEAST_LENGTH} times as long "
            "as it is wide, and clear of other marks"
        )
    return max(lines, key=lambda line: line.length / line.width)


def _threshold(shades: Shades) -> float:
    """Give the level half way between the two classes of Otsu's method."""
    counts = np.bincount(shades.ravel(), minlength=256)
    below, sums = counts.cumsum()[:-1], (counts * np.arange(256)).cumsum()
    above = shades.size - below
    dark, light = sums[:-1] / below.clip(1), (sums[-1] - sums[:-1]) / above.clip(1)
    best = np.argmax(below * above * (light - dark) ** 2)
    if not below[best] * above[best] or light[best] - dark[best] < _LEAST_CONTRAST:
        raise InputError(
            "has no line: to infra-red sensors, which see only the red in a colour, it is all of "
            "about one shade"
        )
    return float(dark[best] + light[best]) / 2


def _unframed(ink: Mask) -> Mask:
    """Clear each edge that has a bar along it, up to that bar. Give `ink` itself if none has."""
    inside = ink.copy()
    for turns in range(4):
        full = np.rot90(ink, turns).mean(axis=1) > _FRAME_SHARE
        if full[first := full.argmax()] and first < _FRAME_BAND * len(full):
            np.rot90(inside, turns)[: first + full[first:].argmin() + 2] = False
    return inside if (inside != ink).any() else ink


def _line_or_frame(inner: Line | None, whole: Line | None = None) -> Line | None:
    """Choose between what is found inside a frame, and in the whole picture.

    A track that runs along the picture's edge looks like a frame, but all that lies inside such a
    frame is more of the same track.
    """
    if inner is None or whole is None:
        return inner or whole
    shared = KDTree(whole.points).query(inner.points)[0] < whole.width
    return whole if shared.mean() > 0.9 and whole.closed and not inner.closed else inner


def _trace(ink: Mask, shades: Shades) -> Line | None:
    return next(filter(None, (_trace_at(ink, shades, each) for each in _likely_widths(ink))), None)


def _trace_at(ink: Mask, shades: Shades, width: float) -> Line | None:
    step = max(int(width / _WORKING_WIDTH), 1)
    small, width = np.asarray(Image.fromarray(ink).convert("L").reduce(step)) > 127, width / step
    # This fills pinholes and rubs out hairlines.
    small = ndimage.gaussian_filter(small.astype(np.float32), width / 5) > 0.45
    small &= ~ndimage.grey_opening(small, round(_PATCH * width) + 2)
    if small.sum() > _MOST_INK * width**2:
        return None
    strokes = [each for each in find_strokes(small) if _is_line(each, width)]
    if not 0 < len(strokes) <= MAX_STROKES:
        return None
    points, closed, inked = best_course(strokes, small, width)
    if inked < max(_LEAST_LENGTH * width, _LEAST_SHARE * sum(each.length for each in strokes)):
        return None
    if np.ptp(points, axis=0).max() < _LEAST_SPAN * max(small.shape):
        return None
    points = evenly_spaced(points, closed, 1)
    points = ndimage.gaussian_filter1d(points, width / 3, 0, mode="wrap" if closed else "nearest")
    return _measured(step * (points + 0.5), closed, step * width, shades)


def _likely_widths(ink: Mask) -> list[float]:
    """Give the usual width of the strokes, and then that of the bold ones if there are such."""
    depth = ndimage.distance_transform_edt(ndimage.grey_closing(np.pad(ink, 2), 2))
    ridges = np.sort(depth[(depth > 0) & (depth + 0.25 >= ndimage.maximum_filter(depth, 3))])
    ridges = ridges[ridges < max(ink.shape) / _LEAST_LENGTH]
    if not len(ridges):
        return []
    weights = np.sqrt(ridges)  # so that neither fine print nor a patch outweighs the line
    usual, bold = 2 * np.quantile(ridges, [0.5, 0.9], weights=weights, method="inverted_cdf") - 0.5
    return [usual, bold] if bold > 2 * usual else [usual]


def _is_line(stroke: Stroke, width: float) -> bool:
    """Tell a piece of line from a patch, a spur, and what two lines share as they meet."""
    shared = stroke.junctions and stroke.width > 1.1 * width and stroke.length < 5 * width
    spur = stroke.junctions and stroke.length < width
    return 0.4 * width - 1 < stroke.width < 2.5 * width and not (shared or spur)


def _measured(
    points: NDArray[np.float64], closed: bool, width: float, shades: Shades
) -> Line | None:
    """Take the width and shades from cuts across the course, if most of them show a line."""
    cuts = evenly_spaced(points, closed, distances_along(chain(points, closed))[-1] / 500) @ [1, 1j]
    offsets = np.linspace(-1, 1, 41) * (width + 1.5)
    across = cuts + offsets[:, None] * 1j * np.exp(1j * np.angle(np.gradient(cuts)))
    at = [across.imag - 0.5, across.real - 0.5]
    levels = ndimage.map_coordinates(shades, at, float, order=1, mode="nearest")
    shade, floor_shade = np.median(levels[20]), np.median(levels[[0, -1]])
    if abs(shade - floor_shade) < _LEAST_CONTRAST:
        return None
    cover = ((levels - floor_shade) / (shade - floor_shade)).clip(0, 1)
    clear = (cover[20] > 0.5) & (cover[[0, -1]] < 0.5).all(axis=0)
    widths = cover[:, clear].sum(axis=0) * (offsets[1] - offsets[0])
    if clear.mean() < 0.5 or np.ptp(np.quantile(widths, [0.25, 0.75])) > 0.5 * np.median(widths):
        return None
    return even_line(points, closed, float(np.median(widths)), round(shade), round(floor_shade))
