"""The report of a run, on any task."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pmbgnp.common.documents import read_text
from pmbgnp.common.files import write_atomically
from pmbgnp.controllers.gnp_controller.runtime.policy_file import load_policy
from pmbgnp.evolution.runs.folder import PLOTS, REPORT
from pmbgnp.evolution.runs.remembering import POLICY, SETTINGS
from pmbgnp.evolution.runs.search import Search
from pmbgnp.evolution.runs.smaller import read_sizes
from pmbgnp.figures.canvas import render
from pmbgnp.figures.curve import learning_curve
from pmbgnp.figures.model import entropy_figure, model_figure
from pmbgnp.figures.sizes import size_figure
from pmbgnp.reports.best_so_far import best_so_far
from pmbgnp.reports.views import view_for


def write_run_report(folder: Path, search: Search, summary: dict[str, Any]) -> None:
    history = np.array(list(search.history), [(name, float) for name in search.columns])
    view = view_for(search.task).of_run(search.task, load_policy(folder / POLICY))
    best = best_so_far(history["best"].tolist(), noisy=not search.task.distinct_trials)
    heats = getattr(search.settings.algorithm, "heats", 1)
    curve = render(learning_curve(history, summary["fitness"], best, heats))
    images = {"learning_curve.png": curve} | view.pictures()
    images |= _search_pictures(folder, search, history)
    settings = read_text(folder / SETTINGS)
    page = view.page(images, title=folder.resolve().name, summary=summary, settings=settings)
    for name, content in images.items():
        write_atomically(folder / PLOTS / name, content)
    write_atomically(folder / REPORT, page)


def _search_pictures(folder: Path, search: Search, history: NDArray[Any]) -> dict[str, bytes]:
    """Draw the model, its entropy and the smaller policies, where the run has them."""
    figures = {}
    if model := search.algorithm.model():
        figures["model.png"] = model_figure(model)
    if "entropy" in search.columns and len(history):
        figures["entropy.png"] = entropy_figure(history)
    if len(policies := read_sizes(folder, load_policy(folder / POLICY))) > 1:
        figures["sizes.png"] = size_figure(policies)
    return {name: render(figure) for name, figure in figures.items()}
