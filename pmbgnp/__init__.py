"""Evolves small, readable robot controllers with Probabilistic Model Building GNP."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pmbgnp.api.evolving import Progress as Progress
    from pmbgnp.api.evolving import Result as Result
    from pmbgnp.api.evolving import evolve as evolve
    from pmbgnp.api.evolving import resume as resume
    from pmbgnp.api.optimizer import Optimizer as Optimizer
    from pmbgnp.api.optimizer import Trial as Trial
    from pmbgnp.api.policy import Policy as Policy
    from pmbgnp.api.policy import load as load
    from pmbgnp.api.trace import Trace as Trace
    from pmbgnp.common.errors import InputError as InputError
    from pmbgnp.evolution.models.labelled import Model as Model
    from pmbgnp.evolution.tasks.definitions import Choice as Choice
    from pmbgnp.evolution.tasks.definitions import Number as Number
    from pmbgnp.evolution.tasks.definitions import Task as Task
    from pmbgnp.rules.classifier import RuleClassifier as RuleClassifier

# Imported on first use, which keeps the command's start-up short.
_HOMES = {
    "pmbgnp.common.errors": ("InputError",),
    "pmbgnp.evolution.tasks.definitions": ("Choice", "Number", "Task"),
    "pmbgnp.evolution.models.labelled": ("Model",),
    "pmbgnp.api.evolving": ("Progress", "Result", "evolve", "resume"),
    "pmbgnp.api.optimizer": ("Optimizer", "Trial"),
    "pmbgnp.api.policy": ("Policy", "load"),
    "pmbgnp.api.trace": ("Trace",),
    "pmbgnp.rules.classifier": ("RuleClassifier",),
}


def __getattr__(name: str) -> Any:
    if name == "algorithms":
        return import_module("pmbgnp.algorithms")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(home), name)
    raise AttributeError(f"module 'pmbgnp' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(name for names in _HOMES.values() for name in names)
