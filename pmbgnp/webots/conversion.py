"""Mazes from one file format to the other."""

import warnings

from controllers.gnp_controller.runtime.documents import InputError, blame
from controllers.gnp_controller.runtime.files import json_text
from controllers.gnp_controller.runtime.robot import load_robot
from sim.maze import FORMAT_VERSION, load_maze, maze_path, parse_maze, read_document
from sim.wbt.writer import world_text


def as_json(reference: str) -> str:
    """A world is converted even if it cannot be run as it is, so that the result can be mended."""
    path = maze_path(reference)
    with blame(reference):
        document = read_document(path)
        try:
            parse_maze(document, source=reference)
        except InputError as error:
            if path.suffix.lower() != ".wbt" or not (document["arena"] or document["obstacles"]):
                raise
            warnings.warn(f"{reference}: cannot be run as it is: {error}", stacklevel=2)
    return json_text({"version": FORMAT_VERSION, **document}, rows="obstacles")


def as_world(reference: str) -> str:
    """With a Khepera1 in physics mode that runs the controller's own policy."""
    maze, robot = load_maze(reference), load_robot("webots-khepera1")
    start = maze.start
    if start is None:
        from pmbgnp.webots.project import start_beside_wall  # needs the simulator

        start = start_beside_wall(maze, robot)
    return world_text(maze, robot, start, robot.step_length)
