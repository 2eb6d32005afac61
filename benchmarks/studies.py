"""What a study costs beyond its runs: python -m benchmarks.studies [workers|growth]"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, chdir
from pathlib import Path

import msgspec

from pmbgnp.common.files import write_atomically
from pmbgnp.evolution.studies import folder as store
from pmbgnp.evolution.studies import jobs
from pmbgnp.evolution.studies.plan import read_plan
from pmbgnp.studies.report import write_study_report

TEN_SECOND_RUNS = (
    'algorithms = ["gnp"]\ntasks = ["wall-following"]\nruns = 4\nevaluations = 1_100_000'
)


def study_seconds(out, *flags):
    command = [sys.executable, "-m", "pmbgnp", "study", "run", "s.toml", f"--out={out}", *flags]
    began = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - began


def workers():
    from distributed import Client

    Path("s.toml").write_text(TEN_SECOND_RUNS)
    study_seconds("warm", "--evaluations=20000", "--runs=1")
    one, two = (study_seconds(f"local{count}", f"--workers={count}") for count in (1, 2))
    print(f"One worker {one:.1f} s, two {two:.1f} s: {one / two:.2f} times")
    local = [
        "--host=127.0.0.1",
        "--no-dashboard",
        "--dashboard-address=127.0.0.1:0",
        "--scheduler-file=dask.json",
    ]
    with ExitStack() as stack:
        for command in ["scheduler", "--port=0"], *[["worker", "--nthreads=1", "--no-nanny"]] * 2:
            arguments = [sys.executable, "-m", "dask", *command, *local]
            stack.callback(
                stack.enter_context(subprocess.Popen(arguments, stderr=subprocess.DEVNULL)).kill
            )
        with Client(scheduler_file="dask.json") as client:
            client.wait_for_workers(2)
        dask = study_seconds(
            "dask", f"--scheduler={json.loads(Path('dask.json').read_text())['address']}"
        )
    print(f"Two Dask workers {dask:.1f} s: {dask / two - 1:+.1%}")


def growth():
    """One real run's result stands in for all, under other fitness values."""
    print("| runs | combinations | planning, s | reporting, s |\n|---|---|---|---|")
    for cells, runs in (2, 5), (10, 100), (10, 1000), (100, 10), (1000, 10):
        rates = [(1 + index) / 1000 for index in range(cells)]
        text = f'algorithms = ["gnp"]\ntasks = ["tileworld"]\nruns = {runs}\nevaluations = 3000\n'
        Path("s.toml").write_text(f"{text}sweep.mutation_rate = {rates}")
        out, began = Path(f"{cells}x{runs}"), time.perf_counter()
        waiting = store.missing_jobs(out, plan := read_plan("s.toml"))
        planning = time.perf_counter() - began
        document = msgspec.to_builtins(jobs.perform(waiting[0])[0])
        write_atomically(out / store.STUDY, msgspec.json.encode(plan.study))
        for index, job in enumerate(waiting):
            path = out / store.result_name(job.key, job.seed)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(document | {"fitness": index * 7919 % 1000}))
        began = time.perf_counter()
        write_study_report(out)
        reporting = time.perf_counter() - began
        if len(waiting) > 10:  # the first only warms up
            print(f"| {len(waiting):,} | {cells:,} | {planning:.2f} | {reporting:.2f} |")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["workers", "growth"]:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            {"workers": workers, "growth": growth}[part]()
