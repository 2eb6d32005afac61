"""A study's figures, sized for a paper."""

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from pmbgnp.evolution.studies.jobs import CURVE_POINTS
from pmbgnp.figures.canvas import FAINT, INK, REWARDED, shortened
from pmbgnp.studies.ranking import MeanRanks
from pmbgnp.studies.statistics import Sample, mean_interval

MAX_LINES = 20  # in one figure: the best
_CURVES = {
    "best": "best training fitness",
    "sum_o": "SUM(o): vanished probabilities",
    "entropy": "the model's entropy, bits a row",
    "sample_errors": "sample errors in a generation",
}
_STYLES: list[dict[str, Any]] = [
    {
        "color": colormaps["tab10"](index % 10),
        "linestyle": ("-", "--", "-.", ":")[(index + index // 10) % 4],
    }
    for index in range(MAX_LINES)
]


def _canvas(title: str, x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.set_title(shortened(title, 70), fontsize=10, parse_math=False)
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    if x_label == "evaluations":
        axes.xaxis.set_major_formatter(EngFormatter())
    return figure, axes


def _with_legend(figure: Figure, lines: list[tuple[Any, str]]) -> Figure:
    handles, labels = [line for line, _ in lines], [shortened(label) for _, label in lines]
    legend = figure.legend(handles, labels, loc="outside right center", frameon=False, fontsize=7.5)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def problem_figures(problem: str, samples: list[Sample]) -> Iterator[tuple[str, Figure]]:
    """Draw a problem's curves, and give each figure with its name."""
    finished = [sample for sample in samples if sample.done]
    ranks = sorted(range(len(finished)), key=lambda index: finished[index].summary["rank"])
    styled = list(zip((finished[i] for i in sorted(ranks[:MAX_LINES])), _STYLES, strict=False))
    for name in _CURVES:
        if having := [
            (s, style) for s, style in styled if any(any(r.curves.get(name, ())) for r in s.done)
        ]:
            yield (
                name.replace("best", "fitness").replace("sum_o", "diversity"),
                _curves(problem, name, having),
            )
    if judged := [(sample, style) for sample, style in styled if "success" in sample.summary]:
        yield "success", _success(problem, judged)
    if styled:
        yield "boxes", _boxes(problem, [sample for sample, _ in styled])


def _boxes(problem: str, samples: list[Sample]) -> Figure:
    """Draw the fitness and the size of each one's policies: quartiles, and a dot for each run."""
    figure = Figure(figsize=(7, 1 + 0.28 * len(samples)), layout="constrained")
    figure.suptitle(shortened(problem, 70), fontsize=10, parse_math=False)
    panels = figure.subplots(1, 2, sharey=True, width_ratios=[2, 1])
    for axes, name, label in zip(panels, ("fitness", "size"), ("fitness", "nodes"), strict=True):
        runs, places = [sample.values(name) for sample in samples], range(len(samples))
        style = {"widths": 0.6, "showfliers": False, "medianprops": {"color": REWARDED, "lw": 2}}
        axes.boxplot(runs, positions=places, orientation="horizontal", manage_ticks=False, **style)
        heights = np.repeat(places, list(map(len, runs)))
        axes.plot(np.concatenate(runs), heights, ".", color=INK, alpha=0.4, markersize=4)
        axes.set_xlabel(label)
        axes.spines[["top", "right"]].set_visible(False)
    _name_rows(panels[0], [sample.cell.variant for sample in samples])
    return figure


def _name_rows(axes: Axes, labels: list[str]) -> None:
    axes.set_yticks(range(len(labels)), list(map(shortened, labels)), size=7.5, parse_math=False)
    axes.set_ylim(len(labels) - 0.5, -0.5)


def critical_difference_figure(ranks: MeanRanks) -> Figure:
    """Draw the best mean ranks on one axis. A bar joins those that cannot be told apart."""
    shown, count = dict(list(ranks.ranks.items())[:MAX_LINES]), len(ranks.ranks)
    groups = ranks._replace(ranks=shown).alike()
    top = -1.2 - 0.5 * len(groups)  # the axis; the bars hang between it and the first name
    figure = Figure(figsize=(7, 1 + 0.22 * (len(shown) - top)), layout="constrained")
    axes = figure.subplots()
    for row, rank in enumerate(shown.values()):
        axes.plot([rank, rank, 0.8], [top, row, row], color=FAINT, linewidth=1)
        axes.text(rank, row, f" {rank:.2f}", size=7.5, va="center")
    for level, ends in enumerate(groups, 1):
        axes.plot(ends, [top + 0.5 * level] * 2, "s-", color=INK, linewidth=3, markersize=3)
    reach, below = ranks.critical_difference, len(shown) + 0.5
    axes.plot([1, 1 + reach], [below, below], "|-", color=REWARDED)
    axes.text(1, below - 0.25, f" critical difference {reach:.2f}", color=REWARDED, size=7.5)
    _name_rows(axes, list(shown))
    axes.set(xlim=(0.8, max(count, 1 + reach) + 0.3), ylim=(below + 0.5, top))
    axes.set_xticks(range(1, count + 1, count // MAX_LINES + 1))
    axes.set_title(
        f"Mean rank over {ranks.problems} problems (Friedman p = {ranks.p:.2g})", size=10
    )
    axes.xaxis.tick_top()
    axes.tick_params(axis="y", length=0)
    axes.spines[["left", "right", "bottom"]].set_visible(False)
    return figure


def _curves(problem: str, name: str, styled: list[tuple[Sample, Any]]) -> Figure:
    """Draw the mean over runs, with its 95% interval."""
    figure, axes = _canvas(problem, "evaluations", _CURVES[name])
    lines = []
    for sample, style in styled:
        runs = np.array([run.curves[name] for run in sample.done if name in run.curves])
        x = np.arange(1, CURVE_POINTS + 1) * sample.cell.settings["evaluations"] / CURVE_POINTS
        mean = runs.mean(axis=0)
        lines.append((axes.plot(x, mean, linewidth=1.3, **style)[0], sample.cell.variant))
        if len(runs) > 1:
            low, high = mean_interval(runs)
            axes.fill_between(x, low, high, color=style["color"], alpha=0.12, linewidth=0)
    axes.set_xlim(left=0)
    return _with_legend(figure, lines)


def _success(problem: str, styled: list[tuple[Sample, Any]]) -> Figure:
    figure, axes = _canvas(problem, "evaluations", "runs that have succeeded")
    lines = []
    for sample, style in styled:
        times = np.sort(sample.values("required_evaluations")[sample.values("success") > 0])
        x = np.concatenate([[0], times, [sample.cell.settings["evaluations"]]])
        shares = np.minimum(np.arange(len(x)), len(times)) / len(sample.done)
        lines.append(
            (axes.step(x, shares, where="post", linewidth=1.3, **style)[0], sample.cell.variant)
        )
    axes.set(xlim=(0, None), ylim=(-0.02, 1.02))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return _with_legend(figure, lines)


def sweep_figures(samples: list[Sample]) -> Iterator[Figure]:
    """Draw the final fitness, with its 95% interval, for each task and swept setting."""
    groups: dict[tuple[str, str], dict[str, list[Sample]]] = {}
    for sample in (sample for sample in samples if sample.done):
        (task, algorithm), swept = sample.cell.family, sample.cell.swept
        for key in swept:
            label = ", ".join([algorithm, *(f"{k} = {v}" for k, v in swept.items() if k != key)])
            groups.setdefault((task, key), {}).setdefault(label, []).append(sample)
    for (task, key), by_label in groups.items():
        figure, axes = _canvas(task, key, "fitness")
        ticks = list(
            dict.fromkeys(str(s.cell.swept[key]) for line in by_label.values() for s in line)
        )
        places, lines = {tick: place for place, tick in enumerate(ticks)}, []
        for (label, line), style in zip(list(by_label.items())[:MAX_LINES], cycle(_STYLES)):
            x = [places[str(sample.cell.swept[key])] for sample in line]
            mean, low, high = (
                [sample.summary.get(name, sample.summary["fitness"]) for sample in line]
                for name in ("fitness", "fitness_low", "fitness_high")
            )
            lines.append((axes.plot(x, mean, marker="o", markersize=3, **style)[0], label))
            axes.vlines(x, low, high, color=style["color"], linewidth=1)
        stride = len(ticks) // 10 + 1
        axes.set_xticks(
            range(0, len(ticks), stride), [tick[-14:] for tick in ticks[::stride]], parse_math=False
        )
        yield _with_legend(figure, lines)
