"""Splitting a user's file into cells of text, with one pandas call."""

import csv
import io
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pmbgnp.common.errors import InputError
from pmbgnp.evolution.programs.graphs import Ints

MAX_COLUMNS = 5_000
_ADVICE = "if a title comes first, give the header's line with --header-row; or give --separator"


@dataclass(frozen=True)
class Dialect:
    separator: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
    header_row: int | None = None  # its line, from 1; 0 if there is none
    missing: Sequence[str] = ()
    match_case: bool = False


class Cells(NamedTuple):
    """A column, as its different texts and the place in them of each row's."""

    texts: list[str]
    codes: Ints

    def take(self, rows: Any) -> "Cells":
        codes, used = pd.factorize(self.codes[rows])
        return Cells([self.texts[code] for code in used.tolist()], codes)


def split(path: Path, dialect: Dialect) -> tuple[list[Cells], Ints]:
    """The columns from the header down, without blank rows, and each row's line."""
    frame, first_line = _frame(path, dialect)
    if frame.shape[1] > MAX_COLUMNS:
        raise InputError(f"has {frame.shape[1]:,} columns, and the limit is {MAX_COLUMNS:,}")
    columns, filled, short = [], np.zeros(len(frame), bool), frame.iloc[:, -1].isna().to_numpy()
    for key in frame.columns:
        codes, texts = pd.factorize(np.array([(cell or "").strip() for cell in frame[key]], object))
        columns.append(Cells(texts.tolist(), codes))
        filled |= (texts != "")[codes]
    lines = first_line + np.arange(len(filled))
    if (short & filled).any():
        raise InputError(f"line {lines[np.argmax(short & filled)]} has too few cells; {_ADVICE}")
    if not filled.any():
        raise InputError("is empty")
    return columns if filled.all() else [each.take(filled) for each in columns], lines[filled]


def _frame(path: Path, dialect: Dialect) -> tuple[Any, int]:
    separator = {"tab": "\t", "\\t": "\t"}.get(dialect.separator or "", dialect.separator)
    if separator is not None and len(separator) != 1:
        raise InputError("--separator must be one character, or 'tab'")
    text = _text(path, dialect.encoding)
    start = max((dialect.header_row or 0) - 1, 0)
    rest = "".join(text.split("\n", start)[start:])
    if not rest.strip():
        raise InputError("is empty" + (f" from line {start + 1} on" if start else ""))
    start += rest.count("\n", 0, len(rest) - len(rest.lstrip()))
    try:
        frame = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=separator,  # if None, pandas takes it from the header
            engine="python",
            header=None,
            skiprows=start,
            skip_blank_lines=False,
            skipinitialspace=True,
            dtype=object,
            keep_default_na=False,
        )
    except (ValueError, csv.Error) as error:
        raise InputError(f"{str(error).strip()}; {_ADVICE}") from None
    return frame, start + 1


def _text(path: Path, encoding: str) -> str:
    try:
        text = path.read_text(encoding)
        if "\0" not in text:
            return unicodedata.normalize("NFC", text.removeprefix("\ufeff"))
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None
    except LookupError:
        raise InputError(f"unknown --encoding {encoding!r}") from None
    except UnicodeError:
        pass
    raise InputError(
        f"is not text in {encoding}; save it as CSV in UTF-8, or give --encoding, "
        "such as cp1252 or utf-16"
    )
