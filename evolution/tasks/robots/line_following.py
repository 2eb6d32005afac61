"""Following a line on the floor."""

from typing import Any, ClassVar

from numpy.typing import NDArray

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot, robot_names
from pmbgnp.evolution.tasks.robots import inputs
from pmbgnp.evolution.tasks.robots.inputs import Formula
from pmbgnp.evolution.tasks.robots.nodes import Move, Sketch, Test, Vocabulary
from pmbgnp.evolution.tasks.robots.settings import Mazes, RobotSettings, preset_of
from pmbgnp.evolution.tasks.robots.task import RobotTask
from pmbgnp.evolution.tasks.robots.trials import Shares
from pmbgnp.sim.mazes.places import MazeEntry, Place, mazes_of
from pmbgnp.sim.robot.jobs.lines import FollowLine


class LineSettings(RobotSettings, frozen=True, kw_only=True):
    PRESETS: ClassVar = {
        "training": preset_of("training", contact_cost=1.0, patience=60),
        "standard": preset_of("standard"),
    }
    UNSEEN: ClassVar = ("unseen-loops", "unseen-tracks")

    mazes: Mazes = ("loops", "tracks")


class LineFollowing(RobotTask):
    settings: LineSettings
    subject, fitness_words = "line following", "share of top speed"
    failure_words = "lost the line"
    success = 0.7

    def job(self, settings: LineSettings) -> FollowLine:
        if not self.robot.ground:
            able = [name for name in robot_names() if load_robot(name).ground]
            raise InputError(
                f"{self.robot.name} has no ground sensors, so it cannot see a line; "
                f"these have: {', '.join(able)}"
            )
        return FollowLine()

    def place_of(self, entry: MazeEntry) -> Place:
        return mazes_of(entry, self.robot.maze_scale, self.settings.objects, line=True)

    def vocabulary(self, rich: bool) -> Vocabulary:
        ground = dict.fromkeys((each.name for each in self.robot.ground), 1.0)
        middle = inputs.ground_variable(self.robot.ground[0]).levels[0]
        derived = [
            Formula("darkest", "min", ground),
            Formula("steps without the line", "steps_since", {"darkest": -1.0}, -middle),
        ]
        return Vocabulary(derived, untested=self.robot.sensor_names, ground=True)

    def first_sketch(self) -> Sketch:
        """Steer toward the side that is dark, and go straight where neither is."""
        left, right = (self.robot.ground[end].name for end in (0, -1))
        middle = inputs.ground_variable(self.robot.ground[0]).levels[0]
        return {
            "left?": Test(left, middle, "right?", otherwise="to the left"),
            "right?": Test(right, middle, "forward", otherwise="to the right"),
            "forward": Move(0, "left?"),
            "to the left": Move(7, "left?"),
            "to the right": Move(-7, "left?"),
        }

    def meaning(self) -> str:
        return "the progress along the line, where driving straight at full speed would make 1"

    def shares_in(self, outcomes: NDArray[Any]) -> Shares:
        return {"lost_share": float(1 - outcomes["succeeded"].mean())}
