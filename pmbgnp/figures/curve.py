"""The learning curve."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from numpy.typing import NDArray

from pmbgnp.figures.canvas import INK, REWARDED, UNREWARDED

_POINTS = 60  # the bold lines are means over this many stretches of generations
_LINES = (("best", REWARDED, "best of a generation"), ("mean", UNREWARDED, "population mean"))


def learning_curve(history: NDArray[Any], final_fitness: float) -> Figure:
    """Draw fitness against evaluations. `history` has the columns of history.csv."""
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    axes = figure.subplots()
    stretches = np.array_split(history, min(len(history), _POINTS)) if len(history) else []
    for column, colour, label in _LINES:
        axes.plot(history["evaluations"], history[column], color=colour, linewidth=0.5, alpha=0.2)
        x, y = ([each[name].mean() for each in stretches] for name in ("evaluations", column))
        axes.plot(x, y, color=colour, label=label, marker="." if len(history) < 20 else "")
    label = f"exported policy, fresh trials: {final_fitness:.5g}"
    axes.axhline(final_fitness, color=INK, linestyle="--", linewidth=1, label=label)
    lowest = float(np.min(history["best"], initial=min(0, final_fitness)))
    axes.set(xlabel="evaluations", ylabel="training fitness", xlim=(0, None))
    axes.set_ylim(bottom=lowest)
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure
