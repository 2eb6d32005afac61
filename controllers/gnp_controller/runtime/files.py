"""Writing files so that a crash or a full disk never leaves half of one."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from .documents import InputError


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


def new_file(path: Path) -> Path:
    """`path`, which is refused if it exists."""
    if path.exists():
        raise InputError(f"{path}: exists and would be overwritten; choose another place")
    return path


def write_new_files(folder: Path, files: dict[Path, str]) -> None:
    """Write them all, or none if any would replace a file that holds something else."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file, not a folder")
    for name, content in files.items():
        path = folder / name
        if path.exists() and path.read_bytes() != content.encode():
            new_file(path)
    for name, content in files.items():
        write_atomically(folder / name, content)


def json_text(document: dict[str, Any], rows: str) -> str:
    """One key a line, and one line for each entry of the list under the key `rows`."""
    parts = {key: json.dumps(value) for key, value in document.items()}
    if document.get(rows):
        parts[rows] = "[\n    " + ",\n    ".join(map(json.dumps, document[rows])) + "\n  ]"
    return "{\n" + ",\n".join(f'  "{key}": {part}' for key, part in parts.items()) + "\n}\n"


def unused_path(path: Path) -> Path:
    """`path`, or if that is taken the first free one of name-2, name-3, ..."""
    candidate, number = path, 1
    while candidate.exists():
        number += 1
        candidate = path.with_name(f"{path.stem}-{number}{path.suffix}")
    return candidate
