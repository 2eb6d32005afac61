"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pmbgnp.bundle import policy_path
from pmbgnp.common.errors import errors_from
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.controllers.gnp_controller.runtime.policy_file import load_policy

PolicyFile = Annotated[
    Path,
    Argument(metavar="POLICY", help="A policy file, a run's folder, 'example' or 'example-TASK'."),
]
Mazes = Annotated[
    list[str] | None,
    Option(
        "--maze", metavar="M", help="A shipped maze's name, a .json or a .wbt. May be repeated."
    ),
]
Worlds = Annotated[
    list[str] | None,
    Option("--world", metavar="W", help="A Tileworld: 1 to 10, or a text grid. May be repeated."),
]
Goal = Annotated[
    str | None,
    Option(metavar="X,Y|NAME", help="The goal in metres, or the name of a node in the world."),
]
Objects = Annotated[
    list[str] | None,
    Option(
        "--object",
        metavar="KIND=RULE",
        help="What to do with a kind of object in a world: Kind=ignore, Kind=0.3x0.2 for a box "
        "or Kind=0.3 for a disc, in metres. The kind * is every unread one. May be repeated.",
    ),
]
Assignments = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any setting. May be repeated.")
]
Device = Annotated[
    str | None, Option(metavar="cpu|cuda", help="Where a robot's trials run. Default: cpu.")
]
Task = Annotated[
    str | None,
    Option("--task", metavar="T", help="The task of a .py controller, or your own as MODULE:NAME."),
]
OneMaze = Annotated[
    str, Option("--maze", metavar="M", help="A shipped maze's name, a .json maze or a .wbt world.")
]
Robot = Annotated[
    str | None, Option(metavar="R", help="A robot's name, or a profile or calibration file.")
]
Seed = Annotated[int, Option(min=0, max=2**63 - 1, metavar="N", help="The random seed.")]
Threads = Annotated[
    int | None,
    Option(min=1, max=1024, metavar="N", help="It changes no result. Default: all cores."),
]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]


def policy_at(path: Path) -> StoredPolicy:
    """Read a policy that drives a robot."""
    policy = load_policy(policy_path(path))
    with errors_from(path):
        policy.robot_or(None)
    return policy
