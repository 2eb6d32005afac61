"""How well walls reflect infra-red: a wall at distance d reads as one at d / reflectivity."""

from typing import Any

from pmbgnp.common.documents import items, number
from pmbgnp.common.errors import InputError

Reflectivity = tuple[float, float]  # the lowest and the highest that is likely

FULL = (1.0, 1.0)
TEXTURED = (0.3, 0.8)  # assumed, for a surface whose colour and roughness are in images
UNSEEN = (0.01, 0.01)  # it stops the robot, but no sensor's ray meets it


def parse_reflectivity(value: Any, what: str) -> Reflectivity:
    """Read one number, or a pair of low and high."""
    pair = items(value, what, 2, 2) if isinstance(value, list) else [value, value]
    low, high = (number(each, what, UNSEEN[0], 1) for each in pair)
    if low > high:
        raise InputError(f"{what} must give the lower number first")
    return low, high


def written_reflectivity(reflectivity: Reflectivity) -> float | list[float]:
    """Give it as a maze file holds it."""
    low, high = (round(each, 4) for each in reflectivity)
    return low if low == high else [low, high]
