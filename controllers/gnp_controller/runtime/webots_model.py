"""The part of a robot's profile that says how Webots builds and drives it."""

from __future__ import annotations

import re
import reprlib
from dataclasses import dataclass
from typing import Any

from .documents import fields, items, number, text, whole
from .errors import InputError

_OPTIONAL = ("proto", "path", "models", "fields", "frictions", "basic_step", "origin_height")
# These go into a world as they stand, so each must be no more than it seems.
_NAME, _PATH = r"([A-Za-z_][\w-]*)?", r"(([\w-]+/)*[\w-]+\.proto)?"
_SLOT = r"([A-Za-z]\w*Slot)?"
_FIELD = r'(?!controller|supervisor)[A-Za-z_]\w* (TRUE|FALSE|-?\d+(\.\d+)?|"[\w .-]*")'


@dataclass(frozen=True)
class WebotsModel:
    """A robot's PROTO, its devices, and what a world must provide for it."""

    proto: str  # empty for a robot that is built in a world's own file
    path: str  # of the PROTO's file, under Webots' projects/robots/
    models: tuple[str, ...]  # what getModel() may give
    stands_for: str  # the physical robot's `model`, whose channels are places among `devices`
    fields: tuple[str, ...]  # further lines of the robot's node, such as "kinematic TRUE"
    frictions: tuple[tuple[str, float], ...]  # a contact material's, against the default one
    basic_step: int  # the longest basicTimeStep that suits it, in milliseconds
    origin_height: float  # metres above the floor, at rest
    motors: tuple[str, ...]  # left and right
    directions: tuple[int, ...]  # 1 where a motor's positive speed drives forward, or else -1
    wheel_radius: float
    devices: tuple[str, ...]  # one for each sensor
    ground_slot: str = ""  # the robot's field that takes its ground sensors, if they are an extra
    ground_path: str = ""  # of the file of the PROTO that goes there

    @property
    def ground_proto(self) -> str:
        return self.ground_path.rpartition("/")[2][: -len(".proto")]


def parse_webots_model(entry: Any, sensor_names: list[str]) -> WebotsModel:
    """Read a profile's `webots` part. Devices have their sensors' names unless it gives others."""
    optional = (*_OPTIONAL, "stands_for", "directions", "devices", "ground_slot", "ground_path")
    table = {"devices": sensor_names, **fields(entry, ("motors", "wheel_radius"), optional)}

    def texts(key: str, fewest: int, most: int) -> tuple[str, ...]:
        return tuple(text(each, key) for each in items(table.get(key, []), key, fewest, most))

    directions = items(table.get("directions", [1, 1]), "directions", 2, 2)
    if any(each not in (1, -1) for each in directions):
        raise InputError("each of directions must be 1 or -1")
    frictions = items(table.get("frictions", []), "frictions", 0, 20)
    slot, slot_path = (text(table.get(key, ""), key) for key in ("ground_slot", "ground_path"))
    if bool(slot) != bool(slot_path):
        raise InputError("give both ground_slot and ground_path, or neither")
    return WebotsModel(
        proto=_matching(_NAME, text(table.get("proto", ""), "proto"), "the name of a PROTO"),
        path=_matching(_PATH, text(table.get("path", ""), "path"), "the path of a .proto file"),
        models=texts("models", 0, 20),
        stands_for=text(table.get("stands_for", ""), "stands_for"),
        fields=tuple(
            _matching(_FIELD, each, "a field and its value") for each in texts("fields", 0, 20)
        ),
        frictions=tuple(
            (text(material, "a material"), number(friction, "a friction", 0, 1000))
            for material, friction in (items(each, "each of frictions", 2, 2) for each in frictions)
        ),
        basic_step=whole(table.get("basic_step", 32), "basic_step (milliseconds)", 1, 1000),
        origin_height=number(table.get("origin_height", 0), "origin_height (metres)", -5, 5),
        motors=texts("motors", 2, 2),
        directions=tuple(map(int, directions)),
        wheel_radius=number(table["wheel_radius"], "wheel_radius (metres)", 0.001, 1),
        devices=texts("devices", len(sensor_names), len(sensor_names)),
        ground_slot=_matching(_SLOT, slot, "the name of a slot"),
        ground_path=_matching(_PATH, slot_path, "the path of a .proto file"),
    )


def _matching(pattern: str, value: str, what: str) -> str:
    if not re.fullmatch(pattern, value, re.ASCII):
        raise InputError(f"{reprlib.repr(value)} is not {what}")
    return value
