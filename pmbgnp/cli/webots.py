"""The commands `webots export`, `webots run` and `webots check`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from pmbgnp.cli import options

StockRobot = Annotated[
    str | None,
    Option(metavar="R", help="One of the webots-* robots. Default: the one that suits the policy."),
]
Folder = Annotated[
    Path | None, Option(metavar="DIR", help="For the project and log. Default: a new one in runs/.")
]
Timeout = Annotated[float | None, Option(min=0.1, metavar="SECONDS", help="When to stop Webots.")]
Protos = Annotated[
    Path | None,
    Option(metavar="DIR", help="Holds the robot's .proto file, so that Webots need not fetch it."),
]

_START_UP_SECONDS = 120  # the first start downloads the robot's PROTO


def export(
    path: options.PolicyFile,
    out: Annotated[Path, Option(metavar="DIR", help="The project folder to make.")],
    maze: options.OneMaze = "office",
    robot: StockRobot = None,
    protos: Protos = None,
) -> None:
    """Write a Webots project that needs nothing but Webots and Python."""
    from pmbgnp.sim.mazes.maze import load_maze
    from pmbgnp.webots.project import stock_robot, write_project

    policy = options.policy_at(path)
    stock = stock_robot(policy, robot)
    world = write_project(out, policy, load_maze(maze), stock, protos=protos)
    print(f"Open {world} in Webots and press play. The robot is {stock.name}.")


def run(
    path: options.PolicyFile,
    maze: options.OneMaze = "office",
    robot: StockRobot = None,
    headless: Annotated[bool, Option("--headless", help="No window, and flat out.")] = False,
    trials: Annotated[
        int | None, Option(min=1, max=1000, metavar="N", help="Default: 20 headless, else 2.")
    ] = None,
    seed: options.Seed = 0,
    timeout: Timeout = None,
    out: Folder = None,
    protos: Protos = None,
    as_json: options.Json = False,
) -> None:
    """Replay a policy in Webots, and in the built-in simulator from the same starts."""
    from pmbgnp.common.files import unused_path, write_atomically
    from pmbgnp.figures.canvas import render
    from pmbgnp.figures.mazes import Tour, paths_figure
    from pmbgnp.sim.mazes.maze import load_maze
    from pmbgnp.sim.robot.conditions import PRESETS
    from pmbgnp.webots.comparison import Launch, replay
    from pmbgnp.webots.process import find_webots
    from pmbgnp.webots.project import stock_robot

    policy, place = options.policy_at(path), load_maze(maze)
    stock = stock_robot(policy, robot)
    trials = trials or (20 if headless else 2)
    real_time = trials * PRESETS["standard"].steps * policy.robot.step_length
    folder = out or unused_path(Path("runs/webots"))
    timeout = timeout or _START_UP_SECONDS + 2 * real_time
    launch = Launch(find_webots(), folder, headless, timeout, protos)
    sides = replay(launch, policy, place, stock, trials, seed)
    scores = {
        side: {
            "fitness": float(frames["reward"][:, 1:].mean()),
            "contact_share": float(frames["contact"].any(axis=1).mean()),
        }
        for side, frames in sides.items()
    }
    titles = {"webots": f"Webots ({stock.name})", "simulator": f"simulator ({policy.robot.name})"}
    picture = unused_path(folder / "paths.png")
    tours = [Tour(place, titles[side], frames[:3]) for side, frames in sides.items()]
    write_atomically(picture, render(paths_figure(tours)))
    if as_json:
        print(json.dumps({**scores, "trials": trials, "paths": str(picture)}, indent=2))
        return
    width = max(map(len, titles.values()))
    print(f"{f'{trials} trials':<{width}}  fitness  touched a wall")
    for side, score in scores.items():
        print(f"{titles[side]:<{width}}  {score['fitness']:7.3f}  {score['contact_share']:14.0%}")
    print(f"Paths: {picture}")


def check(timeout: Timeout = None, out: Folder = None, protos: Protos = None) -> None:
    """Say which Webots was found, and compare its sensor readings with the built-in ones."""
    from pmbgnp.common.files import unused_path
    from pmbgnp.webots.comparison import SENSOR_TOLERANCE, Launch, sensor_readings
    from pmbgnp.webots.process import WebotsError, find_webots, webots_version

    folder = out or unused_path(Path("runs/webots-check"))
    launch = Launch(find_webots(), folder, True, timeout or _START_UP_SECONDS, protos)
    version = webots_version(launch.webots, launch.timeout)
    print(f"Found Webots {version} at {launch.webots}. Worlds are written for R2025a.", flush=True)
    measured, expected = sensor_readings(launch)
    errors = abs(measured - expected)
    print(f"Differences in counts at {len(errors)} poses:\nsensor   mean  largest")
    for sensor, column in enumerate(errors.T):
        print(f"ds{sensor}    {column.mean():6.1f}  {column.max():7.1f}")
    if not errors.max() <= SENSOR_TOLERANCE:
        raise WebotsError(f"readings differ by more than {SENSOR_TOLERANCE} counts")
    print("The readings agree.")
