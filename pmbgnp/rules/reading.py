"""A user's table as named columns of numbers, dates or categories. What is unclear is refused.

- `$1,200.50`, `(3.00)`, `1 200 €` and `27%` are numbers. Two units in a column are refused, as is a
  stray word among numbers. Among numbers and dates, `NA`, `-` and `none` are missing too.
- `1,234` alone needs --decimal, and `01/02/2024` needs --dates if no day is after the 12th. With
  dots, the day is first, with a warning.
- `Yes` and `yes` are one category, with a warning. A missing cell meets only `is missing`.
- An id column holds whole numbers or text, and is mostly distinct. Its name ends in a word such as
  `id` or `no`, or it is nearly all distinct. Dates, years and ages are not taken for row counters.
"""

import re
import reprlib
import warnings
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from pmbgnp.common.errors import InputError, errors_from, one_line
from pmbgnp.evolution.programs.graphs import Floats
from pmbgnp.evolution.rules.conditions import Column
from pmbgnp.rules.cells import Cells, ReadingOptions, split
from pmbgnp.rules.dates import ORDERS, is_date, read_dates
from pmbgnp.rules.numbers import (
    digits_and_unit,
    is_ambiguous,
    is_number,
    shows_decimal_mark,
    value_of,
)

_MISSING = ("", "?", "n/a", "#n/a", "nan", "null", "<na>")
_NO_NUMBER = ("na", "-", "–", "—", ".", "none")  # missing among numbers, but fair as names
_GLANCE = 200  # the first different texts of a column show what it holds


class Sheet:
    """A file's columns by name, to be read as whichever kind they hold or a model needs."""

    def __init__(self, path: Path, options: ReadingOptions) -> None:
        if options.decimal not in (None, ".", ","):
            raise InputError("--decimal must be . or ,")
        if options.dates not in (None, *ORDERS):
            raise InputError("--dates must be day-first or month-first")
        self.options = options
        self._missing = {*_MISSING, *(text.strip().casefold() for text in options.missing)}
        self._blank = {*self._missing, *_NO_NUMBER}
        columns, self.lines, self._separator = split(path, options)
        names, line = [""] * len(columns), 0
        if options.header_row != 0:
            names = [one_line(column.texts[0]) for column in columns]
            line, self.lines = self.lines[0], self.lines[1:]
            columns = [column.take(slice(1, None)) for column in columns]
            if options.header_row is None and len(self.lines):
                self._check_header(names, columns, line)
        if not len(self.lines):
            raise InputError("has no rows of data")
        self.row_numbers = self.lines - line  # as the user counts them, blank rows included
        self._cells: dict[str, Cells] = {}
        for number, (name, column) in enumerate(zip(names, columns, strict=True), 1):
            if name in self._cells:
                raise InputError(f"two columns are named {reprlib.repr(name)}")
            if name or any(column.texts):
                self._cells[name or f"column {number}"] = column
        self.names = list(self._cells)

    def find(self, name: str) -> str | None:
        """Give the sheet's spelling of a column's name in any letter case, or None."""
        if name in self._cells:
            return name
        alike = [each for each in self.names if _folded(each) == _folded(name)]
        return alike[0] if len(alike) == 1 else None

    def named(self, name: str, option: str) -> str:
        found = self.find(name) or self.find(f"column {name}")
        if not found:
            raise InputError(
                f"{option} {reprlib.repr(name)} is not among the columns: {listed(self.names)}"
            )
        return found

    def names_except(self, ignore: Sequence[str]) -> list[str]:
        ignored = {self.named(name, "--ignore") for name in ignore}
        return [name for name in self.names if name not in ignored]

    def texts(self, name: str) -> list[str]:
        texts, codes = self._cells[name]
        return [texts[code] for code in codes]

    def mostly(self, name: str, test: Callable[[str], object]) -> bool:
        """Tell whether most of a column's different texts pass the test."""
        return self._mostly(self._cells[name], test)

    def is_numeric(self, name: str) -> bool:
        return self.mostly(name, is_number) and not self.mostly(name, is_date)

    def column(self, name: str) -> Column:
        """Read a column as the kind that it holds.

        A stray word among numbers is a mistake. A common one, as in 1, 2, 3+, is a category.
        """
        texts, codes = self._cells[name]
        for test, read in (is_date, self.dates), (is_number, self.numbers):
            if self.mostly(name, test):
                words = np.isnan(_plain_numbers(texts))
                for at in np.flatnonzero(words):
                    words[at] = not (test(texts[at]) or texts[at].casefold() in self._blank)
                if words.mean() < 0.2 or words[codes].mean() < 0.02:
                    return read(name)
        amounts = [text for text in texts[:_GLANCE] if re.match(r"\W?\d", text)]
        if len(amounts) > 20 and (odd := [text for text in amounts if not is_number(text)]):
            _warn(f"{name} is read as categories, since {reprlib.repr(odd[0])} is not a number")
        return self.categories(name)

    def dates(self, name: str, order: str | None = None) -> Column:
        """Read a column as days since 1970. `order` serves unless the user gave one."""
        texts, codes = self._cells[name]
        blank = np.array([text.casefold() in self._blank for text in texts])
        with errors_from(name):
            days = read_dates(texts, self.options.dates or order)
        for at in np.flatnonzero(np.isnan(days) & ~blank).tolist():
            fault = "is not a date like the others; correct it, or see --missing and --ignore"
            raise self._refusal(name, at, fault)
        return Column(np.where(blank, np.nan, days)[codes], is_date=True)

    def numbers(self, name: str) -> Column:
        """Read a column as numbers, without their currency or percent sign."""
        texts, codes = self._cells[name]
        mark, unclear = self._mark, self._unclear_marks(texts)
        is_plain = mark == "." and "." not in unclear
        values = _plain_numbers(texts) if is_plain else np.full(len(texts), np.nan)
        if self.options.missing:
            values[[text.casefold() in self._missing for text in texts]] = np.nan
        units = {""} if np.nan_to_num(values).any() else set()
        for at in np.flatnonzero(np.isnan(values)).tolist():
            if texts[at].casefold() in self._blank:
                continue
            digits, unit = digits_and_unit(texts[at])
            if is_ambiguous(digits) and digits[-4] in unclear:
                fault = "may have decimals or thousands; give --decimal , or --decimal ."
                raise self._refusal(name, at, fault)
            try:
                values[at] = value_of(digits, mark)
            except InputError as error:
                raise self._refusal(name, at, str(error)) from None
            units |= {unit} if values[at] else set()
            if len(units - {""}) > 1 or units >= {"", "%"}:
                raise self._refusal(name, at, "is not in the same unit as the rest of its column")
        return Column(np.where(np.isfinite(values), values, np.nan)[codes])

    def categories(self, name: str, known: Collection[str] | None = None) -> Column:
        """Read a column as names. Spellings of one become the `known` one, or else the commonest.

        NA is a name among names, but not to a model that does not know it as one.
        """
        texts, codes = self._cells[name]
        has_na = "na" in map(_folded, known) if known is not None else not self.is_numeric(name)
        missing, known = self._missing | (set() if has_na else {"na"}), set(known or ())
        fold = str if self.options.match_case else _folded
        spelling = {fold(text): text for text in sorted(known)}
        spelled: list[str | None] = [None] * len(texts)
        for at in np.argsort(-np.bincount(codes), kind="stable"):
            if texts[at] in known:
                spelled[at] = texts[at]
            elif texts[at].casefold() not in missing:
                spelled[at] = spelling.setdefault(fold(texts[at]), texts[at])
        merged = [
            pair for pair in zip(texts, spelled, strict=True) if pair[1] not in (None, pair[0])
        ]
        if merged and not known:
            old, new = map(reprlib.repr, merged[0])
            _warn(f"in {name}, {old} is read as {new}; --match-case keeps them apart")
        places, categories = pd.factorize(np.array(spelled, object), sort=True)
        return Column(np.where(places < 0, np.nan, places)[codes], tuple(categories))

    def _mostly(self, cells: Cells, test: Callable[[str], object]) -> bool:
        filled = [text for text in cells.texts[:_GLANCE] if text.casefold() not in self._blank]
        return 2 * sum(1 for text in filled if test(text)) > len(filled)

    def _shows(self, mark: str) -> bool:
        """Tell whether some cell among numbers has this mark before decimals."""
        columns = (self._cells[name].texts for name in self.names if self.is_numeric(name))
        return any(mark in t and shows_decimal_mark(t, mark) for texts in columns for t in texts)

    @cached_property
    def _mark(self) -> str:
        return self.options.decimal or ("," if self._shows(",") else ".")

    @cached_property
    def _point_is_doubtful(self) -> bool:
        return self._separator not in (",", None) and not self._shows(".")

    def _unclear_marks(self, texts: list[str]) -> str:
        """Give the marks for which a column leaves open what 1.234 or 1,234 means."""
        if self.options.decimal:
            return ""
        other = "." if self._mark == "," else ","
        settled = any(other in t and (self._mark in t or t.count(other) > 1) for t in texts)
        # Semicolons come from lands of decimal commas. Elsewhere 815 beside 1.151 is the sign.
        doubtful = self._mark == "." and self._point_is_doubtful
        doubtful = doubtful and (self._separator == ";" or any(map(str.isdigit, texts)))
        return other * (not settled) + "." * doubtful

    def _refusal(self, name: str, at: int, fault: str) -> InputError:
        texts, codes = self._cells[name]
        row = np.argmax(codes == at)
        if row < 5 and self.options.header_row is None and not is_number(texts[at]):
            fault += "; if a title comes first, give the header's line with --header-row"
        return InputError(f"line {self.lines[row]}, {name}: {reprlib.repr(texts[at])} {fault}")

    def _check_header(self, names: list[str], columns: list[Cells], line: int) -> None:
        if 2 * sum(map(bool, names)) < sum(any(column.texts) for column in columns):
            raise InputError(f"line {line} looks like a title; give the header's with --header-row")
        like_data = 0
        for name, cells in zip(names, columns, strict=True):
            if not self._mostly(cells, is_number):
                like_data += name in cells.texts
            elif is_number(name):  # unless it is far longer than the readings: a sensor's number
                digits = map(_whole_digits, filter(is_number, cells.texts[:_GLANCE]))
                like_data += _whole_digits(name) <= 1 + max(digits)
            elif name.casefold() not in self._blank:
                return
        if 2 * like_data >= len(names):
            raise InputError(
                f"line {line} looks like data, not names; give --header-row 0 if the file has no "
                f"header, or --header-row {line} if that is it"
            )


def listed(names: Sequence[str]) -> str:
    return ", ".join(map(reprlib.repr, names[:20])) + (", ..." if len(names) > 20 else "")


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=1)


def _folded(text: str) -> str:
    """Give one text for spellings that differ in case or spaces, and for 1 and 1.0."""
    plain = " ".join(text.casefold().split())
    return re.sub(r"^(-?\d+)[.,]00?$", r"\1", plain)


def _whole_digits(number: str) -> int:
    return len(re.split(r"\D", digits_and_unit(number)[0].lstrip("-"))[0])


def _plain_numbers(texts: list[str]) -> Floats:
    """Read the texts that are simply numbers with a decimal point. The others give NaN."""
    return np.array(pd.to_numeric(np.array(texts, object), errors="coerce"), float)
