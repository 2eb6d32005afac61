"""The settings of wall following."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from msgspec import Meta, structs

from pmbgnp.common.documents import choice
from pmbgnp.controllers.gnp_controller.runtime.policy_file import load_policy
from pmbgnp.controllers.gnp_controller.runtime.robot import is_robot_file
from pmbgnp.evolution.tasks.robots import profiles
from pmbgnp.evolution.tasks.settings import TaskSettings
from pmbgnp.sim.mazes.maze import HELD_OUT_MAZES, THESIS_MAZE, TRAINING_MAZES, is_maze_file
from pmbgnp.sim.robot.conditions import PRESETS, REWARD_KEYS, Conditions

Cost = Annotated[float, Meta(ge=0, le=10_000)]
Steps = Annotated[int, Meta(ge=0, le=100_000)]
MazeEntry = str | dict[str, Any]  # a name, a path, or what a maze file holds
_NO_COSTS = {
    "contact_cost": 0.0,
    "contact_forfeit": 0.0,
    "patience": 0,
    "search_steps": 0,
    "headway": 0.0,
}


def is_own_maze(maze: object) -> bool:
    return not isinstance(maze, str) or is_maze_file(maze)


def _trial_of(preset: str) -> dict[str, Any]:
    conditions = structs.asdict(PRESETS[preset])
    return {key: value for key, value in conditions.items() if key not in REWARD_KEYS}


class WallPreset(NamedTuple):
    """What a preset holds beside the conditions of its name."""

    values: dict[str, Any]
    reported_in: str = ""  # the preset in which a result is measured, if not this one
    printed_nodes: bool = False  # whether nodes are those of Tables 3.1 and 3.2


_TRAINING = {"contact_cost": 1.0, "patience": 110, "search_steps": 100, "headway": 4.0}
WALL_PRESETS = {
    "training": WallPreset(_TRAINING | {"contact_forfeit": 1.0}, reported_in="standard"),
    "training-corners": WallPreset(_TRAINING | {"contact_forfeit": 2.0}, reported_in="standard"),
    "training-near-wall": WallPreset(
        {"contact_cost": 1.0, "contact_forfeit": 0.6, "patience": 42}, reported_in="standard"
    ),
    "standard": WallPreset({}),
    "open-floor": WallPreset({}),
    "thesis": WallPreset({"mazes": (THESIS_MAZE,)}, printed_nodes=True),
}


class WallSettings(Conditions, TaskSettings, frozen=True, kw_only=True):
    PRESETS: ClassVar = {
        name: _trial_of(name) | _NO_COSTS | preset.values for name, preset in WALL_PRESETS.items()
    }
    PRINTED_PRESET: ClassVar = "thesis"
    CODE_KEYS: ClassVar = ("reward", "reward_source")

    preset: str
    mazes: Annotated[tuple[MazeEntry, ...], Meta(min_length=1, max_length=200)] = TRAINING_MAZES
    objects: tuple[str, ...] = ()  # KIND=ignore or KIND=0.3x0.2, for those that cannot be read
    robot: str = ""  # empty: that of `from_policy`, or of the worlds, or else the default one
    from_policy: str = ""  # a policy file to improve on
    reward: str = ""  # module:name, in the place of Eq. 3.17
    reward_source: str = ""  # that module's file
    contact_cost: Cost = 0.0  # lost for each step with contact, where a good step earns 1
    contact_forfeit: Cost = 0.0  # how many times its reward a trial loses by any contact
    patience: Steps = 0  # steps without reward that end a trial
    search_steps: Steps = 0  # more of them before the first reward
    headway: Cost = 0.0  # body radii to drive from one reward before another renews the patience
    device: Literal["cpu", "cuda"] = "cpu"

    @classmethod
    def for_measuring(cls, remembered: dict[str, Any], preset: object) -> dict[str, Any]:
        """Measure in the reported trial: in the user's own mazes, or else in the unseen ones."""
        values = {key: value for key, value in remembered.items() if key not in _NO_COSTS}
        if preset is None:
            trained = choice(values.get("preset", "training"), "preset", WALL_PRESETS)
            preset = values["preset"] = WALL_PRESETS[trained].reported_in or trained
        mazes = values.get("mazes")
        own = isinstance(mazes, list | tuple) and any(map(is_own_maze, mazes))
        if not own and "mazes" not in cls.PRESETS[choice(preset, "preset", WALL_PRESETS)]:
            values["mazes"] = HELD_OUT_MAZES
        return values

    def reported(self) -> Self:
        """Give the settings of the trial in which a run's result is measured."""
        values = self.for_measuring(self.remembered(), None) | {"mazes": self.mazes}
        return structs.replace(self.defaults(values["preset"]), **values)

    def for_training(self) -> Self:
        if self.robot or self.from_policy:
            return self
        return structs.replace(self, robot=profiles.reference_in_worlds(self.mazes))

    def budget(self, usual: int) -> int:
        return 5 * usual if self.device == "cuda" else usual  # where each graph gets more trials

    def traits(self) -> list[str]:
        """Give its traits. Noise is the preset's, so that a sweep over it changes nothing else."""
        noise = "noisy" if PRESETS[self.preset].noisy else "noiseless"
        given = load_policy(Path(self.from_policy)) if self.from_policy else None
        robot = profiles.robot_for(given, self.robot) if given else profiles.robot_named(self.robot)
        scale = ["khepera-scale"] * (robot.band is None)
        return [noise, f"{self.steps}-steps", self.device, *scale]

    def map_files(self, change: Callable[[str], str]) -> Self:
        mazes = tuple(
            change(m) if isinstance(m, str) and is_maze_file(m) else m for m in self.mazes
        )
        robot = (
            change(self.robot)
            if is_robot_file(self.robot) or profiles.is_world(self.robot)
            else self.robot
        )
        return TaskSettings.map_files(structs.replace(self, mazes=mazes, robot=robot), change)
