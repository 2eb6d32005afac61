"""Whether a policy, a robot profile and the robot on the line belong together."""

from __future__ import annotations

from functools import lru_cache
from statistics import median_low
from typing import Sequence

from ..gnp_controller.runtime.curves import Curve, convert
from ..gnp_controller.runtime.errors import InputError
from ..gnp_controller.runtime.policy import StoredPolicy
from ..gnp_controller.runtime.robot import Robot
from .dialects import SerialDialect

SEES_SOMETHING = 30  # on the policy's scale; a sensor with nothing in view reads under 15


def check_policy(policy: StoredPolicy, profile: Robot) -> None:
    if profile.model is None:
        raise InputError(
            f"{profile.name} describes no physical robot; give --robot and evolve for that"
        )
    if policy.robot.model != profile.model:
        raise InputError(
            f"the policy was made for {policy.robot.name}, not for a {profile.model}; adapt it "
            "with: pmbgnp evolve --from POLICY --robot ROBOT"
        )
    if any(real.channel is None for real, _ in policy.ground_pairs(profile)):
        raise InputError(f"{profile.name} gives no channel for a ground sensor")


def check_model(profile: Robot, dialect: SerialDialect) -> None:
    if profile.model not in dialect.models:
        raise InputError(
            f"the robot on the line is a {dialect.name}, not a {profile.model or profile.name}"
        )
    channels = [each.channel for each in profile.sensors] + [
        each.channel for each in profile.ground
    ]
    if max(channel or 0 for channel in channels) >= dialect.readings:
        raise InputError(f"{profile.name} names a channel that a {dialect.name} lacks")


class ReadingConverter:
    """Carries the robot's raw readings over, by distance, onto the policy's curves."""

    def __init__(self, profile: Robot, policy: StoredPolicy, dialect: SerialDialect) -> None:
        @lru_cache(maxsize=None)
        def table(source: Curve, target: Curve) -> list[float]:
            return [convert(raw, source, target) for raw in range(dialect.most + 1)]

        self._tables = [
            (real.channel, table(real.raw_curve or real.curve, evolved.curve))
            for real, evolved in zip(profile.sensors, policy.robot.sensors)
        ]
        self._ground = policy.ground_pairs(profile)

    def __call__(self, raw: Sequence[int]) -> list[float]:
        return [table[raw[channel]] for channel, table in self._tables]

    def ground(self, raw: Sequence[int]) -> list[float]:
        """Give the readings of the ground sensors, if the policy reads those."""
        return [real.converted(raw[real.channel or 0], own) for real, own in self._ground]


def check_nominal_curve(
    samples: Sequence[Sequence[int]], profile: Robot, translate: ReadingConverter
) -> None:
    """Refuse a robot whose idle levels would look like walls all round."""
    raw = [median_low(column) for column in zip(*samples)]
    if min(translate(raw)) > SEES_SOMETHING:
        values = " ".join(f"{raw[sensor.channel]}" for sensor in profile.sensors)
        raise InputError(
            f"on the nominal curve every sensor sees a wall (readings {values}), so the robot was "
            "not driven. If it is boxed in, give it room; if not, run: pmbgnp khepera calibrate"
        )
