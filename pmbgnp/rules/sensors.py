"""A sheet of sensors by time."""

import re
import reprlib
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pmbgnp.common.errors import InputError
from pmbgnp.evolution.rules.conditions import Column
from pmbgnp.evolution.rules.series import LEVELS
from pmbgnp.rules.reading import Sheet

_TIME_NAME = re.compile(r"(?i)(date|time|datetime|date.time|timestamp|t|step|index|row)(\W.*)?")
_CLOCK = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}\b.*|\d\d?:\d\d.*")


def sensor_table(sheet: Sheet, ignore: Sequence[str]) -> tuple[dict[str, Column], list[str]]:
    """The sensors, and the names of the columns that tell the time or are empty."""
    ignored = {sheet.named(name, "--ignore") for name in ignore}
    names = [name for name in sheet.names if name not in ignored]
    others = time_columns(sheet, names)
    table = {
        name: sensor_column(sheet, name, sheet.is_numeric(name))
        for name in names
        if name not in others
    }
    others += [name for name in table if np.isnan(table[name].values).all()]
    if len(others) == len(names):
        raise InputError("has no column of sensor readings")
    return {name: table[name] for name in table if name not in others}, others


def sensor_column(sheet: Sheet, name: str, numeric: bool) -> Column:
    if numeric:
        return sheet.numbers(name)
    values, found = sheet.categories(name, LEVELS)
    if strange := [text for text in found or () if text not in LEVELS]:
        raise InputError(
            f"{name}: {reprlib.repr(strange[0])} is not Low, Mid or High, and the column is not "
            "read as numbers; see --missing and --ignore"
        )
    places = np.array([*map(LEVELS.index, found or ()), np.nan])
    return Column(places[np.nan_to_num(values, nan=-1).astype(int)], LEVELS)


def time_columns(sheet: Sheet, names: Sequence[str]) -> list[str]:
    """Known by a name, by dates or clock times, or as a first column that counts the rows."""
    found = []
    for name in names:
        texts = pd.Series(sheet.texts(name, 1 if name != names[0] else None))
        steps = np.diff(pd.to_numeric(texts, errors="coerce"))
        counts = len(steps) > 10 and steps[0] != 0 and (steps == steps[0]).all()
        if counts or _TIME_NAME.fullmatch(name) or _CLOCK.fullmatch(texts[0]):
            found.append(name)
    if found:
        _check_order(sheet, found[0])
    return found


def _check_order(sheet: Sheet, name: str) -> None:
    """Rows must run forwards. Only numbers and ISO dates can be judged without guessing."""
    texts = pd.Series(sheet.texts(name))
    if sheet.is_numeric(name):
        times = pd.to_numeric(texts, errors="coerce")
    else:
        times = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True)
    if (times < times.shift()).mean() > 0.25:  # a clock may go back now and then
        raise InputError(f"{name} does not run forwards; sort the rows with the oldest first")
