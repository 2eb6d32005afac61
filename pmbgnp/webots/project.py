"""A self-contained Webots project for one policy."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path

from pmbgnp.bundle import CONTROLLER, WEBOTS_CONTROLLER, sources
from pmbgnp.common.files import write_new_files
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.controllers.gnp_controller.runtime.policy_file import policy_text
from pmbgnp.controllers.gnp_controller.runtime.webots import FORMAT_VERSION
from pmbgnp.sim.mazes.maze import Maze
from pmbgnp.webots.venues import Pose, Venue


def write_project(
    folder: Path,
    policy: StoredPolicy,
    venue: Venue,
    maze: Maze | None,
    steps: int | None = None,
    starts: Sequence[Pose] = (),
) -> Path:
    """Write the project, and give its world. With `starts` it runs those trials and then quits."""
    world = venue.world(maze, starts)
    plan = {
        "version": FORMAT_VERSION,
        "steps": steps,
        "starts": starts,
        "walls": maze.walls().round(7).tolist() if maze else [],
        "axle": venue.axle,
    }
    files: dict[Path, bytes | str] = {
        **{place: source.read_bytes() for place, source in world.copies.items()},
        **sources(*WEBOTS_CONTROLLER),
        CONTROLLER / "policy.json": policy_text(policy),
        CONTROLLER / "plan.json": json.dumps(plan),
        world.place: world.content,
        **world.images,
    }
    write_new_files(folder, files)
    for place, source in world.copies.items():
        shutil.copymode(source, folder / place)  # a compiled controller must still start
    return folder / world.place
