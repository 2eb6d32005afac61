import os
import signal
import subprocess
import sys

import psutil
import pytest

from pmbgnp.common import workers
from pmbgnp.common.workers import Crew
from tests.helpers import ROOT

SCRIPT = """
import os, time
from pmbgnp.common import workers
workers.SOLO_SECONDS = 0
crew = workers.Crew(lambda jobs: [time.sleep(job) or os.getpid() for job in jobs], 2)
crew._checked = True
while len(ids := {*crew.map([0.01, 0.01])}) < 2:
    pass
print(*ids - {os.getpid()}, flush=True)
crew.map([600, 600])
"""


def ready_crew(work, monkeypatch):
    monkeypatch.setattr(workers, "SOLO_SECONDS", 0)
    crew = Crew(work, 2)
    crew.map([])
    assert all(each.ready.wait(60) for each in crew._workers)
    return crew


@pytest.mark.skipif(os.name == "nt", reason="signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_busy_worker_ends_with_a_script_that_has_no_main_guard(name):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    script = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)" + SCRIPT
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, **pipes) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.send_signal(getattr(signal, name))
    for _ in range(600):
        if not psutil.wait_procs([worker], 0.05)[1] or worker.status() == psutil.STATUS_ZOMBIE:
            return
    pytest.fail("the worker lives on")


def test_work_that_differs_elsewhere_is_done_here(monkeypatch):
    monkeypatch.setattr(os, "curdir", "changed")
    crew = ready_crew(lambda jobs: [os.curdir for _ in jobs], monkeypatch)
    with pytest.warns(UserWarning, match="one core"):
        assert crew.map(range(4)) == ["changed"] * 4
    assert not crew._workers


def test_an_error_in_a_worker_is_raised_here(monkeypatch):
    crew = ready_crew(lambda jobs: [print(job) or 6 // job for job in jobs], monkeypatch)
    assert crew.map([1, 2, 3]) == [6, 3, 2] and crew._workers
    with pytest.raises(ZeroDivisionError):
        crew.map([1, 0])
    assert not crew._workers
