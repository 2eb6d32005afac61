"""Wall following (thesis 3.4.2)."""

from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from pmbgnp.controllers.gnp_controller.runtime.policy_file import load_policy
from pmbgnp.controllers.gnp_controller.runtime.robot import DEFAULT_ROBOT, parse_band
from pmbgnp.evolution.programs.graphs import Graphs
from pmbgnp.evolution.tasks.base import Context, Seeds
from pmbgnp.evolution.tasks.robots import inputs
from pmbgnp.evolution.tasks.robots.nodes import SPIN, Move, Sketch, Test, Vocabulary
from pmbgnp.evolution.tasks.robots.settings import Mazes, RobotSettings, preset_of
from pmbgnp.evolution.tasks.robots.task import REPORTED_TRIALS, RobotTask
from pmbgnp.evolution.tasks.robots.trials import RobotTrials, Shares
from pmbgnp.sim.mazes.maze import HELD_OUT_MAZES, THESIS_MAZE, TRAINING_MAZES
from pmbgnp.sim.robot.coverage import followed_share
from pmbgnp.sim.robot.drivers import Driver
from pmbgnp.sim.robot.jobs.walls import FollowWalls

_TRAINING = {"contact_cost": 1.0, "patience": 110, "search_steps": 100, "headway": 4.0}
_TRACED_STEPS = 8_000  # in each place, for the share of the wall
_SCAN_STEPS = 16.0  # half a turn for a Khepera


class WallSettings(RobotSettings, frozen=True, kw_only=True):
    PRESETS: ClassVar = {
        "training": preset_of("training", **_TRAINING, contact_forfeit=1.0),
        "training-corners": preset_of("training-corners", **_TRAINING, contact_forfeit=2.0),
        "training-near-wall": preset_of(
            "training-near-wall", contact_cost=1.0, contact_forfeit=0.6, patience=42
        ),
        "standard": preset_of("standard"),
        "open-floor": preset_of("open-floor"),
        "thesis": preset_of("thesis", mazes=(THESIS_MAZE,)),
    }
    PRINTED_PRESET: ClassVar = "thesis"
    DEFAULT_ROBOT: ClassVar = DEFAULT_ROBOT
    UNSEEN: ClassVar = HELD_OUT_MAZES

    mazes: Mazes = TRAINING_MAZES
    band: tuple[float, ...] = ()  # the least and most metres to a wall; empty: the robot's own
    side: Literal["either", "left", "right"] = "either"  # on which the nearest wall must lie

    def __post_init__(self) -> None:
        if self.band:
            parse_band(list(self.band))

    def traits(self) -> list[str]:
        robot = self.profile(load_policy(Path(self.from_policy)) if self.from_policy else None)
        scale = ["khepera-scale"] * (robot.band is None)
        printed = ["thesis-robot"] * (
            robot.name == "khepera1" and not self.reward
        )  # and its reward
        return [*RobotSettings.traits(self), *scale, *printed]


class WallFollowing(RobotTask):
    settings: WallSettings
    subject = "wall following"
    success = 0.7  # a stand-in, since the thesis does not say what counts as one

    def __init__(self, settings: WallSettings, context: Context) -> None:
        super().__init__(settings, context)
        self.ceiling = None if settings.reward else 1.0

    def job(self, settings: WallSettings) -> FollowWalls:
        return FollowWalls(settings.band, settings.side)

    @property
    def has_printed_nodes(self) -> bool:
        return self.settings.preset == "thesis"

    def vocabulary(self, rich: bool) -> Vocabulary:
        derived = inputs.nearest_walls(self.robot, "ahead", "anywhere")
        derived.append(inputs.steps_without_wall(self.robot))
        return Vocabulary(derived * rich, printed=self.has_printed_nodes)

    def first_sketch(self) -> Sketch:
        """Find a wall, and no more: spin to look for one, and then drive on.

        From the first glimpse it turns away from what is ahead. Searches from nothing often ignore
        a glimpse, and so hit the ends of thin walls.
        """
        spin = -SPIN if self.settings.side == "left" else SPIN
        return {
            "start": Test("steps without a wall", 1, "look", otherwise="found"),
            "look": Test("steps without a wall", _SCAN_STEPS, "drive on", otherwise="scan"),
            "scan": Move(-spin, "start"),
            "drive on": Move(0, "start"),
            "found": self.nodes.wall_test("nearest ahead", 0.5, "turn", otherwise="forward"),
            "forward": Move(0, "found"),
            "turn": Move(spin, "found"),
        }

    def meaning(self) -> str:
        band, side = self.settings.band or self.robot.band, self.settings.side
        near = (
            f"with the body {1000 * band[0]:g} to {1000 * band[1]:g} mm from" if band else "beside"
        )
        return (
            f"the mean reward a step: 1 is full speed, dead straight, {near} a wall"
            f"{'' if side == 'either' else f' on its {side}'}. The wall followed is the share of "
            "all the maze's walls that one trial passes with reward"
        )

    def own_shares(
        self, trials: RobotTrials, programs: Driver, seeds: Seeds, outcomes: NDArray[Any]
    ) -> Shares:
        maze, count = trials.places[0][0], max(1, _TRACED_STEPS // trials.conditions.steps)
        alone = replace(trials, places=[(maze,)]) if trials.places[0][1:] else trials
        return {
            "wall_share": followed_share(maze, alone.simulator.trace(programs, seeds[:count])[0])
        }

    def further_measures(self, graph: Graphs, rng: np.random.Generator) -> dict[str, float]:
        trials = [self.unseen_trials(name) for name in ("standard", "open-floor")]
        if not trials[0].places:
            return {}
        (standard, contact_share), (open_floor, _) = (
            each.estimate(self.nodes.programs(graph), REPORTED_TRIALS, rng) for each in trials
        )
        return {
            "unseen": standard.fitness,
            "unseen_contact_share": contact_share,
            "unseen_open_floor": open_floor.fitness,
        }
