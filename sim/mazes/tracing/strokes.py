"""The middles of a drawing's strokes, cut where they meet. Lengths are in pixels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, sparse

from pmbgnp.sim.mazes.lines import distances_along

Mask = NDArray[np.bool_]

# The steps to a pixel's neighbours, in order round it.
_ROWS, _COLUMNS = np.array([[-1, -1, 0, 1, 1, 1, 0, -1], [0, 1, 1, 1, 0, -1, -1, -1]])
_SQUARE = np.ones((3, 3), bool)


class Stroke(NamedTuple):
    points: NDArray[np.float64]  # (x, y) in order; the first pixel's centre is (0, 0)
    length: float
    width: float  # the median
    junctions: int  # how many of its ends meet other strokes


def find_strokes(ink: Mask) -> list[Stroke]:
    ink = np.pad(ink, 1)
    middle = _thinned(ink)
    rows, columns = np.nonzero(middle)
    near = _neighbours(middle, rows, columns)
    meets = (near.sum(axis=0) > 3) | ((near & ~np.roll(near, 1, axis=0)).sum(axis=0) > 2)
    # A ring is opened at one pixel, so that every stroke has two ends.
    label = ndimage.label(middle, _SQUARE)[0][rows, columns]
    _, first = np.unique(label, return_index=True)
    rings = first[~np.isin(label[first], label[meets | (near.sum(axis=0) < 2)])]
    cuts = np.zeros_like(middle)
    cuts[rows[meets], columns[meets]] = cuts[rows[rings], columns[rings]] = True
    cuts = ndimage.binary_dilation(cuts, _SQUARE)
    beside_cut, depth = ndimage.binary_dilation(cuts, _SQUARE), ndimage.distance_transform_edt(ink)
    strokes = []
    for row, column in _runs(middle & ~cuts):
        points = np.column_stack([column, row]) - 1.0
        width = 2 * np.median(depth[row, column]) - 1
        junctions = beside_cut[row[[0, -1]], column[[0, -1]]].sum()
        strokes.append(Stroke(points, distances_along(points)[-1], width, junctions))
    return strokes


def _neighbours(mask: Mask, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> Mask:
    return np.asarray(mask[rows + _ROWS[:, None], columns + _COLUMNS[:, None]])


def _thinned(ink: Mask) -> Mask:
    """Peel the ink down to one pixel, by algorithm A1 of Guo and Hall (1989)."""
    left, (rows, columns), before = ink.copy(), np.nonzero(ink), -1
    while len(rows) != before:
        before = len(rows)
        for turn in 0, 4:
            near = np.roll(_neighbours(left, rows, columns), turn, axis=0)
            sides, corners, next_sides = near[::2], near[1::2], np.roll(near[::2], -1, axis=0)
            pieces = (~sides & (corners | next_sides)).sum(axis=0)
            pairs = np.minimum((sides | corners).sum(axis=0), (corners | next_sides).sum(axis=0))
            kept = (near[4] | near[5] | ~near[7]) & near[6]
            peeled = (pieces == 1) & (pairs >= 2) & (pairs <= 3) & ~kept
            left[rows[peeled], columns[peeled]] = False
            rows, columns = rows[~peeled], columns[~peeled]
    return left


def _runs(middle: Mask) -> list[NDArray[np.intp]]:
    """Give the rows and columns of each connected run of pixels, from one end to the other."""
    pixels = np.array(np.nonzero(middle))
    if not (count := pixels.shape[1]):
        return []
    number = np.zeros(middle.shape, np.int32)
    number[middle] = np.arange(count)
    step, one = np.nonzero(_neighbours(middle, *pixels))
    other = number[pixels[0, one] + _ROWS[step], pixels[1, one] + _COLUMNS[step]]
    lengths = np.hypot(_ROWS, _COLUMNS)[step]
    links = sparse.csr_array((lengths, (one.astype(np.int32), other)), (count, count))
    run = sparse.csgraph.connected_components(links)[1]
    order, ends = np.argsort(run), np.bincount(run).cumsum()
    for _ in range(2):  # the pixel farthest from any other is an end
        reach = sparse.csgraph.dijkstra(links, indices=order[ends - 1], min_only=True)
        order = np.lexsort((reach, run))
    return [each for each in np.split(pixels[:, order], ends[:-1], axis=1) if each.shape[1] > 1]
