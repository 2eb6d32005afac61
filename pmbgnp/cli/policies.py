"""The commands `evaluate` and `show`."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

from typer import Option

from controllers.gnp_controller.runtime.documents import choice
from controllers.gnp_controller.runtime.policy import Policy
from controllers.gnp_controller.runtime.robot import load_robot
from pmbgnp.cli import options

Preset = Annotated[str, Option(metavar="NAME", help="The trial: standard, training or thesis.")]


def evaluate(
    path: options.PolicyFile,
    mazes: options.Mazes = None,
    robot: options.Robot = None,
    preset: Preset = "standard",
    trials: Annotated[int, Option(min=1, max=10**9, metavar="N", help="Trials per maze.")] = 1000,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Measure a policy, by default in the mazes that are kept out of training."""
    policy = _policy(path, robot)
    from pmbgnp.evaluation import combine, measure, trial_setup

    places, conditions = trial_setup(policy, mazes, preset)
    rows = measure(policy, places, conditions, trials, seed, threads)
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
    robot: options.Robot = None,
    preset: Preset = "standard",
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
    policy = _policy(path, robot)
    from controllers.gnp_controller.runtime.files import unused_path, write_atomically
    from pmbgnp.evaluation import trial_setup
    from pmbgnp.listing import as_text
    from pmbgnp.report import SHOW_FORMATS, show_policy

    out = out or unused_path(Path("policy.html"))
    suffix = choice(out.suffix, "file type for --out", SHOW_FORMATS)
    places, conditions = trial_setup(policy, mazes, preset)
    write_atomically(out, show_policy(policy, path.name, places, conditions, seed, suffix))
    print(f"{as_text(policy)}\n\nWrote {out}")


def _policy(path: Path, robot: str | None) -> Policy:
    policy = options.policy_at(path)
    return replace(policy, robot=load_robot(robot)) if robot else policy
