"""Writing files so that a crash or a full disk never leaves half of one."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from .errors import InputError


def write_atomically(path: Path, content: bytes | str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)


def refuse_existing(path: Path) -> Path:
    """Refuse a path that exists, and give back any other."""
    if path.exists():
        raise InputError(f"{path}: exists and would be overwritten; choose another place")
    return path


def json_text(document: dict[str, Any], rows: str) -> str:
    """Give JSON with a line for each key, and for each entry of the lists that `rows` names."""
    parts = {key: json.dumps(value) for key, value in document.items()}
    for key in filter(document.get, rows.split()):
        parts[key] = "[\n    " + ",\n    ".join(map(json.dumps, document[key])) + "\n  ]"
    return "{\n" + ",\n".join(f'  "{key}": {part}' for key, part in parts.items()) + "\n}\n"


def unused_path(path: Path) -> Path:
    """Give `path`, or if that is taken the first free one of name-2, name-3, ..."""
    candidate, number = path, 1
    while candidate.exists():
        number += 1
        candidate = path.with_name(f"{path.stem}-{number}{path.suffix}")
    return candidate
