"""The files that a world's nodes name, and the shapes in those that are STL or OBJ."""

import io
import os
from collections.abc import Collection, Iterable
from pathlib import Path, PureWindowsPath

import numpy as np

from pmbgnp.common.documents import read_bytes
from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.sim.mazes.wbt.syntax import WorldNode, holds_nodes
from pmbgnp.sim.mazes.wbt.volumes import Volume

MESH_NODES = ("Mesh", "CadShape")
MAX_FACES = 100_000  # of one file
_SUFFIXES = (".stl", ".obj")


class MeshFiles:
    def __init__(self, folders: Iterable[Path]) -> None:
        """Addresses count from one of the folders, the first of which is the world's."""
        self._folders = list(dict.fromkeys(folders))
        self._read: dict[str, Volume | str] = {}

    def used_by(self, nodes: list[WorldNode]) -> list[Path]:
        """List the files that these nodes, and all under them, are read from."""
        addresses, waiting = set(), list(nodes)
        while waiting:
            node = waiting.pop()
            waiting += [n for each in node.fields.values() if holds_nodes(each) for n in each]
            if node.kind in MESH_NODES:
                addresses.add(_address(node))
        return sorted({path for path in map(self.find, addresses) if path})

    def volume(self, node: WorldNode) -> Volume | str:
        """Give the node's shape, or the reason why it is not read."""
        if node.fields.get("name", [""]) != [""] or node.number("materialIndex", -1) != -1:
            return "a part of a mesh file is not read"
        address = _address(node)
        if address not in self._read:
            try:
                with errors_from(PureWindowsPath(address).name or "its url"):
                    self._read[address] = self._load(address)
            except InputError as error:
                self._read[address] = str(error)
        return self._read[address]

    def find(self, address: str, suffixes: Collection[str] = _SUFFIXES) -> Path | None:
        """Find the file where it is named, or else beside the world, as in a run's copy."""
        name = PureWindowsPath(address)
        if name.suffix.lower() not in suffixes:
            return None
        places = [folder / address.replace("\\", "/") for folder in self._folders]
        places = [*([] if "://" in address else places), self._folders[0] / name.name]
        return next((path.resolve() for path in places if os.path.isfile(path)), None)  # noqa: PTH113

    def _load(self, address: str) -> Volume:
        import trimesh

        path = self.find(address)
        if path is None:
            raise InputError("is missing, or is not a local STL or OBJ file")
        file, kind = io.BytesIO(read_bytes(path)), path.suffix.lower()[1:]
        try:
            mesh = trimesh.load_mesh(file, kind, skip_materials=True, process=False)
        except Exception:  # its parsers raise whatever they happen to meet
            raise InputError("is damaged") from None
        if not 0 < len(mesh.faces) <= MAX_FACES:
            raise InputError(f"has {len(mesh.faces)} faces, and 1 to {MAX_FACES} are read")
        return Volume(np.array(mesh.vertices, float), faces=mesh.faces.tolist())


def _address(node: WorldNode) -> str:
    return str(next(iter(node.values("url", str, ())), ""))
