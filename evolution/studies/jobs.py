"""One run of a study, as it travels to a worker and back. It needs no shared disk."""

import tempfile
import time
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from pmbgnp.common.errors import one_line
from pmbgnp.common.files import write_atomically
from pmbgnp.common.fingerprints import code_fingerprint
from pmbgnp.controllers.gnp_controller.runtime.policy_file import policy_text
from pmbgnp.evolution.runs.conclusion import conclude
from pmbgnp.evolution.runs.layers import Layer
from pmbgnp.evolution.runs.search import HISTORY_COLUMNS, Search
from pmbgnp.evolution.runs.settings import resolve
from pmbgnp.evolution.tasks.user_code import Consent

FORMAT_VERSION = 1
CURVE_POINTS = 100  # evenly spaced over the budget


class Job(NamedTuple):
    key: str
    seed: int
    settings: dict[str, Any]
    files: dict[str, bytes]
    release: str


class RunResult(Struct, frozen=True):
    error: str = ""  # if the run failed, and then the rest is empty
    fitness: float | None = None
    standard_error: float | None = None
    size: int | None = None  # of the policy, in nodes
    measures: dict[str, float] = {}  # the task's further ones
    success: bool | None = None  # None where trials are noisy, or the task has no such thing
    required_evaluations: int | None = None  # until the first success, or else the budget
    evaluations: int = 0
    steps: int = 0
    seconds: float = 0.0
    curves: dict[str, list[float]] = {}
    version: int = FORMAT_VERSION


class OtherReleaseError(Exception):
    """Raised when a worker's code is not the client's, so that results would not compare."""


@cache
def release() -> str:
    """Give the version, with a hash of the code and data that results depend on."""
    return f"{version('pmbgnp')} (code {code_fingerprint()[:8]})"


def perform(job: Job) -> tuple[RunResult, str]:
    """Carry out a run, and give its result and its policy's text."""
    if job.release != release():
        raise OtherReleaseError(release())
    try:
        with tempfile.TemporaryDirectory() as folder:
            for name, content in job.files.items():
                write_atomically(Path(folder, name), content)
            values = {key: value for key, value in job.settings.items() if key != "version"}
            layer = Layer("settings", values | {"seed": job.seed}, Path(folder))
            return _run(Search(resolve([layer], Consent(to_everything=True)), threads=1))
    except Exception as error:
        return failure(error)


def failure(error: BaseException) -> tuple[RunResult, str]:
    return RunResult(error=one_line(f"{type(error).__name__}: {error}")[:1000]), ""


def _run(search: Search) -> tuple[RunResult, str]:
    began = time.thread_time()
    search.run()
    conclusion, seconds = conclude(search), time.thread_time() - began
    judged = search.task.has_success and bool(search.task.distinct_trials)
    budget = search.settings.run.evaluations
    result = RunResult(
        fitness=conclusion.estimate.fitness,
        standard_error=conclusion.estimate.standard_error,
        size=conclusion.policy.size,
        measures=conclusion.further_measures(),
        success=bool(search.solved_at) if judged else None,
        required_evaluations=(search.solved_at or budget) if judged else None,
        evaluations=search.evaluations,
        steps=search.steps,
        seconds=round(seconds, 3),
        curves=_curves(search),
    )
    return result, policy_text(conclusion.policy)


def _curves(search: Search) -> dict[str, list[float]]:
    if not search.history:
        return {}
    columns = dict(zip(search.columns, np.array(search.history).T, strict=True))
    if search.task.distinct_trials:
        columns["best"] = np.maximum.accumulate(columns["best"])
    marks = np.arange(1, CURVE_POINTS + 1) * search.settings.run.evaluations / CURVE_POINTS
    rows = np.maximum(np.searchsorted(columns["evaluations"], marks, side="right") - 1, 0)
    names = ("best", *search.columns[len(HISTORY_COLUMNS) :])
    return {name: [float(f"{value:.5g}") for value in columns[name][rows]] for name in names}
