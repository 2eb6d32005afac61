"""Writes docs/results.md from the summaries stored here: python -m benchmarks.results [STUDY]...

Each STUDY is a folder of `pmbgnp study run`, named as the study is. Its summary is stored first.
"""

import csv
import shutil
import sys
import tomllib
from itertools import groupby, product
from pathlib import Path

from scipy import stats

from pmbgnp.studies.formats import markdown
from pmbgnp.studies.tables import TextTable, figure

HERE = Path(__file__).parent
PAGE = HERE.parents[1] / "docs" / "results.md"
SHARES = ("success", "tiles_dropped", "unseen_contact_share")


def shown(measure, value):
    return f"{value:.1%}" if measure in SHARES else figure(value)


def ours(row, measure):
    mean, deviation = float(row[measure]), row.get(f"{measure}_deviation")
    if measure == "size":
        return f"{mean:.1f}"
    spread = f" ± {figure(float(deviation), mean)}" if deviation and measure not in SHARES else ""
    return shown(measure, mean) + spread


def table(problem, rows, published):
    header, lines = ["algorithm", "runs"], [[row["variant"], row["runs"]] for row in rows]
    for measure, theirs in published.items():
        header += [measure.replace("_", " "), *["published"] * bool(theirs)]
        for line, row in zip(lines, rows, strict=True):
            known = theirs.get(row["variant"])
            line += [
                ours(row, measure),
                *["" if known is None else shown(measure, known)] * bool(theirs),
            ]
    return markdown(TextTable(problem, header, lines))


def verdict(claim, rows):
    """By Welch's test on each pair, at 5%."""
    measure, by_name, leads = claim.get("measure", "fitness"), {r["variant"]: r for r in rows}, []
    for pair in product(claim["better"], claim["worse"]):
        keys = measure, f"{measure}_deviation", "runs"
        result = stats.ttest_ind_from_stats(
            *(float(by_name[name][key]) for name in pair for key in keys), equal_var=False
        )
        ahead = (result.statistic > 0) != (measure == "required_evaluations")
        leads.append(0 if not result.pvalue < 0.05 else 1 if ahead else -1)
    if min(leads) == 1 or max(leads) == -1:
        return "held" if leads[0] == 1 else "reversed"
    return (
        "no clear difference"
        if not any(leads)
        else "in part"
        if min(leads) == 0
        else "did not hold"
    )


def page():
    parts = [(HERE / "preface.md").read_text("utf-8")]
    for name, paper in tomllib.loads((HERE / "papers.toml").read_text("utf-8")).items():
        rows = list(csv.DictReader((HERE / f"{name}.csv").read_text("utf-8").splitlines()))
        assert all(row["failed"] == row["missing"] == "0" for row in rows), name
        parts.append(f"## {paper['heading']}\n\n`pmbgnp study run {name}`\n")
        for problem, group in groupby(rows, lambda row: row["problem"]):
            parts.append(table(problem, list(group), paper["published"]))
        if claims := paper.get("claims"):
            lines = (f"| {claim['text']} | {verdict(claim, rows)} |" for claim in claims)
            parts.append("\n".join(["| the paper's claim | here |", "|---|---|", *lines, ""]))
    return "\n".join(parts)


if __name__ == "__main__":
    for folder in map(Path, sys.argv[1:]):
        shutil.copy(folder / "summary.csv", HERE / f"{folder.name}.csv")
    PAGE.write_text(page(), "utf-8")
