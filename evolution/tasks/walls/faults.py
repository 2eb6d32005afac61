"""How a wall follower's fitness falls as things go wrong."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec import structs
from pmbgnp.controllers.gnp_controller.runtime.robot import SENSOR_NAMES
from pmbgnp.evolution.tasks.walls.trials import WallTrials
from pmbgnp.sim.robot.simulator import Programs


class Fault(NamedTuple):
    unit: str
    levels: tuple[float, ...]
    apply: Callable[[WallTrials, float], WallTrials]


def _with_robot(trials: WallTrials, **changes: object) -> WallTrials:
    robot = replace(trials.robot, **changes)  # type: ignore[arg-type]
    return replace(trials, robot=robot)


def _with_ranges(trials: WallTrials, share: float) -> WallTrials:
    """Less light comes back from a darker wall, so each reading needs it nearer."""
    sensors = tuple(
        replace(sensor, curve=tuple((share * far, level) for far, level in sensor.curve))
        for sensor in trials.robot.sensors
    )
    return _with_robot(trials, sensors=sensors)


def _without_sensor(trials: WallTrials, index: float) -> WallTrials:
    sensors = tuple(
        replace(sensor, curve=tuple((far, level * (at != index)) for far, level in sensor.curve))
        for at, sensor in enumerate(trials.robot.sensors)
    )
    return _with_robot(trials, sensors=sensors)


def _with_condition(name: str) -> Callable[[WallTrials, float], WallTrials]:
    return lambda trials, level: replace(
        trials, conditions=structs.replace(trials.conditions, **{name: level})
    )


def _with_delay(trials: WallTrials, share: float) -> WallTrials:
    return _with_robot(trials, command_delay=share * trials.robot.step_length)


FAULTS = {
    "darker walls": Fault("share of the sensors' range", (1, 0.85, 0.7, 0.55, 0.4), _with_ranges),
    "a dead sensor": Fault("", tuple(range(len(SENSOR_NAMES))), _without_sensor),
    "spikes": Fault(
        "share of readings at 1023", (0, 0.002, 0.005, 0.01, 0.02), _with_condition("spike_share")
    ),
    "wheel slip": Fault(
        "± share of a step's travel", (0.05, 0.1, 0.2, 0.3, 0.4), _with_condition("slip_spread")
    ),
    "delay": Fault("steps", (0, 0.25, 0.5, 0.75, 1), _with_delay),
}


def fitness_under_faults(
    trials: WallTrials, programs: Programs, count: int, seed: int
) -> dict[str, dict[str, list[float]]]:
    """Play `count` trials a maze at each level, all on the same seeds."""
    return {
        name: {
            "levels": list(fault.levels),
            "fitness": [
                fault.apply(trials, level)
                .estimate(programs, count, np.random.default_rng(seed))[0]
                .fitness
                for level in fault.levels
            ],
        }
        for name, fault in FAULTS.items()
    }
