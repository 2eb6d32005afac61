"""A study's runs, summed up for each cell and tested against a baseline."""

import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

from pmbgnp.evolution.programs.graphs import Floats
from pmbgnp.evolution.studies.folder import read_result
from pmbgnp.evolution.studies.jobs import RunResult
from pmbgnp.evolution.studies.plan import Cell, Study


@dataclass
class Sample:
    """One cell's runs by seed, with None for those not yet made."""

    cell: Cell
    results: dict[int, RunResult | None]
    summary: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.done = [each for each in self.results.values() if each and not each.error]

    def values(self, name: str) -> Floats:
        """Give the values of a result's field or measure, over the finished runs that have it."""
        found = (each.measures.get(name, getattr(each, name, None)) for each in self.done)
        return np.array([value for value in found if value is not None], float)


def read_problems(folder: Path, study: Study) -> dict[str, list[Sample]]:
    """Read a study's samples, by the problem's label."""
    problems: dict[str, list[Sample]] = {}
    for cell in study.cells:
        results = {seed: read_result(folder, cell.key, seed) for seed in study.seeds}
        problems.setdefault(cell.problem, []).append(Sample(cell, results))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # SciPy's, on samples that are all alike
        for samples in problems.values():
            for sample in samples:
                sample.summary = _describe(sample)
            _compare([sample for sample in samples if sample.done], study.baseline)
    return problems


def _describe(sample: Sample) -> dict[str, Any]:
    missing = sum(result is None for result in sample.results.values())
    failed = len(sample.results) - missing - len(sample.done)
    summary: dict[str, Any] = {"runs": len(sample.done), "failed": failed, "missing": missing}
    measures = dict.fromkeys(name for result in sample.done for name in result.measures)
    for name in "fitness", "size", "success", "required_evaluations", *measures, "seconds":
        values = sample.values(name)
        if len(values):
            summary[name] = values.mean()
        if len(values) > 1 and name != "success":
            summary[f"{name}_deviation"] = values.std(ddof=1)
    for name in "fitness", "size":
        if name in summary:
            summary[f"{name}_median"] = np.median(sample.values(name))
    if len(sample.done) > 1:
        summary["fitness_low"], summary["fitness_high"] = mean_interval(sample.values("fitness"))
    return summary


def mean_interval(runs: Floats) -> tuple[Floats, Floats]:
    """Give the 95% t-interval of the mean over the first axis, for two runs or more.

    Two such intervals are disjoint only where Welch's test gives a p below 0.05.
    """
    mean, reach = runs.mean(axis=0), stats.t.ppf(0.975, len(runs) - 1) * stats.sem(runs)
    return mean - reach, mean + reach


def difference_interval(one: Floats, other: Floats) -> tuple[float, float]:
    """Give the 95% interval of the difference of means. It holds 0 unless `welch` is below 0.05."""
    low, high = stats.ttest_ind(one, other, equal_var=False).confidence_interval()
    return float(low), float(high)


def _compare(samples: list[Sample], label: str) -> None:
    ranks = stats.rankdata([-sample.summary["fitness"] for sample in samples], method="min")
    for sample, rank in zip(samples, ranks, strict=True):
        sample.summary["rank"] = int(rank)
    baseline = next((s for s in samples if s.cell.variant == label or not label), None)
    if baseline is None or len(baseline.done) < 2:
        return
    others = [sample for sample in samples if sample is not baseline and len(sample.done) > 1]
    for sample in others:
        ours, theirs = sample.values("fitness"), baseline.values("fitness")
        ranked, (low, high) = stats.mannwhitneyu(ours, theirs), difference_interval(ours, theirs)
        sample.summary |= {
            "baseline": baseline.cell.variant,
            "difference": ours.mean() - theirs.mean(),
            "difference_low": low,
            "difference_high": high,
            "t_test": welch(ours, theirs),
            "rank_test": 1.0 if np.isnan(ranked.pvalue) else ranked.pvalue,
            "effect_size": ranked.statistic / len(ours) / len(theirs),  # Vargha and Delaney's A
        }
        for name in "required_evaluations", *sample.done[0].measures:
            if name in sample.summary and name in baseline.summary:
                sample.summary[f"{name}_t_test"] = welch(sample.values(name), baseline.values(name))
    for test in "t_test", "rank_test":
        corrected = holm(np.array([sample.summary[test] for sample in others]))
        for sample, value in zip(others, corrected, strict=True):
            sample.summary[f"{test}_holm"] = value


def welch(one: Floats, other: Floats) -> float:
    """Give the p of Welch's two-sided test. Samples that are all one value show no difference."""
    return float(np.nan_to_num(stats.ttest_ind(one, other, equal_var=False).pvalue, nan=1.0))


def holm(p_values: Floats) -> Floats:
    """Correct p-values for their number, by Holm's method."""
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)
