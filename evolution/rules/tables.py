"""Rules for a table whose rows are independent."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import structs

from pmbgnp.common.errors import InputError
from pmbgnp.evolution.programs.graphs import Ints
from pmbgnp.evolution.rules.conditions import Column, Columns, best_cut, families_of, items_of
from pmbgnp.evolution.rules.known_values import KnownValues
from pmbgnp.evolution.rules.mining import MinedRules, Miner
from pmbgnp.evolution.rules.ruleset import RuleSet, describe
from pmbgnp.evolution.rules.settings import RuleSettings

MAX_CLASSES = 100
_SHORT_LIST = 20  # rules; a list this short is mined again with sharper cuts
_ID_NAME = re.compile(
    r"(?i:(^|[^a-z])(id|uuid|no|nr|number|code|key)\W*$|^id[^a-z])|[a-z]I[dD]$|^(?i:index|row)$"
)
_CALENDAR_NAME = re.compile(r"(?i)(^|[^a-z])(year|month|week|day|age)s?($|[^a-z])")
_YEARS = (1700, 2100)

CutsByColumn = dict[str, list[float]]


class TableFit(NamedTuple):
    rules: RuleSet
    found: list[int]  # rules pooled in each generation


def fit(
    table: Columns, labels: Ints, classes: Sequence[str], settings: RuleSettings, seed: int
) -> TableFit:
    """Learn cuts and rules from these rows alone. `labels` are places in `classes`."""
    check_classes(classes)
    rng, found = np.random.default_rng(seed), []

    def attempt(cuts: CutsByColumn, settings: RuleSettings) -> tuple[MinedRules, RuleSet]:
        families = [
            family
            for name, column in table.items()
            for family in families_of(name, column, labels, cuts.get(name, ()))
        ]
        conditions, items = items_of([families], table, range(len(labels)))
        miner = Miner(items, labels, len(classes), settings, rng)
        mined = miner.mine()
        found.extend(miner.found)
        return mined, describe(mined, miner, conditions, classes)

    mined, rules = attempt({}, settings)
    if mined.vote == "few" and len(rules.rules) <= _SHORT_LIST:
        cuts = _sharper_cuts(rules, table, labels)
        if cuts:
            again, sharper = attempt(cuts, structs.replace(settings, vote="few"))
            rules = sharper if again.loss < mined.loss else rules
    tested = dict.fromkeys(each.column for each in rules.conditions if each.test != "missing")
    ordered = {each.column for each in rules.conditions if each.test in ("<", ">=")}
    known = {name: KnownValues.of(table[name], name not in ordered, rng) for name in tested}
    return TableFit(structs.replace(rules, known=known), found)


def _sharper_cuts(rules: RuleSet, table: Columns, labels: Ints) -> CutsByColumn:
    """Find each cut again, at any value, from the rows that meet the rest of its rule."""
    cuts: CutsByColumn = {}
    for rule in rules.rules:
        truths = [condition.holds(table[condition.column]) for condition in rule.when]
        for place, condition in enumerate(rule.when):
            if condition.test in ("<", ">="):
                rest = np.delete(truths, place, axis=0).all(axis=0)
                member = labels[rest] == rules.classes.index(rule.then)
                cut = best_cut(table[condition.column].values[rest], member.astype(int))
                cuts.setdefault(condition.column, []).extend(cut)
    return cuts


def check_classes(classes: Sequence[str]) -> None:
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"the target has {len(classes):,} different values, and the limit is {MAX_CLASSES} "
            "classes; rules predict classes, not amounts"
        )


def identifiers(table: Columns) -> list[str]:
    """Give the columns that name their rows and do not describe them. The class plays no part."""
    return [name for name in table if _is_identifier(name, table[name])]


def _is_identifier(name: str, column: Column) -> bool:
    values = column.values[~np.isnan(column.values)]
    if column.is_date or len(values) < 20 or (values != np.rint(values)).any():
        return False
    span = np.ptp(values) + 1
    if span < len(values) / 2:
        return False
    distinct = len(np.unique(values)) / len(values)
    if _ID_NAME.search(name):
        return distinct > 0.5
    is_years = _YEARS[0] <= values.min() and values.max() <= _YEARS[1]
    if distinct < 0.9 or (column.categories is None and (is_years or _CALENDAR_NAME.search(name))):
        return False
    is_counter = distinct == 1 and span < 3 * len(values)
    # Serial numbers are issued in order but filed loosely. A sorted measurement never falls.
    is_serial = 0.02 < np.mean(np.diff(values) < 0) < 0.1
    return bool(column.categories is not None or is_counter or is_serial)
