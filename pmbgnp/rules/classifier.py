"""The rule miner as a scikit-learn classifier."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pmbgnp.common.errors import InputError
from pmbgnp.evolution.programs.graphs import Floats, Ints
from pmbgnp.evolution.rules import tables
from pmbgnp.evolution.rules.conditions import Column, Columns
from pmbgnp.evolution.rules.ruleset import Rule
from pmbgnp.evolution.rules.settings import RuleSettings, resolve
from pmbgnp.rules.dates import days_of

_NUMERIC = {"floating", "integer", "mixed-integer-float", "decimal", "empty"}
_DATES = {"datetime64", "datetime", "date"}
_MOST_REPEATS = 10  # of the mean row, under `sample_weight`


class RuleClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Class association rules, mined by PMBGNP. X may hold numbers, dates, text and missing values.

        model = RuleClassifier().fit(X, y)
        print(*model.rules_, sep="\\n")

    Args:
        vote: "auto", "few" (a short list of strong rules), "many", or "match" (Eq. 2.11).
        algorithm: "pmbgnp" or "gnp".
        max_conditions: of one rule.
        drop_identifiers: whether columns that look like ids are left out.
        settings: any other settings, by name; see docs/rules.md.
        random_state: a seed, a RandomState or None.

    Attributes:
        classes_: the labels.
        rules_: each with `when`, `then`, `weight`, `support`, `confidence` and `chi_squared`.
        identifiers_: the names of the columns left out.
    """

    def __init__(
        self,
        *,
        vote: str = "auto",
        algorithm: str = "pmbgnp",
        max_conditions: int = 4,
        drop_identifiers: bool = True,
        settings: Mapping[str, Any] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.vote = vote
        self.algorithm = algorithm
        self.max_conditions = max_conditions
        self.drop_identifiers = drop_identifiers
        self.settings = settings
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Mine the rules. A row counts as often as its weight says."""
        given = {key: getattr(self, key) for key in ("vote", "algorithm", "max_conditions")}
        settings = resolve(RuleSettings, {**given, **(self.settings or {})})
        y = column_or_1d(y, warn=True)
        if pd.isna(y).any():
            raise ValueError("y has missing values (NaN)")
        check_classification_targets(y)
        columns = self._columns(X, reset=True)
        kinds = {name: pd.api.types.infer_dtype(cells) for name, cells in columns.items()}
        table = {
            name: _column(name, columns[name], kind in _NUMERIC, kind in _DATES)
            for name, kind in kinds.items()
        }
        check_consistent_length(next(iter(columns.values())), y)
        self.identifiers_ = tables.identifiers(table) if self.drop_identifiers else []
        table = {name: table[name] for name in table if name not in self.identifiers_}
        labels, self.classes_ = pd.factorize(y, sort=True)
        seed = check_random_state(self.random_state).randint(2**31)
        if sample_weight is not None:
            rows = _repeated_rows(sample_weight, len(y), np.random.default_rng(seed))
            table, labels = {name: table[name].take(rows) for name in table}, labels[rows]
        self._model = tables.fit(table, labels, list(map(str, self.classes_)), settings, seed).rules
        self.rules_ = list(self._model.rules)
        return self

    def predict_proba(self, X: Any) -> Floats:
        table, rows = self._table(X)
        return self._model.probabilities(table, rows)

    def predict(self, X: Any) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def explain(self, X: Any) -> list[list[Rule]]:
        """Give for each row the rules that hold and speak for its predicted class."""
        table, rows = self._table(X)
        rules = self._model.rules
        return [[rules[at] for at in reasons] for *_, reasons in self._model.explain(table, rows)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _table(self, X: Any) -> tuple[Columns, range]:
        check_is_fitted(self)
        columns = self._columns(X, reset=False)
        kinds = self._model.columns()
        dated = {each.column for each in self._model.conditions if each.is_date}
        table = {name: _column(name, columns[name], kinds[name], name in dated) for name in kinds}
        self._model.check_known(table)
        return table, range(len(next(iter(columns.values()))))

    def _columns(self, X: Any, reset: bool) -> dict[str, Any]:
        frame = X
        if not isinstance(X, pd.DataFrame) or X.empty:
            # NumPy would turn the numbers of a mixed list into text.
            dtype = object if isinstance(X, list | tuple) else None
            frame = pd.DataFrame(check_array(X, dtype=dtype, ensure_all_finite=False), copy=False)
        validate_data(self, X, reset=reset, skip_check_array=True)
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(frame.shape[1])])
        return {name: frame.iloc[:, at] for at, name in enumerate(names)}


def _repeated_rows(sample_weight: Any, rows: int, rng: np.random.Generator) -> Ints:
    """Repeat each row by its weight. Fractions are rounded up or down by chance."""
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (rows,) or weights.min() < 0 or not weights.any():
        raise ValueError("sample_weight needs a weight for each row: none negative, not all zero")
    total = np.clip(weights.sum(), np.count_nonzero(weights), _MOST_REPEATS * rows)
    order = rng.permutation(rows)  # or even steps could fall in with a pattern in the rows
    edges = np.floor(np.cumsum(weights[order] * (total / weights.sum())) + rng.random())
    return np.sort(np.repeat(order, np.diff(edges, prepend=0).astype(int)))


def _column(name: str, cells: Any, numeric: bool, dated: bool) -> Column:
    if dated:
        if pd.api.types.infer_dtype(cells.dropna()) not in {*_DATES, "empty"}:
            raise InputError(f"{name} must hold dates, as it did in fit")
        return Column(days_of(cells), is_date=True)
    if numeric:
        try:
            values = cells.to_numpy(float, na_value=np.nan)
        except ValueError as error:
            raise InputError(f"{name} must hold numbers, as it did in fit: {error}") from None
        return Column(np.where(np.isfinite(values), values, np.nan))
    try:
        codes, values = pd.factorize(cells)
    except TypeError:
        raise TypeError("each cell of the X argument must be a string or a number") from None
    # A gap turns a column of whole numbers into floats, but 1.0 is still the category 1.
    texts = [
        str(int(each) if isinstance(each, float) and each.is_integer() else each) for each in values
    ]
    places, categories = pd.factorize(np.array(texts, object))
    return Column(np.append(places, np.nan)[codes], tuple(categories))
