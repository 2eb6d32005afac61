"""Evolving with one call."""

import warnings
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from pmbgnp.api.policy import File, Policy, TaskLike, arguments, load
from pmbgnp.bundle import policy_path
from pmbgnp.common.documents import whole
from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.evolution.models.labelled import Model
from pmbgnp.evolution.programs.graphs import Floats
from pmbgnp.evolution.runs.conclusion import conclude
from pmbgnp.evolution.runs.folder import Run, resume_run, start_run
from pmbgnp.evolution.runs.search import Search
from pmbgnp.evolution.runs.settings import resolve
from pmbgnp.evolution.runs.smaller import best_within, policies_by_size, read_sizes


@dataclass(frozen=True)
class Progress:
    """What a callback gets after each generation. The scores are those of training."""

    generation: int
    evaluations: int
    best: float
    mean: float
    model: Model | None  # None if the algorithm has none
    _search: Search = field(repr=False)

    @property
    def policy(self) -> Policy:
        """The most promising one just now."""
        search = self._search
        return Policy(search.task.policy_of(search.algorithm.candidates()[:1]))


@dataclass(frozen=True)
class Result:
    policy: Policy
    fitness: float  # on fresh trials
    standard_error: float
    remark: str  # empty, unless the search gained nothing
    evaluations: int
    history: dict[str, Floats] = field(repr=False)  # the columns of history.csv
    model: Model | None = field(repr=False)  # as the search left it; None if it has none
    _by_size: dict[int, StoredPolicy] = field(repr=False)

    @property
    def sizes(self) -> dict[str, Floats]:
        """The curve of score against size: `size`, `fitness` and `standard_error`."""
        own = {"fitness": self.fitness, "standard_error": self.standard_error}
        origins = [own | each.origin for each in self._by_size.values()]
        figures = {key: np.array([origin[key] for origin in origins]) for key in own}
        return {"size": np.array(list(self._by_size)), **figures}

    def smaller(self, size: int) -> Policy:
        """Give the run's best policy of at most `size` nodes."""
        return Policy(best_within(self._by_size.values(), size))


Callback = Callable[[Progress], bool | None]


def evolve(
    task: TaskLike = "wall-following",
    *,
    algorithm: str | type | None = None,
    seed: int = 0,
    evaluations: int | None = None,
    out: File | None = None,
    callback: Callback | None = None,
    threads: int | None = None,
    **settings: Any,
) -> Result:
    """Evolve a policy, as `pmbgnp evolve` does.

    Args:
        task: A task's name, a `Task`, a Gymnasium environment, or a function that makes one.
        algorithm: A name, `module:Class`, or a subclass of one in `pmbgnp.algorithms`.
        out: A folder for the run, its checkpoints and its report. Without it nothing is written.
        callback: Called after each generation. If it returns True, the search ends there.
        settings: Any others, as in a settings file.

    Raises:
        InputError: For a wrong setting or file.
    """
    named = {"task": task, "algorithm": algorithm, "seed": seed, "evaluations": evaluations}
    if given := settings.get("from_policy"):
        if not isinstance(given, str | PathLike):
            raise InputError("from_policy is a policy's file or a run's folder; save it first")
        named["from_policy"] = str(policy_path(Path(given)))
    search = Search(resolve([arguments(settings | named)]), _checked(threads))
    if out is not None:
        with start_run(search, Path(out)) as run:
            return _complete(run, callback)
    with closing(search.task):
        search.run(_watcher(callback))
        conclusion = conclude(search)
        summary = conclusion.policy.origin | {"remark": conclusion.remark()}
        return _result(search, Policy(conclusion.policy), summary, policies_by_size(conclusion))


def resume(
    folder: File,
    task: TaskLike | None = None,
    *,
    reward: str | Callable[..., float] | None = None,
    algorithm: str | type | None = None,
    evaluations: int | None = None,
    callback: Callback | None = None,
    threads: int | None = None,
) -> Result:
    """Carry on with a run that had an `out`, or extend it.

    A task, reward or algorithm that was an object, and not a name, must be given again. Naming
    one lets the run's stored copy of its module run.
    """
    code = arguments({"task": task, "reward": reward, "algorithm": algorithm})
    named = list(code.values.values())
    with resume_run(Path(folder), evaluations, _checked(threads), named, code.objects) as run:
        return _complete(run, callback)


def _checked(threads: int | None) -> int | None:
    return None if threads is None else whole(threads, "threads", 1, 1024)


def _complete(run: Run, callback: Callback | None) -> Result:
    from pmbgnp.reports.run_report import write_run_report

    with closing(run.search.task):
        summary = run.complete(_watcher(callback))
        write_run_report(run.folder, run.search, summary)
    policy = load(run.folder)
    return _result(run.search, policy, summary, read_sizes(run.folder, policy._stored))


def _watcher(callback: Callback | None) -> Callable[[Search], None]:
    def on_round(search: Search) -> None:
        if callback and (latest := search.latest):
            counts = search.generations, search.evaluations
            progress = Progress(*counts, *latest[:2], search.algorithm.model(), search)
            if callback(progress):
                search.stop()

    return on_round


def _result(
    search: Search, policy: Policy, summary: dict[str, Any], by_size: dict[int, StoredPolicy]
) -> Result:
    columns = np.reshape(search.history, (-1, len(search.columns))).T
    history = dict(zip(search.columns, columns, strict=True))
    if summary["remark"]:
        warnings.warn(summary["remark"], stacklevel=1)
    estimate = summary["fitness"], summary["standard_error"]
    figures = *estimate, summary["remark"], summary["evaluations"]
    return Result(policy, *figures, history, search.algorithm.model(), by_size)
