"""Where a policy is played in Webots: in a user's own world, or in a maze that is built anew."""

import re
import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
import shapely

from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.controllers.gnp_controller.runtime.webots_fitting import model_of
from pmbgnp.evolution.runs.layers import read_layer
from pmbgnp.evolution.runs.remembering import POLICY, SETTINGS
from pmbgnp.sim.mazes.files import is_world_file
from pmbgnp.sim.mazes.maze import Maze
from pmbgnp.sim.mazes.places import MazeEntry, is_own_maze, maze_of
from pmbgnp.sim.mazes.regions import ring_edges
from pmbgnp.sim.mazes.wbt.floor_writer import floor_files
from pmbgnp.sim.mazes.wbt.profiles import profile_of
from pmbgnp.sim.mazes.wbt.references import WORLDS, referred_files
from pmbgnp.sim.mazes.wbt.writer import world_text
from pmbgnp.webots.bodies import body_for, check_body
from pmbgnp.webots.own_world import OwnWorld

Pose = tuple[float, float, float]

DEFAULT_MAZE = "office"
_KHEPERA_GAPS = 0.002, 0.04  # from which a robot with no band sees a wall


class WorldFiles(NamedTuple):
    """A world for a project, and the files to copy with it, by their places in the project."""

    place: Path
    content: bytes | str
    copies: dict[Path, Path]
    images: Mapping[Path, bytes] = MappingProxyType({})  # that are made for it


class Venue(ABC):
    """A maze, and the robot in it."""

    entry: MazeEntry
    body: Robot
    robot_kind: str  # the type of the robot's node
    axle: Sequence[float] = ()  # for the controller's plan
    summary: str  # of what is written

    def __init__(self, policy: StoredPolicy) -> None:
        self._policy = policy

    def maze(self) -> Maze | None:
        """Read the walls, if they are known."""
        return maze_of(
            self.entry, self._policy.robot.maze_scale, self._policy.settings.get("objects", ())
        )

    @abstractmethod
    def world(self, maze: Maze | None, starts: Sequence[Pose]) -> WorldFiles:
        """Give the world. With `starts`, its controller runs trials from them and then quits."""


class RebuiltMaze(Venue):
    """A new world of plain walls, with the robot that suits the policy or the `wanted` one."""

    def __init__(
        self,
        policy: StoredPolicy,
        entry: MazeEntry,
        wanted: str | None = None,
        protos: Path | None = None,
    ) -> None:
        super().__init__(policy)
        self.entry, self.body, self._protos = entry, body_for(policy.robot, wanted), protos
        self.robot_kind = model_of(self.body).proto or "Robot"
        self.summary = f"The robot is {self.body.name}."

    def world(self, maze: Maze | None, starts: Sequence[Pose]) -> WorldFiles:
        assert maze
        on_left = self._policy.settings.get("side") == "left"
        start = starts[0] if starts else start_beside_wall(maze, self.body, on_left)
        arguments = ["--policy", "policy.json", "--plan", "plan.json"] + ["--quit"] * bool(starts)
        step_length = self._policy.robot.step_length
        text = world_text(maze, self.body, start, step_length, arguments, self._protos)
        name = re.sub(r"[^\w-]+", "_", maze.name)[:60].strip("_-") or "maze"
        images = {WORLDS / file: content for file, content in floor_files(maze).items()}
        return WorldFiles(WORLDS / f"{name}.wbt", text, {}, images)


class CopiedWorld(Venue):
    """A copy of a user's world, with the robot that stands in it."""

    def __init__(self, policy: StoredPolicy, path: Path) -> None:
        super().__init__(policy)
        self._world = OwnWorld(path)
        self.entry, self.axle = str(path), self._world.axle
        self.robot_kind = self._world.robot.node.written.kind
        with errors_from(path):
            self.body = profile_of(self._world.robot)
            check_body(policy.robot, self.body, f"pmbgnp evolve --maze {path}")
        self.summary = f"It is a copy of {path}, in which the policy drives {self.body.name}."

    def maze(self) -> Maze | None:
        """Read the walls if that can be done. The robot drives without them, but is not scored."""
        with suppress(InputError), warnings.catch_warnings(action="ignore"):
            return super().maze()
        return None

    def world(self, maze: Maze | None, starts: Sequence[Pose]) -> WorldFiles:
        arguments = ["--plan=plan.json"] + ["--quit"] * bool(starts)
        path, content = self._world.path, self._world.with_controller(arguments, bool(starts))
        return WorldFiles(WORLDS / path.name, content, referred_files(path, content))


def choose_venue(
    policy: StoredPolicy,
    policy_file: Path,
    maze: str | None,
    world: Path | None,
    robot: str | None,
    protos: Path | None,
) -> Venue:
    """Give the venue that the flags name, or else the place in which the policy was evolved."""
    if world:
        if maze or robot or protos:
            flag = "--maze" if maze else "--robot" if robot else "--protos"
            raise InputError(f"--world keeps the world's own walls and robot, so leave out {flag}")
        return CopiedWorld(policy, world)
    if maze:
        return RebuiltMaze(policy, maze, robot, protos)
    stored = policy.settings.get("mazes")
    entries = stored if isinstance(stored, list | tuple) else []
    own = [each for each in entries if is_own_maze(each)]
    if own and not (robot or protos) and (kept := _kept_world(policy_file)):
        try:
            return CopiedWorld(policy, kept)
        except InputError as error:
            warnings.warn(f"only the walls of the run's world are used: {error}", stacklevel=2)
    return RebuiltMaze(policy, own[0] if own else DEFAULT_MAZE, robot, protos)


def _kept_world(policy_file: Path) -> Path | None:
    """Find a run's copy of the first world that it was evolved in."""
    settings = policy_file.with_name(SETTINGS)
    if policy_file.name != POLICY or not settings.is_file():
        return None
    names = read_layer(settings).values.get("mazes")
    listed = [name for name in names if isinstance(name, str)] if isinstance(names, list) else []
    return next((settings.parent / name for name in listed if is_world_file(Path(name))), None)


def start_beside_wall(maze: Maze, robot: Robot, on_left: bool = False) -> Pose:
    """Give the maze's start if that is beside a wall, or else a place along the longest wall."""
    near, far = robot.band or _KHEPERA_GAPS
    if maze.start and near < maze.clearance(*maze.start[:2]) - robot.radius < far:
        return maze.start
    distance, floor = robot.radius + (near + far) / 2, maze.space
    if not maze.enclosed:
        floor = shapely.Polygon(floor.envelope.buffer(3 * distance).exterior, floor.interiors)
    if (lanes := floor.buffer(-distance)).is_empty:
        raise InputError(f"{maze.source}: no room for the robot, {2000 * robot.radius:g} mm wide")
    widest = max(shapely.get_parts(lanes), key=shapely.area)
    edges = ring_edges(shapely.get_rings(shapely.orient_polygons(widest)))[0]
    along, middles = edges[:, 2:] - edges[:, :2], (edges[:, 2:] + edges[:, :2]) / 2
    longest_first = np.argsort(-np.hypot(*along.T), kind="stable")
    best = next(at for at in longest_first if maze.clearance(*middles[at]) < 1.01 * distance)
    x, y = middles[best].tolist()
    return x, y, float(np.arctan2(*(-1 if on_left else 1) * along[best, ::-1]))
