"""A robot, its mazes and a trial's conditions, as the arrays that kernels take."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pmbgnp.common.errors import errors_from
from pmbgnp.common.jit import address_of
from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.controllers.gnp_controller.runtime.sensors import INFRA_RED, SONAR, Sensor
from pmbgnp.sim.mazes.maze import Maze
from pmbgnp.sim.robot import records
from pmbgnp.sim.robot.conditions import FULL_COUNT, STANDARD, Conditions
from pmbgnp.sim.robot.grid import SHADES, Floors, cell_size, floor_of, joined
from pmbgnp.sim.robot.jobs.base import Job
from pmbgnp.sim.robot.jobs.walls import FOLLOW_WALLS
from pmbgnp.sim.robot.starts import START_POOL, Site, StartGaps

_MANY_MAZES, _SMALL_POOL = 20, 512  # from so many on, each has so few starts
_NO_RAMP = 1e30  # so quick that the mean speed of a step rounds to the command
_SONAR_CONE = math.radians(22.5)  # from a wall's normal, as in Webots


class RobotScene(NamedTuple):
    """The mazes, the trial's setup and the sensors' curves, which every kernel takes first."""

    floors: Floors
    setups: NDArray[Any]  # one SETUP record
    curves: NDArray[np.float32]  # (sensors, pieces, PIECE_COLUMNS)

    @property
    def readings(self) -> int:
        """How many sensors are read, of both kinds."""
        return int(self.setups["sensors"][0] + self.setups["ground"][0])

    def blank_blocks(self, count: int = 1) -> tuple[NDArray[Any], NDArray[np.uint32]]:
        """Give STATE records of zeros, and for each the words that its lanes mark squares in."""
        size = count * records.STATE.itemsize
        memory = np.zeros(size + 64, np.uint8)  # aligned, so that no load straddles two cache lines
        states = memory[-memory.ctypes.data % 64 :][:size].view(records.STATE)
        return states, np.zeros((count, records.LANES, self.setups["visited_words"][0]), np.uint32)

    def in_mazes(self, frames: NDArray[Any], seeds: NDArray[np.uint64]) -> NDArray[Any]:
        """Move FRAME records, (..., seeds, steps), to their mazes' own coordinates."""
        origins = self.floors.origins[seeds % np.uint64(len(self.floors.origins))]
        for prefix in "", "believed_", "goal_":
            frames[prefix + "x"] += origins[:, :1]
            frames[prefix + "y"] += origins[:, 1:]
        return frames.view(records.frame_record(self.readings))


def scene_of(
    robot: Robot,
    mazes: Sequence[Maze],
    conditions: Conditions,
    patience: int,
    job: Job = FOLLOW_WALLS,
) -> RobotScene:
    reach, parts = _reach(robot, conditions, job), []
    pool = START_POOL if len(mazes) < _MANY_MAZES else _SMALL_POOL
    distinct = {id(maze): maze for maze in mazes}
    for maze in distinct.values():
        with errors_from(maze.source):
            parts.append(job.lay_out(Site(floor_of(maze, reach), maze, robot, conditions, pool)))
    places = {key: place for place, key in enumerate(distinct)}
    floors = joined(parts).in_order([places[id(maze)] for maze in mazes])
    setups = np.zeros(1, records.SETUP)
    setup = setups[0]
    setup.dull_walls = any((floors.links[end] != 1).any() for end in ("dullest", "brightest"))
    _describe_trial(setup, robot, conditions)
    setup.patience, setup.cells_a_metre = patience, 1 / cell_size(reach)
    for place, sensor in enumerate(robot.sensors):
        _describe_sensor(setup, place, sensor, conditions)
    if job.reads_ground:
        floors = _with_ground_sensors(floors, setup, robot)
    job.describe(setup, robot, floors)
    scene = RobotScene(floors, setups, _curves(robot.sensors))
    states, visited = scene.blank_blocks()
    arguments = states[0], setup, floors.marks, visited[0]
    setup.pay_address = address_of(job.pay, arguments, job.cached)
    return scene


def _reach(robot: Robot, conditions: Conditions, job: Job) -> float:
    """Give how far from the robot's centre a wall can matter."""
    sight = max(
        math.hypot(sensor.x, sensor.y)
        + sensor.reach * (1 + _scale_spread(sensor, conditions) + conditions.extra_scale_spread)
        for sensor in robot.sensors
    )
    starts, band = StartGaps.of(robot, conditions), job.gaps(robot)
    return max(sight, robot.radius + max(robot.radius, *starts.near_wall, *starts.fixed, *band))


def _describe_trial(setup: Any, robot: Robot, conditions: Conditions) -> None:
    for name in set(conditions.__struct_fields__) & set(records.SETUP.names or ()):
        setup[name] = getattr(conditions, name)
    setup.sensors, setup.radius, setup.track = len(robot.sensors), robot.radius, robot.track
    setup.sensor_noise *= robot.noise_scale
    setup.headway *= robot.radius
    setup.wide_beam_share *= robot.has_wide_beams
    setup.finish_spread = conditions.noisy
    setup.unit_travel = robot.speed_unit * robot.step_length
    setup.acceleration = (robot.acceleration or _NO_RAMP) * robot.step_length
    setup.delay = robot.command_delay / robot.step_length


def _with_ground_sensors(floors: Floors, setup: Any, robot: Robot) -> Floors:
    setup.ground, shades = len(robot.ground), np.linspace(0, 1, SHADES)
    for place, sensor in enumerate(robot.ground):
        setup.ground_x[place], setup.ground_y[place] = sensor.x, sensor.y
        setup.ground_noise[place] = sensor.noise
    readings = [np.interp(shades, *np.transpose(sensor.curve)) for sensor in robot.ground]
    return floors._replace(shade_readings=np.array(readings, np.float32))


def _describe_sensor(setup: Any, place: int, sensor: Sensor, conditions: Conditions) -> None:
    count = (sensor.high - sensor.low) / FULL_COUNT
    values = {
        "sensor_x": sensor.x,
        "sensor_y": sensor.y,
        "sensor_heading": sensor.heading,
        "sensor_reach": sensor.reach,
        "sensor_scale_spread": _scale_spread(sensor, conditions),
        "sensor_idle_level": _beyond_own(sensor, conditions.idle_level, STANDARD.idle_level),
        "spike": sensor.strongest,
        "even_noise": 0 if sensor.noise else STANDARD.sensor_noise * count,
        "least_cosine": (sensor.kind == SONAR) * math.cos(_SONAR_CONE) / math.cos(sensor.tilt),
        "in_counts": sensor.in_counts,
        "dimmed": sensor.kind == INFRA_RED and setup.dull_walls,
    }
    for name, value in values.items():
        setup[name][place] = value


def _scale_spread(sensor: Sensor, conditions: Conditions) -> float:
    return _beyond_own(sensor, conditions.scale_spread, STANDARD.scale_spread)


def _beyond_own(sensor: Sensor, level: float, standard: float) -> float:
    """Give what is left of a condition, where a curve's own noise stands for the standard one."""
    return max(level - standard, 0) if sensor.noise else level


def _curves(sensors: Sequence[Sensor]) -> NDArray[np.float32]:
    """Give every sensor's pieces, padded with some that begin nowhere."""
    each = [_pieces(sensor) for sensor in sensors]
    passes = math.ceil((max(map(len, each)) - 1) / records.PIECES_A_PASS)
    shape = len(each), 1 + passes * records.PIECES_A_PASS, records.PIECE_COLUMNS
    curves = np.zeros(shape, np.float32)
    curves[..., records.BEGIN] = np.inf
    for curve, pieces in zip(curves, each, strict=True):
        curve[: len(pieces)] = pieces
    return curves


def _pieces(sensor: Sensor) -> NDArray[np.float64]:
    """Give the straight pieces of a curve, by distance along the floor. It is level at its ends."""
    distances, readings = np.array(sensor.curve, float).T
    distances *= math.cos(sensor.tilt)
    columns = [np.append(-np.inf, distances)]
    for values in readings, np.array(sensor.noise or 0 * readings):
        slopes = np.diff(values) / np.diff(distances)
        intercepts = values[:-1] - slopes * distances[:-1]
        columns += [np.r_[values[0], intercepts, values[-1]], np.r_[0, slopes, 0]]
    pieces = np.column_stack(columns)[int(distances[0] == 0) :]  # nothing is nearer than 0
    differs = np.diff(pieces[:, records.READING_LINE :], axis=0).any(axis=1)
    return np.compress(np.append(True, differs), pieces, axis=0)
