"""A problem's summaries as tables for a page, Markdown and LaTeX. Labels stay text in each."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from pmbgnp.studies.statistics import Sample

_LATEX = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {letter: f"{{{letter}}}" for letter in "[]*"}  # these could join the \\ before them
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
    | {"α": r"$\alpha$", "γ": r"$\gamma$", "η": r"$\eta$", "ε": r"$\varepsilon$", "τ": r"$\tau$"}
)


class TextTable(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def figure(value: float, like: float | None = None) -> str:
    """Write a number with as many decimals as suit its size, or the size of `like`."""
    size = abs(value if like is None else like)
    return f"{value:,.{3 if size < 10 else 1 if size < 1000 else 0}f}"


def _spread(name: str) -> Callable[[dict[str, Any]], str]:
    def text(row: dict[str, Any]) -> str:
        deviation = row.get(f"{name}_deviation")
        return figure(row[name]) + (
            "" if deviation is None else f" ± {figure(deviation, row[name])}"
        )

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
    return TextTable(title, ["algorithm", *(heading for heading, _ in shown.values())], rows)


def markdown(table: TextTable) -> str:
    def plain(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|#&~$!]", r"\\\g<0>", text)

    header, *rows = (f"| {' | '.join(map(plain, row))} |" for row in [table.header, *table.rows])
    rule = "|---|" + "---:|" * (len(table.header) - 1)
    return "\n".join([f"**{plain(table.title)}**", "", header, rule, *rows, ""])


def latex(table: TextTable) -> str:
    header, *rows = (
        " & ".join(cell.translate(_LATEX) for cell in row) + r" \\"
        for row in [table.header, *table.rows]
    )
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{table.title.translate(_LATEX)}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
        *(r"\hline", header, r"\hline", *rows, r"\hline"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join([*lines, ""])
