"""The model files, and the columns that a model needs of a sheet."""

import json
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from pmbgnp.common.documents import check_version, read_json
from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.common.files import json_text
from pmbgnp.evolution.rules.conditions import Columns
from pmbgnp.evolution.rules.ruleset import RuleSet
from pmbgnp.evolution.rules.series import HeldOutScore, SensorRules
from pmbgnp.rules.reading import Sheet, listed

FORMAT_VERSION = 2  # version 1 lacks only keys that have defaults
MODEL = "model.json"
_MAX_BYTES = 1_000_000_000  # a city has far more rules than a policy has nodes


class _StoredModel(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag_field="kind"):
    version: int = FORMAT_VERSION
    settings: dict[str, Any] = {}  # msgspec copies it


class TableModel(_StoredModel, frozen=True, tag="rules"):
    target: str
    vote: RuleSet

    def __post_init__(self) -> None:
        if any(condition.delay for condition in self.vote.conditions):
            raise ValueError("rules for a table have no delays")

    def text(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self)).decode() + "\n"


class SeriesModel(_StoredModel, frozen=True, tag="traffic"):
    held_out: tuple[HeldOutScore, ...]
    sensors: tuple[SensorRules, ...]
    interval: Annotated[float, Meta(gt=0)] | None = None  # seconds between rows, if known

    def __post_init__(self) -> None:
        if not self.sensors or not all(sensor.ahead for sensor in self.sensors):
            raise ValueError("it needs sensors, each with rules")
        numeric = {sensor.name: sensor.cuts is not None for sensor in self.sensors}
        votes = (vote for sensor in self.sensors for vote in sensor.ahead)
        for each in (condition for vote in votes for condition in vote.conditions):
            is_numeric = numeric.get(each.column)
            if is_numeric is None or (each.test != "missing" and each.is_numeric != is_numeric):
                raise ValueError(f"the condition '{each}' suits no sensor")

    @property
    def reach(self) -> int:
        """Give the most rows that a rule looks back."""
        votes = (vote for sensor in self.sensors for vote in sensor.ahead)
        return max((each.delay for vote in votes for each in vote.conditions), default=0)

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
    """Give the sheet's name for each of a model's columns."""
    found = {name: sheet.find(name) or "" for name in names}
    if lacking := [name for name in found if not found[name]]:
        raise InputError(f"lacks columns that the model needs: {listed(lacking)}")
    return found


def table_for(rules: RuleSet, sheet: Sheet) -> Columns:
    """Read the columns that the rules test, as they were read for mining."""
    numeric, table = rules.columns(), {}
    for name, there in columns_named(sheet, numeric).items():
        tests = [each for each in rules.conditions if each.column == name]
        if numeric[name]:
            is_date = any(each.is_date for each in tests)
            table[name] = sheet.dates(there) if is_date else sheet.numbers(there)
        elif name in rules.known:
            table[name] = sheet.categories(there, rules.known[name].categories)
        else:  # version 1 names only the values that its rules test
            named = [each.value for each in tests if isinstance(each.value, str)]
            table[name] = sheet.categories(there, named)
            if named and set(named).isdisjoint(table[name].categories or ()):
                warnings.warn(
                    f"no rule names a value of {name}; mine again for a model that checks them",
                    stacklevel=1,
                )
    rules.check_known(table)
    return table
