"""The time stamps of a sheet of sensors: which columns hold them, and where they put each row.

A column tells the time if it holds dates or clock times, has a name such as `time` or `step`, or
comes first and counts the rows. Without one, rows are taken as oldest first and evenly spaced. Rows
without a time are refused, as are times that repeat, are uneven by over a quarter of the spacing,
or lie closer than the model's.
"""

import re
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pmbgnp.common.errors import InputError
from pmbgnp.evolution.programs.graphs import Floats, Ints
from pmbgnp.evolution.rules.conditions import Column
from pmbgnp.rules.dates import is_date, read_dates
from pmbgnp.rules.reading import Sheet

_DAY = 86_400  # seconds
_TIME_NAME = re.compile(
    r"(?i)(date|(date.?)?time(.?(stamp|step|s|utc))?|t|step|index|row|epoch"
    r"|year|month|day|weekday|hour|minute)( ?[(\[].*)?"
)
_CLOCK = re.compile(r"(?i)\d\d?:\d\d(:[\d.]+)? ?([ap]m)?")
_JITTER = 0.25  # of a step, by which a stamp may be early or late
_ADVICE = "--ignore the columns of times to take the rows as they stand"


class Timeline(NamedTuple):
    """Where a sheet's rows lie among evenly spaced times."""

    places: Ints  # of each row
    interval: float | None = None  # seconds from one place to the next, if the stamps tell

    def spread(self, column: Column) -> Column:
        """Put a column in the order of time, with missing readings in the gaps."""
        values = np.full(self.places.max() + 1, np.nan)
        values[self.places] = column.values
        return column._replace(values=values)


def time_columns(sheet: Sheet, names: Sequence[str]) -> list[str]:
    """Find the columns that tell the time: by name, by dates or clock times, or as a counter.

    Only a first column that counts up is taken for a counter.
    """
    return [
        name
        for name in names
        if _TIME_NAME.fullmatch(name)
        or sheet.mostly(name, is_date)
        or sheet.mostly(name, _CLOCK.fullmatch)
        or (name == sheet.names[0] and _is_counter(sheet.texts(name)))
    ]


def _is_counter(texts: list[str]) -> bool:
    steps = pd.to_numeric(pd.Series(texts), errors="coerce").diff().round(9)
    return len(steps) > 11 and bool(steps[steps != 0].value_counts().max() > 0.7 * len(steps))


def read_timeline(
    sheet: Sheet, names: Sequence[str], reach: int, interval: float | None = None
) -> Timeline:
    """Place the rows by the time columns `names`. A gap is cut to the `reach` of the rules.

    `interval` is the seconds between rows, where a model has settled that.
    """
    name, times, in_seconds = _times(sheet, names)
    if not name or len(times) < 2:
        if names and not name:
            warnings.warn(f"{names[0]} is not read as times, so rows stay in order", stacklevel=1)
        return Timeline(np.arange(len(times)))

    def refusal(row: int, fault: str) -> InputError:
        stamp = sheet.texts(name)[row][:40]
        return InputError(f"line {sheet.lines[row]}, {name}: {stamp!r} {fault}; or {_ADVICE}")

    if np.isnan(times).any():
        raise refusal(int(np.isnan(times).argmax()), "is not a time; delete the row")
    if (repeats := pd.Series(times).duplicated()).any():
        _refuse_long_format(sheet, names, times)
        raise refusal(repeats.argmax(), "is a repeated time; keep one row for each")
    order = np.argsort(times)
    waits = np.diff(times[order])
    step = (in_seconds and interval) or float(np.quantile(waits, 0.1, method="lower"))
    steps = np.maximum(np.rint(waits / step), 1)
    if (uneven := (np.abs(waits / step - steps) > _JITTER) & (steps < 4)).any():
        every = f"{step:g}{' seconds' * in_seconds}"
        raise refusal(order[uneven.argmax() + 1], f"breaks the spacing of {every}; resample")
    places = np.zeros(len(times), np.int64)
    places[order[1:]] = np.minimum(steps, reach + 1).cumsum()
    return Timeline(places, step if in_seconds else None)


def _refuse_long_format(sheet: Sheet, time_names: Sequence[str], times: Floats) -> None:
    """Refuse a sheet in which a column of a few names tells apart the rows of each time."""
    most = 2 * len(times) / len(set(times))
    for name in (name for name in sheet.names if name not in time_names):
        ids = sheet.texts(name)
        if len(set(ids)) <= most and len(set(zip(times, ids, strict=True))) > 1.5 * len(set(times)):
            raise InputError(
                f"is in long format, with a row for each time and {name}; pivot it to a row "
                "for each time and a column for each sensor"
            )


def _times(sheet: Sheet, names: Sequence[str]) -> tuple[str, Floats, bool]:
    """Give the column that tells the time best, each row's time, and whether that is in seconds."""
    clock = next((name for name in names if sheet.mostly(name, _CLOCK.fullmatch)), "")
    hour = next((name for name in names if name.lower() == "hour" and sheet.is_numeric(name)), "")
    dated = [name for name in names if sheet.mostly(name, is_date)]
    numbered = [name for name in names if sheet.is_numeric(name)]
    name = max(dated or numbered, key=lambda each: len(set(sheet.texts(each))), default="")
    of_day = np.zeros(len(sheet.lines))
    if clock:
        stamps = [f"1970-01-01 {text}" for text in sheet.texts(clock)]
        of_day = read_dates(stamps, None)
        of_day[[stamp.startswith("24:00", 11) for stamp in stamps]] = 1
    elif hour and dated:
        of_day = sheet.numbers(hour).values / 24
    if dated:
        one_day = len({text.split(" ")[0] for text in sheet.texts(name)}) == 1
        days = sheet.dates(name, "day-first" if one_day and "/" in sheet.texts(name)[0] else None)
        whole = not np.nansum(days.values % 1)
        return name, np.round((days.values + whole * of_day) * _DAY, 3), True
    if clock:  # a clock that goes back has passed midnight
        waits = np.diff(np.round(of_day * _DAY, 3))
        way = -1 if (waits < 0).sum() > (waits > 0).sum() else 1
        return clock, way * np.append(0, np.cumsum(way * waits % _DAY)), True
    return name, sheet.numbers(name).values if name else of_day, False
