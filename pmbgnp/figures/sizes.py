"""The curve of score against size."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.figures.canvas import FAINT, INK, REWARDED


def size_figure(policies: dict[int, StoredPolicy]) -> Figure:
    """Draw a run's policies, which come smallest first. The last is its result."""
    figure = Figure(figsize=(9, 3), layout="constrained")
    axes, sizes = figure.subplots(), list(policies)
    fitness, errors = (
        np.array([each.origin.get(key, 0) for each in policies.values()])
        for key in ("fitness", "standard_error")
    )
    within = np.maximum.accumulate(fitness)
    axes.step(sizes, within, where="post", color=FAINT, label="the best within that size")
    axes.errorbar(sizes, fitness, 2 * errors, fmt="o", color=REWARDED, ms=4, label="of that size")
    axes.plot(sizes[-1], fitness[-1], "*", color=INK, ms=12, zorder=3, label="exported policy")
    axes.set(xlabel="nodes", ylabel="fitness on fresh trials", xlim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure
