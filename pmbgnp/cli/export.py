"""The command `export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from pmbgnp.bundle import policy_path
from pmbgnp.cli import options
from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.arguments import coordinates
from pmbgnp.controllers.gnp_controller.runtime.policy_file import load_policy


def export(
    path: options.PolicyFile,
    out: Annotated[Path, Option(metavar="FILE", help="The .py or .c file to write.")],
    webots: Annotated[bool, Option("--webots", help="Make it a Webots controller.")] = False,
    integer: Annotated[
        bool, Option("--integer", help="C in whole numbers, and in a physical robot's own units.")
    ] = False,
    robot: Annotated[
        str | None, Option(metavar="R", help="With --integer, the robot's calibration file.")
    ] = None,
    goal: Annotated[
        str | None, Option(metavar="X,Y", help="For a policy that seeks a goal, in metres.")
    ] = None,
    size: Annotated[
        int | None, Option(min=1, metavar="N", help="Take a run's best policy of at most N nodes.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace a file that differs.")] = False,
) -> None:
    """Write a policy as one file of Python or C that you can read and edit."""
    from pmbgnp.export.files import export_code

    policy = load_policy(policy_path(path))
    if size:
        from pmbgnp.evolution.runs.smaller import best_within, read_sizes

        if not path.is_dir():
            raise InputError(f"{path}: --size chooses from a run, so name the run's folder")
        policy = best_within(read_sizes(path, policy).values(), size)
        print(f"Chose the policy of {policy.size} nodes.")
    point = None if goal is None else coordinates(goal, "--goal")
    written = export_code(
        policy, out, webots=webots, integer=integer, robot=robot, goal=point, force=force
    )
    print(f"Wrote {' and '.join(map(str, written))}")
    if webots:
        print(
            f"Webots looks for it in your project's controllers/{out.stem}/. "
            f"Set the robot's controller field to {out.stem}."
        )
    if webots and policy.needs_goal:
        print("If the robot has no GPS and compass, set START in the file to where it starts.")
