"""A problem's summaries as tables of text."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pmbgnp.studies.ranking import MeanRanks
from pmbgnp.studies.statistics import Sample

_HIGHEST_IS_BOLD = ("fitness", "fitness_median")


class TextTable(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    best: frozenset[tuple[int, int]] = frozenset()  # the row and column of each bold cell


def figure(value: float, like: float | None = None) -> str:
    """Write a number with as many decimals as suit its size, or the size of `like`."""
    size = abs(value if like is None else like)
    return f"{value:,.{3 if size < 10 else 1 if size < 1000 else 0}f}"


def _spread(
    name: str, write: Callable[[float, float], str] = figure
) -> Callable[[dict[str, Any]], str]:
    def text(row: dict[str, Any]) -> str:
        deviation = row.get(f"{name}_deviation")
        mean = write(row[name], row[name])
        return mean if deviation is None else f"{mean} ± {write(deviation, row[name])}"

    return text


def _interval(name: str) -> Callable[[dict[str, Any]], str]:
    return lambda row: f"{figure(row[f'{name}_low'])} to {figure(row[f'{name}_high'])}"


def _runs(row: dict[str, Any]) -> str:
    notes = [f"{row[name]} {name}" for name in ("failed", "missing") if row[name]]
    return f"{row['runs']} ({', '.join(notes)})" if notes else str(row["runs"])


def tables_of(problem: str, samples: list[Sample]) -> list[TextTable]:
    """Give the tables of results, and of the tests against the baseline if there are any."""
    measures = dict.fromkeys(name for s in samples for run in s.done for name in run.measures)
    results = {
        "runs": ("runs", _runs),
        "fitness": ("fitness", _spread("fitness")),
        "fitness_low": ("95% interval", _interval("fitness")),
        "rank": ("rank", "{rank}".format_map),
        "fitness_median": ("median", lambda row: figure(row["fitness_median"])),
        "size": ("nodes", _spread("size", lambda value, _: f"{value:,.1f}")),
        "success": ("success", "{success:.0%}".format_map),
        "required_evaluations": ("required evaluations", _spread("required_evaluations")),
        **{name: (name.replace("_", " "), _spread(name)) for name in measures},
        "seconds": ("seconds", "{seconds:.1f}".format_map),
    }
    tests = {
        "t_test": "t-test",
        "t_test_holm": "corrected for all rows",
        "effect_size": "effect size",
        **{
            f"{n}_t_test": f"t-test of {n.replace('_', ' ')}"
            for n in ("required_evaluations", *measures)
        },
    }
    tables = [_table(problem, samples, results)]
    if tested := [sample for sample in samples if "baseline" in sample.summary]:
        columns = {
            "difference": ("difference in fitness", _spread("difference")),
            "difference_low": ("95% interval", _interval("difference")),
            **{key: (title, f"{{{key}:.2g}}".format_map) for key, title in tests.items()},
        }
        tables.append(
            _table(f"{problem}: against {tested[0].summary['baseline']}", tested, columns)
        )
    return tables


def _table(title: str, samples: list[Sample], columns: dict[str, Any]) -> TextTable:
    shown = {key: each for key, each in columns.items() if any(key in s.summary for s in samples)}
    rows = [
        [
            s.cell.variant,
            *(text(s.summary) if key in s.summary else "" for key, (_, text) in shown.items()),
        ]
        for s in samples
    ]
    best = set()
    for column, key in enumerate(shown, 1):
        if key in _HIGHEST_IS_BOLD:
            highest = max(s.summary[key] for s in samples if key in s.summary)
            best |= {(at, column) for at, s in enumerate(samples) if s.summary.get(key) == highest}
    header = ["algorithm", *(heading for heading, _ in shown.values())]
    return TextTable(title, header, rows, frozenset(best))


def ranks_table(ranks: MeanRanks) -> TextTable:
    test = f"Friedman p = {ranks.p:.2g}, critical difference {ranks.critical_difference:.2f}"
    rows = [[variant, f"{rank:.2f}"] for variant, rank in ranks.ranks.items()]
    least = min(ranks.ranks.values())
    best = frozenset((row, 1) for row, rank in enumerate(ranks.ranks.values()) if rank == least)
    title = f"Mean ranks over {ranks.problems} problems: {test}"
    return TextTable(title, ["algorithm", "mean rank"], rows, best)
