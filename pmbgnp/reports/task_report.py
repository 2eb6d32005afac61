"""Measuring and showing the policies of tasks other than wall following."""

import time
from pathlib import Path
from typing import Any

import numpy as np

from pmbgnp.common.errors import InputError
from pmbgnp.evolution.programs.policy_files import nested
from pmbgnp.evolution.runs.stored import TaskPolicy
from pmbgnp.evolution.tasks.base import Estimate, ExpressionTask, GraphTask, fresh_seeds
from pmbgnp.evolution.tasks.expressions import KozaWall
from pmbgnp.evolution.tasks.tileworld import Tileworld, programs_of
from pmbgnp.reports.listing import as_text, tree_as_text
from pmbgnp.reports.outline import Outline, graph_outline
from pmbgnp.sim.expressions import koza_wall


def measure(policy: TaskPolicy, trials: int, seed: int) -> dict[str, Any]:
    task, rng = policy.task, np.random.default_rng(seed)
    seeds = fresh_seeds(task.distinct_trials or trials, rng)
    task.score(policy.program, seeds[:1], counting=False)  # loads kernels, outside the timing
    began = time.perf_counter()
    scores = task.score(policy.program, seeds, counting=False)
    seconds = time.perf_counter() - began
    return {
        "fitness": float(scores.fitness.mean()),
        "standard_error": Estimate.of(scores.fitness).standard_error,
        **task.further_measures(policy.program, rng),
        "trials": len(seeds),
        "steps": scores.steps,
        "seconds": seconds,
    }


def _outline(policy: TaskPolicy) -> Outline:
    assert isinstance(policy.task, GraphTask)
    return graph_outline(policy.task.signature, policy.program, policy.ids)


def listing(policy: TaskPolicy) -> str:
    if isinstance(policy.task, ExpressionTask):
        return tree_as_text(nested(policy.program[0], policy.task.symbols))
    return as_text(_outline(policy))


def pictures(policy: TaskPolicy, seed: int) -> dict[str, bytes]:
    from pmbgnp.figures import benchmarks
    from pmbgnp.figures.canvas import render
    from pmbgnp.figures.graph import FlowChart

    task, images = policy.task, {}
    if isinstance(task, Tileworld):
        worlds = task.boards(np.array([seed], np.uint64))[: benchmarks.MAX_WORLDS_SHOWN]
        plays = [task.simulator.frames(programs_of(policy.program), world) for world in worlds]
        names = [Path(str(world)).stem for world in task.settings.worlds[: len(plays)]]
        images["animation.gif"] = benchmarks.tileworld_animation(plays, names)
    if isinstance(task, KozaWall):
        images["paths.png"] = render(benchmarks.koza_figure(koza_wall.drive(policy.program)[2]))
    if isinstance(task, GraphTask):
        images["graph.png"] = render(FlowChart(_outline(policy)).figure())
    return images


def policy_page(policy: TaskPolicy, images: dict[str, bytes], measures: Any, **facts: Any) -> str:
    from pmbgnp.reports.pages import page

    size = np.count_nonzero(policy.program >= 0) if not policy.ids else len(policy.ids)
    shown = {name.replace("_", " "): value for name, value in measures.items()}
    values = {"task": policy.name, "nodes": size, "rules": listing(policy), "measures": shown}
    return page("task_report.html", images, **values, **facts)


def show_policy(policy: TaskPolicy, title: str, seed: int, suffix: str) -> bytes | str:
    """The content of a page, an animation or a picture."""
    if suffix == ".html":
        rng = np.random.default_rng(seed)
        fitness, error, _ = policy.task.estimate_fitness(policy.program, rng)
        measures = {
            "fitness": fitness,
            "standard_error": error,
            **policy.task.further_measures(policy.program, rng),
        }
        return policy_page(policy, pictures(policy, seed), measures, title=title)
    if suffix != ".gif" and isinstance(policy.task, GraphTask):
        from pmbgnp.figures.canvas import render
        from pmbgnp.figures.graph import FlowChart

        return render(FlowChart(_outline(policy)).figure(), suffix)
    for name, content in pictures(policy, seed).items():
        if name.endswith(suffix):
            return content
    raise InputError(f"a policy for {policy.name} has no {suffix} picture; use .html")
