"""The table of views, by the task that each shows."""

import numpy as np

from pmbgnp.evolution.tasks.base import BaseTask
from pmbgnp.evolution.tasks.expressions import KozaWall
from pmbgnp.evolution.tasks.robots.task import RobotTask
from pmbgnp.evolution.tasks.tileworld import Tileworld, programs_of
from pmbgnp.figures import benchmarks
from pmbgnp.figures.canvas import render
from pmbgnp.reports.robot_view import RobotView
from pmbgnp.reports.view import View
from pmbgnp.sim.expressions import koza_wall
from pmbgnp.sim.tileworld.rules import ACTIONS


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
    RobotTask: RobotView,
    Tileworld: TileworldView,
    KozaWall: KozaWallView,
}


def view_for(task: BaseTask) -> type[View]:
    return next((view for kind, view in _VIEWS.items() if isinstance(task, kind)), View)
