"""The command `list`."""

import json
from typing import Annotated, Any

from typer import Argument

from pmbgnp.cli import options
from pmbgnp.common.documents import choice
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot, robot_names


def list_names(
    kind: Annotated[str, Argument(metavar="algorithms|tasks|mazes|robots|studies")],
    as_json: options.Json = False,
) -> None:
    """List algorithms, tasks, mazes, robots or studies. The JSON also gives default settings."""
    listers = {
        "algorithms": _algorithms,
        "tasks": _tasks,
        "mazes": _mazes,
        "robots": _robots,
        "studies": _studies,
    }
    entries = listers[choice(kind, "list", listers)]()
    if as_json:
        print(json.dumps(entries, indent=2))
        return
    width = max(len(entry["name"]) for entry in entries)
    for entry in entries:
        note = " (kept out of training)" if entry.get("held_out") else ""
        print(f"{entry['name']:<{width}}  {entry['description']}{note}")


def _entry(name: str, description: str, settings: Any) -> dict[str, Any]:
    from msgspec import structs

    return {"name": name, "description": description, "settings": structs.asdict(settings)}


def _algorithms() -> list[dict[str, Any]]:
    from pmbgnp.evolution import presets
    from pmbgnp.evolution.runs.layers import Layer
    from pmbgnp.evolution.runs.registry import ALGORITHMS, TASKS, algorithms_for
    from pmbgnp.evolution.runs.settings import RunSettings, resolve

    def defaults(name: str) -> Any:
        task = {} if name in algorithms_for(RunSettings().task) else {"task": "gym:any"}
        return resolve([Layer("list", {"algorithm": name} | task)]).algorithm

    return [
        _entry(name, kind.description, defaults(name))
        | {"presets": presets.names_for(name)}
        | {"tasks": [task for task in TASKS if name in algorithms_for(task)]}
        for name, kind in ALGORITHMS.items()
    ]


def _tasks() -> list[dict[str, Any]]:
    from pmbgnp.evolution.runs.registry import TASKS

    return [
        _entry(name, kind.description, kind.settings.defaults()) for name, kind in TASKS.items()
    ]


def _mazes() -> list[dict[str, Any]]:
    from pmbgnp.sim.mazes.maze import HELD_OUT_MAZES, SHIPPED_MAZES, load_maze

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


def _studies() -> list[dict[str, Any]]:
    from pmbgnp.evolution.runs.layers import read_layer
    from pmbgnp.evolution.studies.plan import built_in_studies

    return [
        {"name": name, "description": read_layer(path).values["title"]}
        for name, path in built_in_studies().items()
    ]
