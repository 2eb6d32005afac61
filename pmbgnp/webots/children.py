"""Starting a program so that it, and all that it starts, ends when we do."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import psutil


@contextlib.contextmanager
def started(command: list[str], log: Path) -> Iterator["subprocess.Popen[bytes]"]:
    """Start a process, and end it and all that it started however the block is left."""
    endings = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    handlers = {
        each: signal.signal(each, lambda number, _: sys.exit(128 + number)) for each in endings
    }
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )
    try:
        yield process
    finally:
        _end_tree(process)
        for each, handler in handlers.items():
            signal.signal(each, handler)


def _end_tree(process: "subprocess.Popen[bytes]") -> None:
    """End its descendants, and on POSIX its process group, which holds those that it orphaned."""
    family = []
    with contextlib.suppress(psutil.NoSuchProcess):
        if process.poll() is None:
            family = [
                psutil.Process(process.pid),
                *psutil.Process(process.pid).children(recursive=True),
            ]
    try:
        for member in family:  # gently first, so that Xvfb removes its lock
            with contextlib.suppress(psutil.NoSuchProcess):
                member.terminate()
        psutil.wait_procs(family, timeout=1)
    finally:
        for member in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                member.kill()
        if sys.platform != "win32":
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()
