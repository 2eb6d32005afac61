"""Finding and loading what users name as `module:name`, or give as an object."""

import hashlib
import importlib.util
import reprlib
import sys
from pathlib import Path
from typing import Any

from controllers.gnp_controller.runtime.documents import InputError

IN_PYTHON = "python:"
_OBJECTS: dict[str, Any] = {}  # by reference


def reference_to(given: Any, name: str) -> str:
    """For an object of the calling program. It holds for as long as that program runs."""
    _OBJECTS[IN_PYTHON + name] = given
    return IN_PYTHON + name


def source_of(reference: str, stored: str = "") -> str:
    """The file of a module in the current folder or an installed one; empty if there is none.

    A run's `stored` copy comes first, unless it is of another module.
    """
    if reference.startswith(IN_PYTHON):
        return ""
    module = reference.rpartition(":")[0]
    stem = Path(module).stem if module.endswith(".py") else module.rpartition(".")[2]
    if stored and Path(stored).stem in (stem, "__init__"):
        return stored
    if module.endswith(".py"):
        return str(Path(module).resolve()) if Path(module).is_file() else ""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))  # last, so that it hides no library
    importlib.invalidate_caches()
    try:
        spec = importlib.util.find_spec(module)
    except (ImportError, ValueError):
        return ""
    return spec.origin if spec and spec.origin and spec.origin.endswith(".py") else ""


def load(reference: str, source: str) -> Any:
    """From the file `source`, which may be a run's own copy of the module."""
    if reference in _OBJECTS:
        return _OBJECTS[reference]
    if reference.startswith(IN_PYTHON):
        raise InputError(f"{reference} was an object in a Python program; pass that object again")
    module, _, name = reference.rpartition(":")
    if not module:
        raise InputError("expected module:name")
    if not Path(source).is_file():
        raise InputError(f"there is no module {reprlib.repr(module)} here or among those installed")
    code = Path(source).read_bytes()
    stem = Path(module).stem if module.endswith(".py") else module
    alias = f"{stem}_{hashlib.sha256(code).hexdigest()[:12]}"  # in the same package, if any
    if alias not in sys.modules:
        spec: Any = importlib.util.spec_from_file_location(alias, source)
        sys.modules[alias] = loaded = importlib.util.module_from_spec(spec)
        try:
            exec(compile(code, source, "exec"), vars(loaded))  # and never from stale bytecode
        except BaseException:
            del sys.modules[alias]
            raise
    if not hasattr(sys.modules[alias], name):
        raise InputError(f"{module} has nothing named {reprlib.repr(name)}")
    return getattr(sys.modules[alias], name)
