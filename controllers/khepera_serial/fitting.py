"""Whether a policy, a robot profile and the robot on the line belong together."""

from __future__ import annotations

import math
from functools import lru_cache
from statistics import median_low
from typing import Sequence

from controllers.gnp_controller.runtime.curves import Curve, convert
from controllers.gnp_controller.runtime.documents import InputError
from controllers.gnp_controller.runtime.policy import Policy
from controllers.gnp_controller.runtime.robot import Robot

from .dialects import Dialect

_SEES_SOMETHING = 30  # on the policy's scale; a sensor with nothing in view reads under 15


def check_policy(policy: Policy, profile: Robot) -> None:
    if profile.model is None:
        raise InputError(
            f"{profile.name} describes no physical robot; give --robot and evolve for that"
        )
    if policy.robot.model != profile.model:
        raise InputError(
            f"the policy was made for {policy.robot.name}, not for a {profile.model}; adapt it "
            "with: pmbgnp evolve --from POLICY --robot ROBOT"
        )


def check_model(profile: Robot, dialect: Dialect) -> None:
    if profile.model not in dialect.models:
        raise InputError(
            f"the robot on the line is a {dialect.name}, not a {profile.model or profile.name}"
        )
    if max(sensor.channel for sensor in profile.sensors) >= dialect.readings:
        raise InputError(f"{profile.name} names a channel that a {dialect.name} lacks")


class Translation:
    """The robot's raw readings, carried over by distance onto the policy's curves."""

    def __init__(self, profile: Robot, policy: Policy, dialect: Dialect) -> None:
        @lru_cache(maxsize=None)
        def table(source: Curve, target: Curve) -> list[float]:
            return [convert(raw, source, target) for raw in range(dialect.most + 1)]

        self._tables = [
            (real.channel, table(real.raw_curve or real.curve, evolved.curve))
            for real, evolved in zip(profile.sensors, policy.robot.sensors)
        ]

    def __call__(self, raw: Sequence[int]) -> list[float]:
        return [table[raw[channel]] for channel, table in self._tables]


def check_nominal_curve(
    samples: Sequence[Sequence[int]], profile: Robot, translate: Translation
) -> None:
    """Refuse idle levels that would look like walls that are not there."""
    raw = [median_low(column) for column in zip(*samples)]
    seen = [reading > _SEES_SOMETHING for reading in translate(raw)]
    # Where a model idles above 0 the level differs much by sensor. Those that look straight back
    # can show it, since a wall alongside is out of their view.
    behind = [
        sees
        for sees, sensor in zip(seen, profile.sensors)
        if math.cos(sensor.heading) < -0.99 and sensor.raw_curve and sensor.raw_curve[-1][1]
    ]
    if all(seen):
        symptom, cure = "every sensor sees a wall", "If it is boxed in, give it room"
    elif any(behind):
        symptom, cure = "a rear sensor sees a wall", "If there is one, turn the robot"
    else:
        return
    values = " ".join(f"{raw[sensor.channel]}" for sensor in profile.sensors)
    raise InputError(
        f"on the nominal curve {symptom} (readings {values}), so the robot was not driven. {cure}; "
        "if not, run: pmbgnp khepera calibrate"
    )
