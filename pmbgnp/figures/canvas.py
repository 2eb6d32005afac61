"""The colours and file formats that all figures share."""

import io
import warnings
from collections.abc import Iterable

from matplotlib import rc_context
from matplotlib.figure import Figure
from PIL import Image, ImageColor

IMAGE_FORMATS = (".png", ".svg", ".pdf")
DPI = 120

INK = "#22303c"
WALL = "#55636f"
FLOOR = "#fbfaf6"
REWARDED = "#1170aa"
UNREWARDED = "#f5a623"
CONTACT = "#d0021b"
FAINT = "#a8aeb2"
GOAL = "#1a8a4a"
COVERED = "#cdeccf"
_GREYS = (FAINT, "#7f8991", "#d4d7d8")  # for edges, and for pictures on the floor
_GIF_COLOURS = ("white", FLOOR, WALL, INK, REWARDED, UNREWARDED, CONTACT, GOAL, COVERED, *_GREYS)


class NotebookFigure(Figure):
    """A figure that a notebook shows, even where pyplot has not been imported."""

    def _repr_png_(self) -> bytes:
        return render(self)


def render(figure: Figure, suffix: str = ".png") -> bytes:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")  # in a user's maze name
        with rc_context({"pdf.fonttype": 42}):  # publishers refuse the default, Type 3
            figure.savefig(buffer, format=suffix[1:], dpi=DPI)
    return buffer.getvalue()


def shortened(label: str, most: int = 45) -> str:
    """Leave out the middle of a long label, since like labels tend to differ at their ends."""
    return label if len(label) <= most else f"{label[: most // 2]}…{label[-(most // 2) :]}"


def blank_picture(width: int, height: int) -> Image.Image:
    """Make a white picture, with the few colours that animations use."""
    picture = Image.new("P", (width, height))
    picture.putpalette([level for colour in _GIF_COLOURS for level in ImageColor.getrgb(colour)])
    return picture


def gif(pictures: Iterable[Image.Image], milliseconds: int) -> bytes:
    buffer, rest = io.BytesIO(), iter(pictures)
    options = {"duration": milliseconds, "loop": 0, "optimize": False}
    next(rest).save(buffer, "GIF", save_all=True, append_images=rest, **options)
    return buffer.getvalue()
