"""Fitting a policy to the readings and speeds of the place where its code will run.

Readings are never converted. Each threshold becomes the least reading that would have passed it.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.curves import Curve, convert
from pmbgnp.controllers.gnp_controller.runtime.derived import RANDOM_SCALE
from pmbgnp.controllers.gnp_controller.runtime.ground import GroundSensor
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.controllers.gnp_controller.runtime.robot import MAX_SPEED, Robot
from pmbgnp.controllers.khepera_serial import fitting
from pmbgnp.controllers.khepera_serial.dialects import DIALECTS
from pmbgnp.machines.units import input_curves

LONGEST = 2**31 - 1  # C promises no more of a long
SPEED_PARTS = 100  # whole-number code keeps speeds in hundredths, unless they are all whole
Levels = tuple[tuple[float, float], ...]  # falling: a reading, and what it counts as from there up


@dataclass(frozen=True)
class Wiring:
    policy: StoredPolicy  # with thresholds on the scale of `curves`
    channels: Sequence[int]  # each input's place in the readings
    readings: int
    curves: Sequence[Curve] = ()  # one for each input, if it drives a robot
    notes: tuple[str, ...] = ()  # on its readings and speeds
    levels: dict[int, Levels] = field(default_factory=dict)  # for sensors that differ
    whole: bool = False
    output_scale: float = 1
    output_parts: int = 1
    body: Robot | None = None  # whose readings it takes, if that is not the policy's own robot
    goal: tuple[float, float] | None = None  # to write into the code


def as_evolved(policy: StoredPolicy) -> Wiring:
    """Take inputs and give outputs as the policy does."""
    wiring = Wiring(policy, range(len(policy.inputs)), len(policy.inputs))
    if not (robot := policy.made_for):
        return wiring
    source = "as Webots' getValue() gives them" if robot.webots else "on the profile's curves"
    notes = [f"Readings are {source}.", _top_speed(MAX_SPEED, robot)]
    if robot.model:
        notes.append("For the robot's own counts and speed units, export C with --integer.")
    return replace(wiring, curves=input_curves(policy), notes=tuple(notes))


def _top_speed(speed: float, robot: Robot) -> str:
    return f"A wheel speed of {speed:.0f} is {1000 * MAX_SPEED * robot.speed_unit:.4g} mm/s."


def in_whole_numbers(policy: StoredPolicy, profile: Robot | None = None) -> Wiring:
    """Take and give whole numbers: for a physical robot, its own counts and speed units."""
    if policy.needs_goal:
        raise InputError("--integer cannot work out where a goal lies; export plain C instead")
    if any(node.gains for node in policy.nodes):
        raise InputError("--integer cannot set an output by a gain; export plain C instead")
    wiring = as_evolved(policy)
    if profile or (policy.made_for and policy.robot.model):
        wiring = _on_the_robot(policy, profile or policy.robot)
    values = [v * wiring.output_scale for node in policy.nodes for _, v in node.sets]
    values += [each.first_value for each in policy.outputs]
    if not all(abs(value) <= LONGEST and value == int(value) for value in values):
        if not policy.made_for:
            raise InputError("--integer needs outputs that are whole numbers of 32 bits")
        wiring = replace(wiring, output_parts=SPEED_PARTS)
    sizes = [max(abs(each.low), abs(each.high)) for each in policy.inputs]
    scales = [1] * len(sizes)  # by which each input is multiplied to make it whole
    for name, kind, sources, weights, _ in wiring.policy.derived:
        terms = [abs(weight) * sizes[at] for at, weight in zip(sources, weights, strict=True)]
        most = sum(terms) if kind == "sum" else max(terms, default=RANDOM_SCALE)
        sizes.append(LONGEST if kind == "steps_since" else most)
        own = {scales[at] for at in sources} or {RANDOM_SCALE}
        scales.append(1 if kind == "steps_since" else max(own))
        uneven = len(own) > 1 or any(weight % 1 for weight in weights)
        if uneven or (kind == "sum" and most > LONGEST):
            raise InputError(f"--integer needs '{name}' to be a whole number of 32 bits")
    rounded = _with_thresholds(wiring.policy, lambda at, least: _whole(least * scales[at]))
    return replace(wiring, policy=rounded, whole=True)


def _whole(threshold: float) -> float:
    return math.ceil(min(max(threshold, -LONGEST), LONGEST))


def _on_the_robot(policy: StoredPolicy, profile: Robot) -> Wiring:
    fitting.check_policy(policy, profile)
    dialect = next(each for each in DIALECTS if profile.model in each.models)
    fitting.check_model(profile, dialect)
    unit = policy.robot.speed_unit / dialect.speed_unit
    curves = [sensor.raw_curve or sensor.curve for sensor in profile.sensors]
    channels = [sensor.channel for sensor in profile.sensors]
    for sensor in ground_sensors(policy, profile):
        if sensor.channel is None or sensor.channel >= dialect.readings:
            raise InputError(f"{profile.name} gives '{sensor.name}' no channel in the reply to N")
        curves.append(sensor.curve)
        channels.append(sensor.channel)
    notes = (
        f"Readings are the {dialect.readings} raw counts of a {dialect.name}, in the order of its "
        f"reply to N, by the {'measured' if profile.calibrated else 'nominal'} curves of "
        f"{profile.name}. Speeds are in the units of its command D.",
        _top_speed(MAX_SPEED * unit, policy.robot),
    )
    return replace(
        carried_over(policy, [(curve, 0.0) for curve in curves], whole=True),
        channels=channels,
        readings=dialect.readings,
        notes=notes,
        output_scale=unit,
    )


def ground_sensors(policy: StoredPolicy, body: Robot) -> Sequence[GroundSensor]:
    """Give the ground sensors of `body` that feed a policy's inputs."""
    return [sensor for sensor, _ in policy.ground_pairs(body)]


def carried_over(
    policy: StoredPolicy, sources: Sequence[tuple[Curve, float]], whole: bool = False
) -> Wiring:
    """Take readings on other curves, each given with its margin for seeing nothing."""
    wiring = as_evolved(policy)
    pairs = [(*source, own) for source, own in zip(sources, wiring.curves, strict=True)]
    if all(curve == own for curve, _, own in pairs):
        return wiring
    sensors = [{at} for at in range(len(pairs))]  # those whose scale each input has
    for name, kind, places, _, _ in policy.derived:
        reached = set[int]().union(*(sensors[at] for at in places))
        if reached and (
            kind == "sum" or (kind != "steps_since" and not all(sensors[at] for at in places))
        ):
            raise InputError(f"no threshold carries '{name}' over to this robot's readings exactly")
        sensors.append(set() if kind == "steps_since" else reached)

    @cache
    def least(sensor: int, threshold: float) -> float:
        curve, margin, own = pairs[sensor]
        if curve == own:
            return _whole(threshold) if whole else threshold
        carry = partial(convert, source=curve, target=own, margin=margin)
        reading = _least_passing(carry, threshold, 2 * max(each for _, each in curve) + 1)
        return _whole(reading) if whole else reading

    def moved(at: int, threshold: float) -> float:
        return least(min(sensors[at]), threshold) if sensors[at] else threshold

    if all(len({pairs[at] for at in group}) < 2 for group in sensors):
        curves = [curve for curve, _ in sources]
        return replace(wiring, policy=_with_thresholds(policy, moved), curves=curves)

    # The counts of unlike sensors cannot be compared, so each is first ranked among the thresholds.
    tested: dict[float, set[int]] = {}

    def note(at: int, threshold: float) -> float:
        tested.setdefault(threshold, set()).update(sensors[at])
        return threshold

    _with_thresholds(policy, note)
    marks, mark = {}, 0.0
    for threshold in sorted(each for each in tested if tested[each]):
        mark = marks[threshold] = max(_whole(min(threshold, LONGEST / 2)), mark + 1)
    levels = {
        at: tuple((least(at, each), marks[each]) for each in reversed(marks) if at in tested[each])
        for at in range(len(pairs))
    }
    marked = _with_thresholds(policy, lambda at, each: marks[each] if sensors[at] else each)
    return replace(wiring, policy=marked, levels=levels)


def _least_passing(rising: Callable[[float], float], threshold: float, above: float) -> float:
    """Find by bisection the least number that passes, where readings lie well within +-`above`."""
    low, high = -above, above
    if rising(low) >= threshold:
        return -LONGEST
    if rising(high) < threshold:
        return LONGEST
    while low < (middle := (low + high) / 2) < high:
        low, high = (low, middle) if rising(middle) >= threshold else (middle, high)
    return high


def _with_thresholds(policy: StoredPolicy, change: Callable[[int, float], float]) -> StoredPolicy:
    """Change each test, "this input is at least that", including those that restart a count."""
    nodes = tuple(
        node._replace(threshold=change(node.input, node.threshold)) if node.is_judgment else node
        for node in policy.nodes
    )
    derived = list(policy.derived)
    for at, each in enumerate(derived):
        if each.kind == "steps_since" and each.weights[0] > 0:
            derived[at] = each._replace(level=change(each.sources[0], each.level))
        elif each.kind == "steps_since":  # "at most" is "not at least the next number"
            above = change(each.sources[0], math.nextafter(-each.level, math.inf))
            derived[at] = each._replace(level=-math.nextafter(above, -math.inf))
    return replace(policy, nodes=nodes, derived=tuple(derived))
