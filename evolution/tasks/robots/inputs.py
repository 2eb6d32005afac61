"""What a robot's judgments can test: its sensors, and inputs derived from them."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from pmbgnp.controllers.gnp_controller.runtime.curves import reading_at
from pmbgnp.controllers.gnp_controller.runtime.derived import Derived
from pmbgnp.controllers.gnp_controller.runtime.ground import GroundSensor
from pmbgnp.controllers.gnp_controller.runtime.reward import WALL_SEEN
from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.controllers.gnp_controller.runtime.sensors import Sensor
from pmbgnp.evolution.programs.graphs import Variable

PRINTED_THRESHOLDS = (1000.0,)  # Table 3.1; the reward has already stopped there
_KHEPERA_THRESHOLDS = (60.0, 150.0, 300.0, 550.0, 850.0)
# Close at the ends, where a Khepera's response is flat: about equal steps of distance.
_KHEPERA_GRID = tuple(np.round(1023 / (1 + np.exp(np.linspace(3.9, -3.9, 61)))))
FIRST_PLACES = (0.9, 0.7, 0.5, 0.3, 0.15)  # of first thresholds, as shares of the useful range
_STEP_COUNTS = (2.0, 8.0, 16.0, 32.0, 4.0)
_FIRST_SHADES = (0.5, 0.25, 0.75)
_BEARINGS = (10.0, -10.0, 90.0, -90.0, 0.0)
_BEARING_GRID = tuple((175 * np.sinh(np.linspace(-2, 2, 61)) / np.sinh(2)).round())
_CHANCES = (0.5, 0.98, 0.02, 0.9, 0.1)
_CHANCE_GRID = tuple((1 / (1 + np.exp(np.linspace(6, -6, 49)))).round(3))
# The middle of each sector in degrees to the left, and how far it reaches to each side.
SECTORS = {
    "anywhere": (0, 180),
    "ahead": (0, 54.9),
    "ahead left": (27.5, 27.5),
    "ahead right": (-27.5, 27.5),
    "left": (50, 50),
    "right": (-50, 50),
}
# The derived inputs whose names say enough.
SELF_EXPLAINING = {
    *(f"nearest {sector}" for sector in SECTORS),
    *("steps without a wall", "goal bearing", "goal distance"),
}


class Formula(NamedTuple):
    """A derived input, whose sources are given by name, each with its weight."""

    name: str
    kind: str
    sources: Mapping[str, float] = MappingProxyType({})
    level: float = 0.0

    def placed(self, names: Sequence[str]) -> Derived:
        """Give it as it comes after the inputs with these names."""
        places = tuple(map(names.index, self.sources))
        return Derived(self.name, self.kind, places, tuple(self.sources.values()), self.level)


def sensor_variable(sensor: Sensor, robot: Robot) -> Variable:
    """Give a sensor thresholds at equal steps of distance, as far out as a follower needs."""
    if robot.band is None:
        return Variable(sensor.name, sensor.low, sensor.high, _KHEPERA_THRESHOLDS, _KHEPERA_GRID)
    reach = min(sensor.curve[-1][0], 2 * _distance_to(robot.band[1], sensor, robot))
    grid = {_threshold_at(sensor, distance) for distance in np.linspace(0, reach, 62)[1:]}
    levels = tuple(_threshold_at(sensor, share * reach) for share in FIRST_PLACES)
    return Variable(sensor.name, sensor.low, sensor.high, levels, tuple(sorted(grid)))


def _distance_to(gap: float, sensor: Sensor, robot: Robot) -> float:
    """Give how far a sensor is from a wall that it faces, when the body is `gap` from that."""
    outward = sensor.x * math.cos(sensor.heading) + sensor.y * math.sin(sensor.heading)
    return gap + robot.radius - outward


def _threshold_at(sensor: Sensor, distance: float) -> float:
    """Give the reading at a distance, kept clear of the readings for nothing."""
    sign = 1 if sensor.nearer_is_higher else -1
    margin = max(1.5 * sensor.nothing_margin, 0.002 * (sensor.high - sensor.low))
    change = max(sign * (reading_at(sensor.curve, distance) - sensor.nothing), margin)
    return float(f"{sensor.nothing + sign * change:.3g}")


def ground_variable(sensor: GroundSensor) -> Variable:
    """Give a ground sensor thresholds between its readings for black and for white."""
    black, white = sensor.curve[0][1], sensor.curve[-1][1]
    levels, grid = (
        tuple(float(f"{black + share * (white - black):.3g}") for share in shares)
        for shares in (_FIRST_SHADES, np.linspace(0.1, 0.9, 33))
    )
    return Variable(sensor.name, sensor.low, sensor.high, levels, tuple(sorted(grid)))


def like_sensors(robot: Robot) -> list[Sensor]:
    """Give the sensors of the commonest sort, since readings compare only between like ones."""
    sorts = [(each.kind, each.nearer_is_higher, each.low, each.high) for each in robot.sensors]
    commonest = Counter(sorts).most_common(1)[0][0]
    return [each for each, sort in zip(robot.sensors, sorts, strict=True) if sort == commonest]


def nearest_walls(robot: Robot, *sectors: str) -> list[Formula]:
    """Give the reading of the nearest wall in each of some SECTORS.

    A sector with no sensor takes those that come nearest to it.
    """
    alike, formulas = like_sensors(robot), []
    for sector in sectors:
        middle, half = SECTORS[sector]
        offsets = [_turn_to(each, middle) for each in alike]
        widest = max(half, min(offsets)) + 1e-6
        names = [each.name for each, off in zip(alike, offsets, strict=True) if off <= widest]
        kind = "max" if alike[0].nearer_is_higher else "min"
        formulas.append(Formula(f"nearest {sector}", kind, dict.fromkeys(names, 1.0)))
    return formulas


def facing(robot: Robot, degrees: float) -> str:
    """Name the sensor that looks most nearly so many degrees to the left."""
    return min(like_sensors(robot), key=lambda each: _turn_to(each, degrees)).name


def _turn_to(sensor: Sensor, degrees: float) -> float:
    return abs(math.remainder(math.degrees(sensor.heading) - degrees, 360))


def steps_without_wall(robot: Robot) -> Formula:
    """Count the steps since "nearest anywhere" showed a wall."""
    sensor, seen = like_sensors(robot)[0], float(WALL_SEEN)
    if robot.band:
        seen = _threshold_at(sensor, _distance_to(robot.band[1], sensor, robot))
    sign = 1.0 if sensor.nearer_is_higher else -1.0
    return Formula("steps without a wall", "steps_since", {"nearest anywhere": sign}, sign * seen)


def derived_variable(
    derived: Derived, earlier: Sequence[Variable], robot: Robot, longest_count: int
) -> Variable:
    """Give a derived input the thresholds of its kind, or else those of its first source."""
    if derived.kind == "steps_since":
        counts = tuple(np.unique(np.geomspace(1, longest_count, 48).round()))
        return Variable(derived.name, 0, math.inf, _STEP_COUNTS, counts)
    if derived.kind == "goal_bearing":
        return Variable(derived.name, -180, 180, _BEARINGS, _BEARING_GRID)
    if derived.kind == "random":
        return Variable(derived.name, 0, 1, _CHANCES, _CHANCE_GRID)
    if derived.kind == "goal_distance":
        metres = [float(f"{radii * robot.radius:.2g}") for radii in np.geomspace(0.02, 30, 61)]
        return Variable(derived.name, 0, math.inf, tuple(metres[::-12]), tuple(metres))
    source = earlier[derived.sources[0]]
    scale = (sum(derived.weights) or 1) if derived.kind == "sum" else 1
    levels, grid = (
        tuple(scale * each for each in values) for values in (source.levels, source.grid)
    )
    return Variable(derived.name, -math.inf, math.inf, levels, tuple(sorted(grid)))
