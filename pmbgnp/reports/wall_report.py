"""Pictures of, and a page about, a wall follower."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from pmbgnp.evaluation import WallTrials, combine, measure_in
from pmbgnp.evolution.tasks.base import fresh_seeds
from pmbgnp.figures import mazes as maze_figures
from pmbgnp.figures.animation import animation
from pmbgnp.figures.canvas import render
from pmbgnp.figures.graph import FlowChart
from pmbgnp.reports.listing import as_text
from pmbgnp.reports.outline import policy_outline
from pmbgnp.reports.pages import page
from pmbgnp.sim.robot.simulator import Programs

_TRIALS, _PATHS = 500, 2  # per maze: measured, and drawn


class View:
    """A policy in its mazes. `groups` gives each maze a word, such as "unseen"."""

    def __init__(
        self, setup: WallTrials, groups: Sequence[str], seed: int, threads: int | None = None
    ) -> None:
        self._setup, policy, conditions = setup, setup.policy, setup.conditions
        self._outline, self._rng = policy_outline(policy), np.random.default_rng(seed)
        self._places = [
            (group, maze, setup.simulator([maze], threads))
            for group, maze in zip(groups, setup.mazes, strict=True)
        ]
        self._tours = []
        for group, maze, simulator in self._places:
            seeds = fresh_seeds(_PATHS if conditions.noisy else 1, self._rng)
            title = f"{maze.name} ({group})" if group else maze.name
            frames = simulator.trace(Programs.of(policy), seeds)[0]
            self._tours.append(maze_figures.Tour(maze, title, frames))

    def file(self, title: str, suffix: str) -> bytes | str:
        """A page, the animation, or the graph beside the paths."""
        if suffix == ".gif":
            return self._animation()
        if suffix == ".html":
            return self.page(self.pictures(), title=title)
        chart = FlowChart(self._outline)
        rows, columns = maze_figures.paths_size(self._tours, 2)
        widths = chart.size[0], 4.5 * columns
        figure = Figure(figsize=(sum(widths), max(chart.size[1], 4.9 * rows)))
        left, right = np.ravel(figure.subfigures(1, 2, width_ratios=widths))  # type: ignore[arg-type]
        chart.draw(left.add_axes((0, 0, 1, 1)))
        maze_figures.draw_paths(right, self._tours, rows, columns)
        return render(figure, suffix)

    def _animation(self) -> bytes:
        return animation(self._tours[0].maze, self._setup.policy.robot, self._tours[0].trials[0])

    def pictures(self) -> dict[str, bytes]:
        return {
            "paths.png": render(maze_figures.paths_figure(self._tours)),
            "graph.png": render(FlowChart(self._outline).figure()),
            "animation.gif": self._animation(),
        }

    def page(self, images: dict[str, bytes], **facts: Any) -> str:
        trials, steps = _TRIALS if self._setup.conditions.noisy else 1, self._setup.conditions.steps
        rows: dict[str, list[Any]] = {}
        for group, maze, simulator in self._places:
            row = measure_in(simulator, maze, self._setup, trials, self._rng)
            rows.setdefault(group, []).append(row)
        return page(
            "wall_report.html",
            images,
            **facts,
            robot=self._setup.policy.robot.name,
            nodes=len(self._outline.reading_order()),
            rules=as_text(self._outline),
            trials=trials,
            steps=steps,
            rows=rows,
            totals={group: combine(measurements) for group, measurements in rows.items()},
        )
