"""The model files, and the columns that a model needs of a sheet."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from pmbgnp.common.documents import check_version, read_json
from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.common.files import json_text
from pmbgnp.evolution.rules.conditions import Column, Table
from pmbgnp.evolution.rules.ruleset import RuleSet
from pmbgnp.evolution.rules.series import Score, Sensor
from pmbgnp.rules.reading import Sheet, listed

FORMAT_VERSION = 1
MODEL = "model.json"
_MAX_BYTES = 1_000_000_000  # a city has far more rules than a policy has nodes


class Model(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag_field="kind"):
    version: int = FORMAT_VERSION
    settings: dict[str, Any] = {}  # msgspec copies it


class TableModel(Model, frozen=True, tag="rules"):
    target: str
    vote: RuleSet

    def __post_init__(self) -> None:
        if any(condition.delay for condition in self.vote.conditions):
            raise ValueError("rules for a table have no delays")

    def text(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self)).decode() + "\n"


class SeriesModel(Model, frozen=True, tag="traffic"):
    held_out: tuple[Score, ...]
    sensors: tuple[Sensor, ...]

    def __post_init__(self) -> None:
        if not self.sensors or not all(sensor.ahead for sensor in self.sensors):
            raise ValueError("it needs sensors, each with rules")
        numeric = {sensor.name: sensor.cuts is not None for sensor in self.sensors}
        votes = (vote for sensor in self.sensors for vote in sensor.ahead)
        for each in (condition for vote in votes for condition in vote.conditions):
            is_numeric = numeric.get(each.column)
            if is_numeric is None or (each.test != "missing" and each.is_numeric != is_numeric):
                raise ValueError(f"the condition '{each}' suits no sensor")

    def text(self) -> str:
        return json_text(json.loads(msgspec.json.encode(self)), "sensors")


Kind = TypeVar("Kind", TableModel, SeriesModel)


def load(path: Path, kind: type[Kind]) -> Kind:
    path = path / MODEL if path.is_dir() else path
    with errors_from(path):
        document = read_json(path, _MAX_BYTES)
        check_version(document, FORMAT_VERSION)
        try:
            model = msgspec.convert(document, TableModel | SeriesModel)
        except msgspec.ValidationError as error:
            raise InputError(f"not a model of rules: {error}") from None
        if not isinstance(model, kind):
            raise InputError(f"is a model for: pmbgnp {document['kind']} predict")
    return model


def columns_named(sheet: Sheet, names: Iterable[str]) -> dict[str, str]:
    """The sheet's name for each of a model's columns."""
    found = {name: sheet.find(name) or "" for name in names}
    if lacking := [name for name in found if not found[name]]:
        raise InputError(f"lacks columns that the model needs: {listed(lacking)}")
    return found


def table_for(rules: RuleSet, sheet: Sheet) -> Table:
    kinds = rules.columns()

    def column(name: str, there: str) -> Column:
        known = [str(each.value) for each in rules.conditions if each.column == name]
        return sheet.numbers(there) if kinds[name] else sheet.categories(there, known)

    return {name: column(name, there) for name, there in columns_named(sheet, kinds).items()}
