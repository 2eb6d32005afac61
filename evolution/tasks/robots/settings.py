"""The settings that all of a robot's tasks have."""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Literal, Self

from msgspec import Meta, structs

from pmbgnp.common.documents import choice
from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.controllers.gnp_controller.runtime.robot import Robot, is_robot_file
from pmbgnp.evolution.tasks.robots import profiles
from pmbgnp.evolution.tasks.settings import TaskSettings
from pmbgnp.sim.mazes.maze import is_maze_file
from pmbgnp.sim.mazes.places import MazeEntry, is_own_maze
from pmbgnp.sim.robot.conditions import PRESETS, Conditions, Share

Cost = Annotated[float, Meta(ge=0, le=10_000)]
Steps = Annotated[int, Meta(ge=0, le=100_000)]
Mazes = Annotated[tuple[MazeEntry, ...], Meta(min_length=1, max_length=200)]
_NO_COSTS = {
    "contact_cost": 0.0,
    "contact_forfeit": 0.0,
    "contact_ends": False,
    "margin": 0.0,
    "patience": 0,
    "search_steps": 0,
    "headway": 0.0,
}


def preset_of(conditions: str, **values: Any) -> dict[str, Any]:
    """Give all that a preset sets: some named conditions, no training costs, and then `values`."""
    return structs.asdict(PRESETS[conditions]) | _NO_COSTS | values


class RobotSettings(Conditions, TaskSettings, frozen=True, kw_only=True):
    """A result that was trained in a preset named training-... is measured in "standard"."""

    CODE_KEYS: ClassVar = ("reward", "reward_source")
    DEFAULT_ROBOT: ClassVar[str] = "e-puck"
    UNSEEN: ClassVar[tuple[str, ...]]  # the places in which results are reported

    preset: str
    mazes: Mazes
    objects: tuple[str, ...] = ()  # KIND=ignore or KIND=0.3x0.2, for those that cannot be read
    robot: str = ""  # empty: that of `from_policy`, or of the worlds, or else the default one
    from_policy: str = ""  # a policy file to improve on
    reward: str = ""  # module:name, in the place of the task's own
    reward_source: str = ""  # that module's file
    contact_cost: Cost = 0.0  # lost for each step with contact, where a good step earns 1
    contact_forfeit: Cost = 0.0  # how many times its reward a trial loses by any contact
    contact_ends: bool = False  # whether a trial is over at its first contact
    margin: Share = (
        0.0  # of the body's radius, by which it is wider, so that a near miss is contact
    )
    patience: Steps = 0  # steps without reward that end a trial
    search_steps: Steps = 0  # more of them before the first reward
    headway: Cost = 0.0  # body radii to drive from one reward before another renews the patience
    device: Literal["cpu", "cuda"] = "cpu"

    @classmethod
    def for_measuring(cls, remembered: dict[str, Any], preset: object) -> dict[str, Any]:
        """Measure in the reported trial: in the user's own mazes, or else in the unseen ones."""
        values = {key: value for key, value in remembered.items() if key not in _NO_COSTS}
        if preset is None:
            trained = choice(values.get("preset", "training"), "preset", cls.PRESETS)
            preset = values["preset"] = "standard" if trained.startswith("training") else trained
        mazes = values.get("mazes")
        own = isinstance(mazes, list | tuple) and any(map(is_own_maze, mazes))
        if not own and "mazes" not in cls.PRESETS[choice(preset, "preset", cls.PRESETS)]:
            values["mazes"] = cls.UNSEEN
        return values

    def reported(self) -> Self:
        """Give the settings of the trial in which a run's result is measured."""
        values = self.for_measuring(self.remembered(), None) | {"mazes": self.mazes}
        return structs.replace(self.defaults(values["preset"]), **values)

    def without_costs(self) -> Self:
        """Drop the preset's training costs, for a reward that is the whole score."""
        usual = self.defaults(self.preset)
        for key in _NO_COSTS:
            if getattr(self, key) not in (0, getattr(usual, key)):
                raise InputError(f"is the whole score, so {key} does not apply; put that in it")
        return structs.replace(self, **_NO_COSTS)

    def in_preset(self, name: str) -> Self:
        return structs.replace(self, preset=name, **self.PRESETS[name])

    def profile(self, given: StoredPolicy | None) -> Robot:
        """Give the robot that these settings name, which must have a `given` policy's sensors."""
        if given:
            return profiles.robot_for(given, self.robot)
        return profiles.robot_named(self.robot or self.DEFAULT_ROBOT)

    def for_training(self) -> Self:
        if self.robot or self.from_policy:
            return self
        return structs.replace(self, robot=profiles.reference_in_worlds(self.mazes))

    def budget(self, usual: int) -> int:
        return 5 * usual if self.device == "cuda" else usual  # where each graph gets more trials

    def traits(self) -> list[str]:
        """Give its traits. Noise is the preset's, so that a sweep over it changes nothing else."""
        noise = "noisy" if self.defaults(self.preset).noisy else "noiseless"
        return [noise, f"{self.steps}-steps", self.device]

    def map_files(self, change: Callable[[str], str]) -> Self:
        mazes = tuple(
            change(m) if isinstance(m, str) and is_maze_file(m) else m for m in self.mazes
        )
        is_file = is_robot_file(self.robot) or profiles.is_world(self.robot)
        robot = change(self.robot) if is_file else self.robot
        return TaskSettings.map_files(structs.replace(self, mazes=mazes, robot=robot), change)
