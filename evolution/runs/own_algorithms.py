"""A user's own algorithm: `module:Class`, or a class given to `pmbgnp.evolve`."""

import inspect
from typing import Any

import tomli_w
from msgspec import Struct, structs

from pmbgnp.common.errors import InputError
from pmbgnp.evolution.algorithms.base import Algorithm
from pmbgnp.evolution.runs.registry import ALGORITHMS, AlgorithmEntry


def own_entry(reference: str, kind: Any) -> AlgorithmEntry:
    """Check a user's class, and let it stand as its nearest shipped ancestor does."""
    if not (isinstance(kind, type) and issubclass(kind, Algorithm)):
        raise InputError(f"{reference} is not a subclass of a class in pmbgnp.algorithms")
    if inspect.isabstract(kind):
        raise InputError(f"{reference} lacks {', '.join(sorted(kind.__abstractmethods__))}")
    _check_settings(reference, kind.settings_type)
    shipped = {entry.build: name for name, entry in ALGORITHMS.items()}
    parent = next((shipped[each] for each in kind.__mro__ if each in shipped), "")
    if not parent:
        return AlgorithmEntry(reference, kind)
    entry = ALGORITHMS[parent]
    if not issubclass(kind.settings_type, entry.settings):
        raise InputError(f"the settings_type of {reference} must extend {entry.settings.__name__}")
    ours = entry.settings.__mro__
    theirs = (each for each in kind.settings_type.__mro__ if each not in ours)
    declared = frozenset(key for each in theirs for key in inspect.get_annotations(each))
    return entry._replace(build=kind, parent=parent, own_defaults=declared)


def _check_settings(reference: str, kind: Any) -> None:
    if not (isinstance(kind, type) and issubclass(kind, Struct)):
        raise InputError(f"the settings_type of {reference} must extend that of its parent")
    for field in structs.fields(kind):
        what = f"the setting {field.name} of {reference}"
        if field.name != field.name.lower():
            raise InputError(f"{what} needs a name in lower case")
        try:
            tomli_w.dumps({field.name: field.default})
        except TypeError:
            raise InputError(f"{what} needs a default: a number, bool, text or tuple") from None
