"""When a user's code runs, and when it must not."""

import shutil
import sys
from pathlib import Path

import pytest

TASK = """
import pathlib
import pmbgnp

pathlib.Path("ran").touch()
task = pmbgnp.Task(
    "t", inputs=[pmbgnp.Number("x", 0, 1)], outputs=[pmbgnp.Number("y", 0, 1)], steps=1,
    start=lambda rng: [0.0], sense=list, act=lambda state, outputs, rng: (outputs[0], True),
)
"""
MORE = "--evaluations=200"


def write(name, text=TASK):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(f"{text}# {Path.cwd().name}\n")  # no other test has loaded this


@pytest.fixture
def received(cli, monkeypatch):
    """Makes the run `a` from a module, and gives a function that says whether code has run."""
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def make(file="theirs.py", reference="theirs:task"):
        write(file)
        before = set(sys.modules)
        assert cli("evolve", reference, "--evaluations=100", "--out=a").status == 0
        for name in set(sys.modules) - before:
            if name.startswith("theirs"):
                del sys.modules[name]
        Path("ran").unlink()
        return Path("ran").exists

    return make


@pytest.mark.parametrize("change", [Path.unlink, lambda path: path.write_text("task = 1")])
def test_stored_code_runs_only_once_it_is_named(cli, refusal, received, change):
    ran = received()
    change(Path("theirs.py"))
    line = refusal("resume", "a", MORE)
    assert line.replace("\\", "/").endswith("add --set task=a/inputs/1/theirs.py:task")
    assert "stored code" in refusal("evolve", "--config=a/settings.toml") and not ran()
    assert cli("resume", "a", MORE, *line.split()[-2:]).status == 0 and ran()
    assert cli("evolve", "--config=a/settings.toml", *line.split()[-2:]).status == 0
    assert cli("resume", "a", "--evaluations=300", "--task=theirs:task").status == 0


def test_the_same_file_where_it_would_be_imported_from_needs_no_naming(cli, received):
    received()
    assert cli("resume", "a", MORE).status == 0


def test_an_edited_run_is_refused_before_its_code_runs(refusal, received):
    ran = received()
    write("a/inputs/1/theirs.py", TASK + "# edited\n")
    assert "changed after" in refusal("resume", "a", "--task=theirs:task") and not ran()


@pytest.mark.parametrize(
    "task", ["a.inputs.1.theirs:task", "a/inputs/1/theirs.py:task", "a.theirs:task", "a:task"]
)
@pytest.mark.parametrize("source", ["inputs/1/theirs.py", ""])
def test_a_run_cannot_vouch_for_its_own_code(refusal, received, task, source):
    ran = received()
    Path("a/checkpoint.npz").unlink()
    Path("theirs.py").rename("a/theirs.py")
    shutil.copy("a/theirs.py", "a/__init__.py")
    write("a/settings.toml", f"task = '{task}'\nsource = '{source}'\n")
    refusal("resume", "a")
    assert not ran()


def test_a_run_cannot_have_gymnasium_import_its_code(refusal, cli, monkeypatch):
    monkeypatch.syspath_prepend(".")
    write("sent/__init__.py")
    write("sent/settings.toml", "task = 'gym:sent:Env-v0'\n")
    assert "--task gym:sent:Env-v0" in refusal("resume", "sent") and not Path("ran").exists()


def test_a_stored_package_passes_for_no_other_module(cli, refusal, received):
    ran = received("theirs/__init__.py")
    assert "no module 'other'" in refusal("evolve", "other:task", "--config=a/settings.toml")
    Path("a/checkpoint.npz").unlink()
    write("a/settings.toml", "task = 'json:task'\nsource = 'inputs/1/__init__.py'\n")
    assert "stored code" in refusal("resume", "a", "--task=json:task") and not ran()


def test_a_study_notices_an_edit_to_a_module_that_its_task_imports(cli, monkeypatch):
    from pmbgnp.evolution.studies.plan import read_plan

    monkeypatch.setattr(sys, "path", sys.path.copy())
    write("mine.py", "from my_parts.deep import size\n" + TASK)
    write("my_parts/deep.py", "from .deeper import size\n")
    write("s.toml", "algorithms = 'gnp'\ntasks = 'mine:task'\n")
    keys = []
    for size in 1, 1, 2:
        write("my_parts/deeper.py", f"size = {size}\n")
        keys.append(read_plan("s.toml").study.cells[0].key)
    assert keys[0] == keys[1] != keys[2]
