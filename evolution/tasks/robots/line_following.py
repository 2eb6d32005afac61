"""Following a line on the floor."""

import math
from typing import Any, ClassVar

from numpy.typing import NDArray

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.curves import reading_at
from pmbgnp.controllers.gnp_controller.runtime.ground import GroundSensor
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot, robot_names
from pmbgnp.evolution.programs.graphs import Floats
from pmbgnp.evolution.tasks.robots.inputs import Formula
from pmbgnp.evolution.tasks.robots.nodes import SPIN, Move, Sketch, Test, Vocabulary
from pmbgnp.evolution.tasks.robots.settings import Cost, Mazes, RobotSettings, preset_of
from pmbgnp.evolution.tasks.robots.task import RobotTask
from pmbgnp.evolution.tasks.robots.trials import Shares
from pmbgnp.sim.mazes.floors import BLACK, WHITE
from pmbgnp.sim.mazes.places import MazeEntry, Place, mazes_of
from pmbgnp.sim.robot.jobs.lines import FollowLine


class LineSettings(RobotSettings, frozen=True, kw_only=True):
    PRESETS: ClassVar = {
        "training": preset_of("training", contact_cost=1.0, patience=60, lost_forfeit=5.0),
        "standard": preset_of("standard", lost_forfeit=0.0),
    }
    UNSEEN: ClassVar = ("unseen-loops", "unseen-tracks")

    mazes: Mazes = ("loops", "tracks")
    lost_forfeit: Cost = 0.0  # how many times its reward a trial loses by losing the line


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
        edge, sign = self._edge
        name, kind = ("darkest", "min") if sign < 0 else ("lightest", "max")
        derived = [
            Formula(name, kind, ground),
            Formula("steps without the line", "steps_since", {name: sign}, sign * edge),
        ]
        return Vocabulary(derived, untested=self.robot.sensor_names, ground=True)

    @property
    def _edge(self) -> tuple[float, float]:
        """The reading between the first line's and its floor's, and 1 if the line's is higher."""
        picture = self.trials.places[0][0].floor
        shades = (picture.line.shade, picture.line.floor_shade) if picture else (BLACK, WHITE)
        on, off = (reading_at(self.robot.ground[0].curve, shade / WHITE) for shade in shades)
        return float(f"{(on + off) / 2:.3g}"), math.copysign(1, on - off)

    def first_sketch(self) -> Sketch:
        """Turn toward an outer sensor that sees the line, unless a middle one does too.

        Without the line it drives on, as over a gap, and then looks to the side that saw it last,
        and to the other.
        """
        (edge, sign), ground = self._edge, self.robot.ground
        middle, unseen = (
            ground[len(ground) // 2] if len(ground) % 2 else None,
            "steps without the line",
        )

        def sees(sensor: GroundSensor, then: str, otherwise: str) -> Test:
            return Test(sensor.name, edge, *(then, otherwise)[:: int(sign)])

        sketch: Sketch = {}
        for side, turn in ("left", 1), ("right", -1):  # the side that saw it last
            sketch |= {
                side: sees(ground[0], "left: seen", otherwise=f"{side}: right?"),
                f"{side}: right?": sees(ground[-1], "right: seen", otherwise=f"{side}: lost?"),
                f"{side}: lost?": Test(unseen, 5, f"{side}: looked?", otherwise=f"{side}: on"),
                f"{side}: looked?": Test(unseen, 12, f"{side}: back", otherwise=f"{side}: look"),
                f"{side}: on": Move(0, side),
                f"{side}: look": Move(SPIN * turn, side),
                f"{side}: back": Move(-14 * turn, side),
                f"{side}: seen": Move(7 * turn, side),
            }
            if middle:
                sketch[f"{side}: seen"] = sees(middle, f"{side}: on", otherwise=f"{side}: turn")
                sketch[f"{side}: turn"] = Move(12 * turn, side)
        return sketch

    def forfeits(self, outcomes: NDArray[Any]) -> Floats:
        lost: Floats = 1.0 - outcomes["succeeded"]
        return super().forfeits(outcomes) + self.settings.lost_forfeit * lost

    def meaning(self) -> str:
        return "the progress along the line, where driving straight at full speed would make 1"

    def shares_in(self, outcomes: NDArray[Any]) -> Shares:
        return {"lost_share": float(1 - outcomes["succeeded"].mean())}
