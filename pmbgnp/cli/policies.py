"""The commands `evaluate` and `show`."""

import json
import sys
from contextlib import nullcontext, redirect_stdout
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from pmbgnp.bundle import policy_path
from pmbgnp.cli import options
from pmbgnp.common.documents import choice
from pmbgnp.common.errors import errors_from, one_line
from pmbgnp.common.files import refuse_existing, unused_path, write_atomically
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
Trials = Annotated[int, Option(min=1, max=10**9, metavar="N", help="Trials per maze.")]
_PLOT_FORMATS = (".png", ".svg", ".pdf")
_NAMED_TRIALS = 10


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
    trials: Trials = 1000,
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
    suffix = faults and choice(faults.suffix, "file type for --faults", _PLOT_FORMATS)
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
        _print_standouts(measures)
    else:
        for name, value in list(measures.items())[1:]:
            print(f"{name.replace('_', ' '):<24}{value:g}")


def _print_mazes(rows: list[dict[str, Any]], fitness_words: str) -> None:
    from pmbgnp.evolution.tasks.robots.trials import SHARE_WORDS, share_text

    shares = [key for key in rows[0] if key in SHARE_WORDS]
    table = [["maze", fitness_words, *(SHARE_WORDS[key] for key in shares), "trials"]]
    for row in rows:
        fitness = f"{row['fitness']:#.3g} +- {row['standard_error']:.1g}"
        own = (share_text(key, row[key]) for key in shares)
        table.append([row["name"], fitness, *own, str(row["trials"])])
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    for name, *cells in table:
        print(name.ljust(first), *map(str.rjust, cells, widths), sep="  ")


def _print_standouts(measures: dict[str, Any]) -> None:
    for key, words in ("touched", "touched a wall"), ("failed", measures["failure_is"]):
        if numbers := measures[f"{key}_trials"]:
            more = " and more, which --json lists" * (len(numbers) > _NAMED_TRIALS)
            print(f"Trials that {words}: {', '.join(map(str, numbers[:_NAMED_TRIALS]))}{more}.")
    worst = measures["worst_trial"]
    print(f"The worst is trial {worst}. To play it, give 'show' these options and --trial {worst}.")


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
    trial: Annotated[
        str | None,
        Option(metavar="N|worst|typical", help="Play one trial, as 'evaluate' numbers them."),
    ] = None,
    trials: Trials = 1000,
    start: Annotated[
        str | None,
        Option(metavar="X,Y,HEADING", help="Play a trial from this pose, in metres and radians."),
    ] = None,
    log: Annotated[
        Path | None,
        Option(metavar="FILE", help="Play a Khepera's log.csv, or Webots' result.json."),
    ] = None,
    threads: options.Threads = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="A page with a player (.html), a trial's steps (.csv), its animation (.gif), or "
            "rules and paths (.png, .svg, .pdf). Default: a new page in this folder.",
        ),
    ] = None,
    raw: Annotated[
        bool, Option("--raw", help="Give thresholds and speeds in the policy's own figures too.")
    ] = False,
) -> None:
    """Print a policy's states and rules, and show how it drives."""
    policy, source = _read(path)
    from pmbgnp.evolution.runs.layers import flag_layers
    from pmbgnp.evolution.runs.opening import task_of
    from pmbgnp.recordings.choosing import TrialChoice, chosen_recordings
    from pmbgnp.reports.recording_files import FILE_TYPES, recording_file, recording_text
    from pmbgnp.reports.views import view_for

    out = out or unused_path(Path("policy.html"))
    suffix = choice(out.suffix, "file type for --out", FILE_TYPES)
    if log and out.exists() and log.exists() and out.samefile(log):
        refuse_existing(out)
    flags = {"mazes": mazes, "worlds": worlds, "task": task, "robot": robot, "preset": preset}
    changes = flag_layers(flags | {"goal": goal, "objects": objects}, assignments)
    opened = task_of(policy, source, changes, threads)
    with nullcontext() if log else errors_from(source), redirect_stdout(sys.stderr):
        if suffix == ".csv" or (trial, start, log) != (None, None, None):
            asked = TrialChoice(trial, start, log, bool(mazes), trials, seed)
            recordings = chosen_recordings(opened, policy, asked)
            content = recording_file(recordings, path.name, suffix)
            words = [recording_text(recordings[0], raw)]
        else:
            view = view_for(opened)(opened, policy, seed)
            content, words = view.file(path.name, suffix), [view.text(raw), view.habits]
    write_atomically(out, content)
    shown = one_line(log or opened.description())
    print(*filter(None, words), f"Shown: {shown}.\nWrote {out}", sep="\n\n")


def _read(path: Path) -> tuple[StoredPolicy, str]:
    from pmbgnp.evolution.runs.opening import open_policy

    path = policy_path(path)
    with redirect_stdout(sys.stderr):  # a controller may print
        return open_policy(path), str(path)
