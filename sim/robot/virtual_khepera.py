"""A simulated Khepera that answers its model's serial commands. Like the real one, it has no
watchdog.

It has the standard trial's noise. Its counters miss the trial's slip, are each off by up to 0.2%,
and run on while it slides along a wall.
"""

import math
import re
from dataclasses import replace

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.robot import MAX_SPEED, Robot
from pmbgnp.controllers.gnp_controller.runtime.sensors import Sensor
from pmbgnp.controllers.khepera_serial.dialects import DIALECTS
from pmbgnp.sim.mazes.maze import Maze, parse_maze
from pmbgnp.sim.robot.conditions import STANDARD, Conditions
from pmbgnp.sim.robot.live import WHEEL_SIZE_SPREAD, LiveRobot

# By model: the reply to B, and the replies to an unknown command and to wrong arguments.
_REPLIES = {
    "khepera1": ("b,5.02,5.01", "Command not found", "z,Protocol error"),
    "khepera2": ("b,5.02,5.01", "Command not found", "z,Protocol error"),
    "khepera3": ("b,3,0", "z", "z"),
    "khepera4": ("b,B,5", "$", "$"),
}
_FASTEST = 3 * MAX_SPEED


class VirtualKhepera:
    def __init__(self, profile: Robot, body: LiveRobot) -> None:
        if profile.model is None:
            raise InputError(f"{profile.name} describes no physical robot")
        (self.dialect,) = (each for each in DIALECTS if profile.model in each.models)
        self.profile, self.body = profile, body
        self.speeds = (0, 0)  # as commanded
        self._version, self._unknown, self._wrong = _REPLIES[profile.model]
        self._time: float | None = None
        self.first_counts = (0, 0)  # what its counters held when it was put down

    def answer(self, line: str, time: float) -> str:
        """Give the reply, with its line end, to a command that arrives at `time`."""
        self.body.advance(0 if self._time is None else time - self._time)
        self._time = time
        return f"{self._reply(line, time)}\r\n" if line else ""

    def _reply(self, line: str, time: float) -> str:
        if line == "B":
            return self._version
        if line == "N":
            stamp = [round(1000 * time) % 2**31] * (self.profile.model == "khepera3")
            return ",".join(map(str, ["n", *self._raw_readings(), *stamp]))
        if line == "E":
            return "e,{},{}".format(*((0, 0) if self.body.blocked else self.speeds))
        if line == self.dialect.counters:
            return "{},{},{}".format(line.lower(), *self._counts())
        if not line.startswith("D"):
            return self._unknown
        number = rf",{self.dialect.speed_prefix}(-?\d{{1,9}})"
        if not (found := re.fullmatch(f"D{number}{number}", line)):
            return self._wrong
        self.speeds = int(found[1]), int(found[2])
        unit = self.dialect.speed_unit / self.profile.speed_unit
        self.body.drive(*(max(-_FASTEST, min(_FASTEST, speed * unit)) for speed in self.speeds))
        return "d"

    def _counts(self) -> list[int]:
        """Give the wheels' counters, which are signed and have 32 bits."""
        pulses = (math.floor(metres / self.dialect.pulse) for metres in self.body.rolled)
        pairs = zip(self.first_counts, pulses, strict=True)
        return [(first + more + 2**31) % 2**32 - 2**31 for first, more in pairs]

    def _raw_readings(self) -> list[int]:
        raw, readings = [0] * self.dialect.readings, iter(self.body.readings)
        for sensor, reading in zip(self.profile.sensors, readings, strict=False):
            idle, gain = _raw_range(sensor)
            value = idle + gain * reading
            raw[sensor.channel] = min(round(value), self.dialect.most)
        for below in self.profile.ground:
            value = next(readings, below.curve[-1][1])  # a floor with no picture is white
            if below.channel is not None:
                raw[below.channel] = max(0, min(round(value), self.dialect.most))
        # The II's converter has eight bits.
        return [value & ~3 for value in raw] if self.profile.model == "khepera2" else raw


def placed(
    profile: Robot,
    maze: Maze | None,
    seed: int,
    noise: float = 20,
    slip_spread: float = STANDARD.slip_spread,
    wheel_size_spread: float = WHEEL_SIZE_SPREAD,
) -> VirtualKhepera:
    """Make a virtual robot at the maze's start or on its line, or with no maze touching a wall.

    `noise` is in raw counts.
    """
    if maze is None:
        floor = [[-2, -1], [0, -1], [0, 1], [-2, 1]]
        maze = parse_maze({"arena": floor, "start": [-profile.radius - 1e-4, 0, 0]})
    if maze.floor and not maze.start:
        maze = replace(maze, start=maze.floor.line.start)
    conditions = Conditions(start="fixed", sensor_noise=noise, slip_spread=slip_spread)
    body = LiveRobot(_as_raw(profile), maze, conditions, seed, wheel_size_spread)
    return VirtualKhepera(profile, body)


def _raw_range(sensor: Sensor) -> tuple[float, float]:
    """Give the idle level, and the raw counts for each count of the simulator's scale."""
    (_, top), *_, (_, idle) = sensor.raw_curve or ((0, sensor.high), (1, 0))
    return idle, max(top - idle, 1) / sensor.high


def _as_raw(profile: Robot) -> Robot:
    """Give the profile curves of the raw shape, so noise is added where a real sensor has it."""
    sensors = []
    for sensor in profile.sensors:
        idle, gain = _raw_range(sensor)
        curve = tuple((at, (raw - idle) / gain) for at, raw in sensor.raw_curve or sensor.curve)
        sensors.append(replace(sensor, curve=curve))
    return replace(profile, sensors=tuple(sensors), noise_scale=1)
