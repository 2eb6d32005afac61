"""The conditions that rules can put on a table's columns, and the rows in which they hold."""

import operator
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from msgspec import Meta, Struct

from pmbgnp.evolution.programs.graphs import Floats, Ints, Mask
from pmbgnp.evolution.rules.bitsets import Bits, Items, chi_squared, pack

_MOST_PARTS = 24  # into which quantiles cut a numeric column
_CUT_ROWS = 20_000  # about as many rows decide where the cuts lie
_CODES = 12  # a column with no more whole numbers than this may hold codes for categories
_CATEGORIES = 100  # the commonest of a column get conditions
_TESTS = {"<": operator.lt, ">=": operator.ge, "=": operator.eq, "!=": operator.ne}


class Column(NamedTuple):
    values: Floats  # NaN where missing
    categories: tuple[str, ...] | None = None  # if given, the values are places in it
    is_date: bool = False  # then the values are days since 1970

    def take(self, rows: Ints | Mask | slice) -> "Column":
        return self._replace(values=self.values[rows])


Columns = Mapping[str, Column]


class Condition(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    column: str
    test: Literal["<", ">=", "=", "!=", "missing"]
    value: float | str | None = None
    delay: Annotated[int, Meta(ge=0, le=1000)] = 0  # rows before the one that is predicted
    is_date: bool = False  # then the value is days since 1970

    def __post_init__(self) -> None:
        kinds = {"missing": type(None), "<": float, ">=": float}.get(self.test, float | str)
        if not isinstance(self.value, kinds):
            raise ValueError(f"the value does not suit the test '{self.test}'")
        if self.is_date and not (isinstance(self.value, float) and -7e5 < self.value < 29e5):
            raise ValueError("the value is not a date")

    @property
    def is_numeric(self) -> bool:
        return isinstance(self.value, float)

    def holds(self, column: Column) -> Mask:
        """Tell where the condition holds. A missing cell meets none but `is missing`."""
        if self.test == "missing":
            return np.isnan(column.values)
        value: Any = self.value
        if column.categories is not None:
            value = column.categories.index(value) if value in column.categories else -1
        truth: Mask = _TESTS[self.test](column.values, value)
        return truth & ~np.isnan(column.values) if self.test == "!=" else truth

    def __str__(self) -> str:
        if self.test == "missing":
            return f"{self.column} is missing"
        value = self.value if isinstance(self.value, str) else f"{self.value:.15g}"
        if self.is_date and isinstance(self.value, float):
            moment = datetime(1970, 1, 1) + timedelta(seconds=round(self.value * 86_400))
            value = str(moment).removesuffix(" 00:00:00")
        return f"{self.column} {self.test} {value}"


Family = list[Condition]  # conditions that differ only in their cut


def families_of(
    name: str, column: Column, labels: Ints, given_cuts: Sequence[float] = ()
) -> list[Family]:
    """List the conditions that rules may put on a column."""
    missing = np.isnan(column.values)
    families = [[Condition(name, "missing")]] if missing.any() else []
    if column.categories is not None:
        sizes = np.bincount(column.values[~missing].astype(int))
        common = np.argsort(-sizes, kind="stable")[: min(_CATEGORIES, np.count_nonzero(sizes > 1))]
        values = sorted(column.categories[code] for code in common)
        return families + _equalities(name, values, values if np.count_nonzero(sizes) > 2 else [])
    distinct, places, labels = _ranked(column.values, labels)
    if len(distinct) <= _CODES and not (distinct % 1).any() and not column.is_date:
        codes = distinct.tolist()
        families += _equalities(name, codes, codes[1:-1])
        below, above = codes[2:], codes[1:-1]  # the other cuts would repeat an equality
    else:
        slack = len(distinct) // 300  # buys rounder numbers
        below = above = [round_cut(distinct, gap, slack) for gap in _gaps_to_cut(places, labels)]
    sides: dict[Any, list[float]] = {"<": below, ">=": above}
    return [
        *families,
        *(
            [Condition(name, test, cut, 0, column.is_date) for cut in sorted({*cuts, *given_cuts})]
            for test, cuts in sides.items()
        ),
    ]


def _equalities(name: str, equal: Sequence[Any], unequal: Sequence[Any]) -> list[Family]:
    families = [[Condition(name, "=", value)] for value in equal]
    return families + [[Condition(name, "!=", value)] for value in unequal]


def best_cut(values: Floats, labels: Ints) -> list[float]:
    """Give the cut that parts the classes best, or none if all values are equal."""
    distinct, places, labels = _ranked(values, labels)
    return [round_cut(distinct, gap) for gap in _gaps_to_cut(places, labels)[:1]]


def _ranked(values: Floats, labels: Ints) -> tuple[Floats, Ints, Ints]:
    """Give the distinct values, and the ranks and labels of the rows that decide the cuts."""
    rows = np.flatnonzero(~np.isnan(values))
    if len(rows) > _CUT_ROWS:
        rows = np.random.default_rng(0).choice(rows, _CUT_ROWS)
    distinct, places = np.unique(values[rows], return_inverse=True)
    return distinct, places, labels[rows]


def _gaps_to_cut(places: Ints, labels: Ints) -> list[int]:
    """Choose the gaps to cut: the best one, then quantiles in which all classes weigh the same.

    Gap i lies between the distinct values i and i + 1.
    """
    below = np.bincount(places).cumsum()
    if len(below) < 2:
        return []
    shares, strength = [], np.zeros(len(below))
    for label in np.flatnonzero(np.bincount(labels)):
        hits = np.bincount(places[labels == label], minlength=len(below)).cumsum()
        shares.append(hits / hits[-1])
        for side in (hits, below - hits):
            strength += chi_squared(below, side, side[-1], below[-1])
    parts = int(np.clip(np.sqrt(len(places)) / 2.5, 4, _MOST_PARTS))
    quantiles = np.searchsorted(np.mean(shares, axis=0), np.arange(1, parts) / parts)
    return [min(int(gap), len(below) - 2) for gap in (strength.argmax(), *quantiles)]


def round_cut(distinct: Floats, gap: int, slack: int = 0) -> float:
    """Give a number of few digits that lies in the gap, or within `slack` values of it."""
    low, high = np.take(distinct, [gap - slack, gap + 1 + slack], mode="clip").tolist()
    if high == low + 1:
        return float(high)
    roundings = (float(f"{low / 2 + high / 2:.{digits}e}") for digits in range(14))
    return next((cut for cut in roundings if low < cut <= high), float(high))


def bits_of(conditions: Sequence[Condition], table: Columns, rows: Ints | range) -> Bits:
    """Give the rows of the item ALWAYS, then those in which each condition holds."""
    bits = np.repeat(pack(np.ones((1, len(rows)), bool)), 1 + len(conditions), axis=0)
    for item, condition in enumerate(conditions, 1):
        delay = condition.delay
        then = (
            slice(rows.start - delay, rows.stop - delay)
            if isinstance(rows, range)
            else rows - delay
        )
        bits[item] = pack(condition.holds(table[condition.column].take(then)))
    return bits


def items_of(
    blocks: list[list[Family]], table: Columns, rows: Ints | range
) -> tuple[list[Condition], Items]:
    """Make the items from a block of families for each delay. Item i is condition i - 1."""
    families = [family for block in blocks for family in block]
    conditions = [condition for family in families for condition in family]
    numbers = np.repeat(np.arange(len(families) + 1), [1, *map(len, families)])
    return conditions, Items(bits_of(conditions, table, rows), numbers, len(blocks))
