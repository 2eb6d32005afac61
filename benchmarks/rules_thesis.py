"""The thesis's experiments: python -m benchmarks.rules_thesis fig-2.5|table-2.4|table-2.5 [LANES]

All use Table 2.3 and Eq. 2.11. On traffic, rules are mined for LANES lanes of each of the four
databases, and may test all 672 attributes. The thesis mines all 224 lanes.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.model_selection import cross_val_score

from benchmarks.rules_data import example, folds, print_row
from benchmarks.rules_traffic import simulated
from pmbgnp import RuleClassifier
from pmbgnp.common.files import write_atomically
from pmbgnp.evolution.rules import series, series_mining
from pmbgnp.evolution.rules.mining import Miner
from pmbgnp.evolution.rules.settings import SeriesSettings, resolve
from pmbgnp.figures.canvas import render
from pmbgnp.sim.traffic.grid import LANE_NAMES

METHODS = {
    "GNP": {"algorithm": "gnp"},
    "Method 1": {"transition_weight": 0.0},
    **{f"Method 2, η = 1/{n}": {"transition_weight": 1 / n} for n in (50, 200, 300)},
}
RELAXATIONS = (0.9, 0.85, 0.8)
ROWS = 800
PICTURE = Path("runs", "fig-2.5.png")


def settings_of(method, relaxation):
    chosen = {"vote": "match", "relaxation": relaxation, "neighbours": len(LANE_NAMES)}
    return resolve(SeriesSettings, chosen | METHODS[method])


def problems(lanes, parts):
    """For each database, lane and block of time held out: its items, which all methods share."""
    for seed in range(4):
        table, rng = simulated(seed, ROWS), np.random.default_rng(seed)
        for name, held_out in product(rng.choice(LANE_NAMES, lanes, replace=False), parts):
            times = np.setdiff1d(np.arange(ROWS), held_out)
            miner = series_mining.SeriesMiner(
                table, dict.fromkeys(table), times, settings_of("GNP", 0.9)
            )
            yield table, str(name), held_out, *miner.miner(name, miner.all_delays, rng)


def miners(first):
    for key in product(METHODS, RELAXATIONS):
        yield key, Miner(first.items, first.labels, 3, settings_of(*key), first.rng)


def figure(lanes=6):
    """Draws rules against generations, and prints the slopes."""
    curves = {key: [(0, 0)] for key in product(METHODS, RELAXATIONS)}
    for *_, first in problems(lanes, [range(0)]):
        for key, miner in miners(first):
            rules = len(miner.pool()[0])
            curves[key].append(np.add(curves[key][-1], (len(miner.found), rules)))
    picture = Figure(figsize=(11, 3.5), layout="constrained")
    for axes, s in zip(picture.subplots(1, 3, sharex=True, sharey=True), RELAXATIONS, strict=True):
        for method in METHODS:
            axes.plot(*np.transpose(curves[method, s]), label=method)
        axes.set(title=f"s = {s}", xlabel="generations", ylabel="rules")
    axes.legend()
    write_atomically(PICTURE, render(picture))
    print_row("rules a generation", *(f"s = {s}" for s in RELAXATIONS), header=True)
    for method in METHODS:
        ends = (curves[method, s][-1] for s in RELAXATIONS)
        print_row(method, *(f"{rules / generations:.2f}" for generations, rules in ends))
    print(f"Figure: {PICTURE}")


def traffic_table(lanes=2):
    counts, quarter = dict.fromkeys(product(METHODS, RELAXATIONS), 0), ROWS // 4
    parts = [range(max(start, 8), start + quarter) for start in range(0, ROWS, quarter)]
    for table, name, held_out, conditions, first in problems(lanes, parts):
        for key, miner in miners(first):
            sensor = series.SensorRules(name, None, series_mining.matched(miner, conditions, 3))
            counts[key] += series.confusion(sensor, table, held_out)
    print_row("% right at 1, 2 and 3 steps", *(f"s = {s}" for s in RELAXATIONS), header=True)
    for method in METHODS:
        scores = [series.scores(counts[method, s]) for s in RELAXATIONS]
        print_row(method, *(", ".join(f"{100 * s.accuracy:.1f}" for s in each) for each in scores))
    print_row("same as now", *[", ".join(f"{100 * s.same_as_now:.1f}" for s in scores[0])] * 3)


def uci_table():
    tables = example("cleveland"), example("wisconsin")
    print_row("% right", "Cleveland", "Wisconsin", header=True)
    for algorithm in ("gnp", "pmbgnp"):
        model = RuleClassifier(vote="match", algorithm=algorithm)
        scores = [cross_val_score(model, X, y, cv=folds(y)).mean() for X, y in tables]
        print_row(algorithm.upper(), *(f"{100 * score:.1f}" for score in scores))


if __name__ == "__main__":
    experiments = {"fig-2.5": figure, "table-2.4": traffic_table, "table-2.5": uci_table}
    experiments[sys.argv[1]](*map(int, sys.argv[2:]))
