"""Mining time-related rules (thesis 2.5.1) from a table of sensors by time."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from msgspec import structs

from pmbgnp.common.errors import InputError
from pmbgnp.evolution.programs.graphs import Floats, Ints
from pmbgnp.evolution.rules.bitsets import ALWAYS
from pmbgnp.evolution.rules.conditions import (
    Columns,
    Condition,
    Family,
    families_of,
    items_of,
    round_cut,
)
from pmbgnp.evolution.rules.mining import Miner
from pmbgnp.evolution.rules.ruleset import Rule, RuleSet, describe
from pmbgnp.evolution.rules.series import LEVELS, Cuts, SensorRules, levels
from pmbgnp.evolution.rules.settings import SeriesSettings

_FEWEST_ROWS = 10


def fit(
    table: Columns,
    cuts: Cuts | None,
    rows: int,
    settings: SeriesSettings,
    seed: int,
    on_sensor: Callable[[], None] = lambda: None,
) -> tuple[tuple[SensorRules, ...], list[int]]:
    """Mine each sensor from the first `rows`, and count the rules pooled in each generation."""
    needed = settings.steps + settings.history + _FEWEST_ROWS
    if rows < needed:
        raise InputError(f"has {rows} rows to mine from, and needs {needed}")
    sensor_cuts = {
        name: None if column.categories else cuts or _terciles(column.values[:rows])
        for name, column in table.items()
    }
    miner = SeriesMiner(table, sensor_cuts, np.arange(rows), settings)
    rng, sensors, found = np.random.default_rng(seed), [], []
    for name in table:
        sensor, its_found = miner.sensor(name, rng)
        sensors.append(sensor)
        found += its_found
        on_sensor()
    return tuple(sensors), found


def _terciles(values: Floats) -> Cuts:
    """Find the cuts into thirds. Where many readings are equal, as zeros are, the lowest is Low."""
    known = values[~np.isnan(values)]
    distinct = np.unique(known)
    if len(distinct) < 2:
        return (float(known.max(initial=0)) + 1,) * 2
    gaps = np.maximum(distinct.searchsorted(np.quantile(known, [1 / 3, 2 / 3])) - 1, 0)
    return round_cut(distinct, gaps[0]), round_cut(distinct, gaps[1])


class SeriesMiner:
    """Mines sensors' rules from the given times. The rows before them serve only as their past."""

    def __init__(
        self, table: Columns, cuts: dict[str, Cuts | None], times: Ints, settings: SeriesSettings
    ) -> None:
        self.table, self.cuts, self.settings = table, cuts, settings
        self.all_delays = range(1, settings.steps + settings.history)
        self.times = times[times >= self.all_delays[-1]]
        self._names = list(table)
        self._levels = np.array([levels(table[name], cuts[name]) for name in table])
        past = np.nan_to_num(self._levels[:, self.times - 1], nan=1)
        past -= past.mean(axis=1, keepdims=True)
        self._past = past / np.maximum(np.linalg.norm(past, axis=1, keepdims=True), 1e-9)

    def sensor(self, name: str, rng: np.random.Generator) -> tuple[SensorRules, list[int]]:
        """Mine one sensor's rules, and count those pooled in each generation."""
        settings, found, ahead = self.settings, [], []
        if settings.vote == "match":
            conditions, miner = self.miner(name, self.all_delays, rng)
            votes = matched(miner, conditions, settings.steps)
            return SensorRules(name, self.cuts[name], votes), miner.found
        for steps in range(1, settings.steps + 1):
            delays = range(steps, steps + settings.history)
            conditions, miner = self.miner(name, delays, rng)
            items = {condition: item for item, condition in enumerate(conditions, 1)}
            tests = [_level_tests(name, self.cuts[name], delay) for delay in delays]
            miner.expected = [  # that the sensor keeps its level
                _as_items(level, items, settings.max_conditions)
                for level in zip(*tests, strict=True)
            ]
            vote = describe(miner.mine(), miner, conditions, LEVELS)
            ahead.append(_with_unseen_levels(vote, tests[0], miner.labels))
            found += miner.found
        return SensorRules(name, self.cuts[name], tuple(ahead)), found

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
        """Yield the conditions on a sensor, and on those whose levels go most with its own."""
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
    """Make a vote for each L from one pool, of the rules that span L or more (thesis 2.5.6)."""
    rules, classes = miner.pool()
    spans = np.array([np.inf, *(condition.delay for condition in conditions)])[rules].min(axis=1)
    usable = (spans >= steps for steps in range(1, most_steps + 1))
    votes = (miner.match(rules[each], classes[each]) for each in usable)
    return tuple(describe(vote, miner, conditions, LEVELS) for vote in votes)


def _level_tests(name: str, cuts: Cuts | None, delay: int) -> list[tuple[Condition, ...]]:
    """Give for each level the conditions which say that the sensor had it."""
    if cuts is None:
        return [(Condition(name, "=", level, delay),) for level in LEVELS]
    below, above = ([Condition(name, test, cut, delay) for cut in cuts] for test in ("<", ">="))
    return [(below[0],), (above[0], below[1]), (above[1],)]


def _as_items(
    tests: Iterable[tuple[Condition, ...]], items: dict[Condition, int], size: int
) -> Ints:
    usable = [when for when in tests if len(when) <= size and all(each in items for each in when)]
    rules = [
        [ALWAYS] * (size - len(when)) + sorted(map(items.__getitem__, when)) for when in usable
    ]
    return np.array(rules, np.int64).reshape(-1, size)


def _with_unseen_levels(vote: RuleSet, tests: list[tuple[Condition, ...]], labels: Ints) -> RuleSet:
    """Add rules by which a level persists if it never occurred, so nothing is known of it."""
    decisive = round(max(vote.bias) + sum(rule.weight for rule in vote.rules) + 1.0, 3)
    unseen = [at for at in range(len(LEVELS)) if at not in labels]
    rules = (Rule(tests[at], LEVELS[at], decisive, 0.0, 0.0, 0.0) for at in unseen)
    return structs.replace(vote, rules=(*vote.rules, *rules))
