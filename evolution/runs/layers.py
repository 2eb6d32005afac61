"""Settings from one place, such as a file or the flags of a command."""

import reprlib
import tomllib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, TypeVar, get_args, get_origin

import msgspec
from msgspec import Struct, structs

from pmbgnp.common import documents
from pmbgnp.common.documents import choice
from pmbgnp.common.errors import InputError, errors_from

FORMAT_VERSION = 2
_RENAMED = {"touch_cost": "contact_forfeit"}  # as stored runs and users' own files spell them
_UNRACED = {"round_trials": [], "heats": 1, "specialist_share": 0, "node_cost": 0}
Group = TypeVar("Group", bound=Struct)


class Layer(NamedTuple):
    """Settings from one place. Its paths count from `folder`."""

    source: str
    values: dict[str, Any]
    folder: Path = Path()
    objects: Mapping[str, Any] = MappingProxyType({})  # those that its values refer to

    def only(self, wanted: Callable[[str], bool]) -> "Layer":
        return self._replace(values={key: self.values[key] for key in filter(wanted, self.values)})


def read_table(path: Path) -> dict[str, Any]:
    """Give a settings file's keys and values as they stand."""
    with errors_from(path):
        content = documents.read_text(path)
        try:
            table = tomllib.loads(content)
        except (ValueError, RecursionError) as error:
            raise InputError(f"not valid TOML in UTF-8: {error}") from None
        if not table:
            raise InputError("holds no settings")
    return table


def read_layer(path: Path) -> Layer:
    table = read_table(path)
    with errors_from(path):
        values = normal_keys(table)
        documents.check_version(values, FORMAT_VERSION)
    if values.pop("version", None) == 1:
        values = _upgraded(values)
    return Layer(str(path), values, path.parent)


def _upgraded(values: dict[str, Any]) -> dict[str, Any]:
    """Spell out what a run's settings of version 1 meant by leaving it unsaid."""
    if "judgment_nodes" in values or "tree_depth" in values:
        values = {"rich_nodes": False} | values
    if "elites" in values and "trials" in values:  # an algorithm of the papers, which never raced
        values = _UNRACED | values
    if "patience" in values:  # a robot's run
        values = {"headway": 0.0} | values
    if ".wbt" in str(values.get("mazes")).lower():  # whose unread objects drew only a warning
        values = {"objects": ["*=ignore"]} | values
    if values.get("robot") == "" and not values.get("from_policy"):
        values = values | {"robot": "khepera1"}  # whichever robot stands in its worlds
    return values


def flag_layers(flags: dict[str, Any], assignments: Sequence[str] | None) -> list[Layer]:
    """Give a command's options, with None for those not given, and then its --set."""
    given = {key: value for key, value in flags.items() if value not in (None, [])}
    return [Layer("options", given), assignment_layer(assignments or [])]


def assignment_layer(assignments: Sequence[str]) -> Layer:
    """Read KEY=VALUE texts. A value is TOML, or else plain text."""
    values = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set: expected KEY=VALUE, not {reprlib.repr(assignment)}")
        try:
            values[_key(key)] = tomllib.loads(f"value = {text}")["value"]
        except (ValueError, RecursionError):
            values[_key(key)] = text.strip()
    return Layer("--set", values)


def changed(group: Group, layer: Layer) -> Group:
    """Give one group of settings, with the values of a layer that may hold no others."""
    with errors_from(layer.source):
        for key in layer.values:
            choice(key, "setting", group.__struct_fields__)
        return structs.replace(group, **converted_values(group, layer))


def normal_keys(table: dict[str, Any]) -> dict[str, Any]:
    return documents.lower_keys([(_key(key), value) for key, value in table.items()])


def _key(text: str) -> str:
    key = text.strip().lower().replace("-", "_")
    return _RENAMED.get(key, key)


def converted_values(group: Struct, layer: Layer) -> dict[str, Any]:
    """Give those values of the layer that belong to this group of settings, checked and typed."""
    converted = {}
    for each in structs.fields(group):
        if each.name in layer.values:
            value = given = layer.values[each.name]
            if isinstance(getattr(group, each.name), tuple) and not isinstance(value, list | tuple):
                value = [part.strip() for part in str(value).split(",")]
            if get_origin(each.type) is Literal:
                options = {str(option): option for option in get_args(each.type)}
                value = options[choice(str(value), each.name, options)]
            try:
                converted[each.name] = msgspec.convert(value, each.type, strict=False)
            except msgspec.ValidationError as error:
                raise InputError(f"{each.name} = {reprlib.repr(given)}: {error}") from None
    return converted
