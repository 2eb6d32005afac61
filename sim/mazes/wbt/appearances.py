"""A shape's infra-red reflectivity, as WbDistanceSensor.cpp and WbShape.cpp in Webots have it.

A sensor reads a wall at distance d as one at d / f, where f = 0.2 + 0.8 · red · (1 − transparency)
· (1 − roughness / 2) · (1 − occlusion / 2).

A wall's images are not opened, so it gets a range, which is assumed and was not measured: red from
0.3 to 0.9, roughness from 0.9 to 0.2 and occlusion from 1 to 0.5, where each is an image. A stock
appearance has an f of 0.3 to 0.8, or less if it is tinted. An unseen wall has 0.01.
"""

import numpy as np

from pmbgnp.sim.mazes.reflectivity import FULL, TEXTURED, Reflectivity
from pmbgnp.sim.mazes.wbt.syntax import WorldNode

# Assumed for the pixels of an image that is not opened: the darker case, then the brighter.
_IMAGE_RED = np.array([0.3, 0.9])
_IMAGE_ROUGHNESS = np.array([0.9, 0.2])
_IMAGE_OCCLUSION = np.array([1.0, 0.5])
BLACK_FACTOR = 0.2  # the reflectivity of a surface with no red


def reflectivity_of(appearances: list[WorldNode], image_red: float | None = None) -> Reflectivity:
    """Work it out from the value of a field such as a Shape's `appearance`."""
    if not appearances:
        return FULL
    node, red = appearances[0], _IMAGE_RED if image_red is None else image_red
    if node.kind == "PBRAppearance":
        share = _red(node, "baseColor", 1) * (1 - node.number("roughness", 0) / 2)
        if _has_image(node, "baseColorMap"):  # without which the other images are not looked at
            if _has_image(node, "roughnessMap"):
                share = _red(node, "baseColor", 1) * (1 - _IMAGE_ROUGHNESS / 2)
            if _has_image(node, "occlusionMap"):
                share = share * (1 - _IMAGE_OCCLUSION / 2)
            share = share * red
    elif node.kind == "Appearance":
        share = next((_red(each, "diffuseColor", 0.8) for each in node.nodes("material")), 1.0)
        share = share * (red if _has_image(node, "texture") else 1)
    else:  # a stock appearance, which is made of images and may be tinted
        tint = "baseColor" if "baseColor" in node.fields else "colorOverride"
        return tinted(node.numbers(tint, 1, 1, 1)[0])
    return _factor(share)


def painted(red: float, roughness: float) -> Reflectivity:
    """Give the reflectivity of a plain colour."""
    return _factor(red * (1 - roughness / 2))


def tinted(red: float) -> Reflectivity:
    """Give the likely reflectivity of a textured surface whose colour is multiplied by a tint."""
    return _factor(red * (np.array(TEXTURED) - BLACK_FACTOR) / (1 - BLACK_FACTOR))


def _factor(share: float | np.ndarray) -> Reflectivity:
    low, high = np.broadcast_to(
        BLACK_FACTOR + (1 - BLACK_FACTOR) * np.clip(share, 0, 1), 2
    ).tolist()
    return low, high


def _red(node: WorldNode, colour: str, default: float) -> float | np.ndarray:
    return node.numbers(colour, default, default, default)[0] * (1 - node.number("transparency", 0))


def _has_image(node: WorldNode, field: str) -> bool:
    return any(texture.fields.get("url") for texture in node.nodes(field))
