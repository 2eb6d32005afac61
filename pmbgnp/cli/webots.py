"""The commands `webots export`, `webots run` and `webots check`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from pmbgnp.bundle import policy_path
from pmbgnp.cli import options
from pmbgnp.common.errors import errors_from, one_line
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy

StockRobot = Annotated[
    str | None,
    Option(metavar="R", help="A robot that Webots has. Default: the one that suits the policy."),
]
MazeToBuild = Annotated[
    str | None,
    Option(
        "--maze",
        metavar="M",
        help="A maze to build a new world from. Default: the policy's own, or else an unseen one.",
    ),
]
WorldToCopy = Annotated[
    Path | None,
    Option("--world", metavar="FILE.wbt", help="Your world, to copy with its own robot."),
]
Folder = Annotated[
    Path | None, Option(metavar="DIR", help="For the project and log. Default: a new one in runs/.")
]
Timeout = Annotated[float | None, Option(min=0.1, metavar="SECONDS", help="When to stop Webots.")]
Protos = Annotated[
    Path | None,
    Option(metavar="DIR", help="Holds the robot's .proto file, so that Webots need not fetch it."),
]
Odometry = Annotated[
    bool, Option("--odometry", help="Find the way to a goal by the wheels, and not by a GPS.")
]

_START_UP_SECONDS = 120  # the first start downloads the robot's PROTO


def export(
    path: options.PolicyFile,
    out: Annotated[Path, Option(metavar="DIR", help="The project folder to make.")],
    maze: MazeToBuild = None,
    world: WorldToCopy = None,
    objects: options.Objects = None,
    robot: StockRobot = None,
    goal: options.Goal = None,
    odometry: Odometry = False,
    seed: options.Seed = 0,
    protos: Protos = None,
) -> None:
    """Write a Webots project that needs nothing but Webots and Python."""
    from pmbgnp.webots.project import write_project
    from pmbgnp.webots.staging import staged_to_watch
    from pmbgnp.webots.venues import choose_venue

    policy, source = _read(path, objects), policy_path(path)
    venue = choose_venue(policy, source, maze, world, robot, protos, goal, odometry)
    staging = staged_to_watch(venue, policy, str(source), seed)
    written = write_project(out, policy, venue, staging)
    print(one_line(f"Open {written} in Webots and press play. {venue.summary}"))
    for x, y in staging.goals:
        print(f"Its goal is ({x:g}, {y:g}), which is set in the robot's controllerArgs.")


def run(
    path: options.PolicyFile,
    maze: MazeToBuild = None,
    world: WorldToCopy = None,
    objects: options.Objects = None,
    robot: StockRobot = None,
    goal: options.Goal = None,
    odometry: Odometry = False,
    headless: Annotated[bool, Option("--headless", help="No window, and flat out.")] = False,
    trials: Annotated[
        int | None, Option(min=1, max=1000, metavar="N", help="Default: 20 headless, else 2.")
    ] = None,
    assignments: options.Assignments = None,
    seed: options.Seed = 0,
    timeout: Timeout = None,
    out: Folder = None,
    protos: Protos = None,
    as_json: options.Json = False,
) -> None:
    """Replay a policy in Webots, and in the built-in simulator from the same starts."""
    from pmbgnp.common.files import unused_path, write_atomically
    from pmbgnp.evolution.tasks.robots.trials import SHARE_WORDS
    from pmbgnp.figures.canvas import render
    from pmbgnp.figures.paths import Tour, paths_figure
    from pmbgnp.webots.comparison import Comparison, WebotsLaunch
    from pmbgnp.webots.process import find_webots
    from pmbgnp.webots.venues import choose_venue

    policy, source = _read(path, objects), policy_path(path)
    venue = choose_venue(policy, source, maze, world, robot, protos, goal, odometry)
    comparison = Comparison(policy, str(source), venue, assignments)
    trials = trials or (20 if headless else 2)
    folder = out or unused_path(Path("runs/webots"))
    timeout = timeout or _START_UP_SECONDS + 2 * trials * comparison.trial_seconds
    sides = comparison.play(WebotsLaunch(find_webots(), folder, headless, timeout), trials, seed)
    scores = {side: comparison.scores(played.outcomes) for side, played in sides.items()}
    measured, fitness_is = comparison.task.description(), comparison.task.fitness_words
    titles = {
        "webots": f"Webots ({venue.body.name})",
        "simulator": f"simulator ({policy.robot.name})",
    }
    picture = unused_path(folder / "paths.png")
    tours = [
        Tour(comparison.maze, titles[side], played.frames[:3]) for side, played in sides.items()
    ]
    write_atomically(picture, render(paths_figure(tours)))
    if as_json:
        report = {"measured": measured, "fitness_is": fitness_is, **scores, "trials": trials}
        print(json.dumps(report | {"paths": str(picture)}, indent=2))
        return
    print(f"Measured: {one_line(measured)}.")
    _, *keys = scores["webots"]
    rows = [[f"{trials} trials", fitness_is, *(SHARE_WORDS[key] for key in keys)]]
    for side, score in scores.items():
        fitness, *shares = score.values()
        rows.append([one_line(titles[side]), f"{fitness:.3f}", *(f"{each:.0%}" for each in shares)])
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *cells in rows:
        print(f"{name:<{first}}", *map("{:>{}}".format, cells, widths), sep="  ")
    print(f"Paths: {picture}")


def check(timeout: Timeout = None, out: Folder = None, protos: Protos = None) -> None:
    """Say which Webots was found, and compare its sensor readings with the built-in ones."""
    from pmbgnp.common.files import unused_path
    from pmbgnp.webots.comparison import SENSOR_TOLERANCE, WebotsLaunch, sensor_readings
    from pmbgnp.webots.process import WebotsError, find_webots, webots_version

    folder = out or unused_path(Path("runs/webots-check"))
    launch = WebotsLaunch(find_webots(), folder, True, timeout or _START_UP_SECONDS)
    version = webots_version(launch.webots, launch.timeout)
    print(f"Found Webots {version} at {launch.webots}. Worlds are written for R2025a.", flush=True)
    measured, expected = sensor_readings(launch, protos)
    errors = abs(measured - expected)
    print(f"Differences in counts at {len(errors)} poses:\nsensor   mean  largest")
    for sensor, column in enumerate(errors.T):
        print(f"ds{sensor}    {column.mean():6.1f}  {column.max():7.1f}")
    if not errors.max() <= SENSOR_TOLERANCE:
        raise WebotsError(f"readings differ by more than {SENSOR_TOLERANCE} counts")
    print("The readings agree.")


def _read(path: Path, objects: list[str] | None) -> StoredPolicy:
    """Read a policy that drives a robot, with the settings that it was made for."""
    from pmbgnp.evolution.runs.remembering import read_policy

    policy = read_policy(policy_path(path))
    with errors_from(path):
        policy.robot_or(None)
    return replace(policy, settings=policy.settings | {"objects": objects}) if objects else policy
