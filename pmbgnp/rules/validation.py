"""Making a table with labels from a sheet, and cross-validating on it."""

import reprlib
import warnings
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import StratifiedKFold

from pmbgnp.common.errors import InputError
from pmbgnp.evolution.programs.graphs import Ints
from pmbgnp.evolution.rules import tables
from pmbgnp.evolution.rules.conditions import Columns
from pmbgnp.evolution.rules.settings import RuleSettings
from pmbgnp.rules.reading import Sheet, listed


class Labelled(NamedTuple):
    table: Columns
    target: str
    labels: Ints
    classes: tuple[str, ...]
    identifiers: list[str]  # columns that were left out


class Validation(NamedTuple):
    accuracy: float
    standard_error: float
    commonest_class_accuracy: float
    folds: int
    classes: tuple[str, ...]
    confusion: list[list[int]]  # [true class][predicted class]

    def __str__(self) -> str:
        return (
            f"Accuracy {self.accuracy:.1%} ± {self.standard_error:.1%} on unseen rows, in "
            f"{self.folds} folds. Always naming the commonest class: "
            f"{self.commonest_class_accuracy:.1%}."
        )


def labelled(sheet: Sheet, target: str, ignore: Sequence[str], keep: Sequence[str]) -> Labelled:
    target = sheet.named(target, "--target")
    kept = {sheet.named(name, "--keep") for name in keep}
    labels = sheet.categories(target)
    classes, known = labels.categories or (), ~np.isnan(labels.values)
    if len(classes) < 2:
        holds = f"only the class {listed(classes)}" if classes else "no class"
        raise InputError(f"the target {reprlib.repr(target)} holds {holds}; rules need two or more")
    table = {name: sheet.column(name).take(known) for name in sheet.names_except([target, *ignore])}
    identifiers = [name for name in tables.identifiers(table) if name not in kept]
    table = {name: table[name] for name in table if name not in identifiers}
    if not table:
        raise InputError(
            "has no column to predict from, apart from ids; see --separator and --keep"
        )
    if "NA" in classes:
        warnings.warn(f"NA is a class of {target}; --missing NA leaves its rows out", stacklevel=1)
    if not known.all():
        warnings.warn(
            f"{np.sum(~known):,} rows have no {target} and are left out; the first is on line "
            f"{sheet.lines[known.argmin()]}",
            stacklevel=1,
        )
    return Labelled(table, target, labels.values[known].astype(np.int64), classes, identifiers)


def cross_validate(
    data: Labelled, settings: RuleSettings, folds: int, seed: int, on_fold: Callable[[], None]
) -> Validation:
    """Measure the accuracy in stratified folds. Cuts and rules are learned anew in each."""
    tables.check_classes(data.classes)
    sizes = np.bincount(data.labels)
    if not 2 <= folds <= sizes.max():
        raise InputError(
            f"--folds must be from 2 to the size of the largest class, {sizes.max()}, not {folds}"
        )
    with warnings.catch_warnings(action="ignore"):  # of a class with fewer rows than folds
        splitter = StratifiedKFold(folds, shuffle=True, random_state=seed % 2**32)
        splits = list(splitter.split(data.labels, data.labels))
    confusion = np.zeros((len(sizes), len(sizes)), int)
    for train, test in splits:
        seen = {name: column.take(train) for name, column in data.table.items()}
        rules = tables.fit(seen, data.labels[train], data.classes, settings, seed).rules
        unseen = {name: column.take(test) for name, column in data.table.items()}
        predicted = rules.probabilities(unseen, range(len(test))).argmax(axis=1)
        np.add.at(confusion, (data.labels[test], predicted), 1)
        on_fold()
    rows = len(data.labels)
    accuracy = float(confusion.trace() / rows)
    error = (accuracy * (1 - accuracy) / rows) ** 0.5
    commonest = float(sizes.max() / rows)
    return Validation(accuracy, error, commonest, folds, data.classes, confusion.tolist())
