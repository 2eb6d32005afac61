"""Pictures of, and a page about, a robot's policy."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import groupby, islice
from typing import Any, Self

import numpy as np
from matplotlib.figure import Figure

from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.controllers.gnp_controller.runtime.sensors import Sensor
from pmbgnp.evolution.tasks.robots.task import REPORTED_TRIALS, RobotTask
from pmbgnp.evolution.tasks.robots.trials import SHARE_WORDS, RobotTrials, share_text
from pmbgnp.figures.animation import animation
from pmbgnp.figures.canvas import render
from pmbgnp.figures.paths import Tour, draw_paths, paths_figure, paths_size
from pmbgnp.figures.styles import style_of
from pmbgnp.machines.running import Firing
from pmbgnp.machines.watching import firings_of_frames
from pmbgnp.recordings.simulated import NumberedTrials
from pmbgnp.reports.player import player_values
from pmbgnp.reports.view import WATCHED_TRIALS, View
from pmbgnp.sim.mazes.places import is_own_maze

_SET_PANELS, _MOST_PANELS = 2, 16  # of paths: from a set of places, and in all
_SET_MAZES = 20  # of a training set, which takes longer to lay out than to drive


class RobotView(View):
    task: RobotTask
    template = "robot_report.html"
    tiles: tuple[str, ...] = ("contact_share",)  # the shares of trials that head the page

    def __init__(self, task: RobotTask, policy: StoredPolicy, seed: int = 0) -> None:
        super().__init__(task, policy, seed)
        self._settings, self._style = task.settings, style_of(task)
        self._groups = {"": task.trials}  # under a word for their places, such as "unseen"

    @classmethod
    def of_run(cls, task: RobotTask, policy: StoredPolicy) -> Self:
        view, training = cls(task, policy), task.reported_trials
        unseen = replace(training, places=task.unseen_trials("standard").places)
        # The player shows the first group, which is the one that `evaluate` measures.
        if any(map(is_own_maze, task.settings.mazes)) or not unseen.places:
            groups = [("training", training), ("unseen", unseen)]
        else:
            sample = replace(training, places=[place[:_SET_MAZES] for place in training.places])
            groups = [("unseen", unseen), ("training", sample)]
        view._groups = {word: trials for word, trials in groups if trials.places}
        view._settings = task.settings.reported()
        return view

    @property
    def _trials(self) -> RobotTrials:
        return next(iter(self._groups.values()))

    @cached_property
    def _numbered(self) -> dict[str, NumberedTrials]:
        machine = self.machine if self.policy.nodes else None
        return {
            word: NumberedTrials(self.task, each, self.policy, machine, REPORTED_TRIALS, self.seed)
            for word, each in self._groups.items()
        }

    def _tours(self) -> Iterator[Tour]:
        """Give the first trials of each place: in one panel, or for a set in one for each maze."""
        for word, numbered in self._numbered.items():
            places = numbered.trials.places
            for first, place in enumerate(places):
                count = _SET_PANELS if place[1:] else min(self._style.paths, numbered.count)
                played = [numbered.frames(first + turn * len(places)) for turn in range(count)]
                for maze, same in groupby(played, lambda each: each[0]):
                    title = f"{maze.name} ({word})" if word else maze.name
                    yield Tour(maze, title, np.stack([frames for _, frames in same]))

    def _firings(self) -> Iterable[Firing]:
        numbered = next(iter(self._numbered.values()))
        for number in range(min(self._trials.distinct or WATCHED_TRIALS, WATCHED_TRIALS)):
            yield from firings_of_frames(self.machine, numbered.frames(number)[1])

    def file(self, title: str, suffix: str) -> bytes | str:
        """Give a page, the animation, or the graph beside the paths."""
        if suffix == ".gif":
            return self._animation()
        if suffix == ".html":  # in which the player stands for the animation
            return self.page(self._still_pictures(), title=title)
        tours = list(islice(self._tours(), _MOST_PANELS))
        if not self.policy.nodes:
            return render(paths_figure(tours, self._style), suffix)
        chart = self.chart()
        rows, columns = paths_size(tours, 2)
        widths = chart.size[0], 4.5 * columns
        figure = Figure(figsize=(sum(widths), max(chart.size[1], 4.9 * rows)))
        left, right = np.ravel(figure.subfigures(1, 2, width_ratios=widths))  # type: ignore[arg-type]
        chart.draw(left.add_axes((0, 0, 1, 1)))
        draw_paths(right, tours, rows, columns, self._style)
        return render(figure, suffix)

    def _animation(self) -> bytes:
        maze, _, (frames, *_) = next(self._tours())
        return animation(maze, self.task.robot, frames[frames["played"]], self._style)

    def _still_pictures(self) -> dict[str, bytes]:
        tours = list(islice(self._tours(), _MOST_PANELS))
        return {"paths.png": render(paths_figure(tours, self._style))} | super().pictures()

    def pictures(self) -> dict[str, bytes]:
        return self._still_pictures() | {"animation.gif": self._animation()}

    def _figures(self, summary: dict[str, Any] | None) -> dict[str, Any]:
        groups, robot = self._numbered, self.task.robot
        word, first = next(iter(groups.items()))
        played = {words: first.recording(number) for words, number in first.standouts().items()}
        places = [place for each in self._groups.values() for place in each.places]
        return {
            "measured": self.task.describe(self._settings, places),
            "robot": robot,
            "sensor_sorts": _sensor_sorts(robot),
            "bearings": {each.name: _bearing(each) for each in robot.sensors},
            "meaning": self.task.fitness_meaning(),
            "fitness_words": self.task.fitness_words,
            "share_words": SHARE_WORDS,
            "share_text": share_text,
            "trial_shares": self.tiles,
            "trials": first.count,
            "steps": self._trials.conditions.steps,
            "rows": {group: each.measurements for group, each in groups.items()},
            "totals": {group: each.total for group, each in groups.items()},
            "player": player_values(played),
            "played_group": word,
            "set_mazes": max(map(len, places)),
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
