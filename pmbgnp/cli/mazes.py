"""The commands `maze show` and `maze convert`."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from pmbgnp.cli import options
from pmbgnp.cli.webots import Protos
from pmbgnp.common.documents import choice
from pmbgnp.common.errors import InputError
from pmbgnp.common.files import unused_path, write_atomically
from pmbgnp.controllers.gnp_controller.runtime.robot import DEFAULT_ROBOT, Robot, load_robot

if TYPE_CHECKING:
    from pmbgnp.sim.mazes.floors import FloorPicture

_HELP = (
    "A shipped maze's name, a .json maze, a .wbt world, a micromouse .txt, a ROS map's .yaml or "
    "an image of a line."
)


def show(
    reference: Annotated[str, Argument(metavar="M", help=_HELP)],
    robot: options.Robot = None,
    objects: options.Objects = None,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="A .png, .svg or .pdf. Default: a new .png in this folder."),
    ] = None,
) -> None:
    """Check a maze and draw it, with the robot to scale."""
    from pmbgnp.figures.canvas import IMAGE_FORMATS, render
    from pmbgnp.figures.mazes import maze_figure
    from pmbgnp.sim.mazes.maze import preview_maze
    from pmbgnp.sim.robot.conditions import PRESETS
    from pmbgnp.sim.robot.simulator import Simulator

    profile = load_robot(robot) if robot else _robot_for(Path(reference))
    maze = preview_maze(reference, profile.maze_scale, objects or ())
    Simulator(profile, [maze], PRESETS["standard"], threads=1)  # refuses a maze that cannot be run
    out = out or unused_path(Path(f"{Path(reference).stem}.png"))
    suffix = choice(out.suffix, "file type for --out", IMAGE_FORMATS)
    write_atomically(out, render(maze_figure(maze, profile), suffix))
    left, bottom, right, top = maze.space.bounds
    print(f"{maze.name}: {right - left:.2f} x {top - bottom:.2f} m, {len(maze.walls())} walls")
    if maze.floor:
        print(f"Line: {_line_in_words(maze.floor)}")
    print(f"Robot: {profile.name}")
    print(f"Wrote {out}")


def _line_in_words(floor: "FloorPicture") -> str:
    try:
        line = floor.line
    except InputError as error:
        return str(error)
    shape = "closed" if line.closed else "open"
    return f"{shape}, {line.length:.2f} m long and {1000 * line.width:.0f} mm wide"


def _robot_for(path: Path) -> Robot:
    """Give the robot that stands in a world, or else the default one."""
    from pmbgnp.sim.mazes.files import is_world_file
    from pmbgnp.sim.mazes.wbt.profiles import profile_of
    from pmbgnp.sim.mazes.wbt.robots import find_robot

    if is_world_file(path) and (found := find_robot(path)):
        try:
            return profile_of(found)
        except InputError as error:
            warnings.warn(f"{path}: {error}; a {DEFAULT_ROBOT} is drawn", stacklevel=2)
    return load_robot(DEFAULT_ROBOT)


def convert(
    reference: Annotated[str, Argument(metavar="IN", help=_HELP)],
    out: Annotated[Path, Argument(metavar="OUT", help="A new .json or .wbt file.")],
    protos: Protos = None,
    objects: options.Objects = None,
) -> None:
    """Turn a maze of any kind into a .json maze or a Webots world."""
    from pmbgnp.webots.conversion import as_json, write_world

    suffix = choice(out.suffix, "file type for OUT", [".json", ".wbt"])
    if out.exists():
        raise InputError(f"{out}: exists; delete it or choose another name")
    if suffix == ".json":
        write_atomically(out, as_json(reference, objects or ()))
        print(f"Wrote {out}")
    elif controller := write_world(reference, out, protos, objects or ()):
        print(f"Wrote {out}. Its robot runs {controller}.")
    elif out.resolve().parent.name == "worlds":
        print(f"Wrote {out}, whose robot has no controller. For one, use 'pmbgnp webots export'.")
    else:
        print(
            f"Wrote {out}, whose robot has no controller. For one that drives, write to "
            f"{out.parent / 'worlds' / out.name}, or use 'pmbgnp webots export'."
        )
