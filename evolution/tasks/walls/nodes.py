"""What the nodes of a robot's graph can test and do, and their form in the simulator."""

from typing import Any

import numpy as np
from pmbgnp.common.jit import kernel
from pmbgnp.controllers.gnp_controller.runtime.policy import WHEEL_SIGNALS, sensor_signals
from pmbgnp.controllers.gnp_controller.runtime.robot import (
    MAX_SPEED,
    Robot,
)
from pmbgnp.evolution.programs.graphs import Floats, Graphs, Ints, Signature, Variable
from pmbgnp.sim.robot.programs import KEEP, make_judgment, make_move
from pmbgnp.sim.robot.records import NODE
from pmbgnp.sim.robot.simulator import Programs

_SPEEDS = (10.0, -10.0, 5.0, -5.0, 0.0)  # Table 3.2
_THRESHOLDS = (60.0, 150.0, 300.0, 550.0, 850.0)
_PRINTED_THRESHOLDS = (1000.0,)  # Table 3.1; the reward has already stopped there
# Close at the ends, where a sensor's response is flat: about equal steps of distance.
_THRESHOLD_GRID = tuple(np.round(1023 / (1 + np.exp(np.linspace(3.9, -3.9, 61)))))
# Whole numbers, as a real robot takes them. Full speed comes many times, since Eq. 3.17 punishes
# the least difference between the wheels, and a nudge should seldom make one.
_SPEED_GRID = tuple(np.linspace(-14, 14, 61).round().clip(-MAX_SPEED, MAX_SPEED))


def signature_for(robot: Robot, printed: bool) -> Signature:
    thresholds = _PRINTED_THRESHOLDS if printed else _THRESHOLDS
    return Signature(
        tuple(
            Variable(name, low, high, thresholds, _THRESHOLD_GRID)
            for name, low, high, _ in sensor_signals(robot)
        ),
        tuple(
            Variable(name, low, high, _SPEEDS, _SPEED_GRID) for name, low, high, _ in WHEEL_SIGNALS
        ),
        allows_instant_nodes=not printed,
    )


def programs_of(graphs: Graphs, inputs: int) -> Programs:
    nodes = np.empty(graphs["function"].shape, NODE)
    _fill(nodes, graphs["function"], graphs["value"], graphs["time"], graphs["links"], inputs)
    return Programs(nodes, graphs["start"])


@kernel
def _fill(
    nodes: Any, functions: Ints, values: Floats, times: Ints, links: Ints, inputs: int
) -> None:
    for at in np.ndindex(nodes.shape):
        node, function, value = nodes[at], functions[at], np.float64(values[at])
        no, yes = links[at[0], at[1], 0], links[at[0], at[1], 1]
        if function < inputs:
            make_judgment(node, function, value, times[at], no, yes)
        else:
            left, right = (value, KEEP) if function == inputs else (KEEP, value)
            make_move(node, left, right, times[at], no)
