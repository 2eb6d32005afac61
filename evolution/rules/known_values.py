"""What mining saw of a column, so that a prediction can tell the cells that it does not know."""

import reprlib
from typing import Annotated, Self

import numpy as np
from msgspec import Meta, Struct

from pmbgnp.common.errors import InputError
from pmbgnp.evolution.programs.graphs import Mask
from pmbgnp.evolution.rules.conditions import Column

STAND_INS = 20


class KnownValues(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    # An even sample of the mined values: numbers, or places in `categories`.
    stand_ins: Annotated[tuple[float, ...], Meta(min_length=STAND_INS, max_length=STAND_INS)]
    categories: tuple[str, ...] | None = None
    codes: tuple[float, ...] | None = None  # the numbers of a column that rules treat as names
    missing_share: Annotated[float, Meta(ge=0, le=1)] = 0.0

    @classmethod
    def of(cls, column: Column, as_names: bool, rng: np.random.Generator) -> Self:
        """Sum up a mined column. `as_names` says that rules test it only for equality."""
        missing = np.isnan(column.values)
        values, categories = column.values[~missing], column.categories
        if categories is not None:
            used = np.bincount(values.astype(int)) > 0
            categories = tuple(categories[code] for code in np.flatnonzero(used))
            values = (used.cumsum() - 1.0)[values.astype(int)]
        sample = np.quantile(values, (np.arange(STAND_INS) + 0.5) / STAND_INS, method="lower")
        codes = tuple(np.unique(values).tolist()) if as_names and categories is None else None
        return cls(
            tuple(rng.permutation(sample).tolist()), categories, codes, float(missing.mean())
        )

    def recoded(self, column: Column) -> tuple[Column, Mask]:
        """Give the column in the mined categories, and the cells unlike any that were mined."""
        values, missing = column.values, np.isnan(column.values)
        if self.categories is not None:
            places = {text: place for place, text in enumerate(self.categories)}
            mined = np.array([*(places.get(t, np.nan) for t in column.categories or ()), np.nan])
            values = mined[np.nan_to_num(values, nan=-1).astype(int)]
        elif self.codes is not None:
            values = np.where(np.isin(values, self.codes), values, np.nan)
        unknown = np.isnan(values) & ~(missing & (self.missing_share > 0))
        return Column(values, self.categories), unknown

    def check(self, name: str, column: Column) -> None:
        """Refuse a column that has values, none of which is known."""
        if np.isnan(self.recoded(column)[0].values).all() and not np.isnan(column.values).all():
            values = column.categories or np.unique(column.values).tolist()
            found, known = map(reprlib.repr, ([*values], [*(self.categories or self.codes or ())]))
            raise InputError(f"the model knows no value of {name}: it has {found}, not {known}")
