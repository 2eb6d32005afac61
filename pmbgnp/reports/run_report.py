"""The report of a run, on any task."""

from pathlib import Path
from typing import Any

import numpy as np

from pmbgnp.common.documents import read_json, read_text
from pmbgnp.common.files import write_atomically
from pmbgnp.controllers.gnp_controller.runtime.policy import parse_policy
from pmbgnp.evaluation import WallTrials
from pmbgnp.evolution.runs import folder as run
from pmbgnp.evolution.runs.search import Search
from pmbgnp.evolution.runs.stored import attach
from pmbgnp.evolution.tasks.wall_following import WallFollowing
from pmbgnp.figures.canvas import render
from pmbgnp.figures.curve import learning_curve
from pmbgnp.reports import task_report, wall_report


def write_run_report(
    folder: Path, search: Search, summary: dict[str, Any], threads: int | None
) -> None:
    history = np.array(list(search.history), [(name, float) for name in search.columns])
    images = {"learning_curve.png": render(learning_curve(history, summary["fitness"]))}
    settings = read_text(folder / run.SETTINGS)
    facts = {"title": folder.resolve().name, "summary": summary, "settings": settings}
    document, task = read_json(folder / run.POLICY), search.task
    if isinstance(task, WallFollowing):
        unseen, conditions = task.unseen_mazes(), task.settings.assessed()
        groups = ["unseen"] * len(unseen) + ["training"] * len(task.mazes)
        setup = WallTrials(
            parse_policy(document), unseen + task.mazes, conditions, "cpu", task.reward
        )
        view = wall_report.View(setup, groups, 0, threads)
        images |= view.pictures()
        page = view.page(images, **facts)
    else:
        policy = attach(document, search.settings.run.task, task)
        images |= task_report.pictures(policy, 0)
        measures = {key: summary[key] for key in ("fitness", "standard_error")}
        measures |= {**search.further_measures(policy.program)}
        page = task_report.policy_page(policy, images, measures, **facts)
    for name, content in images.items():
        write_atomically(folder / run.PLOTS / name, content)
    write_atomically(folder / run.REPORT, page)
