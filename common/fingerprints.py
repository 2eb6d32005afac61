"""The one way of asking whether anything has changed."""

import hashlib
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parent.parent  # the repository, or the installed package
# What results depend on. Each folder uses only those before it.
_FOLDERS = ("controllers/gnp_controller/runtime", "common", "sim", "evolution")
_SUFFIXES = (".py", ".toml", ".json", ".txt")


def fingerprint(*contents: bytes) -> str:
    """Hash the contents of text files, whichever line ends they were saved with."""
    return hashlib.sha256(b"".join(contents).replace(b"\r\n", b"\n")).hexdigest()


@cache
def code_fingerprint(last: str = _FOLDERS[-1]) -> str:
    """Hash the code and data in the folder `last`, and in all those that it can use."""
    folders = _FOLDERS[: _FOLDERS.index(last) + 1]
    paths = (path for folder in folders for path in (_ROOT / folder).rglob("[!.]*"))
    sources = sorted((path for path in paths if path.suffix in _SUFFIXES), key=Path.as_posix)
    return fingerprint(*map(Path.read_bytes, sources))[:16]
