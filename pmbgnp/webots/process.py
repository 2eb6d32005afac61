"""Finding Webots, running a world in it, and saying why a run failed."""

import contextlib
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from pmbgnp.bundle import CONTROLLER
from pmbgnp.webots.children import started

_EXECUTABLES = ("webots", "Contents/MacOS/webots", "msys64/mingw64/bin/webots.exe")
USUAL_HOMES = (
    "/usr/local/webots",
    "/snap/bin",
    "~/webots",
    "/Applications/Webots.app",
    "~/Applications/Webots.app",
    "C:/Program Files/Webots",
    "~/AppData/Local/Programs/Webots",
)
# Webots only logs these, and runs on.
_NO_ROBOT = "(Error downloading EXTERNPROTO|Skipped (unknown|PROTO)|Missing declaration for) '{}'.*"
_NO_WORLD = re.compile(r"\.wbt': Failed to load")
_NO_PYTHON = re.compile(r'gnp_controller: failed to start|python[^"\n]*" was not found', re.I)
_CONTROLLER_GONE = re.compile(
    r"gnp_controller.*(controller exited with status|crashed|Could not find (the )?controller)"
    r"|gnp_controller: (error:|cannot write)"
)
_GRACE = 3  # seconds that Webots gets to end by itself


class WebotsError(OSError):
    """Raised when Webots is missing or did not finish."""


def find_webots() -> Path:
    """Look for Webots in WEBOTS_HOME, then on PATH, then in the usual places."""

    def inside(*homes: str) -> list[str]:
        return [
            str(Path(home).expanduser() / name) for home in homes if home for name in _EXECUTABLES
        ]

    for candidate in [*inside(os.environ.get("WEBOTS_HOME", "")), "webots", *inside(*USUAL_HOMES)]:
        if found := shutil.which(candidate):
            return Path(found).absolute()
    raise WebotsError(
        "Webots was not found in WEBOTS_HOME, on PATH or in the usual places; install R2025a from "
        "https://cyberbotics.com, or set WEBOTS_HOME to its folder"
    )


def webots_version(webots: Path, timeout: float) -> str:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "version.log")
        command = [*_display(), str(webots), "--version"]
        with started(command, log) as process, contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(min(timeout, 30))
        found = re.search(r"R\d{4}[a-z]", log.read_text(errors="replace"))
    return found[0] if found else "of unknown version"


def run_world(
    webots: Path, world: Path, robot_kind: str, headless: bool, timeout: float
) -> dict[str, Any]:
    """Play an exported world to the end of its plan, and return the controller's result."""
    project = world.parent.parent
    result, log = project / CONTROLLER / "result.json", project / "webots.log"
    result.unlink(missing_ok=True)
    mode = ["--mode=fast", "--no-rendering", "--minimize"] if headless else ["--mode=realtime"]
    flags = ["--batch", *mode, "--stdout", "--stderr", f"--port={_free_port()}"]
    command = [*(_display() if headless else []), str(webots), *flags, str(world.absolute())]
    deadline = time.monotonic() + timeout
    with started(command, log) as process:
        while process.poll() is None and time.monotonic() < deadline:
            if _logged_failure(log, robot_kind):
                break
            if result.exists():
                deadline = min(deadline, time.monotonic() + _GRACE)
            time.sleep(0.05)
        # Taken now, since stopping Webots kills the controller, which it may log as a crash.
        status, controller_ended = process.poll(), result.exists()
        failure = _logged_failure(log, robot_kind)
    document: dict[str, Any] = json.loads(result.read_bytes()) if result.exists() else {}
    if document.get("finished"):
        return document
    if failure:
        raise WebotsError(f"{failure}; see {log}")
    if status:
        hint = " (with no display, Linux needs --headless and xvfb-run)" if _no_display() else ""
        complaint = _last_complaint(log.read_text(errors="replace"))
        raise WebotsError(
            f"Webots ended with status {status} before the last trial{hint}{complaint}; see {log}"
        )
    if status == 0 or controller_ended:
        raise WebotsError(f"Webots was closed, reset or reloaded before the last trial; see {log}")
    raise WebotsError(
        f"Webots timed out after {timeout:g} s and was stopped; raise --timeout, or see {log}"
    )


def _logged_failure(log: Path, robot_kind: str) -> str | None:
    """Say what the log shows that no waiting will mend."""
    output = log.read_text(errors="replace")
    if found := re.search(_NO_ROBOT.format(re.escape(robot_kind)), output):
        return (
            f"Webots could not load the robot ({found[0].strip()[:300]}); go online once, or give "
            "--protos a folder that holds the robot's .proto file"
        )
    if _NO_WORLD.search(output):
        return f"Webots could not load the world{_last_complaint(output)}"
    if _NO_PYTHON.search(output):
        return (
            "Webots could not start Python; in its preferences, under General, set 'Python "
            f"command' to {sys.executable}"
        )
    if _CONTROLLER_GONE.search(output):
        return f"the controller crashed or could not start{_last_complaint(output)}"
    return None


def _last_complaint(output: str) -> str:
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    lines = [line for line in lines if not line.startswith(("INFO: ", "trial "))]
    errors = [line for line in lines if "error" in line.lower()] or lines
    return f": {errors[-1][:300]}" if errors else ""


def _no_display() -> bool:
    return sys.platform == "linux" and not os.environ.get("DISPLAY")


def _display() -> list[str]:
    """Give the command that supplies an X display, which Linux needs even to draw nothing."""
    return ["xvfb-run", "-a"] if _no_display() and shutil.which("xvfb-run") else []


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])
