import csv
import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
import pytest
from scipy import stats

import pmbgnp
from pmbgnp.evolution.runs.folder import locked
from pmbgnp.evolution.studies import executors, jobs
from pmbgnp.evolution.studies.plan import built_in_studies, read_plan
from pmbgnp.studies import report, statistics, tables
from tests.helpers import COMMAND, ROOT, SQUARE, run_process, save
from tests.pmbgnp.cli.test_commands import Page

STUDY = """
algorithms = ["gnp", { name = "pmbgnp", label = "model" }]
tasks = [{ name = "tileworld", label = "mine", worlds = "w.txt" }]
runs = 3
evaluations = 400
"""
SLOW = 'algorithms = ["gp"]\ntasks = ["koza-wall"]\nruns = 8\nevaluations = 3000\n'
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


@pytest.fixture
def study(cli, monkeypatch):
    """Runs a study in this process, and notes which jobs it did."""
    Path("w.txt").write_text("A.T..H\n.#..#.\n.T..H.\n")
    done = []

    def execute(waiting):
        for job in waiting:
            done.append(job)
            yield job, jobs.perform(job)

    def run(text, *flags, drawn=False):
        done.clear()
        Path("s.toml").write_text(text, "utf-8")
        with monkeypatch.context() as patch:
            patch.setattr(executors, "local_executor", lambda workers: execute)
            if not drawn:
                patch.setattr(report, "_draw", lambda *_: ({}, {}))
            result = cli("study", "run", "s.toml", "--out", "out", *flags)
        result.jobs = len(done)
        return result

    return run


def rows(path="out/runs.csv"):
    return list(csv.DictReader(Path(path).read_text("utf-8").splitlines()))


def numbers(folder):
    return [{k: v for k, v in row.items() if k != "seconds"} for row in rows(f"{folder}/runs.csv")]


def test_a_study_leaves_its_report_and_its_runs_are_those_of_evolve(study, cli):
    assert study(STUDY + "[sweep]\nsteps = [20, 40]\nsmoothing = [0, 0.9]", drawn=True).jobs == 18
    table = rows()
    assert {"algorithm", "task", "seed", "fitness"} <= set(table[0])
    assert [row["problem"] for row in table[::9]] == ["mine, steps = 20", "mine, steps = 40"]
    row = table[-1]
    assert (row["variant"], row["problem"]) == ("model, smoothing = 0.9", "mine, steps = 40")
    flags = "--algorithm=pmbgnp --world=w.txt --seed=2 --evaluations=400 --set=steps=40"
    cli("evolve", "tileworld", *flags.split(), "--set=smoothing=0.9", "--out=a")
    assert Path("a/policy.json").read_text() == Path("out", row["policy"]).read_text()
    assert {
        "1-fitness",
        "2-diversity",
        "2-success",
        "sweep-2",
        "1-boxes",
        "critical-difference",
    } <= {path.stem for path in Path("out/figures").glob("*.pdf")}
    assert all(address.startswith("data:") for address in Page(Path("out/report.html")).addresses)


def test_only_what_is_missing_is_done_and_other_settings_are_never_reused(study):
    assert [study(STUDY).jobs, study(STUDY).jobs, study(STUDY, "--runs=4").jobs] == [6, 0, 2]
    assert study(STUDY.replace('"gnp"', '"GP", "gnp"').replace("model", "new name")).jobs == 3
    assert study(STUDY + "mutation_rate = 0.3").jobs == 3  # only gnp has that setting
    assert study(STUDY, "--evaluations=600").jobs == 6
    Path("w.txt").write_text("A.T.H")
    assert study(STUDY).jobs == 6


def test_results_of_other_code_are_not_reused_but_stay_in_the_report(study, monkeypatch):
    study(STUDY)
    before, files = rows("out/summary.csv"), finished("out")
    monkeypatch.setattr("pmbgnp.evolution.studies.plan.release", lambda: "0.1.0 (code edited)")
    monkeypatch.setattr(jobs, "perform", lambda job: (jobs.RunResult(fitness=-12345.0), ""))
    assert [study(STUDY).jobs, study(STUDY).jobs] == [6, 0]
    assert files.items() < finished("out").items()
    now, earlier = Page(Path("out/report.html")).text.split("Earlier results")
    old = tables.figure(float(before[0]["fitness"]))
    assert old in earlier and jobs.release() in earlier and tables.figure(-12345.0) in now


def test_a_run_that_raises_is_shown_as_failed_and_tried_again(study, monkeypatch):
    run = jobs._run

    def unlucky(search):
        return run(search) if search.settings.run.seed != 1 else 1 / 0

    with monkeypatch.context() as patch:
        patch.setattr(jobs, "_run", unlucky)
        result = study(STUDY)
    assert result.status == 1 and "2 (1 failed)" in result.out
    assert [row["status"] for row in rows()] == ["finished", "failed", "finished"] * 2
    assert "ZeroDivisionError" in Page(Path("out/report.html")).text
    assert "1 failed" in Path("out/tables/tables.tex").read_text()
    assert study(STUDY).jobs == 2 and all(row["fitness"] for row in rows())


def test_labels_stay_text(study):
    label = "=1+<script>$\\nope{$ & 50% | _a_"
    assert study(STUDY.replace('"model"', json.dumps(label)), "--runs=2", drawn=True).status == 0
    page = Page(Path("out/report.html"))
    assert label in page.text and "<script" not in page.source
    assert rows()[-1]["variant"] == rows("out/summary.csv")[-1]["variant"] == f"'{label}"
    latex = r"=1+\textless{}script\textgreater{}\$\textbackslash{}nope\{\$ \& 50\% \textbar{} \_a\_"
    assert latex in Path("out/tables/tables.tex").read_text()
    assert r"=1+\<script\>\$\\nope{\$ \& 50% \| \_a\_" in Path("out/tables/tables.md").read_text(
        "utf-8"
    )


def test_the_summary_agrees_with_the_runs(study):
    study(STUDY, "--runs=6", "--set=worlds=2")
    fitness = np.array([float(row["fitness"]) for row in rows()]).reshape(2, 6)
    first, second = rows("out/summary.csv")
    expected = {
        "fitness": fitness[1].mean(),
        "fitness_deviation": fitness[1].std(ddof=1),
        "fitness_median": np.median(fitness[1]),
        "size": np.mean([pmbgnp.load(Path("out", row["policy"])).size for row in rows()[6:]]),
        "t_test": stats.ttest_ind(*fitness, equal_var=False).pvalue,
        "effect_size": np.mean(np.sign(fitness[1, :, None] - fitness[0])) / 2 + 0.5,
        "required_evaluations": np.mean([int(row["required_evaluations"]) for row in rows()[6:]]),
    }
    assert {key: float(second[key]) for key in expected} == pytest.approx(expected)
    assert float(second["fitness_low"]) < expected["fitness"] < float(second["fitness_high"])
    assert first["t_test"] == "" and second["baseline"] == "gnp"


def test_holm_and_samples_that_are_all_alike():
    assert statistics.holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx(
        [0.09, 0.04, 0.09, 0.6]
    )
    with np.errstate(all="ignore"):
        assert statistics.welch(np.zeros(3), np.zeros(3)) == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (("algorithms", "algoritms"), "'algorithms' is missing"),
        (("runs", "rnus"), "did you mean 'runs'"),
        (('"gnp"', '"gnpp"'), "did you mean 'gnp'"),
        (('"gnp"', '"pbilc"'), "thresholds or speeds"),
        (('"gnp"', '"gnp", "gnp"'), "comes twice"),
        (('"gnp"', '{ name = "gnp", evaluations = 5 }'), "the same evaluations"),
        (('"gnp"', '{ name = "gnp", smoothing = 0.5 }'), "a setting of pmbgnp"),
        (('"gnp"', '{ name = "gp", tree_depth = 12 }'), "lower tree_depth"),
        (("w.txt", "missing.txt"), "missing.txt: cannot be read"),
        (("runs = 3", "runs = 0"), "runs must be"),
        (("runs = 3", "runs = 150_000"), "over 2000 combinations or 200000 runs"),
        (("runs = 3", "baseline = 'gp'"), "unknown baseline"),
        (("runs = 3", "sweep.smoothing = [0.1, 7]"), "smoothing = 7"),
        (("runs = 3", "sweep.smoothing = 0.1"), "must be a list"),
        (("runs = 3", "sweep.runs = [1, 2]"), "unknown setting to sweep"),
    ],
)
def test_a_mistake_is_reported_before_anything_runs(study, change, cause):
    result = study(STUDY.replace(*change))
    (line,) = result.err.splitlines()
    assert result.status == 2 and "s.toml" in line and cause in line and not Path("out").exists()


def test_a_folder_in_use_or_with_other_files_is_refused(study, refusal):
    with locked(Path("out")):
        assert "another command" in study(STUDY).err
    Path("out/runs.csv").write_text("mine")
    assert "overwrite its runs.csv" in study(STUDY).err
    assert "holds no study" in refusal("study", "report", "out")


@pytest.mark.parametrize("name", sorted({path.stem for path in built_in_studies().values()}))
def test_every_built_in_study_can_be_planned(name):
    planned = read_plan(name).study
    assert planned.runs == 30 and len({cell.key for cell in planned.cells}) > 2


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def finished(folder):
    return {p: p.stat().st_mtime_ns for p in Path(folder).glob("runs/*/*.json") if p.stem.isdigit()}


@contextmanager
def started(*command, **options):
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | options.pop("env", {})
    with subprocess.Popen(
        command, env=environment, stderr=subprocess.DEVNULL, **options
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@posix_only
def test_local_workers_and_dask_agree_whoever_is_killed(cli, refusal, monkeypatch):
    Path("s.toml").write_text(SLOW)
    monkeypatch.setattr(report, "_draw", lambda *_: ({}, {}))
    command = [*COMMAND, "study", "run", "s.toml"]
    with started(*command, "--out=local", "--workers=2") as client:
        wait_until(lambda: finished("local"))
        workers = [
            p for p in psutil.Process(client.pid).children() if "spawn_main" in p.cmdline()[-2]
        ]
        workers[0].kill()
        wait_until(lambda: len(finished("local")) >= 4)
        children = psutil.Process(client.pid).children()
    wait_until(lambda: not any(p.is_running() and p.status() != "zombie" for p in children))
    before = finished("local")
    # In this process, multiprocessing's resource tracker would outlive the test.
    assert run_process("study", "run", "s.toml", "--out=local", "--workers=1").returncode == 0
    assert before.items() < finished("local").items()

    dask = [sys.executable, "-m", "dask"]
    quiet = [
        "--host=127.0.0.1",
        "--no-dashboard",
        "--dashboard-address=127.0.0.1:0",
        "--scheduler-file=dask.json",
    ]
    worker = [*dask, "worker", *quiet, "--nthreads=1", "--no-nanny", "--local-directory=scratch"]
    with (
        started(*dask, "scheduler", "--port=0", *quiet),
        started(*worker) as doomed,
        started(*worker),
    ):
        wait_until(lambda: Path("dask.json").exists() and "}" in Path("dask.json").read_text())
        address = json.loads(Path("dask.json").read_text())["address"]
        from distributed import Client

        with Client(address) as watcher:
            watcher.wait_for_workers(2, timeout=60)
        flags = ["--out=dask", f"--scheduler={address}"]
        with started(*command, *flags):
            wait_until(lambda: finished("dask"))
            doomed.send_signal(signal.SIGKILL)
            wait_until(lambda: len(finished("dask")) >= 4)
        before = finished("dask")
        assert cli("study", "run", "s.toml", *flags).status == 0
        assert before.items() < finished("dask").items() and numbers("dask") == numbers("local")

        monkeypatch.setattr(executors, "release", lambda: "9.9")
        line = refusal("study", "run", "s.toml", "--runs=9", *flags)
        assert re.search("the worker .* has pmbgnp 0.* this machine 9.9", line)


def test_a_worker_of_another_release_does_no_run():
    with pytest.raises(jobs.OtherReleaseError):
        jobs.perform(jobs.Job("key", 0, {}, {}, "0.0.1"))


def test_users_files_travel_with_the_job(tmp_path):
    maze = save(tmp_path / "lab.json", {"arena": SQUARE})
    (tmp_path / "s.toml").write_text(
        'algorithms="gnp"\ntasks="wall-following"\nmazes="lab.json"\nevaluations=1'
    )
    planned = read_plan(str(tmp_path / "s.toml"))
    maze.unlink()
    (cell,) = planned.study.cells
    result, _ = jobs.perform(
        jobs.Job(cell.key, 0, cell.settings, planned.files[cell.key], jobs.release())
    )
    assert not result.error and "unseen" in result.measures


def test_an_unreachable_scheduler_gets_one_line(refusal, monkeypatch):
    monkeypatch.setattr(executors, "CONNECT_SECONDS", 0.2)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
        assert "no Dask scheduler answers" in refusal(
            "study", "run", "xedp-max", "--scheduler", address
        )
