"""How a robot's fitness falls as things go wrong."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs

from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.controllers.gnp_controller.runtime.sensors import INFRA_RED
from pmbgnp.evolution.tasks.robots.trials import RobotTrials
from pmbgnp.sim.robot.drivers import Driver


class Impairment(NamedTuple):
    """Something that can go wrong, and the levels at which it is tried."""

    unit: str
    levels: tuple[float, ...]  # if empty, the place of each sensor
    apply: Callable[[RobotTrials, float], RobotTrials]

    def levels_for(self, robot: Robot) -> list[float]:
        return list(self.levels or range(len(robot.sensors)))


def _with_robot(trials: RobotTrials, **changes: object) -> RobotTrials:
    robot = replace(trials.robot, **changes)  # type: ignore[arg-type]
    return replace(trials, robot=robot)


def _with_ranges(trials: RobotTrials, share: float) -> RobotTrials:
    """Shorten the infra-red sensors' range, as a darker wall does."""
    sensors = tuple(
        replace(sensor, curve=tuple((share * far, level) for far, level in sensor.curve))
        if sensor.kind == INFRA_RED
        else sensor
        for sensor in trials.robot.sensors
    )
    return _with_robot(trials, sensors=sensors)


def _without_sensor(trials: RobotTrials, index: float) -> RobotTrials:
    """Make one sensor see nothing, wherever it is."""
    sensors = tuple(
        replace(sensor, curve=tuple((far, sensor.nothing) for far, _ in sensor.curve))
        if at == index
        else sensor
        for at, sensor in enumerate(trials.robot.sensors)
    )
    return _with_robot(trials, sensors=sensors)


def _with_condition(name: str) -> Callable[[RobotTrials, float], RobotTrials]:
    return lambda trials, level: replace(
        trials, conditions=structs.replace(trials.conditions, **{name: level})
    )


def _with_delay(trials: RobotTrials, share: float) -> RobotTrials:
    return _with_robot(trials, command_delay=share * trials.robot.step_length)


FAULTS = {
    "darker walls": Impairment(
        "share of the sensors' range", (1, 0.85, 0.7, 0.55, 0.4), _with_ranges
    ),
    "a dead sensor": Impairment("", (), _without_sensor),
    "spikes": Impairment(
        "share of readings", (0, 0.002, 0.005, 0.01, 0.02), _with_condition("spike_share")
    ),
    "wheel slip": Impairment(
        "± share of a step's travel", (0.05, 0.1, 0.2, 0.3, 0.4), _with_condition("slip_spread")
    ),
    "delay": Impairment("steps", (0, 0.25, 0.5, 0.75, 1), _with_delay),
}


def fitness_under_faults(
    trials: RobotTrials, programs: Driver, count: int, seed: int
) -> dict[str, dict[str, Any]]:
    """Play `count` trials a maze at each level, all on the same seeds."""
    return {
        name: {
            "levels": fault.levels_for(trials.robot),
            **({} if fault.levels else {"sensors": trials.robot.sensor_names}),
            "fitness": [
                fault.apply(trials, level)
                .estimate(programs, count, np.random.default_rng(seed))[0]
                .fitness
                for level in fault.levels_for(trials.robot)
            ],
        }
        for name, fault in FAULTS.items()
    }
