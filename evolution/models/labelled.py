"""An algorithm's model as users see it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pmbgnp.evolution.programs.graphs import Floats


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """The probabilities from which an algorithm draws offspring. Each row sums to 1.

    For graphs, a row is a branch of a node and a column is the node that it may lead to. For trees,
    a row is a place, perhaps under one parent, and a column is the symbol that may stand there.

    Attributes:
        means: Where values evolve, each column's threshold or action level.
        deviations: Their Gaussians' deviations, as shares of each value's range.
    """

    probabilities: Floats
    rows: tuple[str, ...]
    columns: tuple[str, ...]
    means: Floats | None = None
    deviations: Floats | None = None

    @property
    def entropy(self) -> float:
        """The mean over the rows, in bits."""
        shares = self.probabilities.astype(np.float32)  # whose logarithm is far quicker
        bits = np.einsum("rc,rc->r", shares, np.log2(shares + np.float32(1e-30)))
        return float(0 - bits.mean(dtype=float))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.probabilities, dtype, copy=copy)

    def __repr__(self) -> str:
        size = f"{len(self.rows)} rows and {len(self.columns)} columns"
        return f"<Model of {size}, with {self.entropy:.2f} bits a row>"
