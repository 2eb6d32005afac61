"""Fit time against the peers, and growth with rows: python -m benchmarks.rules_speed peers|growth

Times are processor seconds, with the kernels already compiled and loaded.
"""

import sys
import time
import tracemalloc

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

from benchmarks.rules_data import peers, planted, print_row
from pmbgnp import RuleClassifier

UNSEEN = 2000


def categories(rows):
    return planted(rows, 12, 3, 5, seed=100, noise=0.05)[:2]


def numbers(rows):
    X, y = make_classification(rows, 10, n_informative=6, random_state=100)
    return pd.DataFrame(X).add_prefix("x"), np.where(y, "yes", "no")


def fitted(X, y):
    began = time.process_time()
    return RuleClassifier().fit(X, y), time.process_time() - began


def against_peers():
    print_row("seconds (% right)", "rules", "RIPPER", "CBA", "rules / faster peer", header=True)
    with peers() as peer:
        for make, rows in ((categories, 10_000), (categories, 30_000), (numbers, 10_000)):
            X, y = make(UNSEEN + rows)
            seen, unseen = (X[UNSEEN:], y[UNSEEN:]), X[:UNSEEN]
            model, seconds = fitted(*seen)
            results = [(model.predict(unseen), seconds)]
            results += [peer(name, *seen, unseen) for name in ("RIPPER", "CBA")]
            cells = [f"{t:.2f} ({100 * np.mean(p == y[:UNSEEN]):.1f})" for p, t in results]
            ratio = seconds / min(results[1][1], results[2][1])
            print_row(f"{make.__name__}, {rows:,} rows", *cells, f"{ratio:.2f}")


def growth():
    print_row("", "100,000 rows", "1,000,000 rows", "time ratio", "memory ratio", header=True)
    for make in (categories, numbers):
        costs = []
        for rows in (100_000, 1_000_000):
            X, y = make(rows)
            _, seconds = fitted(X, y)
            tracemalloc.start()  # it sees NumPy's and Numba's arrays
            fitted(X, y)
            costs.append((seconds, tracemalloc.get_traced_memory()[1] / 1e6))
            tracemalloc.stop()
        cells = [f"{seconds:.1f} s, {megabytes:.0f} MB" for seconds, megabytes in costs]
        print_row(make.__name__, *cells, *np.divide(costs[1], costs[0]).round(1))


if __name__ == "__main__":
    fitted(*categories(200))
    {"peers": against_peers, "growth": growth}[sys.argv[1]]()
