"""Choosing the robot in Webots that a policy is put on."""

import math
import warnings

from pmbgnp.common.documents import choice
from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.controllers.gnp_controller.runtime.robot import MAX_SPEED, Robot
from pmbgnp.controllers.gnp_controller.runtime.webots_fitting import (
    fitted,
    is_built_in_file,
    model_of,
    stock_robots,
)

_SAME_BUILD = 0.05  # the share by which a built robot's measures may have changed
_SAME_WAY = 0.25  # radians between two sensors
_QUICK = 0.2  # seconds from rest to a speed of 10, within which wheels count as having no ramp


def body_for(own: Robot, wanted: str | None = None) -> Robot:
    """Give the robot that best suits a policy for `own`, or the wanted one if it can work."""
    stock = {robot.name: robot for robot in stock_robots()}
    if wanted:
        body = stock[choice(wanted, "Webots robot", stock)]
    elif own.webots:
        body = own
        for same_make in stock.values():
            if model_of(same_make).proto == own.webots.proto:
                fitted(own, same_make)  # which refuses a profile of another size than its make
    elif fitting := [robot for robot in stock.values() if _fits(own, robot)]:
        body = min(fitting, key=lambda robot: _misfit(own, robot))
    else:
        raise InputError(
            f"none of Webots' robots has the size and sensors of {own.name}; evolve for one of "
            f"{', '.join(stock)}, or give its profile a webots part"
        )
    check_body(own, body, f"pmbgnp evolve --robot {body.name}")
    return body


def check_body(own: Robot, body: Robot, command: str) -> None:
    """Refuse a body on which a policy for `own` would fail. `command` evolves one for it."""
    remedy = f"make a policy for it with: {command}"
    try:
        too_slow, layout_gap, _ = _misfit(own, body)
    except InputError as error:
        raise InputError(f"{error}; {remedy}") from None
    if (is_built_in_file(own) or is_built_in_file(body)) and not _same_build(own, body):
        raise InputError(
            f"the policy is for {own.name}, whose body or wheels differ from this robot's; {remedy}"
        )
    if too_slow:
        raise InputError(
            f"{body.name} takes {_ramp(body):.2g} s to reach full speed, and a policy evolved for "
            f"the quick wheels of {own.name} fails on it; {remedy}"
        )
    if layout_gap > _SAME_WAY:
        message = f"the sensors of {body.name} point other ways than those of {own.name}"
        warnings.warn(f"{message}, which can cost fitness; {remedy}", stacklevel=2)


def check_ground(policy: StoredPolicy, body: Robot) -> None:
    """Refuse a body that lacks the ground sensors that a policy reads."""
    pairs = policy.ground_pairs(body)
    if policy.robot.webots and any(ours != own for ours, own in pairs):
        raise InputError(
            f"the policy reads other ground sensors than this {body.name} has; make one for it "
            "with: pmbgnp evolve line-following --maze WORLD.wbt, or with --robot"
        )


def stock_of(body: Robot) -> Robot:
    """Give the robot as a new world has it, which lacks what a user's world added to its make."""
    same_make = (each for each in stock_robots() if model_of(each).proto == model_of(body).proto)
    return next(same_make, body)


def _fits(own: Robot, body: Robot) -> bool:
    try:
        return bool(fitted(own, body))
    except InputError:
        return False


def _misfit(own: Robot, body: Robot) -> tuple[bool, float, bool]:
    """Give whether its wheels are too slow, its sensors' largest turn, and if the ramps differ."""
    pairs = zip(fitted(own, body).sensors, own.sensors, strict=True)
    layout_gap = max(abs(math.remainder(a.heading - b.heading, math.tau)) for a, b in pairs)
    return _ramp(body) > max(2 * _ramp(own), _QUICK), layout_gap, _ramp(body) != _ramp(own)


def _ramp(robot: Robot) -> float:
    return MAX_SPEED / (robot.acceleration or math.inf)


def _same_build(own: Robot, body: Robot) -> bool:
    if own.webots is None:
        return False
    mine, theirs = own.webots, model_of(body)
    measures = (
        (own.radius, body.radius),
        (own.track, body.track),
        (mine.wheel_radius, theirs.wheel_radius),
    )
    same_motors = (mine.motors, mine.directions) == (theirs.motors, theirs.directions)
    return same_motors and all(math.isclose(a, b, rel_tol=_SAME_BUILD) for a, b in measures)
