"""The table of views, by the task that each shows."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from msgspec import structs

from pmbgnp.evolution.tasks.base import BaseTask, fresh_seeds
from pmbgnp.evolution.tasks.expressions import KozaWall
from pmbgnp.evolution.tasks.own import GymTask
from pmbgnp.evolution.tasks.robots.go_to_goal import GoToGoal
from pmbgnp.evolution.tasks.robots.line_following import LineFollowing
from pmbgnp.evolution.tasks.robots.task import RobotTask
from pmbgnp.evolution.tasks.robots.wall_following import WallFollowing
from pmbgnp.evolution.tasks.stepped import SteppedTask
from pmbgnp.evolution.tasks.tileworld import Tileworld, programs_of
from pmbgnp.figures import benchmarks
from pmbgnp.figures.canvas import render
from pmbgnp.reports.robot_view import RobotView
from pmbgnp.reports.stepped_view import GymView, SteppedView
from pmbgnp.reports.view import View
from pmbgnp.reports.wall_habits import wall_habits
from pmbgnp.sim.expressions import koza_wall
from pmbgnp.sim.robot.drivers import driver_of
from pmbgnp.sim.tileworld.rules import ACTIONS

_HABIT_MAZES, _HABIT_TRIALS, _HABIT_STEPS = 4, 48, 24_000  # in which a wall follower is watched


class WallView(RobotView):
    @cached_property
    def habits(self) -> str:
        if self._settings.reward:  # which may pay for anything
            return ""
        anywhere = structs.replace(self._trials.conditions, start="near-wall", open_share=1.0)
        rng, traces = np.random.default_rng(self.seed), []
        mazes = [place[0] for place in self._trials.places[:_HABIT_MAZES]]
        for maze in mazes:
            trials = replace(self._trials, places=[(maze,)], conditions=anywhere)
            seeds = fresh_seeds(
                max(1, min(_HABIT_STEPS // anywhere.steps, _HABIT_TRIALS) // len(mazes)), rng
            )
            traces.append((maze, trials.simulator.trace(driver_of(self.policy), seeds)[0]))
        return wall_habits(self._trials.robot, traces)


class GoalView(RobotView):
    tiles = ("arrived_share", "contact_share")


class LineView(RobotView):
    tiles = ("lost_share",)


class TileworldView(View):
    task: Tileworld
    idle = (ACTIONS.index("stay"),)

    def pictures(self) -> dict[str, bytes]:
        task, programs = self.task, programs_of(self.task.program_of(self.policy))
        worlds = task.boards(np.array([self.seed], np.uint64))[: benchmarks.MAX_WORLDS_SHOWN]
        plays = [task.simulator.frames(programs, world) for world in worlds]
        animation = benchmarks.tileworld_animation(plays, task.world_names()[: len(plays)])
        return {"animation.gif": animation} | super().pictures()


class KozaWallView(View):
    def pictures(self) -> dict[str, bytes]:
        path = koza_wall.drive(self.task.program_of(self.policy))[2]
        return {"paths.png": render(benchmarks.koza_figure(path))}


_VIEWS: dict[type, type[View]] = {
    WallFollowing: WallView,
    GoToGoal: GoalView,
    LineFollowing: LineView,
    RobotTask: RobotView,
    Tileworld: TileworldView,
    KozaWall: KozaWallView,
    GymTask: GymView,
    SteppedTask: SteppedView,
}


def view_for(task: BaseTask) -> type[View]:
    return next((view for kind, view in _VIEWS.items() if isinstance(task, kind)), View)
