"""The commands `evaluate` and `show`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from pmbgnp.bundle import policy_path
from pmbgnp.cli import options
from pmbgnp.common.documents import choice, read_json
from pmbgnp.common.errors import errors_from
from pmbgnp.common.files import unused_path, write_atomically

Preset = Annotated[
    str | None,
    Option(metavar="NAME", help="The trial: standard (default), open-floor, training or thesis."),
]
_SHOW_FORMATS = (".html", ".gif", ".png", ".svg", ".pdf")


def evaluate(
    path: options.PolicyFile,
    mazes: options.Mazes = None,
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
    """Measure a policy; a wall follower by default in the mazes that are kept out of training."""
    stored = _read(path)
    from pmbgnp import evaluation
    from pmbgnp.evolution.runs.settings import flag_layers

    flags = {"mazes": mazes, "worlds": worlds, "task": task, "robot": robot, "preset": preset}
    changes = flag_layers(flags | {"device": device}, assignments)
    suffix = faults and choice(faults.suffix, "file type for --faults", _SHOW_FORMATS[2:])
    measures = evaluation.evaluate(*stored, changes, trials, seed, threads, bool(faults))
    if faults and suffix:
        from pmbgnp.figures.canvas import render
        from pmbgnp.figures.faults import faults_figure

        write_atomically(faults, render(faults_figure(measures["faults"]), suffix))
    if as_json:
        print(json.dumps(measures, indent=2))
    elif "mazes" in measures:
        _print_mazes([*measures["mazes"], measures] if measures["mazes"][1:] else measures["mazes"])
    else:
        for name, value in measures.items():
            print(f"{name.replace('_', ' '):<24}{value:g}")


def _print_mazes(rows: list[dict[str, Any]]) -> None:
    width = max(len(row["name"]) for row in rows) + 1
    print(f"{'maze':<{width}}          fitness  touched a wall  wall followed   trials")
    for row in rows:
        fitness = f"{row['fitness']:#.3g} +- {row['standard_error']:.1g}"
        shares = f"{row['contact_share']:>15.1%} {row['wall_share']:>14.0%}"
        print(f"{row['name']:<{width}} {fitness:>16} {shares} {row['trials']:>8}")


def show(
    path: options.PolicyFile,
    mazes: options.Mazes = None,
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
) -> None:
    """Print a policy as if/then text, and draw its graph, paths and an animation."""
    stored = _read(path)
    from pmbgnp import evaluation
    from pmbgnp.evolution.runs.settings import flag_layers
    from pmbgnp.reports import task_report, wall_report
    from pmbgnp.reports.listing import as_text
    from pmbgnp.reports.outline import policy_outline

    out = out or unused_path(Path("policy.html"))
    suffix = choice(out.suffix, "file type for --out", _SHOW_FORMATS)
    flags = {"mazes": mazes, "worlds": worlds, "task": task, "robot": robot, "preset": preset}
    opened = evaluation.open_any(*stored, flag_layers(flags, assignments))
    if isinstance(opened, evaluation.WallTrials):
        view = wall_report.View(opened, [""] * len(opened.mazes), seed)
        content, text = view.file(path.name, suffix), as_text(policy_outline(opened.policy))
    else:
        content = task_report.show_policy(opened, path.name, seed, suffix)
        text = task_report.listing(opened)
    write_atomically(out, content)
    print(f"{text}\n\nWrote {out}")


def _read(path: Path) -> tuple[Any, str]:
    path = policy_path(path)
    with errors_from(path):
        return read_json(path), str(path)
