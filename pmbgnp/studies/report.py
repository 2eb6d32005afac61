"""Everything that `study report` writes."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import filelock

from pmbgnp.common.files import write_atomically
from pmbgnp.evolution.studies import folder as names
from pmbgnp.figures.canvas import render
from pmbgnp.reports.pages import page
from pmbgnp.reports.spreadsheets import records_text
from pmbgnp.studies import figures, formats, tables
from pmbgnp.studies.ranking import MeanRanks, mean_ranks
from pmbgnp.studies.statistics import Sample, read_problems

MAX_PROBLEMS_DRAWN = 30


def write_study_report(folder: Path) -> list[tables.TextTable]:
    """Write the report, even while the study runs, and give each problem's table of results."""
    study = names.read_study(folder)
    with filelock.FileLock(folder / ".report.lock"):
        problems = read_problems(folder, study)
        samples = [sample for each in problems.values() for sample in each]
        write_atomically(
            folder / names.TABLE, records_text([r for s in samples for r in _run_rows(s)])
        )
        ranks = mean_ranks(problems)
        summaries = [_labels(s) | s.summary | _rank_columns(s, ranks) for s in samples]
        write_atomically(folder / names.SUMMARY, records_text(summaries))
        overall = [tables.ranks_table(ranks)] if ranks else []
        sections = {problem: tables.tables_of(problem, each) for problem, each in problems.items()}
        earlier = [
            tables.tables_of(f"{problem}, earlier, by pmbgnp {old.release or '0.1.0'}", each)[0]
            for old in study.earlier
            for problem, each in read_problems(folder, old).items()
        ]
        every = [table for each in sections.values() for table in each] + overall + earlier
        for name, style in ("tables.md", formats.markdown), ("tables.tex", formats.latex):
            write_atomically(folder / names.TABLES / name, "\n".join(map(style, every)))
        images, pictures = _draw(folder, problems, ranks)
        failures = Counter(
            (sample.cell.problem, sample.cell.variant, result.error)
            for sample in samples
            for result in sample.results.values()
            if result and result.error
        )
        totals = {
            key: sum(s.summary[key] for s in samples) for key in ("runs", "failed", "missing")
        }
        settings = [(s.cell, json.dumps(s.cell.settings, ensure_ascii=False)) for s in samples]
        content = page(
            "study.html",
            images,
            title=study.title,
            study=study,
            totals=totals,
            sections=sections,
            overall=overall,
            earlier=earlier,
            pictures=pictures,
            failures=failures,
            settings=settings,
            limits=(MAX_PROBLEMS_DRAWN, figures.MAX_LINES),
        )
        write_atomically(folder / names.REPORT, content)
    return [each[0] for each in sections.values()] + overall + earlier


def _labels(sample: Sample) -> dict[str, Any]:
    cell = sample.cell
    named = {key: cell.settings[key] for key in ("algorithm", "task")}
    swept = {f"sweep_{key}": value for key, value in cell.swept.items()}
    return named | {"variant": cell.variant, "problem": cell.problem} | swept


def _rank_columns(sample: Sample, ranks: MeanRanks | None) -> dict[str, float]:
    if not ranks or sample.cell.variant not in ranks.ranks:
        return {}
    test = {"friedman_test": ranks.p, "critical_difference": ranks.critical_difference}
    return {"mean_rank": ranks.ranks[sample.cell.variant], **test}


def _run_rows(sample: Sample) -> list[dict[str, Any]]:
    rows, labels = [], _labels(sample)
    for seed, result in sample.results.items():
        status = "missing" if result is None else "failed" if result.error else "finished"
        row = labels | {"seed": seed, "status": status, "fitness": None, "error": None}
        if result and result.error:
            row["error"] = result.error
        elif result:
            fields = (
                "fitness",
                "size",
                "success",
                "required_evaluations",
                "evaluations",
                "steps",
                "seconds",
            )
            row |= {name: getattr(result, name) for name in fields} | result.measures
            row["policy"] = names.policy_name(sample.cell.key, seed)
        rows.append(row)
    return rows


def _draw(
    folder: Path, problems: dict[str, list[Sample]], ranks: MeanRanks | None
) -> tuple[dict[str, bytes], dict[str | None, list[str]]]:
    """Draw the images, and give them by name with their names by problem, or None for sweeps."""
    images: dict[str, bytes] = {}
    pictures: dict[str | None, list[str]] = {}

    def store(name: str, figure: Any) -> str:
        images[f"{name}.png"] = render(figure)
        figure.set_layout_engine("none")  # the layout is done
        write_atomically(folder / names.FIGURES / f"{name}.pdf", render(figure, ".pdf"))
        return f"{name}.png"

    def keep(problem: str | None, name: str, figure: Any) -> None:
        pictures.setdefault(problem, []).append(store(name, figure))

    for number, (problem, samples) in enumerate(list(problems.items())[:MAX_PROBLEMS_DRAWN], 1):
        for name, figure in figures.problem_figures(problem, samples):
            keep(problem, f"{number}-{name}", figure)
    everything = [sample for samples in problems.values() for sample in samples]
    for number, figure in enumerate(figures.sweep_figures(everything), 1):
        keep(None, f"sweep-{number}", figure)
    if ranks:
        store("critical-difference", figures.critical_difference_figure(ranks))
    return images, pictures
