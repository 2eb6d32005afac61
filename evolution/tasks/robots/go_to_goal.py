"""Going to a goal whose place is known, with no map."""

from dataclasses import replace
from typing import Annotated, Any, ClassVar

from msgspec import Meta
from numpy.typing import NDArray

from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.evolution.programs.graphs import Graphs
from pmbgnp.evolution.tasks.base import Seeds
from pmbgnp.evolution.tasks.robots import inputs
from pmbgnp.evolution.tasks.robots.inputs import Formula
from pmbgnp.evolution.tasks.robots.nodes import SPIN, Move, Sketch, Test, Vocabulary
from pmbgnp.evolution.tasks.robots.settings import Mazes, RobotSettings, preset_of
from pmbgnp.evolution.tasks.robots.task import RobotTask
from pmbgnp.evolution.tasks.robots.trials import RobotTrials, Shares
from pmbgnp.sim.mazes.generated import E_PUCK_SCALE
from pmbgnp.sim.mazes.places import MazeEntry, Place, mazes_of, with_goal
from pmbgnp.sim.robot.conditions import Share
from pmbgnp.sim.robot.drivers import Driver
from pmbgnp.sim.robot.jobs.goals import ReachGoal

_ARRIVAL, _LEAST_DISTANCE = 0.05, 0.75  # metres, for an e-puck
_ANYWHERE = {"steps": 3000, "open_share": 1.0}
_CAREFUL = {"harsh_share": 0.1, "margin": 0.03, "contact_forfeit": 0.7}


class GoalSettings(RobotSettings, frozen=True, kw_only=True):
    PRESETS: ClassVar = {
        "training": preset_of("training", **_ANYWHERE, **_CAREFUL, drift_share=0.1, patience=1200),
        "standard": preset_of("standard", **_ANYWHERE, drift_share=0.0),
    }
    UNSEEN: ClassVar = ("unseen-clutter", "unseen-cells")

    mazes: Mazes = ("clutter", "cells")
    goal: tuple[float | str, ...] = ()  # x and y, or a node's name; empty: the maze's, or drawn
    arrival: Annotated[float, Meta(ge=0, le=100)] = 0.0  # metres from the goal; 0: by robot's size
    drift_share: Share = 0.0  # of trials, whose pose comes from the wheels' encoders
    wheel_size_spread: Annotated[float, Meta(ge=0, le=0.1)] = 0.002  # in those trials


class GoToGoal(RobotTask):
    settings: GoalSettings
    subject, fitness_words = "going to a goal", "SPL"
    failure_words = "did not arrive"
    success = 0.4  # which only an arrival earns
    trials_a_cut = 10_000  # a node may prevent one touch in some hundred trials

    def job(self, settings: GoalSettings) -> ReachGoal:
        size = self.robot.maze_scale / E_PUCK_SCALE
        arrival = settings.arrival or round(_ARRIVAL * max(size, 1), 3)
        drift = settings.drift_share, settings.wheel_size_spread
        return ReachGoal(arrival, _LEAST_DISTANCE * size, *drift)

    def place_of(self, entry: MazeEntry) -> Place:
        if not self.settings.goal:
            return mazes_of(entry, self.robot.maze_scale, self.settings.objects, goal="")
        return (with_goal(entry, self.settings.goal, self.robot.maze_scale, self.settings.objects),)

    def remembered(self) -> dict[str, Any]:
        """Keep a named goal in the mazes that it is for, so that no other maze gets it."""
        values = super().remembered()
        if values.pop("goal", None):
            values["mazes"] = [place[0].document for place in self.trials.places]
        return values

    def policy_of(self, graph: Graphs) -> StoredPolicy:
        return replace(super().policy_of(graph), arrival=self.job(self.settings).arrival)

    def vocabulary(self, rich: bool) -> Vocabulary:
        derived = [
            *inputs.nearest_walls(self.robot, "ahead left", "ahead right", "left", "right"),
            Formula("goal bearing", "goal_bearing"),
            Formula("goal distance", "goal_distance"),
            Formula("nearest approach", "lowest", {"goal distance": 1.0}),
            Formula("detour", "sum", {"goal distance": 1.0, "nearest approach": -1.0}),
            Formula("steps since nearer", "steps_since", {"detour": -1.0}, -0.0001),
        ]
        key = ["nearest ahead left", "nearest ahead right", "goal bearing", "detour"]
        return Vocabulary(derived, untested=["nearest approach"], key=key, longest_count=600)

    def first_sketch(self) -> Sketch:
        """Weave toward the goal, and follow any wall in the way, as a Bug algorithm does.

        Weaving sweeps the rays over the ends of thin walls. It leaves a wall when the goal is on
        the free side. After long without coming nearer, it keeps to one on its right until it has.
        """
        wall = self.nodes.wall_test
        sketch: Sketch = {
            "seek": Test("goal bearing", 6, "to the left", otherwise="far right?"),
            "far right?": Test("goal bearing", -20, "wall on left?", otherwise="to the right"),
            "to the left": Move(SPIN, "seek"),
            "to the right": Move(-SPIN, "seek"),
            "wall on left?": wall("nearest ahead left", 0.83, "left: away", "wall on right?"),
            "wall on right?": wall("nearest ahead right", 0.83, "right: away", "veer"),
            "veer": Move(-4, "seek"),
        }
        # The sides differ, so that where one leads round in a circle the other may not.
        for side, sign, gap, along, inward in ("left", 1, 0.4, 2, 11), ("right", -1, 0.8, 3, 12):
            follow, free = f"{side}: follow", f"{side}: free?"
            sketch |= {
                side: wall(f"nearest ahead {side}", 0.83, f"{side}: away", free),
                free: Test("goal bearing", -13 * sign, *("seek", follow)[::-sign]),
                follow: wall(f"nearest {side}", gap, f"{side}: along", f"{side}: round"),
                f"{side}: away": Move(-18 * sign, f"{side}: further"),
                f"{side}: further": Move(-15 * sign, side),
                f"{side}: along": Move(along * sign, side),
                f"{side}: round": Move(inward * sign, side),
            }
        return sketch | {
            "right": wall("nearest ahead right", 0.83, "right: away", otherwise="stuck?"),
            "stuck?": Test("steps since nearer", 110, "right: follow", otherwise="right: free?"),
        }

    def meaning(self) -> str:
        return (
            f"0 unless the robot comes within {1000 * self.job(self.settings).arrival:g} mm of its "
            "goal, and otherwise the length of the shortest path over that of the path driven. On "
            "odometry, the robot must stop there with only its wheels' encoders to go by"
        )

    def shares_in(self, outcomes: NDArray[Any]) -> Shares:
        return {"arrived_share": float(outcomes["succeeded"].mean())}

    def own_shares(
        self, trials: RobotTrials, programs: Driver, seeds: Seeds, outcomes: NDArray[Any]
    ) -> Shares:
        drifting = replace(trials, job=replace(self.job(self.settings), drift_share=1.0))
        on_odometry = drifting.simulator.run(programs, seeds, counting=False).outcomes
        return self.shares_in(outcomes) | {
            "drift_arrived_share": float(on_odometry["succeeded"].mean()),
            "drift_fitness": float(drifting.fitness(on_odometry).mean()),
        }
