"""An algorithm's model, and its entropy over a run."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from numpy.typing import NDArray

from pmbgnp.evolution.models.labelled import Model
from pmbgnp.figures.canvas import REWARDED, NotebookFigure, shortened

ROWS = 30  # the most certain are drawn
_LEAST_SHOWN = 0.1  # a column is drawn if one of those rows gives it this much, or most


def model_figure(model: Model) -> Figure:
    """Draw the rows that are most certain, and the columns that they favour."""
    rows = np.sort(np.argsort(-model.probabilities.max(axis=1), kind="stable")[:ROWS])
    shown = model.probabilities[rows]
    favoured = np.flatnonzero(shown.max(axis=0) >= _LEAST_SHOWN)[: 2 * ROWS]
    columns = np.union1d(favoured, shown.argmax(axis=1))
    figure = NotebookFigure(figsize=(9, 2.4 + 0.16 * len(rows)), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(shown[:, columns], cmap="Blues", vmin=0, vmax=1, aspect="auto")
    style: dict[str, Any] = {"fontsize": 7.5, "parse_math": False}
    axes.set_yticks(range(len(rows)), [shortened(model.rows[at]) for at in rows], **style)
    names = [shortened(model.columns[at]) for at in columns]
    axes.set_xticks(range(len(columns)), names, rotation=50, ha="right", **style)
    for label in axes.get_xticklabels():
        label.set_rotation_mode("anchor")
    axes.set_title(f"{len(rows)} of the model's {len(model.rows):,} rows", fontsize=10)
    figure.colorbar(image, label="probability", aspect=40)
    return figure


def entropy_figure(history: NDArray[Any]) -> Figure:
    """Draw the model's entropy against evaluations. `history` has the columns of history.csv."""
    figure = Figure(figsize=(9, 2.4), layout="constrained")
    axes = figure.subplots()
    marker = "." if len(history) < 20 else ""
    axes.plot(history["evaluations"], history["entropy"], color=REWARDED, lw=1, marker=marker)
    axes.set(xlabel="evaluations", ylabel="entropy, bits a row", xlim=(0, None))
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return figure
