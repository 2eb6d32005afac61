"""What a robot's judgments can test: its sensors, and inputs derived from them."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from pmbgnp.controllers.gnp_controller.runtime.curves import reading_at
from pmbgnp.controllers.gnp_controller.runtime.derived import Derived
from pmbgnp.controllers.gnp_controller.runtime.reward import WALL_SEEN
from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.controllers.gnp_controller.runtime.sensors import Sensor
from pmbgnp.evolution.programs.graphs import Variable

PRINTED_THRESHOLDS = (1000.0,)  # Table 3.1; the reward has already stopped there
_KHEPERA_THRESHOLDS = (60.0, 150.0, 300.0, 550.0, 850.0)
# Close at the ends, where a Khepera's response is flat: about equal steps of distance.
_KHEPERA_GRID = tuple(np.round(1023 / (1 + np.exp(np.linspace(3.9, -3.9, 61)))))
_FIRST_PLACES = (0.9, 0.7, 0.5, 0.3, 0.15)  # of first thresholds, as shares of the useful range
_STEP_COUNTS = (2.0, 8.0, 16.0, 32.0, 4.0)
_STEP_GRID = tuple(np.unique(np.geomspace(1, 120, 48).round()))


def sensor_variable(sensor: Sensor, robot: Robot) -> Variable:
    """Give a sensor thresholds at equal steps of distance, as far out as a follower needs."""
    if robot.band is None:
        return Variable(sensor.name, sensor.low, sensor.high, _KHEPERA_THRESHOLDS, _KHEPERA_GRID)
    reach = min(sensor.curve[-1][0], 2 * _distance_to(robot.band[1], sensor, robot))
    grid = {_threshold_at(sensor, distance) for distance in np.linspace(0, reach, 62)[1:]}
    levels = tuple(_threshold_at(sensor, share * reach) for share in _FIRST_PLACES)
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


def usual_derived(robot: Robot) -> tuple[Derived, ...]:
    """Give the nearest wall ahead, the nearest of all, and the steps since one was seen.

    Readings compare only between like sensors, so those of the commonest sort are used.
    """
    sorts = [(each.kind, each.nearer_is_higher, each.low, each.high) for each in robot.sensors]
    commonest = Counter(sorts).most_common(1)[0][0]
    alike = tuple(at for at, sort in enumerate(sorts) if sort == commonest)
    ahead = tuple(at for at in alike if at in robot.ahead) or alike
    sensor = robot.sensors[alike[0]]
    kind, sign = ("max", 1.0) if sensor.nearer_is_higher else ("min", -1.0)
    seen = float(WALL_SEEN)
    if robot.band:
        seen = _threshold_at(sensor, _distance_to(robot.band[1], sensor, robot))
    anywhere = len(robot.sensors) + 1
    return (
        Derived("nearest ahead", kind, ahead, (1.0,) * len(ahead)),
        Derived("nearest anywhere", kind, alike, (1.0,) * len(alike)),
        Derived("steps without a wall", "steps_since", (anywhere,), (sign,), sign * seen),
    )


def derived_variable(derived: Derived, earlier: Sequence[Variable]) -> Variable:
    """Give a derived input the thresholds of its first source, or those of a count."""
    if derived.kind == "steps_since":
        return Variable(derived.name, 0, math.inf, _STEP_COUNTS, _STEP_GRID)
    source, scale = (
        earlier[derived.sources[0]],
        sum(derived.weights) if derived.kind == "sum" else 1,
    )
    levels, grid = (
        tuple(scale * each for each in values) for values in (source.levels, source.grid)
    )
    return Variable(derived.name, -math.inf, math.inf, levels, tuple(sorted(grid)))
