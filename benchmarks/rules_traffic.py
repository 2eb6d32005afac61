"""Rules against two baselines, on the last quarter: python -m benchmarks.rules_traffic"""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.rules_data import print_row
from pmbgnp.evolution.rules import series, series_mining
from pmbgnp.evolution.rules.conditions import Column
from pmbgnp.evolution.rules.settings import SeriesSettings
from pmbgnp.sim.traffic import grid

LOS_LOOP = Path(__file__).parent.parent.parent / "shared" / "datasets" / "los_loop_speed_40.csv"


def simulated(seed, rows=800):
    levels = np.digitize(grid.simulate(rows, seed), grid.CUTS).T.astype(float, order="C")
    return {name: Column(levels[at], series.LEVELS) for at, name in enumerate(grid.LANE_NAMES)}


def report(title, table, cuts=None):
    rows = len(next(iter(table.values())).values)
    sensors, _ = series_mining.fit(table, cuts, rows * 3 // 4, SeriesSettings(), seed=0)
    counts = sum(series.confusion(each, table, range(rows * 3 // 4, rows)) for each in sensors)
    scores = series.scores(counts)
    shares = (100 * np.array([s.accuracy, s.same_as_now, s.median_of_five]) for s in scores)
    print_row(title, *("{:.1f} ({:.1f}, {:.1f})".format(*each) for each in shares))


def main():
    print_row('% right ("same as now", median)', "1 step", "2 steps", "3 steps", header=True)
    for seed in (0, 1):
        report(f"simulated, seed {seed}", simulated(seed))
    if not LOS_LOOP.exists():
        print(f"skipped: Los-loop needs {LOS_LOOP.name} in ../shared/datasets")
        return
    table = {name: Column(speeds.to_numpy()) for name, speeds in pd.read_csv(LOS_LOOP).items()}
    report("Los-loop, cuts at 35 and 55 mph", table, (35.0, 55.0))
    report("Los-loop, terciles", table)


if __name__ == "__main__":
    main()
