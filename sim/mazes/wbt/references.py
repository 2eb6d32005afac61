"""The files that a world needs beside it: PROTOs, images, meshes, controllers and plugins."""

import os
import re
import warnings
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from pmbgnp.common.documents import read_bytes
from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.sim.mazes.files import companion_files

WORLDS = Path("worlds")  # within a project
_OURS = Path("controllers/gnp_controller")  # which is never taken from a user's project
MAX_BYTES = 2**30

_ASSET = re.compile(
    r".*\.(proto|png|jpe?g|hdr|obj|mtl|stl|dae|fbx|blend|3ds|ply|bvh|wav|mp3|js|lua)", re.I
)
# Patterns and not the parser, since a PROTO with a script has no tree. Each group 1 is a path.
_STRING = r'#[^\n\r]*|"((?:[^"\\\n]|\\.)*+)"'
_IMPORT = r"""\bfrom\s+['"]([^'"\n]+)['"]"""
_PATHS_IN = {
    ".wbt": [_STRING],
    ".proto": [_STRING, _IMPORT],
    ".js": [_IMPORT],
    ".obj": [r"(?m)^mtllib[ \t]+([^\r\n]*\S)"],
    ".mtl": [r"(?m)^[ \t]*(?:map_\w+|bump|norm|disp)[ \t]+(?:-[^\r\n]*[ \t])?([^\r\n]*\S)"],
    ".dae": [r"<init_from>([^<]+)</init_from>"],
}
_PROGRAMS = {
    "controller": "controllers",
    "window": "plugins/robot_windows",
    "physics": "plugins/physics",
    "remoteControl": "plugins/remote_controls",
}
_PROGRAM = re.compile(rf'\b({"|".join(_PROGRAMS)})\s+"(\w[^"/\\:\n]*)"')


def referred_files(world: Path, content: bytes) -> dict[Path, Path]:
    """Give each file that a world needs, by its place in a project with the world in worlds/.

    `content` stands for the world's own bytes. What it names by an address or a full path stays
    where it is. A missing file gets a warning, and one beyond the project's folder is refused.
    """
    start = WORLDS / world.name
    found = {start: world}
    for proto in companion_files(world):  # those of old worlds are not declared
        place = _normal(WORLDS / os.path.relpath(proto, world.parent.resolve()))
        if place.parts[0] != "..":
            found[place] = proto
    pending = list(found)
    programs: dict[Path, Path] = {}
    for place in pending:  # which grows
        source = found[place]
        if source.suffix.lower() not in _PATHS_IN:
            continue
        with errors_from(source):
            text = (content if place == start else read_bytes(source)).decode(errors="replace")
            for name in _named_files(source, text):
                target = _normal(place.parent / name)
                if target.parts[0] == "..":
                    raise InputError(
                        f"refers to {name}, which a copy could reach only outside its project; "
                        "move that into the project, or name it by its full path"
                    )
                if target not in found:
                    found[target] = source.parent / name
                    pending.append(target)
        if source.suffix.lower() in (".wbt", ".proto"):
            programs |= _program_files(source.parent / "..", place.parent / "..", text)
    del found[start]
    return _within_limit(world, found | programs)


def _named_files(source: Path, text: str) -> Iterator[str]:
    """Give the relative paths in a file that lead to something, and warn of the others."""
    names = (name for each in _PATHS_IN[source.suffix.lower()] for name in re.findall(each, text))
    for name in dict.fromkeys(re.sub(r"\\+", "/", name) for name in names):
        if not _ASSET.fullmatch(name) or "://" in name or PureWindowsPath(name).anchor:
            continue
        if os.path.isfile(source.parent / name):  # noqa: PTH113 (which bears any text)
            yield name
        elif not re.search(r"%[<{]|^wb\w+\.js$", name):  # a script's own, or one of Webots'
            warnings.warn(f"{source}: {name} is missing, so the copy lacks it too", stacklevel=4)


def _program_files(project: Path, place: Path, text: str) -> dict[Path, Path]:
    """Give the files of the controllers and plugins that a text names, and the project holds."""
    folders = {Path(_PROGRAMS[field], name) for field, name in _PROGRAM.findall(text)}
    return {
        _normal(place / path.relative_to(project)): path
        for folder in sorted(folders - {_OURS})
        if _normal(place / folder).parts[0] != ".."
        for path in (project / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


def _within_limit(world: Path, files: dict[Path, Path]) -> dict[Path, Path]:
    if (size := sum(path.stat().st_size for path in files.values())) > MAX_BYTES:
        raise InputError(
            f"{world}: what it refers to takes {size >> 20} MB; the limit is {MAX_BYTES >> 20}"
        )
    return files


def _normal(path: Path) -> Path:
    return Path(os.path.normpath(path))
