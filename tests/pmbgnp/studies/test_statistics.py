"""A study's intervals: their coverage, and that tables, tests and figures agree."""

import csv
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from pmbgnp.evolution.studies.jobs import CURVE_POINTS, RunResult
from pmbgnp.evolution.studies.plan import Cell, Study
from pmbgnp.studies import figures, formats, ranking, statistics, tables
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
    (_, curves), _, (sweep,) = *figures.problem_figures("", samples), figures.sweep_figures(samples)
    for figure in curves, sweep:
        heights = figure.axes[0].collections[0].get_paths()[0].vertices[:, 1]
        drawn = heights.min(), heights.max()
        assert drawn == pytest.approx([samples[0].summary[f"fitness_{e}"] for e in ("low", "high")])


def test_the_best_mean_and_median_are_bold_and_need_not_be_the_same_row(problem):
    table, _ = tables.tables_of("task", problem([0.0, 0.0, 9.0], [2.0, 2.0, 2.0]))
    assert re.findall(r"\\textbf\{(.*?)\}", formats.latex(table)) == [r"3.000 $\pm$ 5.196", "2.000"]


@pytest.mark.parametrize("label", ["x" * 300, "a long label " * 25])
def test_a_long_label_takes_more_lines_and_leaves_the_numbers_in_view(label):
    table = tables.TextTable("t", ["algorithm", *"abcdefgh"], [[label, *["0.123 ± 0.456"] * 8]])
    lines = formats.plain_text(table).splitlines()
    assert max(map(len, lines)) < 80 and lines[2].endswith("0.456")
    assert "".join(line[:32] for line in lines[2:]).replace(" ", "") == label.replace(" ", "")
    rows = [row for row in formats.latex(table).splitlines() if "0.123" in row]
    assert [row.count("0.123") for row in rows] == [2] * 4 and label[:40] not in rows[0]


def test_mean_ranks_agree_with_scipy_and_with_the_published_critical_difference(problem):
    means = np.random.default_rng(0).integers(3, size=(14, 4)) + np.array([0.0, 0, 1, 3])
    problems = {str(n): problem(*row[:, None]) for n, row in enumerate(means)}
    problems["0"] += problem(*[[9.0]] * 5)[4:]  # on one problem only, and so left out
    ranks = ranking.mean_ranks(problems)
    assert (ranks.statistic, ranks.p) == pytest.approx(tuple(stats.friedmanchisquare(*means.T)))
    assert ranks.critical_difference == pytest.approx(2.569 * (20 / 84) ** 0.5, abs=1e-3)
    assert list(ranks.ranks)[:2] == ["v3", "v2"] and sum(ranks.ranks.values()) == pytest.approx(10)
    assert ranking.mean_ranks({"0": problems["0"]}) is None


def test_bars_join_the_largest_groups_or_all_where_friedman_finds_nothing():
    ranks = ranking.MeanRanks({"a": 1.0, "b": 2.2, "c": 2.9, "d": 3.1, "e": 5.0}, 9, 0, 0.01, 1.3)
    assert ranks.alike() == [(1, 2.2), (2.2, 3.1)]
    assert ranks._replace(p=0.2).alike() == [(1, 5)]
    assert ranking.friedman(np.full((3, 2), 1.5)) == (0, 1)


def test_the_stored_results_have_the_same_kind_of_interval():
    paths = sorted((ROOT / "benchmarks/results").glob("*.csv"))
    rows = [row for path in paths for row in csv.DictReader(path.read_text("utf-8").splitlines())]
    assert rows
    for row in rows:
        spread = stats.zscore(np.arange(int(row["runs"])), ddof=1) * float(row["fitness_deviation"])
        stored = float(row["fitness_low"]), float(row["fitness_high"])
        assert stored == pytest.approx(mean_interval(float(row["fitness"]) + spread))
