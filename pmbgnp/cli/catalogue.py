"""The commands `list` and `maze show`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from controllers.gnp_controller.runtime.documents import choice
from controllers.gnp_controller.runtime.robot import DEFAULT_ROBOT, load_robot, robot_names
from pmbgnp.cli import options


def list_names(
    kind: Annotated[str, Argument(metavar="algorithms|tasks|mazes|robots")],
    as_json: options.Json = False,
) -> None:
    """List algorithms, tasks, mazes or robots. The JSON also gives default settings."""
    listers = {"algorithms": _algorithms, "tasks": _tasks, "mazes": _mazes, "robots": _robots}
    entries = listers[choice(kind, "list", listers)]()
    if as_json:
        print(json.dumps(entries, indent=2))
        return
    width = max(len(entry["name"]) for entry in entries)
    for entry in entries:
        note = " (kept out of training)" if entry.get("held_out") else ""
        print(f"{entry['name']:<{width}}  {entry['description']}{note}")


def show_maze(
    reference: Annotated[str, Argument(metavar="M", help="A shipped maze's name or a maze file.")],
    robot: options.Robot = None,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="A .png, .svg or .pdf. Default: a new .png in this folder."),
    ] = None,
) -> None:
    """Check a maze and draw it, with the robot to scale."""
    from controllers.gnp_controller.runtime.files import unused_path, write_atomically
    from pmbgnp.figures.canvas import IMAGE_FORMATS, render
    from pmbgnp.figures.mazes import maze_figure
    from sim.maze import load_maze
    from sim.presets import PRESETS
    from sim.simulator import Simulator

    maze, profile = load_maze(reference), load_robot(robot or DEFAULT_ROBOT)
    Simulator(profile, [maze], PRESETS["standard"], threads=1)  # refuses a maze that cannot be run
    out = out or unused_path(Path(f"{Path(reference).stem}.png"))
    suffix = choice(out.suffix, "file type for --out", IMAGE_FORMATS)
    write_atomically(out, render(maze_figure(maze, profile), suffix))
    left, bottom, right, top = maze.space.bounds
    print(f"{maze.name}: {right - left:.2f} x {top - bottom:.2f} m, {len(maze.walls())} walls")
    print(f"Wrote {out}")


def _entry(name: str, description: str, settings: Any) -> dict[str, Any]:
    from msgspec import structs

    return {"name": name, "description": description, "settings": structs.asdict(settings)}


def _algorithms() -> list[dict[str, Any]]:
    from evolution.registry import ALGORITHMS

    return [_entry(name, kind.description, kind.settings()) for name, kind in ALGORITHMS.items()]


def _tasks() -> list[dict[str, Any]]:
    from evolution.registry import TASKS

    return [
        _entry(name, kind.description, kind.settings.defaults()) for name, kind in TASKS.items()
    ]


def _mazes() -> list[dict[str, Any]]:
    from sim.maze import HELD_OUT_MAZES, SHIPPED_MAZES, load_maze

    return [
        {
            "name": maze.name,
            "description": maze.description,
            "held_out": maze.name in HELD_OUT_MAZES,
        }
        for maze in map(load_maze, SHIPPED_MAZES)
    ]


def _robots() -> list[dict[str, Any]]:
    return [load_robot(name).to_document() for name in robot_names()]
