"""The compile cache, tried on a small kernel in a copy of the packages."""

import os
import shutil
import subprocess
import sys

import pytest

from pmbgnp.common.jit import _CheckedFiles
from tests.helpers import ROOT

PROBE = """
from pmbgnp.controllers.gnp_controller.runtime.graph import STEP_TIME
from pmbgnp.evolution.own import OWN
from pmbgnp.common.jit import kernel
from pmbgnp.sim.inner.callee import callee

@kernel
def probe():
    return OWN + callee() + (STEP_TIME < 0)
"""
CALLEE = "from pmbgnp.common.jit import inlined\n@inlined\ndef callee():\n    return 20\n"


@pytest.fixture
def site(tmp_path):
    site = tmp_path / "site/pmbgnp"
    for package in "sim", "common", "controllers":
        shutil.copytree(ROOT / package, site / package, ignore=shutil.ignore_patterns("__py*"))
    files = {
        "__init__.py": "",
        "evolution/__init__.py": "",
        "evolution/own.py": "OWN = 100",
        "evolution/inner/probe.py": PROBE,
        "sim/inner/callee.py": CALLEE,
    }
    for name, text in files.items():
        (site / name).parent.mkdir(exist_ok=True)
        (site / name).write_text(text)
    return site


def probe(site):
    """The kernel's result in a new process, and whether it came from the cache."""
    home = str(site.parent.parent / "home")
    environment = os.environ | {"HOME": home, "XDG_CACHE_HOME": home, "NUMBA_CACHE_DIR": ""}
    code = "from pmbgnp.evolution.inner.probe import *; print(probe(), len(probe.stats.cache_hits))"
    output = subprocess.check_output(
        [sys.executable, "-B", "-c", code], cwd=site.parent, env=environment
    )
    return tuple(map(int, output.split()))


def block(folder):
    """A file in its place stops even root from writing there."""
    folder.touch()


def test_an_upgrade_never_runs_stale_code(site):
    assert [probe(site), probe(site)] == [(120, False), (120, True)]
    for name, old, new, expected in [
        ("evolution/own.py", "100", "300", 320),
        ("sim/inner/callee.py", "20", "40", 340),
        ("controllers/gnp_controller/runtime/graph.py", "STEP_TIME = 5", "STEP_TIME = -1", 341),
    ]:
        before = (site / name).stat()
        (site / name).write_text((site / name).read_text().replace(old, new))
        os.utime(site / name, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert probe(site) == (expected, False)


def test_a_read_only_install_caches_in_the_home_folder(site):
    block(site / "evolution/inner/__pycache__")
    assert [probe(site), probe(site)] == [(120, False), (120, True)]


def test_with_nowhere_to_write_it_compiles_each_time(site):
    block(site / "evolution/inner/__pycache__")
    block(site.parent.parent / "home")
    assert probe(site) == (120, False)


def change_the_result(content):
    """The constant in the machine code, which still loads."""
    assert (120).to_bytes(4, "little") in content
    return content.replace((120).to_bytes(4, "little"), (121).to_bytes(4, "little"))


def test_a_damaged_file_is_compiled_again(site):
    probe(site)
    for suffix, damage in [
        ("nbi", lambda content: b""),
        ("nbi", lambda content: content[:30] + bytes(len(content) - 30)),
        ("nbc", lambda content: content[:100]),
        ("nbc", change_the_result),
    ]:
        (path,) = site.rglob(f"*.{suffix}")
        path.write_bytes(damage(path.read_bytes()))
        assert probe(site) == (120, False)
    assert probe(site) == (120, True)


def test_a_cache_that_cannot_be_saved_stops_nothing(site):
    probe(site)
    (path,) = site.rglob("*.nbc")
    path.unlink()
    path.mkdir()
    assert probe(site) == (120, False)


def test_a_file_with_another_signatures_code_is_not_used(tmp_path):
    files = _CheckedFiles(str(tmp_path), "kernel", 0)
    files.save("floats", "code for floats")
    (path,) = tmp_path.glob("*.nbc")
    before = path.read_bytes()
    files.flush()
    files.save("integers", "code for integers")
    assert files.load("integers") == "code for integers"
    path.write_bytes(before)  # as if only the index had been saved
    assert files.load("integers") is None
