"""The commands `study run` and `study report`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from pmbgnp.cli import options


def run(
    study: Annotated[str, Argument(metavar="NAME|FILE.toml", help="See: list studies.")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The study's folder. Default: studies/NAME.")
    ] = None,
    runs: Annotated[int | None, Option(metavar="N", help="Seeds for each combination.")] = None,
    evaluations: Annotated[int | None, Option(metavar="N", help="Each run's budget.")] = None,
    assignments: options.Assignments = None,
    device: options.Device = None,
    workers: Annotated[
        int | None,
        Option(min=1, max=1024, metavar="N", help="Local processes. Default: all cores."),
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler, to use its workers instead.")
    ] = None,
) -> None:
    """Do the runs of a study that its folder lacks, and write the report."""
    from pmbgnp.cli.progress import Meter
    from pmbgnp.common.cores import available_cores
    from pmbgnp.evolution.runs.layers import flag_layers
    from pmbgnp.evolution.studies import executors
    from pmbgnp.evolution.studies.folder import run_study
    from pmbgnp.evolution.studies.plan import read_plan

    flags = {"runs": runs, "evaluations": evaluations, "device": device}
    plan = read_plan(study, flag_layers(flags, assignments))
    folder = out or Path("studies", Path(study).name.removesuffix(".toml"))
    if scheduler:
        execute = executors.dask_executor(scheduler)
    else:
        execute = executors.local_executor(workers or available_cores())
    failed = 0
    try:
        with Meter("Running") as meter:
            for done, result in enumerate(run_study(folder, plan, execute, meter.start), 1):
                failed += bool(result.error)
                meter.update(done, f"{done} runs" + f", {failed} failed" * bool(failed))
    except KeyboardInterrupt:
        print("Stopped; the same command carries on.", file=sys.stderr)
        raise
    report(folder)
    if failed:
        print(f"error: {failed} runs failed; the report says why", file=sys.stderr)
        raise Exit(1)


def report(folder: Annotated[Path, Argument(metavar="DIR", help="A study's folder.")]) -> None:
    """Write a study's page, tables and figures, from the runs finished so far."""
    from pmbgnp.evolution.studies.folder import REPORT
    from pmbgnp.studies.formats import plain_text
    from pmbgnp.studies.report import write_study_report

    for table in write_study_report(folder):
        print(plain_text(table))
    print(f"Report: {folder / REPORT}")
