"""The commands `evaluate` and `show`."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from controllers.gnp_controller.runtime import policy as runtime
from controllers.gnp_controller.runtime.documents import InputError, blame, choice, read_json
from controllers.gnp_controller.runtime.robot import load_robot
from pmbgnp.cli import options

if TYPE_CHECKING:
    from evolution.stored import TaskPolicy

Preset = Annotated[
    str | None, Option(metavar="NAME", help="The trial: standard (default), training or thesis.")
]
_SHOW_FORMATS = (".html", ".gif", ".png", ".svg", ".pdf")


def evaluate(
    path: options.PolicyFile,
    mazes: options.Mazes = None,
    worlds: options.Worlds = None,
    robot: options.Robot = None,
    preset: Preset = None,
    assignments: options.Assignments = None,
    trials: Annotated[int, Option(min=1, max=10**9, metavar="N", help="Trials per maze.")] = 1000,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    device: options.Device = None,
    as_json: options.Json = False,
) -> None:
    """Measure a policy; a wall follower by default in the mazes that are kept out of training."""
    flags = {"mazes": mazes, "worlds": worlds, "robot": robot, "preset": preset, "device": device}
    policy = _open(path, flags, assignments, threads)
    if not isinstance(policy, runtime.Policy):
        from pmbgnp import task_report

        measures = task_report.measure(policy, trials, seed)
        lines = (f"{name.replace('_', ' '):<24}{value:g}" for name, value in measures.items())
        print(json.dumps(measures, indent=2) if as_json else "\n".join(lines))
        return
    from pmbgnp.evaluation import combine, measure, trial_setup

    places, conditions = trial_setup(policy, mazes, preset or "standard", assignments or [])
    rows = measure(policy, places, conditions, trials, seed, threads, device or "cpu")
    total = combine(rows)
    if as_json:
        print(json.dumps({**asdict(total), "mazes": [asdict(row) for row in rows]}, indent=2))
        return
    width = max(len(row.name) for row in [*rows, total]) + 1
    print(f"{'maze':<{width}} {'fitness':>16} {'touched a wall':>15} {'trials':>8}")
    for row in [*rows, total] if len(rows) > 1 else rows:
        fitness = f"{row.fitness:.3f} +- {row.standard_error:.3f}"
        print(f"{row.name:<{width}} {fitness:>16} {row.contact_share:>15.1%} {row.trials:>8}")


def show(
    path: options.PolicyFile,
    mazes: options.Mazes = None,
    worlds: options.Worlds = None,
    robot: options.Robot = None,
    preset: Preset = None,
    assignments: options.Assignments = None,
    seed: options.Seed = 0,
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="A page (.html), the animation (.gif), or graph and paths (.png, .svg, .pdf). "
            "Default: a new page in this folder.",
        ),
    ] = None,
) -> None:
    """Print a policy as if/then text, and draw its graph, paths and an animation."""
    flags = {"mazes": mazes, "worlds": worlds, "robot": robot, "preset": preset}
    policy = _open(path, flags, assignments)
    from controllers.gnp_controller.runtime.files import unused_path, write_atomically
    from pmbgnp import task_report, wall_report
    from pmbgnp.evaluation import trial_setup
    from pmbgnp.listing import as_text
    from pmbgnp.outline import policy_outline

    out = out or unused_path(Path("policy.html"))
    suffix = choice(out.suffix, "file type for --out", _SHOW_FORMATS)
    if isinstance(policy, runtime.Policy):
        places, conditions = trial_setup(policy, mazes, preset or "standard", assignments or [])
        content = wall_report.View(policy, {"": places}, conditions, seed).file(path.name, suffix)
        text = as_text(policy_outline(policy))
    else:
        content = task_report.show_policy(policy, path.name, seed, suffix)
        text = task_report.listing(policy)
    write_atomically(out, content)
    print(f"{text}\n\nWrote {out}")


def _open(
    path: Path, flags: dict[str, Any], assignments: list[str] | None, threads: int | None = None
) -> "runtime.Policy | TaskPolicy":
    path = options.policy_path(path)
    with blame(path):
        document = read_json(path)
        if runtime.task_of(document) == runtime.TASK:
            policy = runtime.parse_policy(document)
            if flags["worlds"]:
                raise InputError("is a wall follower, so it takes --maze and not --world")
    if runtime.task_of(document) == runtime.TASK:
        return replace(policy, robot=load_robot(flags["robot"])) if flags["robot"] else policy
    from evolution.settings import Layer, assignment_layer
    from evolution.stored import open_policy

    given = Layer("options", {key: value for key, value in flags.items() if value})
    return open_policy(document, str(path), [given, assignment_layer(assignments or [])], threads)
