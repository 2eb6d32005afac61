"""What a policy was made for, as the settings that the user's own then override."""

import reprlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from pmbgnp.common.documents import choice
from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.controllers.gnp_controller.runtime.policy_file import load_policy
from pmbgnp.evolution.runs.layers import Layer, converted_values, normal_keys, read_layer
from pmbgnp.evolution.runs.registry import task_entry, task_name
from pmbgnp.evolution.tasks.settings import RUN_ONLY_KEYS
from pmbgnp.evolution.tasks.user_code import IN_PYTHON

SETTINGS, POLICY = "settings.toml", "policy.json"  # in a run's folder


def read_policy(path: Path) -> StoredPolicy:
    """Read a policy. A run's own that keeps no preset gets its settings from the run's folder."""
    policy, beside = load_policy(path), path.with_name(SETTINGS)
    if "preset" in policy.settings or path.name != POLICY or not beside.is_file():
        return policy
    stored = read_layer(beside)
    if stored.values.get("task") != policy.task:
        return policy
    with errors_from(beside):
        usual = task_entry(task_name(policy.task)).settings.defaults()
        settings = structs.replace(usual, **converted_values(usual, stored))
        located = settings.map_files(lambda name: str((path.parent / name).resolve()))
        return replace(policy, settings=located.remembered())


def remembered_layer(
    policy: StoredPolicy, source: str, layers: Sequence[Layer], measuring: bool = False
) -> Layer:
    """Give the layer that goes before the user's `layers`.

    A file alone never makes code run: its task or reward must be named in those layers. If they
    name a preset, that replaces all that it sets.
    """
    named = {key: value for layer in layers for key, value in layer.values.items()}
    with errors_from(source):
        task = task_name(policy.task)
        entry, values = task_entry(task), normal_keys(policy.settings)
        kind = entry.settings
        for key in values:
            choice(
                key,
                "setting",
                [each for each in kind.__struct_fields__ if each not in RUN_ONLY_KEYS],
            )
        _require_naming("task", task if entry.runs_code else "", named)
        _require_naming("reward", values.get("reward"), named)
        if (
            not entry.runs_code
            and task_entry(task_name(str(named.get("task", task)))).build is not entry.build
        ):
            raise InputError(f"is a policy for {task}, not for {named['task']}")
    preset = named.get("preset", kind.PRINTED_PRESET if named.get("constants") else None)
    if preset is not None:
        replaced = ("preset", *kind.PRESETS[choice(preset, "preset", kind.PRESETS)])
        values = {key: value for key, value in values.items() if key not in replaced}
    with errors_from(source):
        return Layer(
            source, (kind.for_measuring(values, preset) if measuring else values) | {"task": task}
        )


def _require_naming(key: str, reference: object, named: dict[str, object]) -> None:
    if not reference or key in named:
        return
    if str(reference).startswith(IN_PYTHON):
        advice = f"pass that object again as {key}=, or name it with --set {key}=MODULE:NAME"
        raise InputError(f"its {key} was {reprlib.repr(reference)} in a Python program; {advice}")
    flag = "--task " if key == "task" else f"--set {key}="
    raise InputError(f"its {key} is Python code; to run that, add {flag}{reference}")
