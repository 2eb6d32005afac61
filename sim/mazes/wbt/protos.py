"""A world with its local PROTOs filled in. No script is run and no address is fetched.

A PROTO is looked for where EXTERNPROTO says, then beside the world and in ../protos/. A template
that only inserts a field is filled in like IS. A PROTO that has any other script or is missing, and
has a stock name, is read as the stock one with a warning, as is a local copy of a stock robot.
"""

import itertools
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from pmbgnp.common.documents import read_bytes
from pmbgnp.common.errors import InputError
from pmbgnp.sim.mazes.wbt.mesh_files import MeshFiles
from pmbgnp.sim.mazes.wbt.stock_robots import STOCK_HEIGHTS
from pmbgnp.sim.mazes.wbt.syntax import (
    MAX_DEPTH,
    MAX_NODES,
    FieldLink,
    WorldFile,
    WorldNode,
    holds_nodes,
    parse_world,
)

MAX_PROTO_DEPTH = 20


class LoadedWorld(NamedTuple):
    release: str
    nodes: list[WorldNode]
    proto_files: list[Path]  # those that its nodes are built from
    proto_fields: dict[str, frozenset[str]]  # the fields that each of those PROTOs offers
    meshes: MeshFiles


class _Scope(NamedTuple):
    """Where a node was written: in the world, or in the body of the last of `protos`."""

    local: dict[str, Path | None]  # the file that it declares for each kind; None for an address
    fields: dict[str, list[Any]]  # what IS stands for
    protos: tuple[str, ...] = ()
    instance: WorldNode | None = None


def load_world(path: Path) -> LoadedWorld:
    world = parse_world(read_bytes(path))
    if world.definition:
        raise InputError("defines a PROTO, which Webots reads only from a .proto file")
    library, scope = _ProtoLibrary(path.parent), _Scope(_declared(world, path), {})
    nodes = world.nodes
    if library.nearby or any(scope.local.values()):
        nodes = [library.fill(node, scope, 1) for node in nodes]
        if sum(node.count for node in nodes) > MAX_NODES:
            raise InputError(f"has more nodes than the limit of {MAX_NODES}")
    offered = {
        file.stem: frozenset(proto.definition.defaults)
        for file, proto in library.files.items()
        if not isinstance(proto, str) and proto.definition
    }
    meshes = MeshFiles(file.parent for file in (path, *library.files))
    return LoadedWorld(world.release, nodes, list(library.files), offered, meshes)


def _declared(file: WorldFile, path: Path) -> dict[str, Path | None]:
    addresses = {PureWindowsPath(address).stem: address for address in file.protos}
    return {
        kind: None if "://" in address else path.parent / address.replace("\\", "/")
        for kind, address in addresses.items()
    }


def _linked(values: list[Any], fields: dict[str, list[Any]]) -> list[Any]:
    """Put the fields' values in the place of the links to them."""
    first = values[0]
    if len(values) == 1 and first.axis is None:
        return fields[first.name]
    # Among other values a link stands for one, so that nested PROTOs cannot multiply a list.
    return [
        next(itertools.islice(fields[each.name], each.axis or 0, None), None)
        if isinstance(each, FieldLink)
        else each
        for each in values
    ]


class _ProtoLibrary:
    def __init__(self, folder: Path) -> None:
        # Before R2022b nothing was declared, and Webots searched the project's protos folder.
        found = [*sorted((folder / "../protos").rglob("*.proto")), *folder.glob("*.proto")]
        self.nearby = {path.stem: path.resolve() for path in found if path.is_file()}
        self.files: dict[Path, WorldFile | str] = {}  # or why it cannot be read
        self._paths: dict[Path, Path | None] = {}
        self._count = 0

    def fill(self, node: WorldNode, scope: _Scope, depth: int) -> WorldNode:
        """Copy the node, with every IS and local PROTO in and under it filled in."""
        written = scope.instance or node
        self._count += 1
        if self._count > MAX_NODES:
            raise InputError(f"{written}: more nodes than the limit of {MAX_NODES}")
        if depth > MAX_DEPTH:
            raise InputError(f"{written}: nested deeper than the limit of {MAX_DEPTH}")
        fields = self._fields(node.fields, scope, depth)
        node = replace(node, fields=fields, line=written.line, instance=scope.instance).measured()
        declared = scope.local.get(node.kind, self.nearby.get(node.kind))
        if declared is None:
            return node
        path = self._existing(declared)
        proto = self._read(path) if path else f"{declared.name} is missing"
        if isinstance(proto, str) or path is None or proto.definition is None:
            return replace(node, why_unread=str(proto))
        if node.kind in scope.protos:
            raise InputError(f"{written}: {path.name} is built from itself")
        if len(scope.protos) == MAX_PROTO_DEPTH:
            raise InputError(f"{written}: PROTOs nest deeper than the limit of {MAX_PROTO_DEPTH}")
        inner = _Scope(_declared(proto, path), {}, (*scope.protos, node.kind), node.written)
        defaults, body = proto.definition
        unset = {name: values for name, values in defaults.items() if name not in fields}
        fields = self._fields(unset, inner, depth) | fields
        if body is None or node.kind in STOCK_HEIGHTS:
            why = "holds a script, which is never run" if body is None else "is a local copy"
            return replace(node, fields=fields, why_unread=f"{path.name} {why}")
        return self.fill(body, inner._replace(fields=fields), depth + 1)

    def _fields(
        self, fields: dict[str, list[Any]], scope: _Scope, depth: int
    ) -> dict[str, list[Any]]:
        filled = {}
        for name, values in fields.items():
            if holds_nodes(values):
                filled[name] = [self.fill(child, scope, depth + 1) for child in values]
            elif FieldLink not in map(type, values):
                filled[name] = values
            elif all(each.name in scope.fields for each in values if isinstance(each, FieldLink)):
                filled[name] = _linked(values, scope.fields)
        return filled

    def _existing(self, declared: Path) -> Path | None:
        """Find the file where it is declared, or else near the world, as in a run's copy."""
        if declared not in self._paths:
            there = declared.suffix.lower() == ".proto" and declared.is_file()
            self._paths[declared] = declared.resolve() if there else self.nearby.get(declared.stem)
        return self._paths[declared]

    def _read(self, path: Path) -> WorldFile | str:
        if path not in self.files:
            try:
                proto = parse_world(read_bytes(path), needs_header=False)
                self.files[path] = proto if proto.definition else f"{path.name} defines no PROTO"
            except InputError as error:
                self.files[path] = f"{path.name}: {error}"
        return self.files[path]
