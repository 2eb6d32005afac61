"""The commands under `khepera`. The slow imports come after the robot has been stopped."""

import math
import sys
from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from statistics import median
from typing import Annotated

from typer import Exit, Option

from pmbgnp.bundle import EXAMPLE_POLICY
from pmbgnp.cli import options
from pmbgnp.common.documents import choice
from pmbgnp.common.errors import InputError
from pmbgnp.common.files import refuse_existing, unused_path, write_atomically
from pmbgnp.controllers.gnp_controller.runtime.goals import goal_offset
from pmbgnp.controllers.gnp_controller.runtime.ground import GroundSensor
from pmbgnp.controllers.gnp_controller.runtime.robot import DEFAULT_ROBOT, Robot, load_robot
from pmbgnp.controllers.gnp_controller.runtime.sensors import Sensor
from pmbgnp.controllers.khepera_serial import fitting
from pmbgnp.controllers.khepera_serial.dialects import SerialDialect
from pmbgnp.controllers.khepera_serial.khepera import connected
from pmbgnp.controllers.khepera_serial.link import BAUD_RATES
from pmbgnp.controllers.khepera_serial.session import run_policy
from pmbgnp.controllers.khepera_serial.signals import StopRequest

Port = Annotated[str, Option(metavar="P", help="A device such as COM3, or a pyserial URL.")]
Baud = Annotated[
    int | None, Option(min=300, max=4_000_000, metavar="N", help="Default: try the usual rates.")
]

_CHECK_SAMPLES = 24


def check(
    port: Port,
    baud: Baud = None,
    policy: Annotated[
        Path | None, Option(metavar="FILE", help="Whose step length to test.")
    ] = None,
    seconds: Annotated[float, Option(min=0, max=3600, help="How long to show readings.")] = 2,
) -> None:
    """Find and identify the robot, and show its readings and timing. It moves nothing."""
    tested = options.policy_at(policy or EXAMPLE_POLICY)
    step_length = tested.robot.step_length
    request = StopRequest()
    with connected(port, baud, request) as robot:
        assert robot.dialect
        clock = robot.link.clock
        rate = "" if port.lower().startswith("socket:") else f" at {robot.link.port.baudrate} baud"
        print(f"Found a {robot.dialect.name}{rate}, version {robot.version}. Raw readings:")
        headings = _headings(robot.dialect)
        widths = [max(5, *map(len, words)) for words in headings]
        for words in reversed(list(zip_longest(*map(reversed, headings), fillvalue=""))):
            print(_row(words, widths))
        trips: list[float] = []
        end, next_line = clock.monotonic() + seconds, 0.0
        while len(trips) < _CHECK_SAMPLES or clock.monotonic() < end:
            request.raise_if_made()
            began = clock.monotonic()
            readings = robot.readings()
            robot.drive(0, 0)
            if tested.needs_goal:
                robot.counters()
            trips.append(clock.monotonic() - began)
            if began >= next_line:
                print(_row(readings, widths), flush=True)
                next_line = began + 0.25
        needed = median(trips) + robot.longest_extra_time(readings)
    print(
        f"Round trip of a reading and a command: {1000 * median(trips):.0f} ms (slowest "
        f"{1000 * max(trips):.0f}), and up to {1000 * needed:.0f} ms while driving near walls. "
        f"Link faults: {robot.faults}."
    )
    verdict = "can be kept."
    if needed > step_length:
        verdict = "CANNOT be kept: raise the baud rate, or lower the USB adapter's latency timer."
    print(f"The policy's step of {1000 * step_length:g} ms {verdict}")


def _headings(dialect: SerialDialect) -> list[list[str]]:
    """Give the words of the name of each reading in a reply."""
    profile = load_robot(dialect.models[0])
    sensors: list[Sensor | GroundSensor] = [*profile.sensors, *profile.ground]
    headings = []
    for channel in range(dialect.readings):
        # A profile may give one reading two names, and it leaves out a rear sensor in the middle.
        names = [each.name.split() for each in sensors if each.channel == channel] or [["rear"]]
        headings.append([word for word in names[0] if word in names[-1]])
    return headings


def _row(cells: Sequence[object], widths: Sequence[int]) -> str:
    return "  ".join(f"{cell:>{width}}" for cell, width in zip(cells, widths, strict=False))


def calibrate(
    port: Port,
    baud: Baud = None,
    robot: Annotated[
        str | None, Option(metavar="R", help="The model; needed for a I or II.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE.json", help="Default: calibration.json.")
    ] = None,
    yes: Annotated[bool, Option("--yes", help="The robot is in place: do not ask.")] = False,
) -> None:
    """Measure each sensor against your wall. The robot backs away from it, turning on the spot."""
    out = out or unused_path(Path("calibration.json"))
    choice(out.suffix, "file type for --out", [".json"])
    refuse_existing(out)
    if not yes and not sys.stdin.isatty():
        raise InputError("calibrating moves the robot: set its front against a wall and add --yes")
    nominal = load_robot(robot) if robot else None
    request = StopRequest()
    with connected(port, baud, request) as khepera:
        from pmbgnp.khepera.calibration import calibrated, survey

        assert khepera.dialect
        if nominal is None and len(khepera.dialect.models) > 1:
            raise InputError(
                "a Khepera I and a II answer alike; add --robot khepera1 or --robot khepera2"
            )
        nominal = nominal or load_robot(khepera.dialect.models[0])
        fitting.check_model(nominal, khepera.dialect)
        if not yes:
            with request.interruptible():
                input(
                    "Set the robot squarely facing a wall of your maze, just touching it, with "
                    f"{25 * nominal.maze_scale:.0f} cm of clear floor behind it and to each side.\n"
                    "It will back away and turn for about two minutes. Press Enter to begin. "
                )
        found = survey(
            khepera,
            nominal,
            request,
            lambda gap: print(f"Measuring at {1000 * gap:.0f} mm", flush=True),
        )
    profile = calibrated(nominal, found, out.stem[:100], khepera.dialect.most)
    write_atomically(out, profile.to_json())

    from pmbgnp.figures.canvas import render
    from pmbgnp.figures.hardware import calibration_figure

    plot = unused_path(out.with_suffix(".png"))
    write_atomically(plot, render(calibration_figure(profile, nominal)))
    print(f"Idle levels: {' '.join(f'{level:.0f}' for level in found.idle)}")
    print(f"Wrote {out} and {plot}. Give --robot {out} to 'khepera run' or 'evolve'.")


def run(
    path: options.PolicyFile,
    port: Port,
    robot: options.Robot = None,
    duration: Annotated[
        float | None,
        Option(metavar="SECONDS", help="How long to drive. Default: 60, or up to 200 to a goal."),
    ] = None,
    goal: Annotated[
        str | None, Option(metavar="X,Y", help="In metres ahead of the robot, and to its left.")
    ] = None,
    max_speed: Annotated[
        int, Option(metavar="N", help="From 1 to 10; all speeds shrink to fit.")
    ] = 10,
    baud: Baud = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="For the log and plot. Default: a new one in runs/."),
    ] = None,
) -> None:
    """Drive the robot with a policy. Ctrl-C stops it."""
    policy = options.policy_at(path)
    profile = policy.robot_or(robot)
    log = (out or unused_path(Path("runs/khepera"))) / "log.csv"
    earlier = log.exists()
    try:
        status = run_policy(policy, profile, port, baud, duration, max_speed, log, goal)
    except OSError:
        if not earlier:
            with suppress(OSError):  # the first error is the one to tell
                _plot(log, policy.robot)
        raise
    _plot(log, policy.robot)
    raise Exit(status)


def _plot(log: Path, profile: Robot) -> None:
    if log.read_bytes().count(b"\n") > 1:
        from pmbgnp.figures.canvas import render
        from pmbgnp.figures.hardware import run_figure

        plot = unused_path(log.with_name("run.png"))
        write_atomically(plot, render(run_figure(log, profile)))
        print(f"Plot: {plot}")


def export(
    path: options.PolicyFile,
    out: Annotated[Path, Option(metavar="DIR", help="The folder to make.")],
    robot: options.Robot = None,
) -> None:
    """Write the policy and its controller to a folder, for a host with only Python and pyserial."""
    from pmbgnp.khepera.export import write_host_folder

    policy = options.policy_at(path)
    write_host_folder(out, policy, policy.robot_or(robot))
    command = "python run.py --port PORT" + " --goal X,Y" * policy.needs_goal
    print(f"Copy {out} to the host, and there: pip install pyserial; {command}")


def virtual(
    robot: options.Robot = None,
    maze: options.OneMaze = "office",
    baud: Annotated[int, Option(metavar="N", help="Sets the time on the wire.")] = BAUD_RATES[0],
    socket: Annotated[
        int | None,
        Option(
            min=0,
            max=65535,
            metavar="PORT",
            help="Use this loopback port (0: any), not a terminal.",
        ),
    ] = None,
    facing_wall: Annotated[
        bool, Option("--facing-wall", help="Start it placed for calibrating.")
    ] = False,
    line: Annotated[bool, Option("--line", help="Read the line on a world's floor.")] = False,
    seed: options.Seed = 0,
) -> None:
    """Start a simulated robot to rehearse with, and print its port. Ctrl-C ends it."""
    from pmbgnp.khepera.serving import on_socket, on_terminal
    from pmbgnp.sim.mazes.maze import load_maze
    from pmbgnp.sim.robot.virtual_khepera import placed

    choice(str(baud), "baud rate", [str(rate) for rate in sorted(BAUD_RATES)])
    profile = load_robot(robot or DEFAULT_ROBOT)
    place = None if facing_wall else load_maze(maze, profile.maze_scale, line=line)
    khepera = placed(profile, place, seed)
    start = khepera.body.pose

    def from_start(x: float, y: float) -> str:
        offset = goal_offset(x - start[0], y - start[1], math.cos(start[2]), math.sin(start[2]))
        return ",".join(f"{round(each, 3) + 0:g}" for each in offset)

    if socket is None and sys.platform != "win32":
        server = on_terminal(khepera.answer, baud)
    else:
        server = on_socket(khepera.answer, baud, socket or 0)
    with server as (port, serve):
        print(f"A virtual {profile.name} is listening. Use: --port {port}", flush=True)
        if place and place.goal:
            print(f"The maze's goal is at: --goal {from_start(*place.goal)}", flush=True)
        try:
            serve(lambda: False)
        finally:
            print(f"It ended at {from_start(*khepera.body.pose[:2])} from its start.")
