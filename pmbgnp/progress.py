"""Progress on standard error: a bar in a terminal, an occasional line in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

from evolution.search import Search

_SECONDS_BETWEEN_LINES = 5


@contextmanager
def watch(search: Search) -> Iterator[Callable[[Search], None]]:
    """Yields the function to call after each round."""
    console = Console(stderr=True)
    bar = Progress(
        "Evolving",
        BarColumn(),
        TaskProgressColumn(),
        "{task.description}",
        TimeRemainingColumn(),
        "left",
        console=console,
        transient=True,
        refresh_per_second=4,
        disable=not console.is_interactive,
    )
    bar.add_task("", total=search.settings.run.evaluations, completed=search.evaluations)
    (task,) = bar.tasks
    next_line = time.monotonic() + 1

    def on_round(search: Search) -> None:
        nonlocal next_line
        recent = [row[2] for row in search.history[-10:]]
        fitness = f"training fitness {sum(recent) / len(recent):.5g}" if recent else ""
        bar.update(task.id, completed=search.evaluations, description=fitness)
        if bar.disable and time.monotonic() > next_line and search.generations > 10:
            next_line = time.monotonic() + _SECONDS_BETWEEN_LINES
            console.out(
                f"{task.percentage:3.0f}%  {fitness}  {task.time_remaining or 0:.0f} s left"
            )

    with bar:
        yield on_round
