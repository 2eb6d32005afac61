"""The colours and file formats that all figures share."""

import io
import warnings

from matplotlib.figure import Figure

IMAGE_FORMATS = (".png", ".svg", ".pdf")

INK = "#22303c"
WALL = "#55636f"
FLOOR = "#fbfaf6"
REWARDED = "#1170aa"
UNREWARDED = "#f5a623"
CONTACT = "#d0021b"


def render(figure: Figure, suffix: str = ".png") -> bytes:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")  # in a user's maze name
        figure.savefig(buffer, format=suffix[1:], dpi=120)
    return buffer.getvalue()
