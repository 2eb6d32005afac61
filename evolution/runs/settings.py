"""A run's settings: one flat table, filled from TOML and from flags."""

import itertools
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct, structs

from pmbgnp.common import documents
from pmbgnp.common.documents import choice
from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.controllers.gnp_controller.runtime.policy_file import load_policy
from pmbgnp.evolution import presets
from pmbgnp.evolution.algorithms.settings import ActionSettings
from pmbgnp.evolution.runs.layers import FORMAT_VERSION, Layer, converted_values
from pmbgnp.evolution.runs.own_algorithms import own_entry
from pmbgnp.evolution.runs.registry import (
    ALGORITHMS,
    TASKS,
    AlgorithmEntry,
    algorithm_name,
    check_fit,
    task_entry,
    task_name,
)
from pmbgnp.evolution.runs.remembering import read_policy, remembered_layer
from pmbgnp.evolution.tasks import user_code
from pmbgnp.evolution.tasks.base import BaseTask, Context
from pmbgnp.evolution.tasks.user_code import Consent
from pmbgnp.sim.mazes.files import companion_files

INPUTS = "inputs"
MAX_EVALUATIONS = 10**12


class RunSettings(Struct, frozen=True):
    task: str = "wall-following"
    algorithm: str = "racing-pmbgnp"
    constants: str = ""  # a preset of the algorithm, such as table-3.3; empty for the defaults
    seed: Annotated[int, Meta(ge=0, le=2**63 - 1)] = 0
    evaluations: Annotated[int, Meta(ge=0, le=MAX_EVALUATIONS)] = 1  # 0: until progress stops
    algorithm_source: str = ""  # the module's file, if the algorithm is a user's own


@dataclass(frozen=True)
class Settings:
    run: RunSettings
    task: Any
    algorithm: Any
    objects: Mapping[str, Any] = field(default_factory=dict)  # a program's own, by reference

    @property
    def entry(self) -> AlgorithmEntry:
        return algorithm_entry(self.run.algorithm, self.run.algorithm_source, self.objects)

    def build_task(
        self, threads: int | None = None, policy: StoredPolicy | None = None
    ) -> BaseTask:
        """Read the task's inputs, and run the user's code if the settings name any.

        With a `policy` the task is for measuring that one, and without for training.
        """
        reference, source = self.code
        code = user_code.load(reference, source, self.objects) if reference else None
        path = self.table().get("from_policy")
        given = load_policy(Path(path)).tidied() if path else None
        context = Context(self.run.task, threads, code, policy or given, self.rich_nodes)
        task = task_entry(self.run.task).build(self.task, context)
        if given:
            with errors_from(path):
                task.start_from(given)
        if not policy:
            task.prepare()
        return task

    @property
    def code(self) -> tuple[str, str]:
        """The reference to the user's task or reward, and its file. Both may be empty."""
        reference, source = map(self.table().get, self.task.CODE_KEYS or ("", ""))
        return reference or "", source or ""

    @property
    def rich_nodes(self) -> bool:
        """Whether the algorithm asks for them."""
        return bool(self.table().get("rich_nodes"))

    def table(self) -> dict[str, Any]:
        """Give every setting, as a settings file holds them."""
        groups = (self.run, self.task, self.algorithm)
        values = {key: value for group in groups for key, value in structs.asdict(group).items()}
        return {"version": FORMAT_VERSION, **values}

    def packed(
        self, companions: Callable[[Path], list[Path]] = companion_files
    ) -> tuple["Settings", dict[str, bytes]]:
        """Give these settings with users' files under new, relative names, and those files.

        `companions` gives the files that must lie at the same places beside one.
        """
        files: dict[str, bytes] = {}

        numbers = itertools.count(1)

        def pack(path: str) -> str:
            given = [Path(path), *companions(Path(path))]
            paths = [each.parent.resolve() / each.name for each in given]
            root, folder = os.path.commonpath([each.parent for each in paths]), next(numbers)
            names = [f"{INPUTS}/{folder}/{each.relative_to(root).as_posix()}" for each in paths]
            for name, each in zip(names, paths, strict=True):
                with errors_from(each):
                    files[name] = documents.read_bytes(each)
            return names[0]

        task, source = self.task.map_files(pack), self.run.algorithm_source
        run = structs.replace(self.run, algorithm_source=source and pack(source))
        return replace(self, run=run, task=task), files


def algorithm_entry(name: str, source: str, objects: Mapping[str, Any]) -> AlgorithmEntry:
    """Give a shipped algorithm, or load a user's own from among `objects` or from its file."""
    return ALGORITHMS.get(name) or own_entry(name, user_code.load(name, source, objects))


def resolve(
    layers: Sequence[Layer], consent: Consent | None = None, training: bool = True
) -> Settings:
    """Let later layers override earlier ones, and presets fill in the rest.

    The only code that it runs is a user's algorithm, with `consent`. Settings that are not for
    `training` have no algorithm, so they run none.
    """
    layers, consent = _with_given_policy(list(map(_with_constants, layers))), consent or Consent()
    objects = {key: value for layer in layers for key, value in layer.objects.items()}
    run = _run_settings(layers, consent)
    settings = Settings(run, None, ActionSettings(), objects)
    with errors_from(_sources(layers, ["algorithm"])):
        entry = settings.entry if training else None
    task = _task_settings(task_entry(run.task).settings, layers, run, entry.preset if entry else "")
    if entry:
        task = task.for_training()
        settings = replace(settings, algorithm=_algorithm_settings(entry, layers, run, task))
    if not _sources(layers, ["evaluations"]):
        usual = presets.PRINTED_BUDGET if run.constants else task.budget(run.evaluations)
        run = structs.replace(run, evaluations=0 if entry and entry.build.stops_itself else usual)
    elif entry and not run.evaluations and not entry.build.stops_itself:
        with errors_from(_sources(layers, ["evaluations"])):
            raise InputError(f"evaluations must be at least 1, since {run.algorithm} never stops")
    if task.CODE_KEYS:
        reference, stored = replace(settings, task=task).code
        source = _source(reference, stored, task.CODE_KEYS, layers, consent)
        task = structs.replace(task, **{task.CODE_KEYS[1]: source})
    return replace(settings, run=run, task=task)


def _algorithm_settings(
    entry: AlgorithmEntry, layers: Sequence[Layer], run: RunSettings, task: Any
) -> Any:
    printed, family = entry.settings(), entry.parent or run.algorithm
    with errors_from(_sources(layers, ("task", "algorithm", "constants"))):
        check_fit(run.algorithm, entry, run.task)
        presets.values(run.constants, family, [])
        known = [*run.__struct_fields__, *task.__struct_fields__]
        for key in set(printed.__struct_fields__) & {"version", *known}:
            raise InputError(f"{run.algorithm} has a setting '{key}', and so has the run or task")
    chosen: dict[str, Any] = {}
    for layer in layers:
        with errors_from(layer.source):
            for key in layer.values:
                _check_key(key, [*known, *printed.__struct_fields__], run)
            chosen |= converted_values(printed, layer)
    chosen = {
        key: getattr(printed, key) for key in entry.own_defaults & {*printed.__struct_fields__}
    } | chosen
    with errors_from(_sources(layers, task.__struct_fields__) or run.task):
        traits = [run.task, *task.traits(), *presets.traits_of(chosen)]
    preset = Layer("preset", presets.values(run.constants, family, traits))
    with errors_from(_sources(layers, chosen) or run.algorithm):
        return type(printed)(**converted_values(printed, preset) | chosen)


def _source(
    reference: str, stored: str, keys: tuple[str, str], layers: Sequence[Layer], consent: Consent
) -> str:
    """Settle which file a user's code comes from. Naming it again sets a stored copy aside."""
    if not reference:
        return ""
    last = [layer for layer in layers if layer.values.keys() & keys][-1]
    with errors_from(last.source):
        stored = stored if keys[1] in last.values else ""
        return user_code.source_of(reference, stored, consent, f"--set {keys[0]}=")


def _sources(layers: Sequence[Layer], keys: Collection[str]) -> str:
    return " and ".join(layer.source for layer in layers if layer.values.keys() & keys)


def _with_given_policy(layers: list[Layer]) -> list[Layer]:
    """Put first what the policy that a run starts from was made for."""
    for layer in reversed(layers):
        if name := layer.values.get("from_policy"):
            path = layer.folder / str(name)
            return [remembered_layer(read_policy(path), str(path), layers), *layers]
    return layers


def _with_constants(layer: Layer) -> Layer:
    """Move to `constants` a `preset` that names the constants of a paper."""
    name = str(layer.values.get("preset")).strip().lower()
    if not name.startswith(presets.PREFIX):
        return layer
    values = {key: value for key, value in layer.values.items() if key != "preset"}
    return layer._replace(values=values | {"constants": name})


def _run_settings(layers: Sequence[Layer], consent: Consent) -> RunSettings:
    given: dict[str, Any] = {}
    for layer in layers:
        with errors_from(layer.source):
            values = converted_values(RunSettings(), layer)
            if "task" in values:
                values["task"] = task_name(values["task"])
            if "algorithm" in values:
                values["algorithm"] = algorithm_name(values["algorithm"])
            if source := values.get("algorithm_source"):
                values["algorithm_source"] = str(layer.folder / source)
            if values.get("constants"):
                values["constants"] = choice(values["constants"], "preset", presets.NAMES)
                if given.get("constants", values["constants"]) != values["constants"]:
                    raise InputError("a settings file already spells out other constants")
            given |= values
    task = task_entry(given.get("task", RunSettings().task))
    defaults = RunSettings(algorithm=task.algorithm, evaluations=task.evaluations)
    run = structs.replace(defaults, **given)
    own = "" if run.algorithm in ALGORITHMS else run.algorithm
    source = _source(own, run.algorithm_source, ("algorithm", "algorithm_source"), layers, consent)
    return structs.replace(run, algorithm_source=source)


def _check_key(key: str, known: list[str], run: RunSettings) -> None:
    owners = [name for name, entry in ALGORITHMS.items() if key in entry.settings.__struct_fields__]
    if key not in known and owners:
        raise InputError(f"'{key}' is a setting of {', '.join(owners)}; not of {run.algorithm}")
    owners = [name for name, entry in TASKS.items() if key in entry.settings.__struct_fields__]
    if key not in known and owners:
        raise InputError(f"'{key}' is a setting of {', '.join(owners)}; not of {run.task}")
    choice(key, "setting", known)


def _task_settings(
    settings_type: Any, layers: Sequence[Layer], run: RunSettings, usual: str
) -> Any:
    wanted = settings_type.PRINTED_PRESET if run.constants else usual
    implied = wanted if wanted in settings_type.PRESETS else None
    task = _preset_defaults(settings_type, layers, implied)
    for layer in layers:
        with errors_from(layer.source):
            task = _with_layer(task, layer)
    return task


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
    given = converted_values(task, layer)
    located = structs.replace(task, **given).map_files(lambda path: str(layer.folder / path))
    return structs.replace(task, **{key: getattr(located, key) for key in given if key != "preset"})
