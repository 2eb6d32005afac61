import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from pmbgnp.evolution.runs.folder import resume_run, start_run
from pmbgnp.evolution.runs.layers import Layer, assignment_layer, read_layer
from pmbgnp.evolution.runs.registry import ALGORITHMS, TASKS
from pmbgnp.evolution.runs.search import Search
from pmbgnp.evolution.runs.settings import RunSettings, resolve
from tests.helpers import COMMAND, KHEPERA, SQUARE, run_process, save

QUICK = ["--evaluations", 3000, "--maze", "room"]
LONG = {"evaluations": 250_000, "mazes": ["room"]}
LONG_COMMAND = [*COMMAND, "evolve", "--evaluations=250000", "--maze=room", "--threads=1", "--out"]
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def evolve(folder, **values):
    with start_run(Search(resolve([Layer("test", values)])), folder) as run:
        run.complete()
    return results(folder)


def resume(folder, evaluations=None):
    with resume_run(folder, evaluations) as run:
        run.complete()
    return results(folder)


def results(folder):
    return [(folder / name).read_text() for name in ("policy.json", "history.csv", "settings.toml")]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return evolve(tmp_path_factory.mktemp("unbroken"), **LONG)


def test_a_run_leaves_its_files_and_its_settings_repeat_it(cli, tmp_path):
    save(tmp_path / "lab.json", {"arena": SQUARE})
    save(tmp_path / "mine.json", KHEPERA.to_document() | {"name": "mine", "track": 0.055})
    inputs = ["--maze", "lab.json", "--robot", "mine.json", "--set", "population_size=40"]
    inputs += ["--from", "example"]
    assert cli("evolve", "--evaluations", 20_000, "--seed", 3, *inputs, "--out", "a").status == 0
    summary = json.loads(Path("a/summary.json").read_text())
    assert summary["evaluations"] <= 20_000 < summary["steps"] and summary["seconds"] > 0
    measured = cli("evaluate", "a/policy.json", "--maze", "lab.json", "--json")
    assert summary["fitness"] == pytest.approx(json.loads(measured.out)["fitness"], abs=0.03)
    assert 'from_policy = "inputs/3/policy.json"' in Path("a/settings.toml").read_text()
    assert {"model.png", "entropy.png", "sizes.png"} < {p.name for p in Path("a/plots").iterdir()}
    Path("lab.json").unlink()
    Path("mine.json").unlink()
    Path("a").rename("moved")
    assert (
        cli("evolve", "--config", "moved/settings.toml", "--threads", 1, "--out", "b").status == 0
    )
    assert results(Path("moved")) == results(Path("b"))


@posix_only
@pytest.mark.parametrize(
    ("how", "after"),
    [("SIGKILL", "settings.toml"), ("SIGKILL", "checkpoint.npz"), ("SIGINT", "checkpoint.npz")],
)
def test_a_stopped_run_resumes_to_the_same_policy(tmp_path, unbroken, how, after):
    process = subprocess.Popen([*LONG_COMMAND, tmp_path], stderr=subprocess.PIPE, text=True)
    while not (tmp_path / after).exists():
        assert process.poll() is None
        time.sleep(0.005)
    process.send_signal(getattr(signal, how))
    errors = process.communicate()[1]
    assert not (tmp_path / "summary.json").exists()
    if how == "SIGINT":
        assert process.returncode == 130 and "pmbgnp resume" in errors and "Traceback" not in errors
    assert resume(tmp_path) == unbroken


@posix_only
def test_a_full_disk_leaves_the_last_checkpoint_whole(tmp_path, unbroken):
    import resource

    evolve(tmp_path, **LONG | {"evaluations": 50_000})
    before = (tmp_path / "checkpoint.npz").read_bytes()

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    result = run_process("resume", tmp_path, "--evaluations", 250_000, preexec_fn=small_disk)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and "checkpoint.npz" in line and "pmbgnp resume" in line
    assert (tmp_path / "checkpoint.npz").read_bytes() == before
    assert resume(tmp_path) == unbroken  # and so an extended run equals one that was always long


def test_a_run_that_could_not_be_set_up_can_be_tried_again(cli, monkeypatch):
    save(Path("lab.json"), {"arena": SQUARE})
    command = "evolve", "--maze=lab.json", "--evaluations=1", "--out=a"

    def full_disk(table):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("tomli_w.dumps", full_disk)
        assert cli(*command).status == 1
    assert cli(*command).status == 0


def test_resuming_a_finished_run_only_restores_its_report(cli):
    cli("evolve", *QUICK, "--out", "a")
    Path("a/report.html").unlink()
    before = {path: path.stat().st_mtime_ns for path in Path("a").glob("*.json")}
    assert cli("resume", "a").status == 0
    assert Path("a/report.html").exists()
    assert before == {path: path.stat().st_mtime_ns for path in before}


def test_nothing_is_overwritten(cli, refusal):
    before = evolve(Path("runs/racing-pmbgnp-seed0"), evaluations=500)
    assert "already holds a run" in refusal("evolve", "--out", "runs/racing-pmbgnp-seed0")
    assert "seed0-2" in cli("evolve", *QUICK).out
    assert results(Path("runs/racing-pmbgnp-seed0")) == before
    Path("policy.json").write_text("mine")
    assert "overwrite its policy.json" in refusal("evolve", "--out", ".")
    assert "is a file" in refusal("evolve", "--out", "policy.json")


def test_resume_refuses_what_it_cannot_continue(refusal):
    assert "holds no run" in refusal("resume", "a")
    folder = Path("a")
    evolve(folder, evaluations=2000)
    assert "can only grow" in refusal("resume", "a", "--evaluations", 1000)
    with resume_run(folder):
        assert "another command" in refusal("resume", "a")
    settings = folder / "settings.toml"
    settings.write_text(settings.read_text().replace("seed = 0", "seed = 1"))
    assert "changed" in refusal("resume", "a")
    checkpoint = folder / "checkpoint.npz"
    checkpoint.write_bytes(checkpoint.read_bytes()[:5000])
    assert "checkpoint.npz: damaged" in refusal("resume", "a")


def test_later_layers_win_and_files_may_come_from_windows(tmp_path):
    text = 'Seed = 4\nalgorithm = "GNP"\nmutation-rate = 0.2\nmazes = "lab.json"\nevaluations = 3e5'
    (tmp_path / "s.toml").write_text(text, "utf-8-sig", newline="\r\n")
    flags = assignment_layer(["seed=5", "thresholds=100, 200", "preset=Thesis", "sensor_noise=3"])
    settings = resolve([read_layer(tmp_path / "s.toml"), flags])
    assert settings.run == RunSettings("wall-following", "gnp", "", 5, 300_000)
    assert (settings.algorithm.mutation_rate, settings.algorithm.thresholds) == (0.2, (100, 200))
    assert settings.task.mazes == (str(tmp_path / "lab.json"),)
    assert (settings.task.sensor_noise, settings.task.idle_level) == (3, 0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("populaton_size = 5", "did you mean 'population_size'"),
        ("population_size = 0", "population_size = 0"),
        ("algorithm = 'gnp'\nelites = 3000", "larger than elites"),
        ("learning_rate = nan", "learning_rate = nan"),
        ("thresholds = [nan]", "thresholds"),
        ("thresholds = [2000]", "thresholds"),
        ("mutation_rate = 0.1", "a setting of gnp, "),
        ("algorithm = 'gnpp'", "did you mean 'gnp'"),
        ("preset = 'hard'", "unknown preset"),
        ("mazes = []", "mazes"),
        ("mazes = ['rooom']", "did you mean 'room'"),
        ("robot = 'roomba'", "unknown robot"),
        ("task = 'max'\nalgorithm = 'gnp'", "use gp, pipe, edp, xedp"),
        ("task = 'tileworld'\nalgorithm = 'pbilc'", "thresholds or speeds to evolve"),
        ("task = 'tileworld'\nmazes = 'room'", "a setting of wall-following"),
        ("task = 'tileworld'\nthresholds = 3", "only named choices"),
        ("task = 'tileworld'\nworlds = 11", "choose from 1 to 10"),
        ("task = 'multiplexer'\nbits = 7", "choose from 6, 11"),
        ("task = 'koza-wall'\ntree_depth = 9", "lower tree_depth"),
        ("algorithm = 'gp'\npreset = 'table-3.3'", "whose presets are: table-5.3"),
        ("preset = 'table-5.4'", "did you mean 'table-5.3'"),
        ("algorithm = 'hpmbgnp'\npopulation_size = 7", "at least elites + populations"),
        ("algorithm = 'sarsa'\nthresholds = [1, 2, 3]", "set fewer inputs or thresholds"),
        ("algorithm = 'sarsa'\ninputs = [8]", "from 0 to 7"),
        ("version = 3", "newer"),
        ("", "holds no settings"),
        ("seed = ", "not valid TOML"),
    ],
)
def test_a_broken_setting_gets_one_line_and_leaves_no_folder(refusal, text, cause):
    Path("s.toml").write_text(text)
    line = refusal("evolve", "--config", "s.toml", "--out", "a")
    assert "s.toml" in line and cause in line and not Path("a").exists()


def test_a_flag_cannot_half_replace_the_preset_of_a_settings_file(refusal):
    Path("s.toml").write_text("preset = 'training'")
    assert "already names the preset" in refusal("evolve", "--config=s.toml", "--preset=thesis")


def test_no_two_groups_of_settings_share_a_key():
    for task in TASKS.values():
        for algorithm in ALGORITHMS.values():
            groups = RunSettings, task.settings, algorithm.settings
            keys = [key for group in groups for key in group.__struct_fields__]
            assert len(keys) == len(set(keys))
