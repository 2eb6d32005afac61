"""A floor that is given as an image. A maze's document holds it as a grey PNG.

The line may be dark on light or light on dark, and walls stand 0.25 m beyond the image's edges.
Transparent parts are white, or black if all that is drawn is light. Frames, lettering, patches,
hairlines and side branches are passed over. An image is reduced to 2,048 pixels a side.
"""

import base64
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, ImageStat

from pmbgnp.common.documents import fields, items, number, read_bytes
from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.sim.mazes.floors import BLACK, MAX_SIDE, WHITE, FloorPicture
from pmbgnp.sim.mazes.images import in_eight_bits, opened_image, png_of, reduced_size
from pmbgnp.sim.mazes.lines import USUAL_WIDTH, Line
from pmbgnp.sim.mazes.regions import MAX_SPAN, parse_coordinates

MAX_PIXELS = 70_000_000
FINEST_PIXEL = 0.001
_HELD = "data:image/png;base64,"
_KEYS = ("size", "width", "origin")


@dataclass(frozen=True)
class ImageFloor(FloorPicture):
    png: bytes = field(repr=False)

    def _shades(self) -> NDArray[np.uint8]:
        with errors_from("the floor's image"), opened_image(self.png, MAX_SIDE**2) as image:
            return np.array(np.asarray(image.convert("L"))[::-1])

    def _line(self) -> Line:
        from pmbgnp.sim.mazes.tracing.finder import find_line

        with errors_from("the floor's image"):
            line = find_line(self.shades)
        points = self.origin + line.points * self.pixel
        return line._replace(points=points, width=line.width * self.pixel)


def parse_image_floor(entry: Any, scale: float) -> ImageFloor:
    """Read a floor that holds its image."""
    table = fields(entry, ("image", "size"), ("origin",))
    if not holds_image(table):
        raise InputError("only a maze file may name an image")
    try:
        png = base64.b64decode(table["image"].removeprefix(_HELD))
    except ValueError:
        raise InputError("its image is damaged") from None
    with errors_from("its image"), opened_image(png, MAX_SIDE**2) as image:
        columns, rows = image.size
    if max(columns, rows) > MAX_SIDE:
        raise InputError(f"its image has a side of more pixels than the limit of {MAX_SIDE}")
    x, y = parse_coordinates(table.get("origin", [0, 0]), "origin (x, y)", 2)
    pixel = scale * _metres(table["size"]) / columns
    return ImageFloor((scale * x, scale * y), pixel, (rows, columns), png)


def holds_image(entry: dict[str, Any]) -> bool:
    return str(entry["image"]).startswith(_HELD)


def held_floor(shades: NDArray[np.uint8], size: float, origin: Any) -> dict[str, Any]:
    """Give a document's `floor` for a picture that is `size` metres across along x."""
    image = _HELD + base64.b64encode(png_of(shades)).decode()
    return {"size": round(size, 7), "origin": origin, "image": image}


def read_image_floor(path: Path, entry: Any) -> dict[str, Any]:
    """Give a document's `floor` for an image file, at the size that `entry` asks for."""
    from pmbgnp.sim.mazes.tracing.finder import find_line

    table = fields(entry, (), ("image", *_KEYS))
    if "size" in table and "width" in table:
        raise InputError("give the image's size or the line's width, and not both")
    with opened_image(read_bytes(path), MAX_PIXELS, MAX_SIDE) as image:
        red = _opaque_red(in_eight_bits(ImageOps.exif_transpose(image)))
    if isinstance(table.get("size"), list):
        across, up = map(_metres, items(table["size"], "size", 2, 2))
    else:
        if "size" in table:
            across = _metres(table["size"])
        else:
            width = number(table.get("width", USUAL_WIDTH), "width (metres)", 0.001, 1)
            across = red.width * width / find_line(np.asarray(red)[::-1]).width
        up = across * red.height / red.width
    pixel = max(min(across / red.width, up / red.height), FINEST_PIXEL, max(across, up) / MAX_SIDE)
    size = max(round(across / pixel), 1), max(round(up / pixel), 1)
    shades = np.asarray(red.resize(size, Image.Resampling.HAMMING))[::-1]
    return held_floor(shades, across, table.get("origin", [0, 0]))


def _metres(size: Any) -> float:
    return number(size, "size (metres)", 0.01, MAX_SPAN)


def _opaque_red(image: Image.Image) -> Image.Image:
    """Give the red, on white where it is transparent; or on black, if only light ink is not."""
    image = image.convert("RGBA")
    red, alpha = image.getchannel("R"), image.getchannel("A")
    if (least := alpha.getextrema()[0]) != 255:
        ink = ImageStat.Stat(red, alpha)
        light = least == 0 and 0 < ink.count[0] < red.width * red.height / 4 and ink.mean[0] > 160
        red = Image.composite(red, Image.new("L", red.size, BLACK if light else WHITE), alpha)
    return red.resize(reduced_size(red, MAX_SIDE), Image.Resampling.BOX)
