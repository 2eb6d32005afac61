"""A study's intervals: their coverage, and that tables, tests and figures agree."""

import csv
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from pmbgnp.evolution.studies.jobs import CURVE_POINTS, RunResult
from pmbgnp.evolution.studies.plan import Cell, Study
from pmbgnp.studies import figures, statistics, tables
from pmbgnp.studies.statistics import difference_interval, mean_interval, welch
from tests.helpers import ROOT

SHAPES = {"normal": stats.norm(), "flat": stats.uniform(), "skewed": stats.beta(5, 2)}


@pytest.fixture
def problem(monkeypatch):
    """Summarised samples from each variant's fitness by seed. The first is the baseline."""

    def read(*variants):
        def result(folder, key, seed):
            fitness = variants[int(key)][seed]
            return RunResult(fitness=fitness, curves={"best": [fitness] * CURVE_POINTS})

        cells = [
            Cell("task", f"v{n}", ("task", "gnp"), {"rate": n}, {"evaluations": 100}, str(n))
            for n in range(len(variants))
        ]
        monkeypatch.setattr(statistics, "read_result", result)
        return statistics.read_problems(Path(), Study("", cells, 0, len(variants[0]), ""))["task"]

    return read


@pytest.mark.parametrize("runs", [2, 3, 4, 10])
@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_the_interval_of_a_mean_holds_its_coverage(shape, runs):
    low, high = mean_interval(shape.rvs((runs, 10_000), random_state=0))
    assert 0.915 < np.mean((low < shape.mean()) & (shape.mean() < high)) < 0.96


def test_the_interval_of_a_difference_holds_its_coverage_and_agrees_with_the_test():
    rng, covered, disjoint = np.random.default_rng(0), [], 0
    for _ in range(400):
        one, other = rng.normal(3, 1, 4), rng.normal(0, rng.choice([0.2, 1, 2]), rng.integers(3, 7))
        low, high = difference_interval(one, other)
        significant = welch(one, other) < 0.05
        covered.append(low < 3 < high)
        assert significant == (not low < 0 < high)
        if mean_interval(one)[0] > mean_interval(other)[1]:
            disjoint += 1
            assert significant
    assert 0.92 < np.mean(covered) < 0.98 and disjoint > 100


def test_with_four_runs_disjoint_intervals_stand_beside_a_small_p(problem):
    """A rank test of four runs, corrected for four rows, cannot go below 0.11."""
    samples = problem(*(np.array([0.0, 0.01, 0.02, 0.03]) + 0.2 * n for n in range(5)))
    results, tests = tables.tables_of("task", samples)
    assert [row[3] for row in results.rows[:2]] == ["-0.006 to 0.036", "0.194 to 0.236"]
    assert tests.rows[0][:5] == ["v1", "0.200", "0.178 to 0.222", "5.9e-07", "5.9e-07"]


def test_runs_that_are_all_alike_have_intervals_of_no_width(problem):
    _, same, better = (sample.summary for sample in problem([1.0] * 3, [1.0] * 3, [3.0] * 3))
    keys = "fitness_low", "fitness_high", "difference_low", "difference_high", "t_test"
    assert [same[key] for key in keys] == [1, 1, 0, 0, 1]
    assert [better[key] for key in keys] == [3, 3, 2, 2, 0]


def test_the_figures_draw_the_tables_interval(problem):
    samples = problem([0.2, 0.5, 0.6, 0.9])
    (_, curves), (sweep,) = *figures.problem_figures("", samples), figures.sweep_figures(samples)
    for figure in curves, sweep:
        heights = figure.axes[0].collections[0].get_paths()[0].vertices[:, 1]
        drawn = heights.min(), heights.max()
        assert drawn == pytest.approx([samples[0].summary[f"fitness_{e}"] for e in ("low", "high")])


def test_the_stored_results_have_the_same_kind_of_interval():
    paths = sorted((ROOT / "benchmarks/results").glob("*.csv"))
    rows = [row for path in paths for row in csv.DictReader(path.read_text("utf-8").splitlines())]
    assert rows
    for row in rows:
        spread = stats.zscore(np.arange(int(row["runs"])), ddof=1) * float(row["fitness_deviation"])
        stored = float(row["fitness_low"]), float(row["fitness_high"])
        assert stored == pytest.approx(mean_interval(float(row["fitness"]) + spread))
