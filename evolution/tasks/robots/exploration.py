"""Covering the floor without touching anything."""

from typing import Annotated, ClassVar

from msgspec import Meta

from pmbgnp.evolution.tasks.robots import inputs
from pmbgnp.evolution.tasks.robots.inputs import Formula
from pmbgnp.evolution.tasks.robots.nodes import SPIN, Move, Sketch, Test, Vocabulary
from pmbgnp.evolution.tasks.robots.settings import CAREFUL, Mazes, RobotSettings, preset_of
from pmbgnp.evolution.tasks.robots.task import RobotTask
from pmbgnp.sim.mazes.generated import E_PUCK_SCALE
from pmbgnp.sim.robot.jobs.exploring import Explore

_SQUARE = 0.1  # metres, for an e-puck
_ANYWHERE = {"steps": 3000, "open_share": 1.0}
_CAREFUL = CAREFUL | {"harsh_share": 0.1, "contact_forfeit": 2.5}


class ExplorationSettings(RobotSettings, frozen=True, kw_only=True):
    PRESETS: ClassVar = {
        "training": preset_of("training", **_ANYWHERE, **_CAREFUL, patience=500),
        "standard": preset_of("standard", **_ANYWHERE),
    }
    UNSEEN: ClassVar = ("unseen-clutter", "unseen-cells")

    mazes: Mazes = ("clutter", "cells")
    square: Annotated[float, Meta(ge=0, le=100)] = 0.0  # metres along a side; 0: by robot's size


class Exploration(RobotTask):
    settings: ExplorationSettings
    subject, fitness_words = "exploration", "floor covered"
    success = 0.6

    def job(self, settings: ExplorationSettings) -> Explore:
        return Explore(settings.square or _SQUARE * self.robot.maze_scale / E_PUCK_SCALE)

    def vocabulary(self, rich: bool) -> Vocabulary:
        derived = inputs.nearest_walls(self.robot, "ahead", "left", "right", "anywhere")
        derived += [inputs.steps_without_wall(self.robot), Formula("chance", "random")]
        return Vocabulary(derived, key=["nearest ahead", "nearest right", "chance"])

    def first_sketch(self) -> Sketch:
        """Wander in arcs until a wall is ahead, and follow that until it ends or by chance."""
        wall = self.nodes.wall_test
        return {
            "wander": wall("nearest ahead", 0.83, "away", otherwise="too near?"),
            "too near?": wall("nearest right", 0.5, "away", otherwise="swerve?"),
            "swerve?": Test("chance", 0.8, "swerve", otherwise="onward"),
            "swerve": Move(-14, "wander"),
            "onward": Move(-1, "wander"),
            "away": Move(SPIN, "further"),
            "further": Move(SPIN, "follow"),
            "follow": wall("nearest ahead", 0.83, "away", otherwise="beside?"),
            "beside?": wall(inputs.facing(self.robot, -90), 0.9, "leave?", otherwise="lost?"),
            "leave?": Test("chance", 0.98, "leave", otherwise="along"),
            "along": Move(2, "follow"),
            "lost?": Test("steps without a wall", 6, "wander", otherwise="closer"),
            "closer": Move(-1, "follow"),
            "leave": Move(8, "more?"),
            "more?": Test("chance", 0.35, "leave", otherwise="wander"),
        }

    def meaning(self) -> str:
        return (
            f"the share of the floor's {self.job(self.settings).square:.2g} m squares that the "
            "robot's centre enters, of those that it can"
        )
