"""Pictures of, and a page about, a robot's policy."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from matplotlib.figure import Figure

from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.controllers.gnp_controller.runtime.sensors import Sensor
from pmbgnp.evolution.tasks.base import fresh_seeds
from pmbgnp.evolution.tasks.robots.task import REPORTED_TRIALS, RobotTask
from pmbgnp.evolution.tasks.robots.trials import SHARE_WORDS, Measurement, combine
from pmbgnp.figures import mazes as maze_figures
from pmbgnp.figures.animation import animation
from pmbgnp.figures.canvas import render
from pmbgnp.machines.running import Firing
from pmbgnp.machines.watching import firings_of_frames
from pmbgnp.reports.view import WATCHED_TRIALS, View
from pmbgnp.sim.mazes.places import is_own_maze
from pmbgnp.sim.robot.drivers import driver_of

_PATHS = 2  # drawn in each maze


class RobotView(View):
    task: RobotTask
    template = "robot_report.html"

    def __init__(self, task: RobotTask, policy: StoredPolicy, seed: int = 0) -> None:
        super().__init__(task, policy, seed)
        self._trials, self._settings = task.trials, task.settings
        self._groups = [""] * len(task.trials.places)  # a word for each place, such as "unseen"

    @classmethod
    def of_run(cls, task: RobotTask, policy: StoredPolicy) -> Self:
        view, groups = cls(task, policy), [("unseen", task.unseen_trials("standard").places)]
        shipped = not any(map(is_own_maze, task.settings.mazes))
        # The user's own mazes come first, so that the animation is in one of them.
        groups.insert(1 if shipped else 0, ("training", task.trials.places))
        view._trials = replace(task.reported_trials, places=[m for _, each in groups for m in each])
        view._settings = task.settings.reported()
        view._groups = [group for group, mazes in groups for _ in mazes]
        return view

    def _tours(self) -> list[maze_figures.Tour]:
        trials, rng, tours = self._trials, np.random.default_rng(self.seed), []
        shown = zip(self._groups, trials.places, strict=True)
        for group, maze in ((group, maze) for group, place in shown for maze in place[:2]):
            seeds = fresh_seeds(1 if trials.distinct else _PATHS, rng)
            frames = replace(trials, places=[(maze,)]).simulator.trace(
                driver_of(self.policy), seeds
            )
            title = f"{maze.name} ({group})" if group else maze.name
            tours.append(maze_figures.Tour(maze, title, frames[0]))
        return tours

    def _firings(self) -> Iterable[Firing]:
        trials, rng = self._trials, np.random.default_rng(self.seed)
        seeds = fresh_seeds(min(trials.distinct or WATCHED_TRIALS, WATCHED_TRIALS), rng)
        for frames in trials.simulator.trace(driver_of(self.policy), seeds)[0]:
            yield from firings_of_frames(self.machine, frames)

    def file(self, title: str, suffix: str) -> bytes | str:
        """Give a page, the animation, or the graph beside the paths."""
        if suffix == ".html":
            return super().file(title, suffix)
        tours = self._tours()
        if suffix == ".gif":
            return self._animation(tours[0])
        if not self.policy.nodes:
            return render(maze_figures.paths_figure(tours), suffix)
        chart = self.chart()
        rows, columns = maze_figures.paths_size(tours, 2)
        widths = chart.size[0], 4.5 * columns
        figure = Figure(figsize=(sum(widths), max(chart.size[1], 4.9 * rows)))
        left, right = np.ravel(figure.subfigures(1, 2, width_ratios=widths))  # type: ignore[arg-type]
        chart.draw(left.add_axes((0, 0, 1, 1)))
        maze_figures.draw_paths(right, tours, rows, columns)
        return render(figure, suffix)

    def _animation(self, tour: maze_figures.Tour) -> bytes:
        return animation(tour.maze, self._trials.robot, tour.trials[0][tour.trials[0]["played"]])

    def pictures(self) -> dict[str, bytes]:
        tours = self._tours()
        paths = render(maze_figures.paths_figure(tours))
        return {"paths.png": paths, "animation.gif": self._animation(tours[0])} | super().pictures()

    def _figures(self, summary: dict[str, Any] | None) -> dict[str, Any]:
        trials, rng = self._trials, np.random.default_rng(self.seed)
        count = 1 if trials.distinct else REPORTED_TRIALS
        rows: dict[str, list[Measurement]] = {}
        measurements = trials.measure(driver_of(self.policy), count, rng, self.task.own_shares)
        for group, row in zip(self._groups, measurements, strict=True):
            rows.setdefault(group, []).append(row)
        return {
            "measured": self.task.describe(self._settings, trials.places),
            "robot": trials.robot,
            "sensor_sorts": _sensor_sorts(trials.robot),
            "bearings": {each.name: _bearing(each) for each in trials.robot.sensors},
            "meaning": self.task.fitness_meaning(),
            "fitness_words": self.task.fitness_words,
            "share_words": SHARE_WORDS,
            "trials": count,
            "steps": trials.conditions.steps,
            "rows": rows,
            "totals": {group: combine(each) for group, each in rows.items()},
        }


def _sensor_sorts(robot: Robot) -> dict[str, list[str]]:
    """Give the sensors' names, under words for what they read."""
    sorts: dict[str, list[str]] = {}
    for each in robot.sensors:
        nothing = each.low if each.in_counts else each.nothing
        near = f"{'up' if each.nearer_is_higher else 'down'} to {each.strongest:.5g}"
        words = f"about {nothing:.4g} with nothing in range, and {near} near a wall"
        sorts.setdefault(words, []).append(each.name)
    return sorts


def _bearing(sensor: Sensor) -> int:
    return round(math.degrees(math.remainder(sensor.heading, math.tau)))
