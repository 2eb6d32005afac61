"""A world's floor as ground sensors see it: its images, and the flat shapes that lie on it.

Brightness is infra-red reflectivity, so rough white is a middle grey, and a shape that lies higher
is brighter. Images are read on a Floor, an arena, a Plane, the top of a Box and a flat
IndexedFaceSet, with their tiles and TextureTransform. Anything else has one shade.
"""

import functools
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from pmbgnp.common.documents import MAX_FILE_BYTES, read_bytes
from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.sim.mazes.floors import MAX_SIDE, WHITE
from pmbgnp.sim.mazes.image_floors import FINEST_PIXEL, MAX_PIXELS, held_floor
from pmbgnp.sim.mazes.images import IMAGE_SUFFIXES, in_eight_bits, opened_image, reduced_size
from pmbgnp.sim.mazes.regions import MAX_SPAN
from pmbgnp.sim.mazes.wbt.appearances import BLACK_FACTOR, reflectivity_of
from pmbgnp.sim.mazes.wbt.protos import LoadedWorld
from pmbgnp.sim.mazes.wbt.scene import WorldScene
from pmbgnp.sim.mazes.wbt.syntax import WorldNode
from pmbgnp.sim.mazes.wbt.textures import (
    Texture,
    floor_appearance,
    floor_texture,
    image_node,
    shape_texture,
)
from pmbgnp.sim.mazes.wbt.volumes import Volume

MAX_IMAGES = 64
MAX_COATS = 20  # how many times over the images may cover the picture
_COARSEST_PIXEL = 0.0025  # unless the picture would be too large
_MARGIN = 0.1  # of plain floor round a line that is made of shapes
_DEEPEST = 0.03  # under the ground

Shades = NDArray[np.uint8]


class Coat(NamedTuple):
    """A flat thing that ground sensors see. Its `factor` is that for its image's white."""

    volume: Volume
    factor: float
    texture: Texture | None

    @property
    def box(self) -> shapely.Polygon:
        flat = self.volume.points[:, :2]
        return shapely.box(*flat.min(axis=0), *flat.max(axis=0))


def floor_images(world: LoadedWorld) -> list[Path]:
    """List the files of the images on floors and flat shapes, as far as they can be read."""
    try:
        scene = WorldScene.of_world(world)
        looks = [floor_appearance(each) for each in scene.floors]
        shapes = [each for each in scene.shapes if image_node(each.appearance)]
        looks += [each.appearance for each in shapes if _is_flat(each.volume)]
        paths = {_image_path(scene, node) for node in set(map(image_node, looks)) if node}
    except InputError:  # which is for reading it to raise, unless the object is set aside
        return []
    return sorted(each for each in paths if each and each.stat().st_size <= MAX_FILE_BYTES)


def _is_flat(volume: Volume) -> bool:
    *sides, height = np.ptp(volume.points, axis=0)
    return bool(height < min(sides) / 2)


def paint_floor(
    scene: WorldScene, ground: float, sensor_height: float, arena: shapely.Polygon | None
) -> dict[str, Any]:
    """Give a maze document's `floor`, for sensors at this height above the ground."""
    coats = _coats(scene, ground, ground + sensor_height, arena)
    window = _window(coats, arena)
    coats = [each for each in coats if each.box.intersects(window)]
    red_of = functools.cache(_red)
    files = {
        each.texture.node: _needed_path(scene, each.texture.node) for each in coats if each.texture
    }
    covered = sum(each.box.intersection(window).area for each in coats if each.texture)
    if len(set(files.values())) > MAX_IMAGES or covered > MAX_COATS * window.area:
        raise InputError(
            f"its floor has more than {MAX_IMAGES} images, or they lie over {MAX_COATS} deep"
        )
    left, bottom, right, top = window.bounds
    texels = [_texel(t, red_of(files[t.node])) for _, _, t in coats if t]
    pixel = max(min([_COARSEST_PIXEL, *texels]), FINEST_PIXEL)
    pixel = max(pixel, (right - left) / MAX_SIDE, (top - bottom) / MAX_SIDE)
    size = max(round((right - left) / pixel), 1), max(round((top - bottom) / pixel), 1)
    picture = Image.new("L", size)
    for coat in coats:
        # What lies higher is nearer to the sensor, and so reads as brighter.
        nearness = sensor_height / (ground + sensor_height - coat.volume.heights[1])
        factors = np.linspace(BLACK_FACTOR, coat.factor, 256) * nearness
        shades = np.interp(factors, [BLACK_FACTOR, 1], [0, WHITE]).round().astype(np.uint8)
        corners = [(face - (left, bottom)) / pixel - 0.5 for face in _faces(coat.volume, window)]
        if coat.texture and corners:
            to_world = np.array(
                [[pixel, 0, 0], [0, pixel, 0], [left + pixel / 2, bottom + pixel / 2, 1]]
            )
            _lay(picture, corners, shades[red_of(files[coat.texture.node])], coat.texture, to_world)
        else:
            _fill(picture, corners, int(shades[-1]))
    return held_floor(np.asarray(picture), size[0] * pixel, [round(left, 7), round(bottom, 7)])


def _coats(
    scene: WorldScene, ground: float, ceiling: float, arena: shapely.Polygon | None
) -> list[Coat]:
    """List what lies under the sensors, from the lowest up."""

    def is_seen(volume: Volume) -> bool:
        level = ground - _DEEPEST < volume.heights[1] < ceiling and len(volume.points) > 2
        return level and (arena is None or Coat(volume, 1, None).box.intersects(arena))

    def coat(volume: Volume, appearance: list[WorldNode], texture: Texture | None) -> Coat:
        factor = np.mean(reflectivity_of(appearance, 1 if texture else None))
        return Coat(volume, float(factor), texture)

    coats = [
        coat(Volume(floor.rim), floor_appearance(floor), floor_texture(floor, scene.y_up))
        for floor in scene.floors
        if is_seen(Volume(floor.rim))
    ]
    shapes = {id(each.volume): each for each in scene.shapes}
    for volume in (v for each in scene.objects if not each.loose for v in each.seen if is_seen(v)):
        if shape := shapes.get(id(volume)):
            coats.append(coat(volume, shape.appearance, shape_texture(shape, scene.y_up)))
        else:
            coats.append(Coat(volume, float(np.mean(volume.reflectivity)), None))
    return sorted(coats, key=lambda each: (round(each.volume.heights[1], 6), -each.box.area))


def _window(coats: list[Coat], arena: shapely.Polygon | None) -> shapely.Polygon:
    """Give the part of the floor that has anything on it."""
    boxes = [
        each.box if each.texture else each.box.buffer(_MARGIN).envelope
        for each in (coats if coats and coats[0].texture else coats[1:])
    ]
    whole = (arena or shapely.geometrycollections([each.box for each in coats])).envelope
    boxes = [each.intersection(whole) for each in boxes]
    boxes = [each for each in boxes if each.area and each.length <= 4 * MAX_SPAN]
    if not boxes:
        raise InputError("has no line: its floor has no ImageTexture, and no flat Shape lies on it")
    return shapely.box(*shapely.total_bounds(boxes))


def _faces(volume: Volume, window: shapely.Polygon) -> list[NDArray[np.float64]]:
    """Give the outlines of a volume from above, as far as they are near the window."""
    if volume.faces is None:
        outlines = [shapely.get_coordinates(volume.plan())]
    else:
        outlines = [volume.points[face, :2] for face in volume.faces]
    near = np.array(window.buffer(1).bounds)
    if (volume.points[:, :2] < near[:2]).any() or (volume.points[:, :2] > near[2:]).any():
        hulls = (shapely.multipoints(each).convex_hull for each in outlines)
        outlines = [shapely.get_coordinates(shapely.clip_by_rect(each, *near)) for each in hulls]
    return [each for each in outlines if len(each) > 2]


def _fill(picture: Image.Image, outlines: list[NDArray[np.float64]], shade: int) -> None:
    pen = ImageDraw.Draw(picture)
    for corners in outlines:
        # The pen inks every pixel that an outline passes through, so it is drawn in by half of one.
        inward = np.clip(corners.mean(axis=0) - corners, -0.499, 0.499)
        pen.polygon((corners + inward).round().ravel().tolist(), shade)


def _lay(
    picture: Image.Image,
    outlines: list[NDArray[np.float64]],
    image: Shades,
    texture: Texture,
    to_world: NDArray[np.float64],
) -> None:
    """Paint an image within the outlines. `to_world` takes (column, row, 1) to (x, y, 1)."""
    corners = np.vstack(outlines).clip(0, np.subtract(picture.size, 1))
    low, high = corners.min(axis=0).astype(int), np.ceil(corners.max(axis=0)).astype(int) + 1
    rows, columns = np.ogrid[low[1] : high[1], low[0] : high[0]]
    at = []
    for (a, b, c), count, field in zip(
        (to_world @ texture.mapping).T, image.shape[::-1], ("repeatS", "repeatT"), strict=True
    ):
        index = np.floor(count * (a * columns + c) + count * b * rows).astype(int)
        at.append(index % count if texture.node.flag(field, True) else index.clip(0, count - 1))
    mask = Image.new("L", tuple((high - low).tolist()))
    _fill(mask, [each - low for each in outlines], WHITE)
    picture.paste(Image.fromarray(image[at[1], at[0]]), tuple(low.tolist()), mask)


def _texel(texture: Texture, image: Shades) -> float:
    """Give the shorter side of an image's pixel, in metres."""
    return float(1 / max(np.linalg.norm(texture.mapping[:2] * image.shape[::-1], axis=0).max(), 1))


def _image_path(scene: WorldScene, texture: WorldNode) -> Path | None:
    addresses = map(str, texture.fields["url"])
    return next(filter(None, (scene.world.meshes.find(a, IMAGE_SUFFIXES) for a in addresses)), None)


def _needed_path(scene: WorldScene, texture: WorldNode) -> Path:
    if path := _image_path(scene, texture):
        return path
    address = str(texture.fields["url"][0])
    why = "is an address, which is never fetched" if "://" in address else "is missing"
    name = PureWindowsPath(address).name
    raise InputError(f"the floor's image {address} {why}; put {name} beside the world")


def _red(path: Path) -> Shades:
    """Read an image from its bottom row up. Webots' sensors heed no transparency or rotation."""
    with errors_from(path), opened_image(read_bytes(path), MAX_PIXELS, MAX_SIDE) as image:
        red = in_eight_bits(image).convert("RGB").getchannel("R")
    return np.asarray(red.resize(reduced_size(red, MAX_SIDE), Image.Resampling.BOX))[::-1]
