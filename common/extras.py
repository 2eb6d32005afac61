"""Libraries that only some users install."""

import importlib
from importlib.util import find_spec
from typing import Any

from pmbgnp.common.errors import InputError


def advice(extra: str) -> str:
    return f'in a clone of pmbgnp, run: pip install ".[{extra}]"'


def check_installed(package: str, extra: str) -> None:
    """Refuse if an optional package is missing, without the cost of importing it."""
    if not find_spec(package):
        raise InputError(f"this needs {package}; {advice(extra)}")


def need(package: str, extra: str) -> Any:
    check_installed(package, extra)
    return importlib.import_module(package)
