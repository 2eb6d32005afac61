"""The commands `evaluate` and `show`."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from pmbgnp.bundle import policy_path
from pmbgnp.cli import options
from pmbgnp.common.documents import choice
from pmbgnp.common.errors import errors_from, one_line
from pmbgnp.common.files import unused_path, write_atomically
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy

Preset = Annotated[
    str | None,
    Option(metavar="NAME", help="The trial: standard, open-floor, training or thesis."),
]
PolicyOrCode = Annotated[
    Path,
    Argument(
        metavar="POLICY", help="A policy file, a run's folder, 'example', or a controller's .py."
    ),
]
_SHOW_FORMATS = (".html", ".gif", ".png", ".svg", ".pdf")


def evaluate(
    path: PolicyOrCode,
    mazes: options.Mazes = None,
    goal: options.Goal = None,
    objects: options.Objects = None,
    worlds: options.Worlds = None,
    task: options.Task = None,
    robot: options.Robot = None,
    preset: Preset = None,
    assignments: options.Assignments = None,
    trials: Annotated[int, Option(min=1, max=10**9, metavar="N", help="Trials per maze.")] = 1000,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    device: options.Device = None,
    faults: Annotated[
        Path | None,
        Option(metavar="FILE", help="Also plot the fitness under faults, to a .png, .svg or .pdf."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Measure a policy by the task, robot, trial and own worlds that it was made for."""
    stored = _read(path)
    from pmbgnp.evolution.runs import opening
    from pmbgnp.evolution.runs.layers import flag_layers

    flags = {"mazes": mazes, "worlds": worlds, "task": task, "robot": robot, "preset": preset}
    changes = flag_layers(flags | {"goal": goal, "objects": objects, "device": device}, assignments)
    suffix = faults and choice(faults.suffix, "file type for --faults", _SHOW_FORMATS[2:])
    with redirect_stdout(sys.stderr):
        measures = opening.evaluate(*stored, changes, trials, seed, threads, bool(faults))
    if faults and suffix:
        from pmbgnp.figures.canvas import render
        from pmbgnp.figures.faults import faults_figure

        write_atomically(faults, render(faults_figure(measures["faults"]), suffix))
    if as_json:
        print(json.dumps(measures, indent=2))
        return
    print(f"Measured: {one_line(measures['measured'])}.")
    if places := measures.get("mazes"):
        _print_mazes([*places, measures] if places[1:] else places, measures["fitness_is"])
    else:
        for name, value in list(measures.items())[1:]:
            print(f"{name.replace('_', ' '):<24}{value:g}")


def _print_mazes(rows: list[dict[str, Any]], fitness_words: str) -> None:
    from pmbgnp.evolution.tasks.robots.trials import SHARE_WORDS

    shares = [key for key in rows[0] if key in SHARE_WORDS]
    table = [["maze", fitness_words, *(SHARE_WORDS[key] for key in shares), "trials"]]
    for row in rows:
        fitness = f"{row['fitness']:#.3g} +- {row['standard_error']:.1g}"
        own = (format(row[key], ".1%" if key.endswith("share") else ".3f") for key in shares)
        table.append([row["name"], fitness, *own, str(row["trials"])])
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    for name, *cells in table:
        print(name.ljust(first), *map(str.rjust, cells, widths), sep="  ")


def show(
    path: PolicyOrCode,
    mazes: options.Mazes = None,
    goal: options.Goal = None,
    objects: options.Objects = None,
    worlds: options.Worlds = None,
    task: options.Task = None,
    robot: options.Robot = None,
    preset: Preset = None,
    assignments: options.Assignments = None,
    seed: options.Seed = 0,
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="A page (.html), the animation (.gif), or graph and paths (.png, .svg, .pdf). "
            "Default: a new page in this folder.",
        ),
    ] = None,
    raw: Annotated[
        bool, Option("--raw", help="Give thresholds and speeds in the policy's own figures too.")
    ] = False,
) -> None:
    """Print a policy's states and rules, and draw them, its paths and an animation."""
    policy, source = _read(path)
    from pmbgnp.evolution.runs.layers import flag_layers
    from pmbgnp.evolution.runs.opening import task_of
    from pmbgnp.reports.views import view_for

    out = out or unused_path(Path("policy.html"))
    suffix = choice(out.suffix, "file type for --out", _SHOW_FORMATS)
    flags = {"mazes": mazes, "worlds": worlds, "task": task, "robot": robot, "preset": preset}
    opened = task_of(
        policy, source, flag_layers(flags | {"goal": goal, "objects": objects}, assignments)
    )
    with errors_from(source), redirect_stdout(sys.stderr):
        view = view_for(opened)(opened, policy, seed)
        content = view.file(path.name, suffix)
        words = filter(None, [view.text(raw), view.habits])
    write_atomically(out, content)
    print(*words, f"Shown: {one_line(opened.description())}.\nWrote {out}", sep="\n\n")


def _read(path: Path) -> tuple[StoredPolicy, str]:
    from pmbgnp.evolution.runs.opening import open_policy

    path = policy_path(path)
    with redirect_stdout(sys.stderr):  # a controller may print
        return open_policy(path), str(path)
