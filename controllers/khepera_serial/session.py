"""A whole run as the user sees it: checks, live status, a log, and the closing figures."""

from __future__ import annotations

import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from ..gnp_controller.runtime.arguments import coordinates
from ..gnp_controller.runtime.documents import number, whole
from ..gnp_controller.runtime.files import refuse_existing
from ..gnp_controller.runtime.policy import StoredPolicy
from ..gnp_controller.runtime.robot import MAX_SPEED, Robot
from . import fitting
from .driving import DriveStep, DriveTally, drive
from .gauges import gauge_of
from .khepera import connected
from .outlet import BackgroundWriter
from .signals import StopRequest


def run_policy(
    policy: StoredPolicy,
    profile: Robot,
    port: str,
    baud: int | None,
    duration: float | None,
    max_speed: int,
    log_path: Path,
    goal: str | None = None,
) -> int:
    """Drive the robot with a policy, and give 0, or 128 plus the signal that ended the run.

    The goal is X,Y in metres from where the robot stands: ahead, and to its left.
    """
    fitting.check_policy(policy, profile)
    gauge = gauge_of(policy, None if goal is None else coordinates(goal, "--goal"))
    duration = gauge.usual_duration if duration is None else duration
    number(duration, "--duration", 0, 86_400)
    whole(max_speed, "--max-speed", 1, MAX_SPEED)
    refuse_existing(log_path)
    request, tally = StopRequest(), DriveTally(gauge)
    # These end in reverse: the robot is stopped first, and signals are held until the log is whole.
    with request.catching_signals(), ExitStack() as later, connected(port, baud, request) as robot:
        recorder = _StepLog(log_path, _channels(policy, profile), tally)
        later.callback(recorder.close)
        drive(robot, policy, profile, duration, max_speed, request, recorder.record, tally)
    recorder.log.check()
    return 128 + request.signal if request.signal else 0


def _channels(policy: StoredPolicy, profile: Robot) -> list[int]:
    """Give the place in the robot's readings of each of the policy's inputs."""
    ground = [real.channel or 0 for real, _ in policy.ground_pairs(profile)]
    return [sensor.channel for sensor in profile.sensors] + ground


class _StepLog:
    def __init__(self, path: Path, channels: list[int], tally: DriveTally) -> None:
        self._path, self._channels, self._tally = path, channels, tally
        self._live = sys.stdout.isatty()
        self._next_status = 0.0
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("x", encoding="ascii")
        self.log, self._status = (
            BackgroundWriter(self._file, str(path)),
            BackgroundWriter(sys.stdout, "standard output"),
        )
        raw = ",".join(f"raw{index}" for index in range(len(channels)))
        self.log.write(f"time,{raw},left,right,{','.join(tally.gauge.columns)},busy_ms,overrun\n")

    def record(self, step: DriveStep) -> None:
        raw = [step.raw[channel] for channel in self._channels]
        own = (f"{each:.9g}" for each in step.figures)  # so that a replay decides alike
        timing = f"{1000 * step.busy:.1f}", int(step.overrun)
        row = f"{step.time:.4f}", *raw, *step.sent, *own, *timing
        self.log.write(",".join(map(str, row)) + "\n")
        self._status.check()
        if step.time >= self._next_status:
            self._next_status = step.time + (0.25 if self._live else 1)
            readings = " ".join(f"{value:4}" for value in raw)
            figures = f"{self._tally.gauge.status}  overruns {self._tally.overruns}"
            line = f"{step.time:5.1f} s  {readings}  {figures}"
            self._status.write(f"\r{line}" if self._live else f"{line}\n")

    def close(self) -> None:
        """Close the log quietly, since a write that failed has been reported already."""
        self.log.finish()
        tally = self._tally
        with suppress(OSError):
            self._file.close()
        with suppress(OSError):
            if tally.steps:
                self._status.write(
                    "\n" * self._live + f"{tally.gauge.result} over {tally.steps} steps, "
                    f"with {tally.overruns} overruns and {tally.faults} link faults.\n"
                    f"Log: {self._path}\n"
                )
        self._status.finish()
