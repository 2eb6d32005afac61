"""The HTML reports on mined rules."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from pmbgnp.evolution.programs.graphs import Ints
from pmbgnp.evolution.rules.series import LEVELS, scores
from pmbgnp.figures.canvas import REWARDED, render
from pmbgnp.reports.pages import page
from pmbgnp.rules.models import SeriesModel, TableModel
from pmbgnp.rules.validation import Labelled, Validation


def table_report(
    title: str, model: TableModel, data: Labelled, validation: Validation | None, found: list[int]
) -> str:
    return page(
        "rules_report.html", _images(found), title=title, model=model, data=data, check=validation
    )


def series_report(
    title: str, model: SeriesModel, counts: Sequence[Ints], found: list[int], rows: tuple[int, int]
) -> str:
    """Make the page from each sensor's `series.confusion`, and the rows mined and tested."""
    return page(
        "traffic_report.html",
        _images(found),
        title=title,
        model=model,
        rows=rows,
        levels=LEVELS,
        confusion=np.sum(counts, axis=(0, 4, 5))[0].tolist(),
        next_step=[scores(each)[0] for each in counts],
    )


def _images(found: list[int]) -> dict[str, bytes]:
    figure = Figure(figsize=(9, 3), layout="constrained")
    axes = figure.subplots()
    axes.plot(np.cumsum([0, *found]), color=REWARDED)
    axes.set(xlabel="generations, over all stages", ylabel="rules pooled", xlim=0, ylim=0)
    axes.yaxis.set_major_formatter(EngFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return {"mining.png": render(figure)}
