"""Opening users' images, and writing grey ones."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pmbgnp.common.documents import text
from pmbgnp.common.errors import InputError

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm")


def find_image(path: Path, entry: Any) -> Path:
    """Find an image where a file says, or else beside that file, as after a move from elsewhere."""
    name = text(entry, "image")
    named, beside = path.parent / name.replace("\\", "/"), path.parent / PureWindowsPath(name).name
    for candidate in named, beside:
        if os.path.isfile(candidate):  # noqa: PTH113 (which bears any text)
            return candidate
    raise InputError(f"its image {named} is missing")


@contextmanager
def opened_image(
    content: bytes, max_pixels: int, wanted_side: int | None = None
) -> Iterator[Image.Image]:
    """Give an image that is not yet decoded. A JPEG is reduced, but not below `wanted_side`."""
    too_large = InputError(f"has more pixels than the limit of {max_pixels}")
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(content), formats=("PPM", "PNG", "BMP", "JPEG", "TIFF"))
            if wanted_side:
                image.draft(None, reduced_size(image, wanted_side))
            if image.width * image.height > max_pixels:
                raise too_large
            yield image
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError):
        raise InputError("is damaged, or is not a PGM, PNG, BMP, JPEG or TIFF image") from None


def reduced_size(image: Image.Image, side: int) -> tuple[int, int]:
    share = min(side / max(image.size), 1)
    return max(round(share * image.width), 1), max(round(share * image.height), 1)


def in_eight_bits(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16 bits
        return Image.fromarray(np.asarray(np.asarray(image) >> 8, np.uint8))
    return image


def png_of(shades: NDArray[np.uint8]) -> bytes:
    """Write rows that begin at the bottom."""
    Image.fromarray(shades[::-1]).save(file := io.BytesIO(), "PNG")
    return file.getvalue()
