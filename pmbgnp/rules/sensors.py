"""A sheet of sensors by time."""

import reprlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pmbgnp.common.errors import InputError
from pmbgnp.evolution.rules.conditions import Column, Columns
from pmbgnp.evolution.rules.series import LEVELS, MEDIAN_ROWS
from pmbgnp.rules.models import SeriesModel, columns_named
from pmbgnp.rules.reading import Sheet, listed
from pmbgnp.rules.times import Timeline, read_timeline, time_columns


class SensorSheet(NamedTuple):
    table: Columns  # in the order of time, with gaps filled by missing readings
    timeline: Timeline
    not_sensors: list[str]  # the columns that tell the time or are empty


def sensors_to_mine(sheet: Sheet, ignore: Sequence[str], reach: int) -> SensorSheet:
    """Read every column of readings, for rules that look `reach` rows back."""
    names = sheet.names_except(ignore)
    others = time_columns(sheet, names)
    timeline = read_timeline(sheet, others, reach + MEDIAN_ROWS)
    table = {
        name: timeline.spread(_readings(sheet, name, sheet.is_numeric(name)))
        for name in names
        if name not in others
    }
    others += _empty(table)
    if len(others) == len(names):
        raise InputError("has no column of sensor readings")
    return SensorSheet({key: table[key] for key in table if key not in others}, timeline, others)


def sensors_for(model: SeriesModel, sheet: Sheet, ignore: Sequence[str]) -> Columns:
    """Read a model's sensors."""
    there = columns_named(sheet, (sensor.name for sensor in model.sensors))
    times = time_columns(sheet, sheet.names_except([*ignore, *there.values()]))
    timeline = read_timeline(sheet, times, model.reach, model.interval)
    table = {
        sensor.name: timeline.spread(_readings(sheet, there[sensor.name], sensor.cuts is not None))
        for sensor in model.sensors
    }
    if empty := _empty(table):
        raise InputError(f"has no readings for sensors that the model needs: {listed(empty)}")
    return table


def _empty(table: Columns) -> list[str]:
    return [name for name in table if np.isnan(table[name].values).all()]


def _readings(sheet: Sheet, name: str, numeric: bool) -> Column:
    if numeric:
        return sheet.numbers(name)
    column = sheet.categories(name, LEVELS)
    found = column.categories or ()
    if unknown := [text for text in found if text not in LEVELS]:
        raise InputError(
            f"{name}: {reprlib.repr(unknown[0])} is not Low, Mid or High, and the column is not "
            "read as numbers; see --missing and --ignore"
        )
    places = np.array([*map(LEVELS.index, found), np.nan])
    return Column(places[np.nan_to_num(column.values, nan=-1).astype(int)], LEVELS)
