"""Pictures of, and a page about, a wall follower."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from controllers.gnp_controller.runtime.policy import Policy
from evolution.tasks.base import fresh_seeds
from pmbgnp.evaluation import combine, measure_in
from pmbgnp.figures import mazes as maze_figures
from pmbgnp.figures.animation import animation
from pmbgnp.figures.canvas import render
from pmbgnp.figures.graph import FlowChart
from pmbgnp.listing import as_text
from pmbgnp.outline import policy_outline
from pmbgnp.pages import page
from sim.maze import Maze
from sim.presets import Conditions
from sim.simulator import Programs, Simulator

_TRIALS, _PATHS = 500, 2  # per maze: measured, and drawn


class View:
    """A policy in groups of mazes, each under a heading."""

    def __init__(
        self,
        policy: Policy,
        groups: Mapping[str, Sequence[Maze]],
        conditions: Conditions,
        seed: int,
        threads: int | None = None,
    ) -> None:
        self._policy, self._conditions = policy, conditions
        self._outline, self._rng = policy_outline(policy), np.random.default_rng(seed)
        self._places = [
            (group, maze, Simulator(policy.robot, [maze], conditions, threads=threads))
            for group, mazes in groups.items()
            for maze in mazes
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
        return animation(self._tours[0].maze, self._policy.robot, self._tours[0].trials[0])

    def pictures(self) -> dict[str, bytes]:
        return {
            "paths.png": render(maze_figures.paths_figure(self._tours)),
            "graph.png": render(FlowChart(self._outline).figure()),
            "animation.gif": self._animation(),
        }

    def page(self, images: dict[str, bytes], **facts: Any) -> str:
        trials, steps = _TRIALS if self._conditions.noisy else 1, self._conditions.steps
        rows: dict[str, list[Any]] = {}
        for group, maze, simulator in self._places:
            row = measure_in(simulator, maze.name, self._policy, steps, trials, self._rng)
            rows.setdefault(group, []).append(row)
        return page(
            "wall_report.html",
            images,
            **facts,
            robot=self._policy.robot.name,
            nodes=len(self._outline.reading_order()),
            rules=as_text(self._outline),
            trials=trials,
            steps=steps,
            rows=rows,
            totals={group: combine(measurements) for group, measurements in rows.items()},
        )
