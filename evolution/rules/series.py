"""Time-related rules (thesis 2.5.1): predicting sensors' levels some rows ahead."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct, structs

from controllers.gnp_controller.runtime.documents import InputError, one_line
from evolution.graphs import Floats, Ints
from evolution.rules.bitsets import ALWAYS
from evolution.rules.conditions import Column, Condition, Family, Table, families_of, items_of
from evolution.rules.mining import Miner
from evolution.rules.ruleset import RuleSet, describe
from evolution.rules.settings import SeriesSettings

LEVELS = ("Low", "Mid", "High")
_FEWEST_ROWS = 10
Cuts = tuple[float, float]  # Mid begins at the first, and High at the second


class Sensor(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    cuts: Cuts | None  # None if its column holds the levels themselves
    ahead: tuple[RuleSet, ...]  # for 1, 2, ... rows ahead

    def __post_init__(self) -> None:
        for steps, vote in enumerate(self.ahead, 1):
            if vote.classes != LEVELS or any(each.delay < steps for each in vote.conditions):
                raise ValueError("rules must predict Low, Mid or High from earlier rows")


class Score(Struct, frozen=True):
    """Shares right, of the cells whose level is known both then and now."""

    steps: int
    accuracy: float
    same_as_now: float


class Forecast(NamedTuple):
    sensor: str
    steps: int
    prediction: str
    same_as_now: str  # empty if the last reading is missing
    probability: float
    rules: str  # the leading ones


def fit(
    table: Table,
    cuts: Cuts | None,
    rows: int,
    settings: SeriesSettings,
    seed: int,
    on_sensor: Callable[[], None] = lambda: None,
) -> tuple[tuple[Sensor, ...], list[int]]:
    """From the first `rows` alone. Also gives the number of rules pooled in each generation."""
    needed = settings.steps + settings.history + _FEWEST_ROWS
    if rows < needed:
        raise InputError(f"has {rows} rows to mine from, and needs {needed}")
    sensor_cuts = {
        name: None if column.categories else cuts or _terciles(column.values[:rows])
        for name, column in table.items()
    }
    miner, rng = (
        SeriesMiner(table, sensor_cuts, np.arange(rows), settings),
        np.random.default_rng(seed),
    )
    sensors, found = [], []
    for name in table:
        sensor, its_found = miner.sensor(name, rng)
        sensors.append(sensor)
        found += its_found
        on_sensor()
    return tuple(sensors), found


def forecasts(sensor: Sensor, table: Table) -> Iterator[Forecast]:
    """For the rows that would follow the table's last."""
    known = levels(table[sensor.name], sensor.cuts)
    now = "" if np.isnan(known[-1]) else LEVELS[int(known[-1])]
    for steps, vote in enumerate(sensor.ahead, 1):
        time = len(known) - 1 + steps
        if lacking := max(0, max((each.delay for each in vote.conditions), default=0) - time):
            raise InputError(f"has too few rows: the rules look {lacking} further back")
        ((level, chance, reasons),) = vote.explain(table, range(time, time + 1))
        rules = " | ".join(one_line(vote.rules[place]) for place in reasons[:3])
        yield Forecast(sensor.name, steps, level, now, round(chance, 4), rules)


def _terciles(values: Floats) -> Cuts:
    """Where many readings are equal, such as zeros, the lowest stays Low."""
    known = values[~np.isnan(values)]
    if not len(known):
        return 0.0, 0.0
    second = known[known > known.min()].min(initial=known.max())
    low, high = np.maximum(np.quantile(known, [1 / 3, 2 / 3]), second)
    return float(f"{low:.12g}"), float(f"{high:.12g}")


def levels(column: Column, cuts: Cuts | None) -> Floats:
    """0, 1 or 2, and NaN where missing."""
    if cuts is None:
        return column.values
    return np.where(np.isnan(column.values), np.nan, np.digitize(column.values, cuts))


class SeriesMiner:
    """Learns from the given times. The rows before them serve only as their past."""

    def __init__(
        self, table: Table, cuts: dict[str, Cuts | None], times: Ints, settings: SeriesSettings
    ) -> None:
        self.table, self.cuts, self.settings = table, cuts, settings
        self.all_delays = range(1, settings.steps + settings.history)
        self.times = times[times >= self.all_delays[-1]]
        self._names = list(table)
        self._levels = np.array([levels(table[name], cuts[name]) for name in table])
        past = np.nan_to_num(self._levels[:, self.times - 1], nan=1)
        past -= past.mean(axis=1, keepdims=True)
        self._past = past / np.maximum(np.linalg.norm(past, axis=1, keepdims=True), 1e-9)

    def sensor(self, name: str, rng: np.random.Generator) -> tuple[Sensor, list[int]]:
        """With the number of rules pooled in each generation."""
        settings, found, ahead = self.settings, [], []
        if settings.vote == "match":
            conditions, miner = self.miner(name, self.all_delays, rng)
            votes = matched(miner, conditions, settings.steps)
            return Sensor(name, self.cuts[name], votes), miner.found
        for steps in range(1, settings.steps + 1):
            conditions, miner = self.miner(name, range(steps, steps + settings.history), rng)
            miner.expected = _persistence(
                name, self.cuts[name], conditions, settings.max_conditions
            )
            ahead.append(describe(miner.mine(), miner, conditions, LEVELS))
            found += miner.found
        return Sensor(name, self.cuts[name], tuple(ahead)), found

    def miner(
        self, name: str, delays: range, rng: np.random.Generator
    ) -> tuple[list[Condition], Miner]:
        index = self._names.index(name)
        times = self.times[~np.isnan(self._levels[index, self.times])]
        labels = self._levels[index, times].astype(np.int64)
        families = list(self._families(index, times - delays[0], labels))
        blocks = [
            [[structs.replace(each, delay=delay) for each in family] for family in families]
            for delay in delays
        ]
        conditions, items = items_of(blocks, self.table, times)
        return conditions, Miner(items, labels, len(LEVELS), self.settings, rng)

    def _families(self, index: int, times: Ints, labels: Ints) -> Iterator[Family]:
        """The conditions on a sensor, and on those whose levels go most with its own."""
        likeness = np.abs(self._past @ self._past[index])
        likeness[index] = np.inf
        for other in np.argsort(-likeness, kind="stable")[: self.settings.neighbours]:
            name = self._names[other]
            if self.settings.vote == "match" and self.cuts[name] is None:
                yield from ([Condition(name, "=", level)] for level in LEVELS)  # Table 2.2
            else:
                column = self.table[name].take(times)
                yield from families_of(name, column, labels, self.cuts[name] or ())


def matched(miner: Miner, conditions: list[Condition], most_steps: int) -> tuple[RuleSet, ...]:
    """L-step prediction from one pool: by its rules whose span is L or more (thesis 2.5.6)."""
    rules, classes = miner.pool()
    spans = np.array([np.inf, *(condition.delay for condition in conditions)])[rules].min(axis=1)
    usable = (spans >= steps for steps in range(1, most_steps + 1))
    votes = (miner.match(rules[each], classes[each]) for each in usable)
    return tuple(describe(vote, miner, conditions, LEVELS) for vote in votes)


def _persistence(
    name: str, cuts: Cuts | None, conditions: list[Condition], size: int
) -> list[Ints]:
    """For each level and delay, the rule that a sensor keeps its level."""
    own = {each: item for item, each in enumerate(conditions, 1) if each.column == name}
    tests: list[list[Any]] = [[("=", level)] for level in LEVELS]
    if cuts:
        tests = [[("<", cuts[0])], [(">=", cuts[0]), ("<", cuts[1])], [(">=", cuts[1])]]
    delays, expected = sorted({each.delay for each in own}), []
    for level in tests:
        rules = [
            [own.get(Condition(name, test, value, delay), ALWAYS) for test, value in level]
            for delay in delays
        ]
        padded = [sorted(rule + [ALWAYS] * (size - len(rule))) for rule in rules if all(rule)]
        expected.append(
            np.array([rule for rule in padded if len(rule) == size], int).reshape(-1, size)
        )
    return expected


def confusion(sensor: Sensor, table: Table, times: range) -> Ints:
    """Counts of [steps - 1, true level, predicted level, level now] at these times."""
    truth = levels(table[sensor.name], sensor.cuts)
    counts = np.zeros((len(sensor.ahead), 3, 3, 3), np.int64)
    for steps, rules in enumerate(sensor.ahead, 1):
        predicted = rules.probabilities(table, times).argmax(axis=1)
        cells = np.array([truth[times], predicted, truth[np.array(times) - steps]])
        np.add.at(counts[steps - 1], tuple(cells[:, ~np.isnan(cells).any(axis=0)].astype(int)), 1)
    return counts


def scores(counts: Any) -> tuple[Score, ...]:
    right, same = np.einsum("sttn->s", counts), np.einsum("stpt->s", counts)
    cells = np.maximum(counts.sum(axis=(1, 2, 3)), 1)
    shares = zip((right / cells).tolist(), (same / cells).tolist(), strict=True)
    return tuple(Score(steps, *pair) for steps, pair in enumerate(shares, 1))
