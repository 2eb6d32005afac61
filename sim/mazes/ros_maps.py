"""ROS occupancy maps: a YAML file and the image that it names.

The keys image, resolution, origin, negate, mode and free_thresh are read. The floor is the stretch
of free cells that holds (0, 0), unless that is under a hundredth of the largest. A blank margin is
passed over if the rooms fill half of the plan. The grey 205, which map savers write for unknown
cells, is never free. A map may have 100,000 unbroken runs of free cells along its rows.
"""

import math
import reprlib
from pathlib import Path
from typing import Any

import numpy as np
import shapely
import yaml
from numpy.typing import NDArray
from scipy import ndimage

from pmbgnp.common import documents
from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.sim.mazes.images import find_image, in_eight_bits, opened_image

MAX_PIXELS = 25_000_000
MAX_RUNS = 100_000  # unbroken stretches of free cells along the rows
_UNKNOWN_GREY = 205  # what map savers write for a cell that was never seen
_SPECK = 0.01  # a stretch under this share of the largest is not the floor
_PEN = 0.5  # the share of the ground that a drawing's walls span, which its rooms take up


def read_map(path: Path) -> dict[str, Any]:
    """Give one connected stretch of the map's free cells as a maze document."""
    table = _table(path)
    resolution = _number(table.get("resolution"), "resolution (metres a cell)", 0.001, 10)
    origin = documents.items(table.get("origin"), "origin (x, y, yaw)", 3, 3)
    x, y, yaw = (_number(value, "origin", -(10**7), 10**7) for value in origin)
    image = image_path(path)
    with errors_from(image):
        grey = _grey(image)
    labels, count = ndimage.label(_free(grey, table)[::-1])
    if not count:
        raise InputError("no cell of its image is free; check negate and free_thresh")
    axes = resolution * np.array([[math.cos(yaw), math.sin(yaw)], [-math.sin(yaw), math.cos(yaw)]])
    column, row = np.floor(np.linalg.solve(axes.T, [-x, -y])).astype(int)
    floor = _outline(labels == _floor_label(labels, row, column))
    arena, *obstacles = (
        (shapely.get_coordinates(ring)[:-1] @ axes + [x, y]).round(7).tolist()
        for ring in shapely.get_rings(floor)
    )
    return {"arena": arena, "obstacles": obstacles}


def image_path(path: Path) -> Path:
    return find_image(path, _table(path)["image"])


def _table(path: Path) -> dict[str, Any]:
    try:
        table = yaml.load(documents.read_text(path), yaml.BaseLoader)  # every value stays text
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(table, dict) or "image" not in documents.lower_keys(table.items()):
        raise InputError("is not a ROS map, which has the keys image, resolution and origin")
    return documents.lower_keys(table.items())


def _number(text: Any, what: str, low: float, high: float) -> float:
    try:
        value = float(text)
    except (TypeError, ValueError):
        raise InputError(f"{what} must be a number, not {reprlib.repr(text)}") from None
    return documents.number(value, what, low, high)


def _grey(path: Path) -> NDArray[np.uint8]:
    """Give the mean of each pixel's colours. One that is not opaque is an unknown cell."""
    with opened_image(documents.read_bytes(path, 4 * MAX_PIXELS), MAX_PIXELS) as image:
        pixels = np.asarray(in_eight_bits(image).convert("RGBA"))
    grey = pixels[..., :3].sum(axis=2, dtype=np.uint16) // 3
    return np.where(pixels[..., 3] == 255, grey, _UNKNOWN_GREY).astype(np.uint8)


def _free(grey: NDArray[np.uint8], table: dict[str, Any]) -> NDArray[np.bool_]:
    negate = documents.choice(table.get("negate", "0"), "negate", ("0", "1", "false", "true"))
    mode = documents.choice(table.get("mode", "trinary"), "mode", ("trinary", "scale", "raw"))
    levels = np.arange(256)
    if mode == "raw":
        occupancy = levels / 100
    else:
        occupancy = levels / 255 if negate in ("1", "true") else 1 - levels / 255
    free = occupancy < _number(table.get("free_thresh", 0.196), "free_thresh", 0, 1)
    free[_UNKNOWN_GREY] = False  # which the usual threshold of ROS 2, 0.25, would call free
    return free[grey]


def _floor_label(labels: NDArray[np.int32], row: int, column: int) -> int:
    """Choose the stretch that holds that cell, or else the largest, but not a drawing's margin."""
    sizes = np.bincount(labels.ravel())
    sizes[0] = 0
    margin, *others = np.unique(np.concatenate([*labels[[0, -1]], *labels.T[[0, -1]]]))
    has_margin = margin and not others
    if 0 <= row < labels.shape[0] and 0 <= column < labels.shape[1]:
        held = labels[row, column]
        if sizes[held] > _SPECK * sizes.max() and not (has_margin and held == margin):
            return int(held)
    if has_margin and len(sizes) > 2:
        (drawing,) = ndimage.find_objects((labels == 0).view(np.uint8))
        if sizes.sum() - sizes[margin] > _PEN * labels[drawing].size:
            sizes[margin] = 0
    return int(sizes.argmax())


def _outline(cells: NDArray[np.bool_]) -> shapely.Polygon:
    """Outline connected cells, in units of a cell."""
    rows, columns = np.nonzero(np.diff(cells, axis=1, prepend=False, append=False))
    if len(rows) > 2 * MAX_RUNS:
        raise InputError(f"its free floor has more runs of cells than the limit of {MAX_RUNS}")
    runs = shapely.box(columns[::2], rows[::2], columns[1::2], rows[::2] + 1)
    return shapely.simplify(shapely.normalize(shapely.union_all(runs)), 0)
