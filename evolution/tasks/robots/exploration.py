"""Covering the floor without touching anything."""

from typing import Annotated, ClassVar

from msgspec import Meta

from pmbgnp.evolution.tasks.robots import inputs
from pmbgnp.evolution.tasks.robots.inputs import Formula
from pmbgnp.evolution.tasks.robots.nodes import SPIN, Move, Sketch, Test, Vocabulary
from pmbgnp.evolution.tasks.robots.settings import Mazes, RobotSettings, preset_of
from pmbgnp.evolution.tasks.robots.task import RobotTask
from pmbgnp.sim.mazes.generated import E_PUCK_SCALE
from pmbgnp.sim.robot.jobs.exploring import Explore

_SQUARE = 0.1  # metres, for an e-puck
_ANYWHERE = {"steps": 3000, "open_share": 1.0}
_CAREFUL = {"harsh_share": 0.1, "margin": 0.05, "contact_forfeit": 3.0, "contact_ends": True}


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
    trials_a_cut = 10_000  # a node may prevent one touch in some hundred trials

    def job(self, settings: ExplorationSettings) -> Explore:
        return Explore(settings.square or _SQUARE * self.robot.maze_scale / E_PUCK_SCALE)

    def vocabulary(self, rich: bool) -> Vocabulary:
        derived = inputs.nearest_walls(self.robot, "ahead", "left", "right", "anywhere")
        derived += [inputs.steps_without_wall(self.robot), Formula("chance", "random")]
        return Vocabulary(derived, key=["nearest ahead", "nearest right", "chance"])

    def first_sketch(self) -> Sketch:
        """Wander until a wall is ahead, and follow that until it ends or by chance.

        Every fourth step is a swerve, which sweeps the rays over the ends of thin walls.
        """
        wall, sketch = self.nodes.wall_test, Sketch()
        for step in range(4):
            sketch[f"wander {step}"] = wall("nearest ahead", 0.83, "close?", f"onward {step}")
            sketch[f"onward {step}"] = Move(-1, f"wander {step + 1}")
        return sketch | {
            "onward 3": Test("chance", 0.85, "swerve left", otherwise="swerve right"),
            "swerve left": Move(14, "wander 0"),
            "swerve right": Move(-14, "wander 0"),
            "close?": wall("nearest anywhere", 0.5, "away 0", otherwise="away 2"),
            **{f"away {step}": Move(SPIN, f"away {step + 1}") for step in range(3)},
            "away 3": Move(SPIN, "follow"),
            "follow": wall("nearest ahead", 0.78, "close?", otherwise="beside?"),
            "beside?": wall(inputs.facing(self.robot, -90), 0.9, "leave?", otherwise="lost?"),
            "leave?": Test("chance", 0.98, "leave", otherwise="along"),
            "along": Move(1, "follow"),
            "lost?": Test("steps without a wall", 3, "wander 0", otherwise="closer"),
            "closer": Move(-1, "follow"),
            "leave": Move(14, "more?"),
            "more?": Test("chance", 0.3, "leave", otherwise="wander 0"),
        }

    def meaning(self) -> str:
        return (
            f"the share of the floor's {self.job(self.settings).square:.2g} m squares that the "
            "robot's centre enters, of those that it can"
        )
