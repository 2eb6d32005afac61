"""Libraries that only some users install."""

import importlib
from typing import Any

from controllers.gnp_controller.runtime.documents import InputError


def need(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError:
        advice = f'in a clone of pmbgnp, run: pip install ".[{extra}]"'
        raise InputError(f"this needs {module}; {advice}") from None
