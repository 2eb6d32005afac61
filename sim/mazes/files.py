"""The kinds of file that a maze is read from."""

import warnings
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from pmbgnp.common import documents
from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.sim.mazes.image_floors import holds_image, read_image_floor
from pmbgnp.sim.mazes.images import IMAGE_SUFFIXES, find_image
from pmbgnp.sim.mazes.micromouse import micromouse_document

FILE_KINDS = "a .json maze, a .wbt world, a micromouse text maze, a ROS map's .yaml or an image"
_MAP_SUFFIXES = (".yaml", ".yml")

# Whether a world's floor is painted: not at all, if that gives a line, or on pain of refusal.
FloorReading = Literal["skip", "try", "need"]


def is_world_file(path: Path) -> bool:
    return path.suffix.lower() == ".wbt"


def read_maze_file(
    path: Path,
    set_aside: Collection[str] = (),
    floor: FloorReading = "skip",
    goal: str | None = None,
) -> Any:
    """Give the file's maze document. A world's kinds in `set_aside` are listed as unread."""
    if is_world_file(path):
        from pmbgnp.sim.mazes.wbt.reader import read_world

        return read_world(path, set_aside, floor, goal)
    if goal:
        raise InputError("is not a Webots world, so its goal has no name; give the goal as X,Y")
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return {"floor": read_image_floor(path, {})}
    if path.suffix.lower() in _MAP_SUFFIXES:
        from pmbgnp.sim.mazes.ros_maps import read_map

        return read_map(path)
    text = documents.read_text(path)
    if path.suffix.lower() == ".json" or text.lstrip().startswith("{"):
        document = documents.read_json(path)
        if image := _named_image(path, document):
            with errors_from(image):
                document["floor"] = read_image_floor(image, document["floor"])
        return document
    if document := micromouse_document(text):
        return document
    raise InputError(f"is not a kind of maze that is read; give {FILE_KINDS}")


def goal_named(path: Path, name: str) -> tuple[float, float]:
    """Give the place of the node of a world that has this DEF name or name, in any letter case."""
    with errors_from(path), warnings.catch_warnings(action="ignore"):
        x, y = read_maze_file(path, goal=name or " ")["goal"]
    return x, y


def _named_image(path: Path, document: Any) -> Path | None:
    """Find the image file that a .json maze names for its floor."""
    floor = document.get("floor") if isinstance(document, dict) else None
    if isinstance(floor, dict) and "image" in floor and not holds_image(floor):
        return find_image(path, floor["image"])
    return None


def companion_files(path: Path) -> list[Path]:
    """List the other files that a maze is read from: PROTOs, meshes and images.

    A copy of the maze finds them at the same relative paths, or else in its own folder.
    """
    with errors_from(path):
        if is_world_file(path):
            from pmbgnp.sim.mazes.wbt.floor_painter import floor_images
            from pmbgnp.sim.mazes.wbt.protos import load_world

            world = load_world(path)
            return world.proto_files + world.meshes.used_by(world.nodes) + floor_images(world)
        if path.suffix.lower() in _MAP_SUFFIXES:
            from pmbgnp.sim.mazes.ros_maps import image_path

            return [image_path(path)]
        if path.suffix.lower() == ".json":
            with suppress(InputError):  # which reading it raises again
                return list(filter(None, [_named_image(path, documents.read_json(path))]))
    return []


def files_to_keep(path: Path) -> list[Path]:
    """Give a maze's companions and, for a world, what an export of it would copy too.

    What is missing, out of reach or too large is left for that export to name.
    """
    files = companion_files(path)
    if is_world_file(path):
        from pmbgnp.sim.mazes.wbt.references import referred_files

        with suppress(InputError), warnings.catch_warnings(action="ignore"):
            referred = referred_files(path, documents.read_bytes(path)).values()
            files += [each for each in referred if each.stat().st_size <= documents.MAX_FILE_BYTES]
    return files
