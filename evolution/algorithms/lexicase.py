"""Lexicase selection (Spector, 2012), which keeps programs that are best at different things."""

import numpy as np
from numpy.random import Generator

from pmbgnp.common.jit import kernel
from pmbgnp.evolution.programs.graphs import Floats, Ints


def specialists(parts: Floats, count: int, rng: Generator) -> Ints:
    """Give rows of `parts`, (programs, cases), each the best on the cases in a random order.

    Of equals, the first wins. A row may come several times.
    """
    orders = rng.permuted(np.tile(np.arange(parts.shape[1]), (count, 1)), axis=1)
    return _winners(np.ascontiguousarray(parts), orders)


@kernel
def _winners(parts: Floats, orders: Ints) -> Ints:
    winners = np.zeros(len(orders), np.int64)
    for index, order in enumerate(orders):
        for rival in range(1, len(parts)):
            for case in order:
                lead = parts[rival, case] - parts[winners[index], case]
                if lead:
                    winners[index] = rival if lead > 0 else winners[index]
                    break
    return winners
