"""Finding and loading what users name as `module:name`, or give as an object.

Finding a module runs none of it. A copy that is stored in a run's folder may have come from anyone,
so `source_of` gives it only with the user's consent.
"""

import ast
import importlib.util
import reprlib
import sys
from collections.abc import Collection, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle

from pmbgnp.common.errors import InputError
from pmbgnp.common.fingerprints import fingerprint

IN_PYTHON = "python:"  # begins the reference to an object of the calling program


class Consent(NamedTuple):
    """What the user has said about the code that stored settings name."""

    named: Collection[str] = ()  # references that the user gave
    received: Path | None = None  # a folder that may have come from someone else
    to_everything: bool = False  # as for the jobs of the user's own study


def source_of(reference: str, stored: str, consent: Consent, flag: str) -> str:
    """Give the file to load `reference` from, or the empty text if there is none.

    `stored` is a run's copy of that file, if any. A refusal tells the user to name it with `flag`.
    """
    if reference.startswith(IN_PYTHON):
        return ""
    if consent.to_everything:
        return stored
    if not stored and not consent.received:
        return find(reference)
    if not Path(stored).is_file():
        raise InputError(f"the run's copy of the module of {reprlib.repr(reference)} is missing")
    # The same file where the user keeps it comes first, since its neighbours are the user's too.
    own = [] if lies_in(find(reference), consent.received) else [reference]
    for source in filter(None, map(find, [*consent.named, *own])):
        if fingerprint(Path(source).read_bytes()) == fingerprint(Path(stored).read_bytes()):
            return source
    module, _, name = reference.rpartition(":")
    if reference in consent.named and Path(stored).stem == _stem(module).rpartition(".")[2]:
        return stored
    raise InputError(
        f"this would run the stored code {stored}, which is not the {reprlib.repr(module)} that "
        f"you have here; if you trust it, add {flag}{stored}:{name}"
    )


def lies_in(source: str, folder: Path | None) -> bool:
    return bool(source and folder and Path(source).resolve().is_relative_to(folder.resolve()))


def find(reference: str) -> str:
    """Give the file of a module in the current folder or an installed one, or the empty text."""
    module = reference.rpartition(":")[0]
    if module.endswith(".py"):
        return str(Path(module).resolve()) if Path(module).is_file() else ""
    importlib.invalidate_caches()
    try:
        installed = importlib.util.find_spec(module.partition(".")[0])
    except (ImportError, ValueError):
        return ""
    files = _files_of(module, [str(Path.cwd())], installed)
    return files[-1] if len(files) == module.count(".") + 1 else ""


def _files_of(module: str, folders: Sequence[str], first: ModuleSpec | None = None) -> list[str]:
    """Give the file, or the empty text, for each part of a dotted name, as far as they exist."""
    files: list[str] = []
    for part in module.split("."):
        spec = first or PathFinder.find_spec(part, folders)
        if not spec:
            break
        files.append(spec.origin if spec.origin and spec.origin.endswith(".py") else "")
        folders, first = list(spec.submodule_search_locations or ()), None
    return files


def with_imports(source: str) -> list[str]:
    """Give `source` and the user's modules that it imports, from its folder or the current one."""
    found = [source]
    for file in found:  # grows as imports are met
        for node in ast.walk(ast.parse(Path(file).read_bytes())):
            if isinstance(node, ast.Import):
                modules, level = [alias.name for alias in node.names], 0
            elif isinstance(node, ast.ImportFrom):
                modules = [f"{node.module or ''}.{alias.name}".lstrip(".") for alias in node.names]
                level = node.level
            else:
                continue
            folders = [str(Path(file).parents[max(level - 1, 0)]), str(Path.cwd())]
            files = (each for module in modules for each in _files_of(module, folders))
            found += [each for each in dict.fromkeys(files) if each and each not in found]
    return found


def make_importable(source: str) -> None:
    """Let modules be imported from the current folder, if this file lies in it."""
    if lies_in(source, Path.cwd()) and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))  # last, so that it hides no library


def load(reference: str, source: str, objects: Mapping[str, Any]) -> Any:
    """Give what `reference` names, from among `objects` or by running the file `source`."""
    if reference in objects:
        return objects[reference]
    if reference.startswith(IN_PYTHON):
        raise InputError(f"{reference} was an object in a Python program; pass that object again")
    module, _, name = reference.rpartition(":")
    if not module:
        raise InputError(f"expected module:name, not {reprlib.repr(reference)}")
    if not Path(source).is_file():
        raise InputError(f"there is no module {reprlib.repr(module)} here or among those installed")
    make_importable(source)
    code = Path(source).read_bytes()
    alias = f"{_stem(module)}_{fingerprint(code)[:12]}"  # in the same package, if any
    if alias not in sys.modules:
        spec: Any = importlib.util.spec_from_file_location(alias, source)
        sys.modules[alias] = loaded = importlib.util.module_from_spec(spec)
        try:
            exec(compile(code, source, "exec"), vars(loaded))  # and never from stale bytecode
        except BaseException:
            del sys.modules[alias]
            raise
        cloudpickle.register_pickle_by_value(loaded)  # no other process can import that name
    if not hasattr(sys.modules[alias], name):
        raise InputError(f"{module} has nothing named {reprlib.repr(name)}")
    return getattr(sys.modules[alias], name)


def _stem(module: str) -> str:
    return Path(module).stem if module.endswith(".py") else module
