"""Time-related rules (thesis 2.5.1): predicting sensors' levels some rows ahead."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from pmbgnp.common.errors import InputError, one_line
from pmbgnp.evolution.programs.graphs import Floats, Ints
from pmbgnp.evolution.rules.conditions import Column, Columns
from pmbgnp.evolution.rules.ruleset import RuleSet

LEVELS = ("Low", "Mid", "High")
MEDIAN_ROWS = 5  # of the baseline `median_of_five`
Cuts = tuple[float, float]  # Mid begins at the first, and High at the second


class SensorRules(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    cuts: Cuts | None  # None if its column holds the levels themselves
    ahead: tuple[RuleSet, ...]  # for 1, 2, ... rows ahead

    def __post_init__(self) -> None:
        for steps, vote in enumerate(self.ahead, 1):
            if vote.classes != LEVELS or any(each.delay < steps for each in vote.conditions):
                raise ValueError("rules must predict Low, Mid or High from earlier rows")


class HeldOutScore(Struct, frozen=True):
    """Shares right, of the cells whose level is known both then and now."""

    steps: int
    accuracy: float
    same_as_now: float
    median_of_five: float | None = None  # version 1 did not measure it


class Forecast(NamedTuple):
    sensor: str
    steps: int
    prediction: str
    same_as_now: str  # empty if the last reading is missing
    probability: float
    rules: str  # the leading ones


def forecasts(sensor: SensorRules, table: Columns) -> Iterator[Forecast]:
    """Predict a sensor's levels in the rows that would follow the table's last."""
    known = levels(table[sensor.name], sensor.cuts)
    now = "" if np.isnan(known[-1]) else LEVELS[int(known[-1])]
    for steps, vote in enumerate(sensor.ahead, 1):
        time = len(known) - 1 + steps
        if lacking := max(0, max((each.delay for each in vote.conditions), default=0) - time):
            raise InputError(f"has too few rows: the rules look {lacking} further back")
        ((level, chance, reasons),) = vote.explain(table, range(time, time + 1))
        rules = " | ".join(one_line(vote.rules[place]) for place in reasons[:3])
        yield Forecast(sensor.name, steps, level, now, round(chance, 4), rules)


def levels(column: Column, cuts: Cuts | None) -> Floats:
    """Give each reading's level: 0, 1 or 2, and NaN where it is missing."""
    if cuts is None:
        return column.values
    return np.where(np.isnan(column.values), np.nan, np.digitize(column.values, cuts))


def confusion(sensor: SensorRules, table: Columns, times: range) -> Ints:
    """Count the cells by [steps - 1, true level, predicted level, level now, median level]."""
    truth = levels(table[sensor.name], sensor.cuts)
    counts = np.zeros((len(sensor.ahead), 3, 3, 3, 3), np.int64)
    medians = _recent_medians(truth)
    for steps, rules in enumerate(sensor.ahead, 1):
        predicted = rules.probabilities(table, times).argmax(axis=1)
        now = np.array(times) - steps
        cells = np.array([truth[times], predicted, truth[now], medians[now]])
        np.add.at(counts[steps - 1], tuple(cells[:, ~np.isnan(cells).any(axis=0)].astype(int)), 1)
    return counts


def _recent_medians(levels: Floats) -> Floats:
    """Give each row the median of the known levels in it and just before; of two, the lower."""
    padded = np.append(np.full(MEDIAN_ROWS - 1, np.nan), levels)
    windows = np.sort(np.lib.stride_tricks.sliding_window_view(padded, MEDIAN_ROWS))
    medians: Floats = windows[np.arange(len(levels)), ((windows >= 0).sum(axis=1) - 1) // 2]
    return medians


def scores(counts: Any) -> tuple[HeldOutScore, ...]:
    """Turn the counts of `confusion` into a score for each number of steps."""
    right = [np.einsum(f"{axes}->s", counts) for axes in ("sttnm", "stptm", "stpnt")]
    shares = np.transpose(right / np.maximum(counts.sum(axis=(1, 2, 3, 4)), 1)).tolist()
    return tuple(HeldOutScore(steps, *each) for steps, each in enumerate(shares, 1))
