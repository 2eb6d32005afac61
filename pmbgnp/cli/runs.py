"""The commands `evolve` and `resume`."""

import re
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from pmbgnp.bundle import policy_path
from pmbgnp.cli import options
from pmbgnp.common.documents import choice
from pmbgnp.common.errors import errors_from, one_line

if TYPE_CHECKING:
    from pmbgnp.evolution.runs.folder import Run


def evolve(
    task: Annotated[
        str | None, Argument(help="A name, gym:ENV_ID or module:name. Default: wall-following.")
    ] = None,
    algorithm: Annotated[
        str | None, Option(metavar="A", help="A name (see: list algorithms), or module:Class.")
    ] = None,
    mazes: options.Mazes = None,
    goal: options.Goal = None,
    objects: options.Objects = None,
    worlds: options.Worlds = None,
    robot: options.Robot = None,
    seed: Annotated[int | None, Option(metavar="N", help="The random seed. Default: 0.")] = None,
    evaluations: Annotated[
        int | None, Option(metavar="N", help="The budget, in trials. Default: the task's.")
    ] = None,
    preset: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="A trial (training, standard, thesis), or printed constants (table-5.3).",
        ),
    ] = None,
    config: Annotated[
        Path | None, Option(metavar="FILE.toml", help="A settings file. Flags override it.")
    ] = None,
    assignments: options.Assignments = None,
    from_policy: Annotated[
        Path | None, Option("--from", metavar="POLICY", help="A policy to adapt or improve.")
    ] = None,
    threads: options.Threads = None,
    device: options.Device = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The run's folder. Default: a new one in runs/.")
    ] = None,
) -> None:
    """Evolve a policy, and leave it with a report in a folder."""
    from pmbgnp.common.files import unused_path
    from pmbgnp.evolution.runs.folder import start_run
    from pmbgnp.evolution.runs.layers import flag_layers, read_layer
    from pmbgnp.evolution.runs.search import Search
    from pmbgnp.evolution.runs.settings import RunSettings, resolve

    flags = {
        "task": task,
        "algorithm": algorithm,
        "mazes": mazes,
        "goal": goal,
        "objects": objects,
        "worlds": worlds,
        "robot": robot,
        "device": device,
        "seed": seed,
        "evaluations": evaluations,
        "preset": preset,
        "from_policy": from_policy and str(policy_path(from_policy)),
    }
    from_file = [read_layer(config)] if config else []
    settings = resolve([*from_file, *flag_layers(flags, assignments)])
    name = f"{settings.run.algorithm.rpartition(':')[2]}-seed{settings.run.seed}"
    if settings.run.task != RunSettings().task:
        name = f"{settings.run.task}-{name}"
    folder = out or unused_path(Path("runs", re.sub(r"[^\w.]+", "-", name)))
    with errors_from(config) if config else nullcontext():
        search = Search(settings, threads)  # reads every input, so bad input leaves no folder
    with start_run(search, folder) as run:
        print(f"Evolving: {one_line(search.task.description())}.", flush=True)
        _complete(run)


def resume(
    folder: Annotated[Path, Argument(metavar="DIR", help="A run's folder.")],
    evaluations: Annotated[
        int | None, Option(metavar="N", help="A larger budget, to extend the run.")
    ] = None,
    task: Annotated[
        str | None, Option(metavar="MODULE:NAME", help="Let the run's copy of this task run.")
    ] = None,
    algorithm: Annotated[
        str | None, Option(metavar="MODULE:CLASS", help="Likewise, for an algorithm.")
    ] = None,
    assignments: Annotated[
        list[str] | None,
        Option("--set", metavar="reward=MODULE:NAME", help="Likewise, for any of your code."),
    ] = None,
    threads: options.Threads = None,
) -> None:
    """Carry on with a run that was stopped, or extend one."""
    from pmbgnp.evolution.runs.folder import resume_run
    from pmbgnp.evolution.runs.layers import flag_layers

    named = []
    for layer in flag_layers({"task": task, "algorithm": algorithm}, assignments):
        for key, reference in layer.values.items():
            choice(key, "setting to resume with", ("task", "reward", "algorithm"))
            named.append(str(reference))
    with resume_run(folder, evaluations, threads, named) as run:
        _complete(run)


def _complete(run: "Run") -> None:
    from pmbgnp.cli.progress import watch
    from pmbgnp.evolution.runs.folder import REPORT
    from pmbgnp.evolution.runs.remembering import POLICY
    from pmbgnp.reports.run_report import write_run_report

    advice = f"to carry on: pmbgnp resume {run.folder}"
    try:
        with watch(run.search) as on_round:
            summary = run.complete(on_round)
        write_run_report(run.folder, run.search, summary)
    except KeyboardInterrupt:
        print(f"Stopped; {advice}", file=sys.stderr)
        raise
    except OSError as error:
        raise OSError(error.errno, f"{error.strerror}; {advice}", error.filename) from None
    print(
        f"Fitness {summary['fitness']:.5g} +- {summary['standard_error']:.2g} on fresh trials, "
        f"after {summary['evaluations']:,} evaluations in {summary['seconds']:.0f} s."
    )
    if summary["remark"]:
        print(summary["remark"])
    print(f"Policy: {run.folder / POLICY}\nReport: {run.folder / REPORT}")
