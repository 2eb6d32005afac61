"""Fitness under faults."""

from typing import Any

from matplotlib.figure import Figure

from pmbgnp.evolution.tasks.robots.faults import FAULTS
from pmbgnp.figures.canvas import INK, REWARDED


def faults_figure(results: dict[str, dict[str, Any]]) -> Figure:
    fault_free = results["darker walls"]["fitness"][0]  # at the full range
    figure = Figure(figsize=(13, 3.6), layout="constrained")
    for axes, (name, result) in zip(
        figure.subplots(1, len(results), sharey=True), results.items(), strict=True
    ):
        if unit := FAULTS[name].unit:
            axes.plot(result["levels"], result["fitness"], "o-", color=REWARDED)
            axes.xaxis.set_inverted(result["levels"][0] > result["levels"][-1])
        else:
            axes.bar(result["sensors"], result["fitness"], color=REWARDED)
            axes.tick_params("x", labelrotation=90, labelsize=8)
        axes.axhline(fault_free, color=INK, linestyle="--", linewidth=1)
        axes.set(title=name, xlabel=unit)
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set(
        ylabel="fitness (dashed: no fault)", ylim=(min(0, figure.axes[0].get_ylim()[0]), None)
    )
    return figure
