"""A study's folder: its plan, and a file for each finished run. Nothing in it is ever deleted."""

from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from pmbgnp.common.documents import check_version, read_json
from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.common.files import write_atomically
from pmbgnp.evolution.runs.folder import locked
from pmbgnp.evolution.studies import jobs, plan
from pmbgnp.evolution.studies.executors import Executor
from pmbgnp.evolution.studies.jobs import Job, RunResult
from pmbgnp.evolution.studies.plan import Study, StudyPlan

STUDY, RUNS, REPORT, TABLE = "study.json", "runs", "report.html", "runs.csv"
SUMMARY, TABLES, FIGURES = "summary.csv", "tables", "figures"
Stored = TypeVar("Stored")


def result_name(key: str, seed: int) -> str:
    return f"{RUNS}/{key}/{seed}.json"


def policy_name(key: str, seed: int) -> str:
    return f"{RUNS}/{key}/{seed}.policy.json"


def _read(path: Path, kind: type[Stored], newest: int) -> Stored:
    with errors_from(path):
        document: Any = read_json(path)
        check_version(document, newest)
        try:
            return msgspec.convert(document, kind)
        except msgspec.ValidationError as error:
            raise InputError(f"damaged: {error}") from None


def read_study(folder: Path) -> Study:
    if not (folder / STUDY).is_file():
        raise InputError(f"{folder}: holds no study, since it has no {STUDY}")
    return _read(folder / STUDY, Study, plan.FORMAT_VERSION)


def read_result(folder: Path, key: str, seed: int) -> RunResult | None:
    path = folder / result_name(key, seed)
    return _read(path, RunResult, jobs.FORMAT_VERSION) if path.exists() else None


def missing_jobs(folder: Path, planned: StudyPlan) -> list[Job]:
    """List the runs that are not made or failed, seed by seed, so that a stopped study is fair."""
    cells = {cell.key: cell for cell in planned.study.cells}
    return [
        Job(key, seed, cell.settings, planned.files[key], jobs.release())
        for seed in planned.study.seeds
        for key, cell in cells.items()
        if (result := read_result(folder, key, seed)) is None or result.error
    ]


def run_study(
    folder: Path, planned: StudyPlan, execute: Executor, on_start: Callable[[int], None]
) -> Iterator[RunResult]:
    """Carry out the runs that the folder lacks, and yield each result once it is stored."""
    _refuse_occupied(folder)
    with locked(folder):
        write_atomically(folder / STUDY, msgspec.json.encode(_with_earlier(folder, planned.study)))
        missing = missing_jobs(folder, planned)
        on_start(len(missing))
        if not missing:
            return
        with closing(execute(missing)) as finished:  # type: ignore[type-var]
            for job, (result, policy) in finished:
                if policy:
                    write_atomically(folder / policy_name(job.key, job.seed), policy)
                write_atomically(
                    folder / result_name(job.key, job.seed), msgspec.json.encode(result)
                )
                yield result


def _with_earlier(folder: Path, study: Study) -> Study:
    """Add to a plan those results in the folder that it no longer asks for."""
    if not (folder / STUDY).exists():
        return study
    last, listed, earlier = read_study(folder), {cell.key for cell in study.cells}, []
    for old in [last, *last.earlier]:
        cells = [c for c in old.cells if c.key not in listed and (folder / RUNS / c.key).exists()]
        listed.update(cell.key for cell in cells)
        if cells:
            earlier.append(replace(old, cells=cells, earlier=[]))
    return replace(study, earlier=earlier)


def _refuse_occupied(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file, not a folder")
    if (folder / STUDY).exists():
        read_study(folder)
        return
    for name in RUNS, REPORT, TABLE, SUMMARY, TABLES, FIGURES:
        if (folder / name).exists():
            raise InputError(f"{folder}: a study would overwrite its {name}; choose another --out")
