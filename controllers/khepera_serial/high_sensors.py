"""Finding a sensor that reads high with nothing in view.

At rest, or driving straight, such a sensor looks just like a wall alongside. Only turning on the
spot tells them apart: a wall leaves the sensor's view, and a high idle level does not.

"High" is 80 on the policy's scale, or 20 under the policy's lowest threshold for that sensor if
that is less, but at least 30. The turn is not logged or scored, and is no part of the duration.
"""

from __future__ import annotations

import math
from collections import deque
from statistics import median_low
from typing import Sequence

from ..gnp_controller.runtime.policy import StoredPolicy
from ..gnp_controller.runtime.reward import WALL_SEEN
from ..gnp_controller.runtime.robot import Robot
from .fitting import SEES_SOMETHING, ReadingConverter
from .khepera import SerialKhepera
from .link import RobotError
from .signals import StopRequest

_NOISE = 20  # an idle level this far under a threshold still crosses it now and then
_SMOOTHED_OVER = 3  # readings
_TURNING_SPEED = 5
_TURNING_STEP = 0.03  # seconds
_TEST_ANGLE = 1.25 * math.tau  # a whole turn, even if the wheels slip
_SPINNING_ANGLE = 2 * math.tau


class HighSensorWatch:
    """Raises when a sensor stays high while the robot turns round within its own footprint."""

    def __init__(
        self, policy: StoredPolicy, profile: Robot, angle: float = _SPINNING_ANGLE
    ) -> None:
        self._profile, self._angle = profile, angle
        count = len(profile.sensors)
        self._limits = [_harmless_below(policy, sensor) for sensor in range(count)]
        self._recent: deque[Sequence[float]] = deque(maxlen=_SMOOTHED_OVER)
        # By sensor, since it was last low:
        self._turned = [0.0] * count
        self._advanced = [0.0] * count

    def see(self, readings: Sequence[float], left: float, right: float) -> set[int]:
        """Return the sensors that are high. `left` and `right` are the metres rolled since last."""
        self._recent.append(readings)
        levels = [median_low(column) for column in zip(*self._recent)]
        high = {sensor for sensor, level in enumerate(levels) if level >= self._limits[sensor]}
        for sensor in range(len(levels)):
            self._turned[sensor] += (right - left) / self._profile.track
            self._advanced[sensor] += (right + left) / 2
            # On a wider circle it may be following a post, or a round arena.
            on_the_spot = abs(self._advanced[sensor]) < self._profile.radius * self._angle
            if sensor not in high or not on_the_spot:
                self._turned[sensor] = self._advanced[sensor] = 0.0
        stuck = [sensor for sensor in sorted(high) if abs(self._turned[sensor]) >= self._angle]
        if stuck:
            known = self._profile.sensor_names
            names = " and ".join(f"sensor {each} ({known[each]})" for each in stuck)
            raise RobotError(
                f"{names} stayed high while the robot turned right round, which a "
                "wall does not cause. Unless the robot is boxed in or its wheels are held, run: "
                "pmbgnp khepera calibrate"
            )
        return high


def _harmless_below(policy: StoredPolicy, sensor: int) -> float:
    """Return the idle level from which the reward or the policy would take it for a wall."""
    nodes = (policy.nodes[at] for at in policy.reading_order())
    affected = {sensor}
    for place, derived in enumerate(policy.derived, len(policy.inputs)):
        if derived.kind == "max" and affected.intersection(derived.sources):
            affected.add(place)
    thresholds = [node.threshold for node in nodes if node.is_judgment and node.input in affected]
    return max(SEES_SOMETHING, min([WALL_SEEN, *thresholds]) - _NOISE)


def check_by_turning(
    robot: SerialKhepera,
    policy: StoredPolicy,
    profile: Robot,
    translate: ReadingConverter,
    max_speed: int,
    request: StopRequest,
) -> None:
    """Turn on the spot until every sensor has been low, and then turn back."""
    assert robot.dialect
    watch = HighSensorWatch(policy, profile, _TEST_ANGLE)
    for _ in range(_SMOOTHED_OVER):
        suspects = watch.see(translate(robot.readings()), 0, 0)
    if not suspects:
        return
    speed = min(_TURNING_SPEED, max_speed)
    on_wire = max(1, round(speed * policy.robot.speed_unit / robot.dialect.speed_unit))
    metres_a_second = on_wire * robot.dialect.speed_unit
    clock = robot.link.clock

    def turn(direction: int) -> tuple[float, list[int]]:
        """Turn a little, and return for how long, and the readings after it."""
        began, faults = clock.monotonic(), robot.faults
        robot.drive(-direction * on_wire, direction * on_wire)
        clock.sleep(max(0, began + _TURNING_STEP - clock.monotonic()))
        raw = robot.readings()
        # The wheels stand still while the link recovers from a fault.
        return clock.monotonic() - began if robot.faults == faults else _TURNING_STEP, raw

    def come_to_rest() -> None:
        robot.drive(0, 0)
        clock.sleep(profile.command_delay + speed / (profile.acceleration or math.inf))

    turned = 0.0  # seconds
    while suspects and not request.signal:
        seconds, raw = turn(1)
        turned += seconds
        rolled = seconds * metres_a_second
        suspects &= watch.see(translate(raw), -rolled, rolled)
    come_to_rest()
    while turned > _TURNING_STEP / 2 and not request.signal:
        turned -= turn(-1)[0]
    come_to_rest()
