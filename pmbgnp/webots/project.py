"""A self-contained Webots project for one policy."""

import json
import shutil
from pathlib import Path

from pmbgnp.bundle import CONTROLLER, WEBOTS_CONTROLLER, sources
from pmbgnp.common.files import write_new_files
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.controllers.gnp_controller.runtime.policy_file import policy_text
from pmbgnp.controllers.gnp_controller.runtime.webots import FORMAT_VERSION
from pmbgnp.webots.venues import Staging, Venue


def write_project(folder: Path, policy: StoredPolicy, venue: Venue, staging: Staging) -> Path:
    """Write the project, and give its world."""
    world, maze, trials = venue.world(staging), staging.maze, staging.steps is not None
    plan = {
        "version": FORMAT_VERSION,
        "steps": staging.steps,
        "starts": staging.starts if trials else [],
        "goals": staging.goals if trials else [],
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
