"""A run's settings: one flat table, filled from TOML and from flags."""

import reprlib
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta, Struct, structs

from controllers.gnp_controller.runtime import documents
from controllers.gnp_controller.runtime.documents import InputError, blame, choice
from evolution.registry import ALGORITHMS, TASKS

FORMAT_VERSION = 1


class RunSettings(Struct, frozen=True):
    task: str = "wall-following"
    algorithm: str = "racing-pmbgnp"
    seed: Annotated[int, Meta(ge=0, le=2**63 - 1)] = 0
    evaluations: Annotated[int, Meta(ge=1, le=10**12)] = 3_000_000


@dataclass(frozen=True)
class Settings:
    run: RunSettings
    task: Any
    algorithm: Any

    def table(self) -> dict[str, Any]:
        """Every setting, as a settings file holds them."""
        groups = (self.run, self.task, self.algorithm)
        values = {key: value for group in groups for key, value in structs.asdict(group).items()}
        return {"version": FORMAT_VERSION, **values}


class Layer(NamedTuple):
    """Settings from one place. Its paths count from `folder`."""

    source: str
    values: dict[str, Any]
    folder: Path = Path()


def read_layer(path: Path) -> Layer:
    with blame(path):
        content = documents.read_text(path)
        try:
            table = tomllib.loads(content)
        except (ValueError, RecursionError) as error:
            raise InputError(f"not valid TOML in UTF-8: {error}") from None
        if not table:
            raise InputError("holds no settings")
        values = documents.lower_keys([(_key(key), value) for key, value in table.items()])
        documents.check_version(values, FORMAT_VERSION)
    values.pop("version", None)
    return Layer(str(path), values, path.parent)


def assignment_layer(assignments: Sequence[str]) -> Layer:
    """From KEY=VALUE texts. A value is TOML, or else plain text."""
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


def resolve(layers: Sequence[Layer]) -> Settings:
    """Later layers override earlier ones, and the task's preset fills in the rest."""
    run = RunSettings()
    for layer in layers:
        with blame(layer.source):
            run = structs.replace(run, **_converted(run, layer))
            task_name = choice(run.task, "task", TASKS)
            algorithm_name = choice(run.algorithm, "algorithm", ALGORITHMS)
            run = structs.replace(run, task=task_name, algorithm=algorithm_name)
    task = _preset_defaults(TASKS[run.task].settings, layers)
    algorithm = ALGORITHMS[run.algorithm].settings()
    known = list(Settings(run, task, algorithm).table())[1:]
    chosen: dict[str, Any] = {}
    for layer in layers:
        with blame(layer.source):
            for key in layer.values:
                _check_key(key, known, run.algorithm)
            task = _with_layer(task, layer)
            chosen |= _converted(algorithm, layer)
    with blame(" and ".join(layer.source for layer in layers if chosen.keys() & layer.values)):
        return Settings(run, task, type(algorithm)(**chosen))


def _key(text: str) -> str:
    return text.strip().lower().replace("-", "_")


def _check_key(key: str, known: list[str], algorithm: str) -> None:
    owners = [name for name, entry in ALGORITHMS.items() if key in entry.settings.__struct_fields__]
    if key not in known and owners:
        raise InputError(f"'{key}' is a setting of {' and '.join(owners)}, not of {algorithm}")
    choice(key, "setting", known)


def _preset_defaults(settings_type: Any, layers: Sequence[Layer]) -> Any:
    defaults, named_by = settings_type.defaults(), None
    for layer in layers:
        if "preset" in layer.values:
            with blame(layer.source):
                earlier, defaults = defaults, settings_type.defaults(layer.values["preset"])
                # A run's file spells out all that its preset means, and would undo another one.
                if named_by and earlier != defaults:
                    raise InputError(f"{named_by} already names the preset '{earlier.preset}'")
            named_by = layer.source
    return defaults


def _with_layer(task: Any, layer: Layer) -> Any:
    given = _converted(task, layer)
    located = structs.replace(task, **given).map_files(lambda path: str(layer.folder / path))
    return structs.replace(task, **{key: getattr(located, key) for key in given if key != "preset"})


def _converted(group: Struct, layer: Layer) -> dict[str, Any]:
    """Those values of the layer that belong to this group of settings, checked and typed."""
    converted = {}
    for field in structs.fields(group):
        if field.name in layer.values:
            value = given = layer.values[field.name]
            if isinstance(getattr(group, field.name), tuple) and not isinstance(value, list):
                value = [part.strip() for part in str(value).split(",")]
            try:
                converted[field.name] = msgspec.convert(value, field.type, strict=False)
            except msgspec.ValidationError as error:
                raise InputError(f"{field.name} = {reprlib.repr(given)}: {error}") from None
    return converted
