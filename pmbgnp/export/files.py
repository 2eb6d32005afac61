"""Exporting a policy to a file of code."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pmbgnp.common.documents import choice, items, number
from pmbgnp.common.errors import InputError
from pmbgnp.common.files import write_atomically
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot
from pmbgnp.export.c_code import CWriter
from pmbgnp.export.made_for import made_for
from pmbgnp.export.python_code import PythonWriter
from pmbgnp.export.webots_code import MAKEFILE, for_webots
from pmbgnp.export.webots_pose import own_place
from pmbgnp.export.wiring import as_evolved, in_whole_numbers


def source_code(
    policy: StoredPolicy,
    suffix: str,
    webots: bool = False,
    integer: bool = False,
    robot: str | None = None,
    goal: Sequence[float] | None = None,
) -> str:
    """Give a policy as Python or C, by the suffix. docs/export.md describes the options."""
    if integer and (webots or suffix != ".c"):
        raise InputError("--integer is for a .c file, without --webots")
    if robot and not integer:
        raise InputError("--robot gives a physical robot's calibration, and needs --integer")
    if policy.nodes:
        policy = policy.tidied().without_unused_derived()
    point = _goal_of(policy, goal)
    if webots and policy.needs_goal and not point:
        raise InputError("the policy seeks a goal; say where it lies with --goal X,Y")
    wiring, main = for_webots(policy, suffix) if webots else (as_evolved(policy), "")
    if integer:
        wiring = in_whole_numbers(policy, load_robot(robot) if robot else None)
    wiring = replace(wiring, goal=point)
    writer = PythonWriter(wiring) if suffix == ".py" else CWriter(wiring)
    ending = made_for(policy, wiring.body or policy.made_for) if suffix == ".py" else ""
    return "\n".join(writer.lines()) + "\n" + main + ending


def _goal_of(policy: StoredPolicy, given: Sequence[float] | None) -> tuple[float, float] | None:
    """Give the goal to write into the code: the given one, or else the policy's own."""
    if not policy.needs_goal:
        if given is not None:
            raise InputError("--goal is for a policy that seeks one")
        return None
    point = list(given) if given is not None else own_place(policy, "goal")
    if point is None:
        return None
    x, y = (number(each, "the goal (metres)", -1e6, 1e6) for each in items(point, "goal", 2, 2))
    return x, y


def export_code(
    policy: StoredPolicy,
    path: Path,
    *,
    webots: bool = False,
    integer: bool = False,
    robot: str | None = None,
    goal: Sequence[float] | None = None,
    force: bool = False,
) -> list[Path]:
    """Write the code, and for Webots in C a Makefile if there is none. Give what was written."""
    suffix = choice(path.suffix, "file type for --out", (".py", ".c"))
    if webots and path.name.lower() == "controller.py":
        raise InputError(f"{path}: would hide Webots' package 'controller'; choose another name")
    if path.is_dir():
        raise InputError(f"{path}: is a folder, not a file")
    files = {path: source_code(policy, suffix, webots, integer, robot, goal)}
    if not force and path.exists() and path.read_bytes() != files[path].encode():
        raise InputError(f"{path}: exists and may have been edited; --force replaces it")
    if webots and suffix == ".c" and not path.with_name("Makefile").exists():
        files[path.with_name("Makefile")] = MAKEFILE
    for file, content in files.items():
        write_atomically(file, content)
    return list(files)
