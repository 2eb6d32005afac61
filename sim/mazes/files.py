"""The kinds of file that a maze is read from."""

import warnings
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from pmbgnp.common import documents
from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.sim.mazes.micromouse import micromouse_document

FILE_KINDS = "a .json maze, a .wbt world, a micromouse text maze or a ROS map's .yaml"
_MAP_SUFFIXES = (".yaml", ".yml")


def is_world_file(path: Path) -> bool:
    return path.suffix.lower() == ".wbt"


def read_maze_file(path: Path, set_aside: Collection[str] = ()) -> Any:
    """Give the file's maze document. A world's kinds in `set_aside` are listed as unread."""
    if is_world_file(path):
        from pmbgnp.sim.mazes.wbt.reader import read_world

        return read_world(path, set_aside)
    if path.suffix.lower() in _MAP_SUFFIXES:
        from pmbgnp.sim.mazes.ros_maps import read_map

        return read_map(path)
    text = documents.read_text(path)
    if path.suffix.lower() == ".json" or text.lstrip().startswith("{"):
        return documents.read_json(path)
    if document := micromouse_document(text):
        return document
    raise InputError(f"is not a kind of maze that is read; give {FILE_KINDS}")


def companion_files(path: Path) -> list[Path]:
    """List the other files that a maze is read from: PROTOs and meshes, or a map's image.

    A copy of the maze finds them at the same relative paths, or else in its own folder.
    """
    with errors_from(path):
        if is_world_file(path):
            from pmbgnp.sim.mazes.wbt.protos import load_world

            world = load_world(path)
            return world.proto_files + world.meshes.used_by(world.nodes)
        if path.suffix.lower() in _MAP_SUFFIXES:
            from pmbgnp.sim.mazes.ros_maps import image_path

            return [image_path(path)]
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
