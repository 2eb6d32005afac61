"""The algorithms' constants: those that the papers print, and defaults that learn.

The settings classes hold each algorithm as printed, with every departure switched off. A file here
has tables of changes, each headed by the algorithms that it is for. A table inside one, named after
a task or one of its traits, applies only to such tasks. Later values override earlier ones.
A setting that the user gives is a trait too, so a default can give way to it.
"""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from pmbgnp.common.errors import InputError

_FOLDER = Path(__file__).parent
PREFIX = "table"
DEFAULTS = ("default", "tuned", "given")  # files, of which each overrides those before it
USUAL_NODES = (
    "usual-nodes"  # the trait of a run whose user neither gave levels nor refused rich nodes
)
PRINTED_BUDGET = 300_000
_OWN_NODES = {"without-rich_nodes", "with-thresholds", "with-action_levels"}
NAMES = sorted(path.stem for path in _FOLDER.glob(f"{PREFIX}*.toml"))


@cache
def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((_FOLDER / f"{name}.toml").read_text("utf-8"))


def names_for(algorithm: str) -> list[str]:
    return [name for name in NAMES if any(algorithm in key.split() for key in _read(name))]


def values(name: str, algorithm: str, traits: list[str]) -> dict[str, Any]:
    """Give a preset's values for an algorithm and a task's traits. No name means the defaults."""
    if name and name not in names_for(algorithm):
        others = ", ".join(names_for(algorithm)) or "none"
        raise InputError(f"{name} has no constants for {algorithm}, whose presets are: {others}")
    tables = (
        _applicable(_read(each), {algorithm, *traits}) for each in ([name] if name else DEFAULTS)
    )
    return {key: value for table in tables for key, value in table.items()}


def traits_of(given: dict[str, Any]) -> list[str]:
    """Give the trait with-KEY for each setting given, or without-KEY if it is off or empty."""
    traits = [f"{'with' if value else 'without'}-{key}" for key, value in given.items()]
    return traits + [USUAL_NODES] * _OWN_NODES.isdisjoint(traits)


def _applicable(table: dict[str, Any], traits: set[str]) -> dict[str, Any]:
    chosen: dict[str, Any] = {}
    for key, value in table.items():
        if not isinstance(value, dict):
            chosen[key] = value
        elif traits.intersection(key.split()):
            chosen |= _applicable(value, traits)
    return chosen
