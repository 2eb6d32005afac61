"""Reading users' JSON files, with one-line errors that name the file and the cause."""

from __future__ import annotations

import difflib
import io
import json
import reprlib
from pathlib import Path
from typing import Any, Collection

from .errors import InputError, one_line

MAX_FILE_BYTES = 16_000_000


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None
    if len(content) > limit:
        raise InputError(f"larger than the limit of {limit // 1_000_000} MB")
    return content


def read_text(path: Path) -> str:
    """Read a file as UTF-8, with any line ends. A stray byte in a comment does no harm."""
    return io.TextIOWrapper(io.BytesIO(read_bytes(path)), "utf-8-sig", "replace").read()


def read_json(path: Path, limit: int = MAX_FILE_BYTES) -> Any:
    content = read_bytes(path, limit)
    try:
        return json.loads(content, object_pairs_hook=lower_keys)
    except RecursionError:
        raise InputError("nested too deeply") from None
    except ValueError as error:
        raise InputError(f"not valid JSON: {error}") from None


def lower_keys(pairs: Collection[tuple[str, Any]]) -> dict[str, Any]:
    """Make a table with keys in lower case. One given twice would hide a value."""
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key.lower() in table:
            raise InputError(f"the key {reprlib.repr(key)} is given twice")
        table[key.lower()] = value
    return table


def choice(value: Any, what: str, known: Collection[str]) -> str:
    """Give the member of `known` that `value` spells."""
    name = value.strip().lower() if isinstance(value, str) else ""
    if name in known:
        return name
    close = difflib.get_close_matches(name[:100], known, n=1)
    hint = f"did you mean '{close[0]}'?" if close else f"choose from {', '.join(known)}"
    raise InputError(f"unknown {what} {reprlib.repr(value)}; {hint}")


def fields(value: Any, required: Collection[str], optional: Collection[str] = ()) -> dict[str, Any]:
    """Check that `value` is an object with the required keys and no unknown ones."""
    if not isinstance(value, dict):
        raise InputError(f"expected an object in {{ }}, not {reprlib.repr(value)}")
    known = [*required, *optional]
    table = {choice(key, "key", known): item for key, item in value.items()}
    for key in required:
        if key not in table:
            raise InputError(f"the key '{key}' is missing")
    return table


def check_version(document: Any, newest: int) -> None:
    """Refuse a newer format. Call this before other checks, since that may have other keys."""
    if isinstance(document, dict):
        version = whole(document.get("version", 1), "version", 1, 10**9)
        if version > newest:
            raise InputError(
                f"format version {version} is newer than this release reads ({newest}); "
                "upgrade pmbgnp"
            )


def number(value: Any, what: str, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, (int, float)) or not low <= value <= high:
        raise InputError(f"{what} must be a number from {low} to {high}, not {reprlib.repr(value)}")
    return float(value)


def whole(value: Any, what: str, low: int, high: int) -> int:
    if not number(value, what, low, high).is_integer():
        raise InputError(f"{what} must be a whole number, not {value}")
    return int(value)


def items(value: Any, what: str, fewest: int, most: int) -> list[Any]:
    if not isinstance(value, list):
        raise InputError(f"{what} must be a list in [ ], not {reprlib.repr(value)}")
    if not fewest <= len(value) <= most:
        wanted = fewest if fewest == most else f"{fewest} to {most}"
        raise InputError(f"{what} must have {wanted} entries, not {len(value)}")
    return value


def text(value: Any, what: str) -> str:
    if not isinstance(value, str) or len(value) > 1000:
        raise InputError(f"{what} must be text in quotes, of at most 1000 characters")
    return one_line(value)
