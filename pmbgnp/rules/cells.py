"""Splitting a user's CSV file or workbook into cells of text."""

import csv
import io
import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import clevercsv
import numpy as np
import openpyxl
import pandas as pd

from pmbgnp.common.errors import InputError, one_line
from pmbgnp.evolution.programs.graphs import Ints

MAX_COLUMNS = 5_000
_SNIFFED = 100_000  # characters, of which the whole lines show the separator
_ADVICE = "if a title comes first, give the header's line with --header-row; or give --separator"

Rows = dict[int, list[str]]  # those that are not blank, by line


@dataclass(frozen=True)
class ReadingOptions:
    """What the user says about how to read a file."""

    separator: str | None = None
    decimal: str | None = None
    dates: str | None = None  # day-first or month-first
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


def split(path: Path, options: ReadingOptions) -> tuple[list[Cells], Ints, str | None]:
    """Give the columns from the header down, each row's line, and a CSV file's separator."""
    start = max(options.header_row or 1, 1)
    try:
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            rows, separator = _workbook_rows(path, start, options.decimal or "."), None
        else:
            rows, separator = _csv_rows(path, start, options)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None
    if not rows:
        raise InputError("is empty" + (f" from line {start} on" if start > 1 else ""))
    columns = []
    for cells in zip_longest(*rows.values(), fillvalue=""):
        codes, texts = pd.factorize(np.array(cells, object))
        columns.append(Cells(texts.tolist(), codes))
    return columns, np.array(list(rows)), separator


def _filled(rows: Iterable[Iterable[str]], first_line: int) -> Iterator[tuple[int, list[str]]]:
    """Number the rows, strip their cells, and leave out the blank ones."""
    for line, row in enumerate(rows, first_line):
        cells = [unicodedata.normalize("NFC", cell.strip()) for cell in row]
        if any(cells[MAX_COLUMNS:]):
            raise InputError(f"line {line} is wider than the limit of {MAX_COLUMNS:,} columns")
        if any(cells):
            yield line, cells[:MAX_COLUMNS]


def _csv_rows(path: Path, start: int, options: ReadingOptions) -> tuple[Rows, str]:
    separator = {"tab": "\t", "\\t": "\t"}.get(options.separator or "", options.separator)
    if separator is not None and len(separator) != 1:
        raise InputError("--separator must be one character, or 'tab'")
    text = "".join(_text(path, options.encoding).split("\n", start - 1)[start - 1 :])
    if declared := re.match(r'"?sep=(.)"?[,;\t ]*\n', text):  # Excel's own first line
        separator, text, start = separator or declared[1], text[declared.end() :], start + 1
    try:
        sample = text[: text.rfind("\n", 0, _SNIFFED) + 1 or _SNIFFED]
        found = None if separator else clevercsv.Sniffer().sniff(sample, list(",;\t|"))
        separator = separator or (found and found.delimiter) or ","
        lines = io.StringIO(text)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        rows = dict(_filled(reader, start))
    except (csv.Error, clevercsv.Error) as error:
        raise InputError(f"has a stray or unclosed quote ({error}); {_ADVICE}") from None
    width = len(next(iter(rows.values()), ()))
    for line, row in rows.items():
        if len(row) < width or any(row[width:]):
            amount = "few" if len(row) < width else "many"
            raise InputError(f"line {line} has too {amount} cells; {_ADVICE}")
    return rows, separator


def _text(path: Path, encoding: str) -> str:
    try:
        text = path.read_text(encoding)
        if "\0" not in text:
            return text.removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"unknown --encoding {encoding!r}") from None
    except UnicodeError:
        pass
    raise InputError(
        f"is not text in {encoding}; save it as .xlsx or as CSV in UTF-8, or give --encoding, "
        "such as cp1252 or utf-16"
    )


def _workbook_rows(path: Path, start: int, decimal: str) -> Rows:
    """Read the visible sheet that has the most rows."""
    sheets = {}
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # of styles
        try:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            for sheet in (each for each in book.worksheets if each.sheet_state == "visible"):
                sheet.reset_dimensions()  # some programs store wrong ones
                cells = ([_cell_text(it, decimal) for it in row] for row in sheet.iter_rows(start))
                sheets[sheet.title] = dict(_filled(cells, start))
            title = max(sheets, key=lambda each: len(sheets[each]))
        except InputError:
            raise
        except Exception as error:  # of the archive, its XML or its contents
            raise InputError(f"is not a readable workbook: {one_line(error)}") from None
    if sum(map(bool, sheets.values())) > 1:
        warnings.warn(f"only the longest sheet, {title!r}, is read", stacklevel=1)
    return sheets[title]


def _cell_text(cell: Any, decimal: str) -> str:
    """Write a workbook's cell as a CSV file would hold it."""
    if type(cell.value) not in (int, float):
        return "" if cell.value is None else str(cell.value).removesuffix(" 00:00:00")
    text = f"{100 * cell.value:.15g}%" if "%" in cell.number_format else str(cell.value)
    return text.replace(".", decimal)
