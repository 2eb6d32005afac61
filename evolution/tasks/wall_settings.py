"""The settings of wall following."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from msgspec import Meta, structs
from pmbgnp.controllers.gnp_controller.runtime.policy import Policy, load_policy
from pmbgnp.controllers.gnp_controller.runtime.robot import (
    DEFAULT_ROBOT,
    Robot,
    is_robot_file,
    load_robot,
)
from pmbgnp.evolution.tasks.base import TaskSettings
from pmbgnp.sim.mazes.maze import THESIS_MAZE, TRAINING_MAZES, is_maze_file
from pmbgnp.sim.robot.conditions import PRESETS, Conditions, Share

Cost = Annotated[float, Meta(ge=0, le=10_000)]

_SIDEWAYS = math.radians(80)  # from straight ahead
_EXTRAS: dict[str, dict[str, Any]] = {
    "training": {"contact_cost": 1.0, "touch_cost": 1.0, "patience": 110, "search_steps": 100},
    "training-near-wall": {"contact_cost": 1.0, "touch_cost": 0.6, "patience": 42},
    "standard": {},
    "open-floor": {},
    "thesis": {"mazes": (THESIS_MAZE,)},
}


class WallSettings(Conditions, TaskSettings, frozen=True, kw_only=True):
    PRESETS: ClassVar = {name: structs.asdict(PRESETS[name]) | _EXTRAS[name] for name in _EXTRAS}
    CODE_KEYS: ClassVar = ("reward", "reward_source")

    preset: str
    mazes: Annotated[tuple[str, ...], Meta(min_length=1, max_length=200)] = TRAINING_MAZES
    robot: str = ""  # empty: that of `from_policy`, or else the default one
    from_policy: str = ""  # a policy file to improve on
    reward: str = ""  # module:name, in the place of Eq. 3.17
    reward_source: str = ""  # that module's file
    contact_cost: Cost = 0.0  # reward lost for each step with contact
    touch_cost: Share = 0.0  # the share of its reward that a trial loses by any contact
    patience: Annotated[int, Meta(ge=0, le=100_000)] = 0  # steps without reward that end a trial
    search_steps: Annotated[int, Meta(ge=0, le=100_000)] = 0  # more of them before the first reward
    device: Literal["cpu", "cuda"] = "cpu"

    def policy_and_robot(self) -> tuple[Policy | None, Robot]:
        if not self.from_policy:
            return None, load_robot(self.robot or DEFAULT_ROBOT)
        given = load_policy(Path(self.from_policy))
        return given, given.robot_or(self.robot)

    def usual_preset(self) -> str | None:
        """A robot with no sensor that looks sideways, such as a Khepera II, is blind all round an
        outer corner. Once it has learned to cross open floor, it leaves the wall there."""
        sensors = self.policy_and_robot()[1].sensors
        sees_aside = any(abs(math.sin(each.heading)) > math.sin(_SIDEWAYS) for each in sensors)
        return None if sees_aside else "training-near-wall"

    def budget(self, usual: int) -> int:
        return 5 * usual if self.device == "cuda" else usual  # where each graph gets more trials

    def traits(self) -> list[str]:
        """Noise counts as the preset has it, so that a sweep over noise changes nothing else."""
        noisy = PRESETS[self.preset].noisy
        return ["noisy" if noisy else "noiseless", f"{self.steps}-steps", self.device]

    def map_files(self, change: Callable[[str], str]) -> Self:
        mazes = tuple(change(maze) if is_maze_file(maze) else maze for maze in self.mazes)
        robot = change(self.robot) if is_robot_file(self.robot) else self.robot
        policy = self.from_policy and change(self.from_policy)
        return structs.replace(
            self,
            mazes=mazes,
            robot=robot,
            from_policy=policy,
            reward_source=self.reward_source and change(self.reward_source),
        )

    def assessed(self) -> Conditions:
        """The trial in which a run's result is measured."""
        if self.preset.startswith("training"):
            return structs.replace(PRESETS["standard"], steps=self.steps, start=self.start)
        return self
