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
from pmbgnp.evolution.runs.layers import FORMAT_VERSION, Layer, converted_values
from pmbgnp.evolution.runs.registry import ALGORITHMS, TASKS, check_fit, task_entry, task_name
from pmbgnp.evolution.runs.remembering import read_policy, remembered_layer
from pmbgnp.evolution.tasks import user_code
from pmbgnp.evolution.tasks.base import BaseTask, Context
from pmbgnp.evolution.tasks.user_code import Consent
from pmbgnp.sim.mazes.files import companion_files

INPUTS = "inputs"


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

        return replace(self, task=self.task.map_files(pack)), files


def resolve(
    layers: Sequence[Layer], consent: Consent | None = None, training: bool = True
) -> Settings:
    """Let later layers override earlier ones, and presets fill in the rest. It runs no code."""
    layers = _with_given_policy(list(map(_with_constants, layers)))
    run = _run_settings(layers)
    task = _task_settings(task_entry(run.task).settings, layers, run)
    algorithm = ALGORITHMS[run.algorithm].settings()
    known = list(Settings(run, task, algorithm).table())[1:]
    chosen: dict[str, Any] = {}
    for layer in layers:
        with errors_from(layer.source):
            for key in layer.values:
                _check_key(key, known, run)
            chosen |= converted_values(algorithm, layer)
    task = task.for_training() if training else task
    if not _sources(layers, ["evaluations"]):
        usual = presets.PRINTED_BUDGET if run.constants else task.budget(run.evaluations)
        run = structs.replace(run, evaluations=usual)
    with errors_from(_sources(layers, task.__struct_fields__) or run.task):
        traits = task.traits() if training else []
    values = presets.values(
        run.constants, run.algorithm, [run.task, *traits, *presets.traits_of(chosen)]
    )
    preset = converted_values(algorithm, Layer("preset", values))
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


def _run_settings(layers: Sequence[Layer]) -> RunSettings:
    given: dict[str, Any] = {}
    for layer in layers:
        with errors_from(layer.source):
            values = converted_values(RunSettings(), layer)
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


def _check_key(key: str, known: list[str], run: RunSettings) -> None:
    owners = [name for name, entry in ALGORITHMS.items() if key in entry.settings.__struct_fields__]
    if key not in known and owners:
        raise InputError(f"'{key}' is a setting of {', '.join(owners)}; not of {run.algorithm}")
    owners = [name for name, entry in TASKS.items() if key in entry.settings.__struct_fields__]
    if key not in known and owners:
        raise InputError(f"'{key}' is a setting of {', '.join(owners)}; not of {run.task}")
    choice(key, "setting", known)


def _task_settings(settings_type: Any, layers: Sequence[Layer], run: RunSettings) -> Any:
    wanted = settings_type.PRINTED_PRESET if run.constants else ALGORITHMS[run.algorithm].preset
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
