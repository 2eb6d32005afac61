"""Dates as people write them. Pandas reads them, once the order of day and month is settled."""

import re
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pmbgnp.common.errors import InputError
from pmbgnp.evolution.programs.graphs import Floats

ORDERS = ("day-first", "month-first")
_PART = r"([012]?\d|3[01])"  # a day or a month
_VERSION = r"\d\.\d\d?\.\d\d\b"  # 1.2.10 is no date
_YEAR_LAST = re.compile(rf"(?!{_VERSION}){_PART}([-/.]) ?{_PART}\2 ?(\d{{4}}|\d\d)([ T,].*|)")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLEAR = re.compile(
    r"(?i)[12]\d{3}([-/.])\d\d?\1\d\d?(?!\d).*|(19|20)\d\d-[01]\d"
    rf"|([a-z]+,? )?(\d\d?[-. ]*{_MONTH}[-, ]+\d\d|{_MONTH} (\d\d?\w*,? )?\d{{4}}).*"
)


def is_date(text: str) -> bool:
    return bool(_YEAR_LAST.fullmatch(text) or _CLEAR.fullmatch(text))


def days_of(moments: Any) -> Floats:
    """Give the days since 1970 of datetimes, or of texts without a doubtful month. Else NaN."""
    stamps = pd.to_datetime(pd.Series(moments), format="mixed", errors="coerce", utc=True)
    return np.array((stamps - pd.Timestamp(0, tz="UTC").as_unit("s")) / pd.Timedelta(days=1), float)


def read_dates(texts: Sequence[str], order: str | None) -> Floats:
    """Give each text's days since 1970, and NaN where it is not a date."""
    matches = list(map(_YEAR_LAST.fullmatch, texts))
    day, month = (1, 3) if (order or _order(list(filter(None, matches)))) == ORDERS[0] else (3, 1)

    def month_first(text: str, found: re.Match[str] | None) -> str | None:
        if not found:
            return text if _CLEAR.fullmatch(text) else None
        is_possible = int(found[month]) <= 12
        return f"{found[month]}/{found[day]}/{found[4]}{found[5]}" if is_possible else None

    return days_of(list(map(month_first, texts, matches)))


def _order(dates: list[re.Match[str]]) -> str:
    """Find the order from a day after the 12th, or from dots, which follow the day."""
    for order, place in zip(ORDERS, (1, 3), strict=True):
        if any(int(date[place]) > 12 for date in dates):
            return order
    if doubtful := next((date for date in dates if int(date[1]) != int(date[3])), None):
        doubt = f"day and month are ambiguous in {doubtful[0][:30]!r}"
        if doubtful[2] != ".":
            raise InputError(f"{doubt}; give --dates day-first or --dates month-first")
        warnings.warn(f"{doubt}; the day is taken to come first, see --dates", stacklevel=1)
    return ORDERS[0]
