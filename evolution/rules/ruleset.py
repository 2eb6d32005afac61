"""Rules in the user's terms, and predicting with them."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct

from pmbgnp.common.errors import InputError
from pmbgnp.evolution.programs.graphs import Floats, Ints, Mask
from pmbgnp.evolution.rules.bitsets import ALWAYS, Bits, chi_squared, count, unpack
from pmbgnp.evolution.rules.conditions import Column, Columns, Condition, bits_of
from pmbgnp.evolution.rules.known_values import STAND_INS, KnownValues
from pmbgnp.evolution.rules.mining import MinedRules, Miner

_UNLIKELY = 1e-3  # the chance below which a column is not empty by accident


class Rule(Struct, frozen=True, forbid_unknown_fields=True):
    when: tuple[Condition, ...]
    then: str
    weight: float
    support: float
    confidence: float
    chi_squared: float

    def __str__(self) -> str:
        """Spell the rule out. Times count from its earliest condition, as in Eq. 2.8."""
        end = max(condition.delay for condition in self.when)
        parts = [f"{each} at t={end - each.delay}" if end else str(each) for each in self.when]
        return f"if {' and '.join(parts)} then {self.then}" + (f" at t={end}" if end else "")


class RuleSet(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    classes: tuple[str, ...]
    bias: tuple[float, ...]
    logistic: bool  # are the scores log odds, or matching degrees (Eq. 2.11)?
    rules: tuple[Rule, ...]  # the most influential first
    known: dict[str, KnownValues] = {}  # for the columns of a table whose values the rules test

    def __post_init__(self) -> None:
        if not 0 < len(set(self.classes)) == len(self.classes) == len(self.bias):
            raise ValueError("the classes must differ, and each needs a bias")
        if not all(rule.when and rule.then in self.classes for rule in self.rules):
            raise ValueError("each rule needs a condition and one of the classes")
        if not all(0 <= weight < 1e9 for weight in (*self.bias, *(r.weight for r in self.rules))):
            raise ValueError("weights and biases must be from 0 to 1e9")
        numeric = self.columns()
        if any(numeric[each.column] and isinstance(each.value, str) for each in self.conditions):
            raise ValueError("a column is tested both as numbers and as text")
        if any(numeric.get(key) != (it.categories is None) for key, it in self.known.items()):
            raise ValueError("the known values do not suit the rules")

    @property
    def conditions(self) -> list[Condition]:
        return list(dict.fromkeys(condition for rule in self.rules for condition in rule.when))

    def columns(self) -> dict[str, bool]:
        """Give the columns that the rules test, and whether each is tested as numbers."""
        conditions = self.conditions
        numeric = {each.column for each in conditions if each.is_numeric}
        return {each.column: each.column in numeric for each in conditions}

    def check_known(self, table: Columns) -> None:
        """Refuse a table that has no known value in a column that the rules test."""
        may_be_empty = {each.column for each in self.conditions if each.test == "missing"}
        for name in self.columns():
            known, values = self.known.get(name), table[name].values
            if known:
                known.check(name, table[name])
            if np.isnan(values).all() and name not in may_be_empty:
                share = known.missing_share if known else _UNLIKELY  # version 1 does not say
                if share ** len(values) < _UNLIKELY:
                    raise InputError(f"the column {name} is empty, and the model needs its values")

    def probabilities(self, table: Columns, rows: range) -> Floats:
        """Give each class's probability in each row, (rows, classes).

        An unknown cell counts as each of its stand-ins in turn.
        """
        shares = self._vote(table, rows)
        recoded = {name: known.recoded(table[name]) for name, known in self.known.items()}
        unsure = np.flatnonzero(np.any([unknown[rows] for _, unknown in recoded.values()], axis=0))
        if len(unsure):
            at, shares[unsure] = np.array(rows)[unsure], 0
            filled = {name: table[name].take(at) for name in self.columns()}
            for turn in range(STAND_INS):
                for name, (column, unknown) in recoded.items():
                    stand_in = self.known[name].stand_ins[turn]
                    values = np.where(unknown[at], stand_in, column.values[at])
                    filled[name] = Column(values, column.categories)
                shares[unsure] += self._vote(filled, range(len(at))) / STAND_INS
        return shares

    def _vote(self, table: Columns, rows: range) -> Floats:
        scores = np.repeat(np.array(self.bias)[:, None], len(rows), axis=1)
        for rule, holds in self._tested(table, rows):
            scores[self.classes.index(rule.then)] += rule.weight * holds
        if self.logistic:
            scores = np.exp(scores - scores.max(axis=0))
        shares: Floats = (scores / scores.sum(axis=0)).T
        return shares

    def explain(self, table: Columns, rows: range) -> Iterator[tuple[str, float, list[int]]]:
        """Yield each row's class, its probability, and the places of the rules for that class."""
        probabilities = self.probabilities(table, rows)
        predicted = probabilities.argmax(axis=1)
        reasons: list[list[int]] = [[] for _ in rows]
        for place, (rule, holds) in enumerate(self._tested(table, rows)):
            for row in np.flatnonzero(holds & (predicted == self.classes.index(rule.then))):
                reasons[row].append(place)
        classes = [self.classes[label] for label in predicted]
        return zip(classes, probabilities.max(axis=1).tolist(), reasons, strict=True)

    def _tested(self, table: Columns, rows: range) -> Iterator[tuple[Rule, Mask]]:
        conditions = self.conditions
        bits = dict(zip(conditions, bits_of(conditions, table, rows)[1:], strict=True))
        for rule in self.rules:
            yield rule, unpack(np.bitwise_and.reduce([bits[c] for c in rule.when]), len(rows))


def describe(
    mined: MinedRules, miner: Miner, conditions: Sequence[Condition], classes: Sequence[str]
) -> RuleSet:
    """Put mined rules in the user's terms, with their measures."""
    covers, targets = miner.items.covers(mined.rules), miner.targets[mined.classes]
    covered, hits, rows = count(covers), count(covers & targets), len(miner.labels)
    strengths = chi_squared(covered, hits, count(targets), rows)
    measures = np.column_stack([mined.weights, hits / rows, hits / covered, strengths])
    rules = []
    for place in np.argsort(-mined.weights * strengths, kind="stable"):
        when = _shortened(mined.rules[place], miner.items.bits, conditions)
        when.sort(key=lambda condition: -condition.delay)
        rules.append(Rule(tuple(when), classes[mined.classes[place]], *_rounded(measures[place])))
    return RuleSet(tuple(classes), _rounded(mined.bias), miner.settings.vote != "match", (*rules,))


def _shortened(rule: Ints, bits: Bits, conditions: Sequence[Condition]) -> list[Condition]:
    """Replace several conditions on a column by an equality that holds in just the same rows."""
    groups: dict[tuple[str, int], list[int]] = {}
    for item in rule[rule != ALWAYS]:
        groups.setdefault((conditions[item - 1].column, conditions[item - 1].delay), []).append(
            item
        )
    when = []
    for key, items in groups.items():
        cover = np.bitwise_and.reduce(bits[items])
        same = [
            each
            for item, each in enumerate(conditions if len(items) > 1 else (), 1)
            if each.test == "=" and (each.column, each.delay) == key and (bits[item] == cover).all()
        ]
        when += same[:1] or [conditions[item - 1] for item in items]
    return when


def _rounded(values: Floats) -> tuple[float, ...]:
    return tuple(float(f"{value:.6g}") for value in values)
