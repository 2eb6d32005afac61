"""The learning curve."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from numpy.typing import NDArray

from pmbgnp.figures.canvas import FAINT, INK, REWARDED, UNREWARDED

_POINTS, _FEWEST = 60, 6  # the coloured lines are means over stretches: in all, and in one heat
_LINES = (("best", REWARDED, "best of a generation"), ("mean", UNREWARDED, "population mean"))


def learning_curve(
    history: NDArray[Any], final_fitness: float, best_so_far: Sequence[float], heats: int = 1
) -> Figure:
    """Draw fitness against evaluations. `history` has the columns of history.csv."""
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    axes = figure.subplots()
    numbers = history["heat"] if "heat" in (history.dtype.names or ()) else np.ones(len(history))
    parts = np.split(history, np.flatnonzero(np.diff(numbers)) + 1) if len(history) else []
    for at, part in enumerate(parts):
        stretches = np.array_split(part, min(len(part), max(_POINTS // len(parts), _FEWEST)))
        for column, colour, label in _LINES:
            axes.plot(part["evaluations"], part[column], color=colour, linewidth=0.5, alpha=0.2)
            x, y = ([each[name].mean() for each in stretches] for name in ("evaluations", column))
            marker = "." * (len(history) < 20)
            axes.plot(x, y, color=colour, label="" if at else label, marker=marker)
        began = part["evaluations"][0]
        if at and part["heat"][0] > heats:
            axes.axvline(began, color=INK, linewidth=0.8)
            axes.text(began, 0.02, " final", transform=axes.get_xaxis_transform(), color=INK)
        elif at:
            axes.axvline(began, color=FAINT, linewidth=0.8, label="restart" * (at == 1))
    axes.plot(history["evaluations"], best_so_far, color=INK, linewidth=2, label="best so far")
    label = f"exported policy, fresh trials: {final_fitness:.5g}"
    axes.axhline(final_fitness, color=INK, linestyle="--", linewidth=1, label=label)
    lowest = float(np.min(history["best"], initial=min(0, final_fitness)))
    axes.set(xlabel="evaluations", ylabel="training fitness", xlim=(0, None))
    axes.set_ylim(bottom=lowest)
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.25)
    figure.legend(
        loc="outside upper center", ncols=5, frameon=False, columnspacing=1.2, handlelength=1.4
    )
    return figure
