"""A user's table as named columns of numbers or categories. What is unclear is refused."""

import re
import reprlib
import warnings
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from pmbgnp.common.errors import InputError, one_line
from pmbgnp.evolution.programs.graphs import Floats
from pmbgnp.evolution.rules.conditions import Column
from pmbgnp.rules.cells import Cells, Dialect, split

_MISSING = ("", "?", "na", "n/a", "#n/a", "nan", "null", "<na>")
_NO_NUMBER = ("-", "–", "—", ".", "none")  # missing among numbers, but fair as categories
_NUMBER = re.compile(r"[-+]?(?=[.,]?\d)[\d.,]+([eE][-+]?\d+)?")
_DECIMAL_COMMA = re.compile(r"[-+]?[\d.]*,\d+([eE][-+]?\d+)?")
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1.234 or 1,234
_TYPESET = str.maketrans({"−": "-", "\u00a0": None, "\u202f": None})
_GLANCE = 200  # the first different texts of a column show what it holds


class Sheet:
    def __init__(self, path: Path, dialect: Dialect) -> None:
        if dialect.decimal not in (None, ".", ","):
            raise InputError("--decimal must be . or ,")
        self.dialect = dialect
        self._missing = {*_MISSING, *(text.strip().casefold() for text in dialect.missing)}
        self._blank = {*self._missing, *_NO_NUMBER}
        columns, self.lines = split(path, dialect)
        names = [""] * len(columns)
        if dialect.header_row != 0:
            names = [one_line(column.texts[0]) for column in columns]
            line, self.lines = self.lines[0], self.lines[1:]
            columns = [column.take(slice(1, None)) for column in columns]
            if dialect.header_row is None and len(self.lines):
                self._check_header(names, columns, line)
        if not len(self.lines):
            raise InputError("has no rows of data")
        self._cells: dict[str, Cells] = {}
        for number, (name, column) in enumerate(zip(names, columns, strict=True), 1):
            if name in self._cells:
                raise InputError(f"two columns are named {reprlib.repr(name)}")
            if name or any(column.texts):
                self._cells[name or f"column {number}"] = column
        self.names = list(self._cells)
        self._mark = dialect.decimal or ("," if any(map(self._shows_comma, columns)) else ".")

    def find(self, name: str) -> str | None:
        """The column of that name, in any letter case."""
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

    def texts(self, name: str, most: int | None = None) -> list[str]:
        texts, codes = self._cells[name]
        return [texts[code] for code in codes[:most]]

    def is_numeric(self, name: str) -> bool:
        return self._is_numeric(self._cells[name])

    def column(self, name: str) -> Column:
        """A stray word among numbers is a mistake. A common one, as in 1, 2, 3+, is a category."""
        texts, codes = self._cells[name]
        if self.is_numeric(name):
            words = np.isnan(_plain_numbers(texts))
            for at in np.flatnonzero(words):
                words[at] = not (_is_number(texts[at]) or texts[at].casefold() in self._blank)
            if words.mean() < 0.2 or words[codes].mean() < 0.02:
                return self.numbers(name)
        amounts = [text for text in texts[:_GLANCE] if re.match(r"\W?\d", text)]
        if len(amounts) > 20 and (odd := [text for text in amounts if not _is_number(text)]):
            _warn(f"{name} is read as categories, since {reprlib.repr(odd[0])} is not a number")
        return self.categories(name)

    def numbers(self, name: str) -> Column:
        texts, codes = self._cells[name]
        values = _plain_numbers(texts) if self._mark == "." else np.full(len(texts), np.nan)
        if self.dialect.missing:
            values[[text.casefold() in self._missing for text in texts]] = np.nan
        for at in np.flatnonzero(np.isnan(values)):
            try:
                values[at] = self._number(texts[at])
            except InputError as error:
                line = self.lines[np.argmax(codes == at)]
                raise InputError(
                    f"line {line}, {name}: {reprlib.repr(texts[at])} {error}"
                ) from None
        return Column(np.where(np.isfinite(values), values, np.nan)[codes])

    def categories(self, name: str, known: Collection[str] = ()) -> Column:
        """Spellings of one value become the `known` one, or else the commonest."""
        texts, codes = self._cells[name]
        fold = str if self.dialect.match_case else _folded
        spelling = {fold(text): text for text in known}
        spelled: list[str | None] = [None] * len(texts)
        for at in np.argsort(-np.bincount(codes), kind="stable"):
            if texts[at] in known:
                spelled[at] = texts[at]
            elif texts[at].casefold() not in self._missing:
                spelled[at] = spelling.setdefault(fold(texts[at]), texts[at])
        merged = [
            pair for pair in zip(texts, spelled, strict=True) if pair[1] not in (None, pair[0])
        ]
        if merged and not known:
            old, new = map(reprlib.repr, merged[0])
            _warn(f"in {name}, {old} is read as {new}; --match-case keeps them apart")
        places, categories = pd.factorize(np.array(spelled, object), sort=True)
        return Column(np.where(places < 0, np.nan, places)[codes], tuple(categories))

    def _is_numeric(self, cells: Cells) -> bool:
        filled = [text for text in cells.texts[:_GLANCE] if text.casefold() not in self._blank]
        return 2 * sum(map(_is_number, filled)) > len(filled)

    def _shows_comma(self, cells: Cells) -> bool:
        """Has the column a comma that can only be a decimal mark?"""
        plain = (text.translate(_TYPESET) for text in cells.texts if "," in text)
        sure = (_DECIMAL_COMMA.fullmatch(t) and not _EITHER_WAY.fullmatch(t) for t in plain)
        return self._is_numeric(cells) and any(sure)

    def _number(self, text: str) -> float:
        if text.casefold() in self._blank:
            return np.nan
        mark, other = ",." if self._mark == "," else ".,"
        plain = text.translate(_TYPESET)
        if other in plain and _is_number(plain):
            if not re.fullmatch(rf"[-+]?[1-9]\d?\d?([{other}]\d\d\d)+([{mark}]\d*)?", plain):
                raise InputError(f"does not go with the decimal mark '{mark}'; see --decimal")
            if _EITHER_WAY.fullmatch(plain) and not self.dialect.decimal:
                raise InputError("may have decimals or thousands; give --decimal , or --decimal .")
            plain = plain.replace(other, "")
        try:
            return float(plain.replace(",", "."))
        except ValueError:
            raise InputError("is not a number; correct it, or see --missing and --ignore") from None

    def _check_header(self, names: list[str], columns: list[Cells], line: int) -> None:
        if 2 * sum(map(bool, names)) < sum(any(column.texts) for column in columns):
            raise InputError(f"line {line} looks like a title; give the header's with --header-row")
        like_data = 0
        for name, cells in zip(names, columns, strict=True):
            if not self._is_numeric(cells):
                like_data += name in cells.texts
            elif _is_number(name):  # unless it is far longer than the readings: a sensor's number
                digits = map(_whole_digits, filter(_is_number, cells.texts[:_GLANCE]))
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
    """The same for spellings that differ in case or spaces, and for 1 and 1.0."""
    plain = " ".join(text.casefold().split())
    return re.sub(r"^(-?\d+)[.,]00?$", r"\1", plain)


def _is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text.translate(_TYPESET)))


def _whole_digits(number: str) -> int:
    return len(re.split(r"\D", number.lstrip("-+−"))[0])


def _plain_numbers(texts: list[str]) -> Floats:
    """NaN for each text that is not simply a number with a decimal point."""
    return np.array(pd.to_numeric(np.array(texts, object), errors="coerce"), float)
