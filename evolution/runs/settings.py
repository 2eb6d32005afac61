"""A run's settings: one flat table, filled from TOML and from flags."""

import reprlib
import tomllib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import MappingProxyType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, get_args, get_origin

import msgspec
from msgspec import Meta, Struct, structs
from pmbgnp.common import documents
from pmbgnp.common.documents import choice
from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.evolution import presets
from pmbgnp.evolution.runs.registry import ALGORITHMS, TASKS, check_fit, task_entry, task_name
from pmbgnp.evolution.tasks import user_code
from pmbgnp.evolution.tasks.base import Context, Task
from pmbgnp.evolution.tasks.user_code import Consent

FORMAT_VERSION = 1
INPUTS = "inputs"
Group = TypeVar("Group", bound=Struct)


class RunSettings(Struct, frozen=True):
    task: str = "wall-following"
    algorithm: str = "racing-pmbgnp"
    constants: str = ""  # a preset of the algorithm, such as table-3.3; empty for the defaults
    seed: Annotated[int, Meta(ge=0, le=2**63 - 1)] = 0
    evaluations: Annotated[int, Meta(ge=1, le=10**12)] = 1  # the default is the task's


@dataclass(frozen=True)
class Settings:
    run: RunSettings
    task: Any
    algorithm: Any
    objects: Mapping[str, Any] = field(default_factory=dict)  # a program's own, by reference

    def build_task(self, threads: int | None = None) -> Task:
        """Read the task's inputs, and run the user's code if the settings name any."""
        reference, source = self.code
        code = user_code.load(reference, source, self.objects) if reference else None
        return task_entry(self.run.task).build(self.task, Context(self.run.task, threads, code))

    @property
    def code(self) -> tuple[str, str]:
        """The reference to the user's task or reward, and its file. Both may be empty."""
        reference, source = map(self.table().get, self.task.CODE_KEYS or ("", ""))
        return reference or "", source or ""

    def table(self) -> dict[str, Any]:
        """Every setting, as a settings file holds them."""
        groups = (self.run, self.task, self.algorithm)
        values = {key: value for group in groups for key, value in structs.asdict(group).items()}
        return {"version": FORMAT_VERSION, **values}

    def packed(self) -> tuple["Settings", dict[str, bytes]]:
        """These settings with users' files under new, relative names, and the files by name."""
        files: dict[str, bytes] = {}

        def pack(path: str) -> str:
            name = f"{INPUTS}/{len(files) + 1}/{Path(path).name}"
            with errors_from(path):
                files[name] = documents.read_bytes(Path(path))
            return name

        return replace(self, task=self.task.map_files(pack)), files


class Layer(NamedTuple):
    """Settings from one place. Its paths count from `folder`."""

    source: str
    values: dict[str, Any]
    folder: Path = Path()
    objects: Mapping[str, Any] = MappingProxyType({})  # those that its values refer to

    def only(self, wanted: Callable[[str], bool]) -> "Layer":
        return self._replace(values={key: self.values[key] for key in filter(wanted, self.values)})


def read_layer(path: Path) -> Layer:
    with errors_from(path):
        content = documents.read_text(path)
        try:
            table = tomllib.loads(content)
        except (ValueError, RecursionError) as error:
            raise InputError(f"not valid TOML in UTF-8: {error}") from None
        if not table:
            raise InputError("holds no settings")
        values = normal_keys(table)
        documents.check_version(values, FORMAT_VERSION)
    values.pop("version", None)
    return Layer(str(path), values, path.parent)


def flag_layers(flags: dict[str, Any], assignments: Sequence[str] | None) -> list[Layer]:
    """A command's options, with None for those not given, and then its --set."""
    given = {key: value for key, value in flags.items() if value not in (None, [])}
    return [Layer("options", given), assignment_layer(assignments or [])]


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


def resolve(layers: Sequence[Layer], consent: Consent | None = None) -> Settings:
    """Let later layers override earlier ones, and presets fill in the rest. No user's code runs."""
    layers = list(map(_with_constants, layers))
    run = _run_settings(layers)
    task = _task_settings(task_entry(run.task).settings, layers, bool(run.constants))
    algorithm = ALGORITHMS[run.algorithm].settings()
    known = list(Settings(run, task, algorithm).table())[1:]
    chosen: dict[str, Any] = {}
    for layer in layers:
        with errors_from(layer.source):
            for key in layer.values:
                _check_key(key, known, run)
            chosen |= _converted(algorithm, layer)
    if not _sources(layers, ["evaluations"]):
        usual = presets.PRINTED_BUDGET if run.constants else task.budget(run.evaluations)
        run = structs.replace(run, evaluations=usual)
    values = presets.values(run.constants, run.algorithm, [run.task, *task.traits()])
    preset = _converted(algorithm, Layer("preset", values))
    objects = {key: value for layer in layers for key, value in layer.objects.items()}
    with errors_from(_sources(layers, chosen)):
        settings = Settings(run, task, type(algorithm)(**preset | chosen), objects)
    return _with_source(settings, layers, consent or Consent()) if task.CODE_KEYS else settings


def _with_source(settings: Settings, layers: Sequence[Layer], consent: Consent) -> Settings:
    """Settle which file the user's code comes from. Naming it again sets a stored copy aside."""
    (reference, stored), (key, file_key) = settings.code, settings.task.CODE_KEYS
    source = ""
    if reference:
        last = [layer for layer in layers if layer.values.keys() & {key, file_key}][-1]
        with errors_from(last.source):
            stored = stored if file_key in last.values else ""
            source = user_code.source_of(reference, stored, consent, f"--set {key}=")
    return replace(settings, task=structs.replace(settings.task, **{file_key: source}))


def _sources(layers: Sequence[Layer], keys: Collection[str]) -> str:
    return " and ".join(layer.source for layer in layers if layer.values.keys() & keys)


def changed(group: Group, layer: Layer) -> Group:
    """One group of settings, with the values of a layer that may hold no others."""
    with errors_from(layer.source):
        for key in layer.values:
            choice(key, "setting", group.__struct_fields__)
        return structs.replace(group, **_converted(group, layer))


def _with_constants(layer: Layer) -> Layer:
    """`preset` may name the constants of a paper as well as a task's trial."""
    name = str(layer.values.get("preset")).strip().lower()
    if not name.startswith(presets.PREFIX):
        return layer
    values = {key: value for key, value in layer.values.items() if key != "preset"}
    return layer._replace(values=values | {"constants": name})


def _run_settings(layers: Sequence[Layer]) -> RunSettings:
    given: dict[str, Any] = {}
    for layer in layers:
        with errors_from(layer.source):
            values = _converted(RunSettings(), layer)
            if "task" in values:
                values["task"] = task_name(values["task"])
            if "algorithm" in values:
                values["algorithm"] = choice(values["algorithm"], "algorithm", ALGORITHMS)
            if values.get("constants"):
                values["constants"] = choice(values["constants"], "preset", presets.NAMES)
                if given.get("constants", values["constants"]) != values["constants"]:
                    raise InputError("a settings file already spells out other constants")
            given |= values
    task = task_entry(given.get("task", RunSettings().task))
    defaults = RunSettings(algorithm=task.algorithm, evaluations=task.evaluations)
    run = structs.replace(defaults, **given)
    with errors_from(_sources(layers, ("task", "algorithm", "constants"))):
        check_fit(run.algorithm, run.task)
        presets.values(run.constants, run.algorithm, [])
    return run


def normal_keys(table: dict[str, Any]) -> dict[str, Any]:
    return documents.lower_keys([(_key(key), value) for key, value in table.items()])


def _key(text: str) -> str:
    return text.strip().lower().replace("-", "_")


def _check_key(key: str, known: list[str], run: RunSettings) -> None:
    owners = [name for name, entry in ALGORITHMS.items() if key in entry.settings.__struct_fields__]
    if key not in known and owners:
        raise InputError(f"'{key}' is a setting of {', '.join(owners)}; not of {run.algorithm}")
    owners = [name for name, entry in TASKS.items() if key in entry.settings.__struct_fields__]
    if key not in known and owners:
        raise InputError(f"'{key}' is a setting of {', '.join(owners)}; not of {run.task}")
    choice(key, "setting", known)


def _task_settings(settings_type: Any, layers: Sequence[Layer], as_printed: bool) -> Any:
    def over(preset: str | None) -> Any:
        task = _preset_defaults(settings_type, layers, preset)
        for layer in layers:
            with errors_from(layer.source):
                task = _with_layer(task, layer)
        return task

    if as_printed and "thesis" in settings_type.PRESETS:
        return over("thesis")
    task = over(None)
    if _sources(layers, ["preset"]):
        return task
    with errors_from(_sources(layers, task.__struct_fields__)):
        usual = task.usual_preset()
    return task if usual is None else over(usual)


def _preset_defaults(settings_type: Any, layers: Sequence[Layer], implied: str | None) -> Any:
    defaults, named_by = settings_type.defaults(implied), None
    for layer in layers:
        if "preset" in layer.values:
            with errors_from(layer.source):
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
