"""Evolves small, readable robot controllers with Probabilistic Model Building GNP."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from controllers.gnp_controller.runtime.documents import InputError as InputError
    from evolution.definitions import Choice as Choice
    from evolution.definitions import Number as Number
    from evolution.definitions import Task as Task
    from pmbgnp.api.evolving import Progress as Progress
    from pmbgnp.api.evolving import Result as Result
    from pmbgnp.api.evolving import evolve as evolve
    from pmbgnp.api.evolving import resume as resume
    from pmbgnp.api.optimizer import Optimizer as Optimizer
    from pmbgnp.api.optimizer import Trial as Trial
    from pmbgnp.api.policy import Policy as Policy
    from pmbgnp.api.policy import load as load
    from pmbgnp.rules.classifier import RuleClassifier as RuleClassifier

# Imported on first use, which keeps the command's start-up short.
_HOMES = {
    "controllers.gnp_controller.runtime.documents": ("InputError",),
    "evolution.definitions": ("Choice", "Number", "Task"),
    "pmbgnp.api.evolving": ("Progress", "Result", "evolve", "resume"),
    "pmbgnp.api.optimizer": ("Optimizer", "Trial"),
    "pmbgnp.api.policy": ("Policy", "load"),
    "pmbgnp.rules.classifier": ("RuleClassifier",),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(home), name)
    raise AttributeError(f"module 'pmbgnp' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(name for names in _HOMES.values() for name in names)


def _refuse_shadowing() -> None:
    """Our sibling packages have common names, and a user's own file would take their place."""
    home = Path(__file__).resolve().parent.parent
    for name in ("controllers", "sim", "evolution"):
        spec = find_spec(name)
        if spec and spec.origin and Path(spec.origin).resolve().parent.parent != home:
            raise ImportError(
                f"{spec.origin} hides the '{name}' package that pmbgnp needs; rename that file"
            )


_refuse_shadowing()
