"""Where an image lies on a floor or a flat shape, as Webots' PROTOs and source have it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pmbgnp.common.errors import InputError
from pmbgnp.sim.mazes.wbt.scene import SceneFloor, SceneShape
from pmbgnp.sim.mazes.wbt.syntax import WorldNode
from pmbgnp.sim.mazes.wbt.volumes import Z_UP_TO_Y_UP, Points, floor_rim

_SQUARE = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])


class Texture(NamedTuple):
    node: WorldNode  # the ImageTexture
    # Takes (x, y, 1) to shares of the image's width and height, from its bottom left corner.
    mapping: NDArray[np.float64]


def floor_appearance(floor: SceneFloor) -> list[WorldNode]:
    field = "appearance" if floor.node.kind == "Floor" else "floorAppearance"
    stock = [WorldNode("Parquetry", floor.node.line, {})]
    return floor.node.nodes(field) if field in floor.node.fields else stock


def image_node(appearance: list[WorldNode]) -> WorldNode | None:
    """Give the ImageTexture that holds an appearance's colours."""
    fields = {"PBRAppearance": "baseColorMap", "Appearance": "texture"}
    nodes = [node for each in appearance for node in each.nodes(fields.get(each.kind, ""))]
    return next((each for each in nodes if each.fields.get("url")), None)


def floor_texture(floor: SceneFloor, y_up: bool) -> Texture | None:
    node, appearance = floor.node, floor_appearance(floor)
    if not (image := image_node(appearance)):
        return None
    tile = node.sizes("tileSize" if node.kind == "Floor" else "floorTileSize", 0.5, 0.5)
    rim = floor_rim(node, y_up=False)[:, :2]
    # Tiles count from a corner, but in a CircleArena from the middle, and once were mirrored there.
    metres = rim * [1, -1 if y_up else 1] if node.kind == "CircleArena" else rim - rim[0]
    return _fitted(image, appearance[0], floor.rim, metres / tile)


def shape_texture(shape: SceneShape, y_up: bool) -> Texture | None:
    node = shape.geometry
    if not (image := image_node(shape.appearance)):
        return None
    if node.kind in ("Plane", "Box"):
        size = node.numbers("size", 1, 1) if node.kind == "Plane" else node.numbers("size", 2, 2, 2)
        sides = size[::2] if y_up and node.kind == "Box" else size[:2]
        top = np.column_stack([(_SQUARE - 0.5) * sides, np.zeros(4)])
        rim = shape.at.place(top @ Z_UP_TO_Y_UP.T if y_up else top)
        return _fitted(image, shape.appearance[0], rim, _SQUARE)
    shares = [number for each in node.nodes("texCoord") for number in each.numbers("point")]
    corners = np.array(node.numbers("coordIndex"), int)
    on_image = np.array(node.numbers("texCoordIndex") or corners, int)
    if len(shares) % 2 or len(corners) != len(on_image):
        return None
    if not 0 <= on_image.max(initial=-1) < len(shares) // 2:
        return None
    places = shape.volume.points[corners[corners >= 0]]
    return _fitted(
        image, shape.appearance[0], places, np.reshape(shares, (-1, 2))[on_image[corners >= 0]]
    )


def _fitted(image: WorldNode, appearance: WorldNode, places: Points, shares: Points) -> Texture:
    for each in appearance.nodes("textureTransform"):
        centre, angle = each.numbers("center", 0, 0), each.number("rotation", 0)
        cos, sin = math.cos(angle), math.sin(angle)
        turned = (shares + each.numbers("translation", 0, 0) + centre) @ [[cos, sin], [-sin, cos]]
        shares = turned * each.numbers("scale", 1, 1) - centre
    flat = np.column_stack([places[:, :2], np.ones(len(places))])
    mapping = np.linalg.lstsq(flat, shares)[0]
    if np.abs(flat @ mapping - shares).max() > 0.01:
        raise InputError(f"{image}: is not laid evenly on a floor, a Plane or the top of a Box")
    return Texture(image, mapping)
