"""Converting a maze of any kind to JSON or to a Webots world."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pmbgnp.bundle import CONTROLLER, WEBOTS_CONTROLLER, sources
from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.common.files import json_text, write_new_files
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot
from pmbgnp.sim.mazes.files import is_world_file
from pmbgnp.sim.mazes.maze import (
    FORMAT_VERSION,
    document_of,
    parse_maze,
    preview_maze,
    warn_of_unread,
)
from pmbgnp.sim.mazes.wbt.floor_writer import floor_files
from pmbgnp.sim.mazes.wbt.writer import world_text


def as_json(reference: str, objects: Sequence[str] = ()) -> str:
    """Give a maze as JSON. A world that cannot be run is converted too, to be mended by hand."""
    with errors_from(reference):
        document = document_of(reference, objects=objects, floor="try")
        unread = warn_of_unread(document, reference)
        try:
            parse_maze(document, source=reference)
        except InputError as error:
            if not is_world_file(Path(reference)) or not (
                unread or document["obstacles"] or "arena" in document
            ):
                raise
            warnings.warn(f"{reference}: cannot be run as it is: {error}", stacklevel=2)
    return json_text({"version": FORMAT_VERSION, "arena": None, **document}, rows="obstacles")


def write_world(
    reference: str, out: Path, protos: Path | None, objects: Sequence[str] = ()
) -> Path | None:
    """Write a world with a Khepera1 in physics mode, and return its controller's folder.

    A maze with a floor picture gets an E-puck, which can see that, and no controller.

    Webots looks for controllers beside the world's folder. If that is called `worlds` and has none
    beside it, the controller is written too. Any other folder's parent is not ours to write in, so
    the robot gets no controller unless it is there already.
    """
    maze = preview_maze(reference, objects=objects)
    robot, start = load_robot("e-puck" if maze.floor else "webots-khepera1"), maze.start
    if start is None and maze.floor:
        with suppress(InputError):
            start = maze.floor.line.start
    if start is None:
        from pmbgnp.webots.venues import start_beside_wall

        start = start_beside_wall(maze, robot)
    world = out.resolve()
    project = world.parent.parent
    present = (project / CONTROLLER / "gnp_controller.py").exists()
    driven = not maze.floor and (present or world.parent.name == "worlds")
    name = CONTROLLER.name if driven else "<none>"
    text = world_text(maze, robot, start, robot.step_length, (), protos, name)
    files: dict[Path, bytes | str] = {world: text}
    files |= {world.with_name(file): content for file, content in floor_files(maze).items()}
    if driven and not present:
        files |= sources(*WEBOTS_CONTROLLER, "gnp_controller/policy.json")
    write_new_files(project, files)
    return project / CONTROLLER if driven else None
