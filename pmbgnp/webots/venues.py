"""Where a policy is played in Webots: in a user's own world, or in a maze that is built anew."""

import re
import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
import shapely

from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.controllers.gnp_controller.runtime.odometry import Pose
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.controllers.gnp_controller.runtime.webots_fitting import model_of
from pmbgnp.evolution.runs.layers import read_layer
from pmbgnp.evolution.runs.registry import task_entry, task_name
from pmbgnp.evolution.runs.remembering import POLICY, SETTINGS
from pmbgnp.evolution.tasks.robots.settings import RobotSettings
from pmbgnp.sim.mazes.files import is_world_file
from pmbgnp.sim.mazes.maze import HELD_OUT_MAZES, Maze
from pmbgnp.sim.mazes.places import MazeEntry, first_of, is_own_maze, maze_of
from pmbgnp.sim.mazes.regions import ring_edges
from pmbgnp.sim.mazes.wbt.floor_writer import floor_files
from pmbgnp.sim.mazes.wbt.profiles import profile_of
from pmbgnp.sim.mazes.wbt.references import WORLDS, referred_files
from pmbgnp.sim.mazes.wbt.robot_writer import numbers
from pmbgnp.sim.mazes.wbt.writer import world_text
from pmbgnp.webots.bodies import body_for, check_body, check_ground, stock_of
from pmbgnp.webots.own_world import OwnWorld

# The field of each of Webots' robots that takes further devices.
_SLOTS = {
    "E-puck": "turretSlot",
    "Khepera1": "extensionSlot",
    "Khepera2": "extensionSlot",
    "Khepera4": "turretSlot",
    "Pioneer3dx": "extensionSlot",
    "Thymio2": "bodySlot",
}
_KHEPERA_GAPS = 0.002, 0.04  # from which a robot with no band sees a wall


class Staging(NamedTuple):
    """What is played. With `steps`, a trial from each start, after which Webots quits."""

    maze: Maze | None
    starts: Sequence[Sequence[float]] = ()  # without `steps`, at most one: where the robot is put
    goals: Sequence[Sequence[float]] = ()  # one for each start, if the policy seeks a goal
    steps: int | None = None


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
    goal: Any = None  # as the setting takes it; None leaves that to the maze
    odometry = False  # whether the robot goes by its wheels even where it could have a GPS

    def __init__(self, policy: StoredPolicy) -> None:
        self._policy = policy

    def maze(self) -> Maze | None:
        """Read the walls, if they are known."""
        return maze_of(
            self.entry, self._policy.robot.maze_scale, self._policy.settings.get("objects", ())
        )

    @abstractmethod
    def world(self, staging: Staging) -> WorldFiles: ...

    def _arguments(self, staging: Staging) -> list[str]:
        """Give the controller's arguments, other than its files."""
        arguments = ["--odometry"] * self.odometry
        if staging.steps is not None:
            return [*arguments, "--quit"]
        for option, places in ("--goal", staging.goals), ("--start", staging.starts):
            if staging.goals:
                arguments.append(f"{option}={numbers(*places[0]).replace(' ', ',')}")
        return arguments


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
        self.entry = first_of(entry) if isinstance(entry, str) else entry
        self.body, self._protos = body_for(policy.robot, wanted), protos
        check_ground(policy, stock_of(self.body))
        self.robot_kind = model_of(self.body).proto or "Robot"
        self.summary = f"The robot is {self.body.name}."

    def world(self, staging: Staging) -> WorldFiles:
        maze, starts, body, model = staging.maze, staging.starts, self.body, model_of(self.body)
        assert maze
        on_left = self._policy.settings.get("side") == "left"
        x, y, heading = starts[0] if starts else start_beside_wall(maze, body, on_left)
        if staging.goals and model.proto in _SLOTS and not self.odometry:
            devices = f"{_SLOTS[model.proto]} [ GPS {{ }} Compass {{ }} ]"
            body = replace(body, webots=replace(model, fields=(*model.fields, devices)))
        arguments = ["--policy", "policy.json", "--plan", "plan.json", *self._arguments(staging)]
        step_length = self._policy.robot.step_length
        text = world_text(maze, body, (x, y, heading), step_length, arguments, self._protos)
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
            check_ground(policy, self.body)
        self.summary = f"It is a copy of {path}, in which the policy drives {self.body.name}."

    def maze(self) -> Maze | None:
        """Read the walls if that can be done. The robot drives without them, but is not scored."""
        with suppress(InputError), warnings.catch_warnings(action="ignore"):
            return super().maze()
        return None

    def world(self, staging: Staging) -> WorldFiles:
        own, trials = self._world, staging.steps is not None
        arguments = ["--plan=plan.json", *self._arguments(staging)]
        if staging.goals and own.has_gps and not self.odometry:
            arguments += ["--y-up"] * own.y_up
        elif staging.goals:
            own.check_encoders()
            arguments += ["--odometry"] * (own.shifts_gps and not self.odometry)
            self.summary += " It goes by its wheels, which drift; a GPS and a Compass would not."
        fields = own.controller_fields(arguments, trials)
        if staging.starts and not trials and (moved := own.fields_to_stand_at(staging.starts[0])):
            fields |= moved
            self.summary += " The robot has been moved to where it can start."
        ground = model_of(self.body) if self._policy.reads_ground else None
        content = own.with_fields(fields, ground)
        return WorldFiles(WORLDS / own.path.name, content, referred_files(own.path, content))


def choose_venue(
    policy: StoredPolicy,
    policy_file: Path,
    maze: str | None,
    world: Path | None,
    robot: str | None,
    protos: Path | None,
    goal: str | None = None,
    odometry: bool = False,
) -> Venue:
    """Give the venue that the flags name, or else the place in which the policy was evolved."""
    if (goal is not None or odometry) and not policy.needs_goal:
        raise InputError(
            f"{'--odometry' if odometry else '--goal'} is for a policy that seeks a goal"
        )
    if world and (maze or robot or protos):
        flag = "--maze" if maze else "--robot" if robot else "--protos"
        raise InputError(f"--world keeps the world's own walls and robot, so leave out {flag}")
    venue: Venue
    if world:
        venue = CopiedWorld(policy, world)
    elif maze:
        venue = RebuiltMaze(policy, maze, robot, protos)
    else:
        venue = _where_evolved(policy, policy_file, robot, protos)
    venue.goal, venue.odometry = venue.goal if goal is None else goal, odometry
    return venue


def _where_evolved(
    policy: StoredPolicy, policy_file: Path, robot: str | None, protos: Path | None
) -> Venue:
    """Give the policy's first own maze, or else the first of its task's unseen ones."""
    stored = policy.settings.get("mazes")
    entries = stored if isinstance(stored, list | tuple) else []
    own = [each for each in entries if is_own_maze(each)]
    if own and not (robot or protos):
        try:
            if kept := _kept_world(policy, policy_file):
                return kept
        except InputError as error:
            warnings.warn(f"only the walls of the run's world are used: {error}", stacklevel=2)
    kind = task_entry(task_name(policy.task)).settings
    unseen = kind.UNSEEN if issubclass(kind, RobotSettings) else HELD_OUT_MAZES
    return RebuiltMaze(policy, [*own, *unseen][0], robot, protos)


def _kept_world(policy: StoredPolicy, policy_file: Path) -> Venue | None:
    """Give a run's copy of the first world that it was evolved in, with the run's goal."""
    settings = policy_file.with_name(SETTINGS)
    if policy_file.name != POLICY or not settings.is_file():
        return None
    values = read_layer(settings).values
    names = values.get("mazes")
    for name in names if isinstance(names, list) else []:
        if isinstance(name, str) and is_world_file(Path(name)):
            venue = CopiedWorld(policy, settings.parent / name)
            venue.goal = values.get("goal")
            return venue
    return None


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
