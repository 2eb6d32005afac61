"""Progress on standard error: a bar in a terminal, an occasional line in a log."""

import itertools
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import fmean
from typing import TYPE_CHECKING, Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

from pmbgnp.reports.best_so_far import SMOOTHING, best_so_far

if TYPE_CHECKING:
    from pmbgnp.evolution.runs.search import Search

_SECONDS_BETWEEN_LINES = 5


class Meter:
    def __init__(self, verb: str) -> None:
        console = Console(stderr=True)
        self._bar = Progress(
            *(verb, BarColumn(), TaskProgressColumn(), "{task.description}"),
            *(TimeRemainingColumn(), "{task.fields[left]}"),
            console=console,
            transient=True,
            refresh_per_second=4,
            speed_estimate_period=86_400,  # a study's runs may end an hour apart
            disable=not console.is_interactive,
        )
        self._next_line = time.monotonic() + 2

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.__exit__(None, None, None)

    def start(self, total: int | None, done: int = 0) -> None:
        self._bar.add_task("", total=total, completed=done, left="" if total is None else "left")

    def update(self, done: int, note: str) -> None:
        (task,) = self._bar.tasks
        self._bar.update(task.id, completed=done, description=note)
        due = self._bar.disable and time.monotonic() > self._next_line
        if due and (task.time_remaining or task.total is None):
            self._next_line = time.monotonic() + _SECONDS_BETWEEN_LINES
            left = f"{task.percentage:3.0f}%  {note}  {task.time_remaining or 0:.0f} s left"
            self._bar.console.out(note if task.total is None else left)


@contextmanager
def counting(verb: str, total: int) -> Iterator[Callable[[], None]]:
    """Show progress, and yield the function to call after each part of the work."""
    parts = itertools.count(1)

    def advance() -> None:
        done = next(parts)
        meter.update(done, f"{done} of {total}")

    with Meter(verb) as meter:
        meter.start(total)
        yield advance


@contextmanager
def watch(search: "Search") -> Iterator[Callable[["Search"], None]]:
    """Show a search's progress, and yield the function to call after each round."""

    noisy = not search.task.distinct_trials
    best = max(best_so_far([row[2] for row in search.history], noisy), default=-math.inf)

    budget = search.settings.run.evaluations

    def on_round(search: "Search") -> None:
        nonlocal best
        if recent := [row[2] for row in search.history[-SMOOTHING:]]:
            best = max(best, fmean(recent) if noisy else max(recent))
        spent = "" if budget else f"{search.evaluations:,} evaluations  "
        meter.update(
            search.evaluations, spent + f"best training fitness {best:.4g}" if recent else ""
        )

    with Meter("Evolving") as meter:
        meter.start(budget or None, search.evaluations)
        yield on_round
