"""The nodes of a robot's graphs, and their form in the simulator and in a policy."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from pmbgnp.common.jit import inlined, kernel
from pmbgnp.controllers.gnp_controller.runtime.derived import Derived
from pmbgnp.controllers.gnp_controller.runtime.graph import STEP_TIME
from pmbgnp.controllers.gnp_controller.runtime.policy import (
    WHEEL_SIGNALS,
    Node,
    StoredPolicy,
    sensor_signals,
)
from pmbgnp.controllers.gnp_controller.runtime.robot import MAX_SPEED, Robot
from pmbgnp.evolution.programs import conversion
from pmbgnp.evolution.programs.graphs import Graphs, Signature, Variable
from pmbgnp.evolution.tasks.robots import inputs
from pmbgnp.sim.robot.programs import KEEP, make_judgment, make_move
from pmbgnp.sim.robot.records import NODE
from pmbgnp.sim.robot.simulator import Programs

_SPEEDS = (10.0, -10.0, 5.0, -5.0, 0.0)  # Table 3.2
# Whole numbers, as a real robot takes them. Full speed comes many times, since Eq. 3.17 punishes
# the least difference between the wheels, and a nudge should seldom make one.
_SPEED_GRID = tuple(np.linspace(-14, 14, 61).round().clip(-MAX_SPEED, MAX_SPEED))
_WHEELS = tuple(
    Variable(name, low, high, _SPEEDS, _SPEED_GRID) for name, low, high, _ in WHEEL_SIGNALS
)

# A move has its faster wheel at full speed. Its value is the right wheel's speed less the left's,
# so 0 is forward and 20 a spin to the left. Both come many times on the grid.
_LEFT_TURNS = (*[0.0] * 4, *map(float, range(1, 2 * MAX_SPEED)), *[2.0 * MAX_SPEED] * 5)
_TURN_GRID = tuple(sorted([*_LEFT_TURNS, *(0 - turn for turn in _LEFT_TURNS)]))
_MOVE = Variable("turn", -20, 20, (0.0, 20.0, -20.0, 0.0, 7.0, -7.0), _TURN_GRID)
_SCAN_STEPS = 16.0  # half a turn for a Khepera


@inlined
def _speeds_of(turn: float) -> tuple[float, float]:
    return MAX_SPEED - max(turn, 0.0), MAX_SPEED + min(turn, 0.0)


class RobotNodes:
    """The kinds of node in a search, which always include those of a `given` policy.

    The thesis's test one sensor or set one wheel. Rich ones also test `derived` inputs, and make
    whole `moves`.
    """

    def __init__(
        self, robot: Robot, printed: bool, derived: bool, moves: bool, given: StoredPolicy | None
    ) -> None:
        self._robot = robot
        self._derived = _merged(given.derived if given else (), robot, derived)
        own_nodes = given.nodes if given else ()
        self._moves = moves and _is_quick(robot) and all(map(_is_move, own_nodes))
        tested = [inputs.sensor_variable(sensor, robot) for sensor in robot.sensors]
        if printed and robot.band is None:
            tested = [replace(each, levels=inputs.PRINTED_THRESHOLDS) for each in tested]
        for each in self._derived:
            tested.append(inputs.derived_variable(each, tested))
        self.signature = Signature(
            tuple(tested),
            (_MOVE,) if self._moves else _WHEELS,
            allows_instant_nodes=not printed,
            has_instant_actions=not self._moves,
        )

    def first_graph(self, side: str) -> Graphs:
        """Give the graph that a search with rich nodes grows from. It finds a wall, and no more.

        It spins to look for one, and then drives on. From the first glimpse it turns away from what
        is ahead. Searches from nothing often ignore a glimpse, and so hit the ends of thin walls.
        """
        ahead, _, unseen = range(len(self._robot.sensors), len(self.signature.inputs))
        near, spin = self.signature.inputs[ahead].levels[2], -20.0 if side == "left" else 20.0
        clear_first = self._derived[0].kind == "max"

        def move(place: int, turn: float, then: int) -> Node:
            return Node(place, STEP_TIME, (then,), sets=tuple(enumerate(_speeds_of(turn))))

        nodes = (
            Node(0, 0, (4, 1), unseen, 1.0),
            Node(1, 0, (2, 3), unseen, _SCAN_STEPS),
            move(2, -spin, 0),
            move(3, 0.0, 0),
            Node(4, 0, (5, 6) if clear_first else (6, 5), ahead, near),
            move(5, 0.0, 4),
            move(6, spin, 4),
        )
        return self.graph_of(StoredPolicy("", (), self._derived, WHEEL_SIGNALS, nodes))

    def programs(self, graphs: Graphs) -> Programs:
        nodes = np.empty(graphs["function"].shape, NODE)
        fields = graphs["function"], graphs["value"], graphs["time"], graphs["links"]
        _fill(nodes, *fields, len(self.signature.inputs), self._moves)
        return Programs(nodes, graphs["start"], self._derived)

    def completed(self, policy: StoredPolicy) -> StoredPolicy:
        """Turn a policy over the signature's variables into one over sensors and wheels."""
        nodes = tuple(
            node._replace(sets=tuple(enumerate(_speeds_of(node.sets[0][1]))))
            if self._moves and node.sets
            else node
            for node in policy.nodes
        )
        whole = replace(
            policy,
            inputs=sensor_signals(self._robot),
            derived=self._derived,
            outputs=WHEEL_SIGNALS,
            nodes=nodes,
            made_for=self._robot,
        )
        return whole.without_unused_derived()

    def graph_of(self, policy: StoredPolicy) -> Graphs:
        policy = replace(policy, inputs=sensor_signals(self._robot))
        if self._moves:
            nodes = tuple(
                node._replace(sets=((0, dict(node.sets)[1] - dict(node.sets)[0]),))
                if node.sets
                else node
                for node in policy.nodes
            )
            policy = replace(policy, nodes=nodes, outputs=(_MOVE.signal,))
        return conversion.graph_of(policy, self.signature)


def _is_quick(robot: Robot) -> bool:
    """Say whether its wheels reach full speed within a few steps. Others need slower moves too."""
    return (robot.acceleration or math.inf) * 4 * robot.step_length >= MAX_SPEED


def _is_move(node: Node) -> bool:
    return node.is_judgment or (len(node.sets) == 2 and max(dict(node.sets).values()) == MAX_SPEED)


def _merged(own: tuple[Derived, ...], robot: Robot, rich: bool) -> tuple[Derived, ...]:
    """Give a policy's derived inputs, and after them those of the usual ones that it lacks."""
    usual, merged = inputs.usual_derived(robot) if rich else (), list(own)
    usual_names = [*robot.sensor_names, *(each.name for each in usual)]
    for derived in usual:
        names = [*robot.sensor_names, *(each.name for each in merged)]
        if derived.name not in names:
            sources = tuple(names.index(usual_names[source]) for source in derived.sources)
            merged.append(derived._replace(sources=sources))
    return tuple(merged)


@kernel
def _fill(
    nodes: Any, functions: Any, values: Any, times: Any, links: Any, tested: int, moves: bool
) -> None:
    for at in np.ndindex(nodes.shape):
        node, function, value = nodes[at], functions[at], np.float64(values[at])
        no, yes = links[at[0], at[1], 0], links[at[0], at[1], 1]
        if function < tested:
            make_judgment(node, function, value, times[at], no, yes)
        else:
            one_wheel = (value, KEEP) if function == tested else (KEEP, value)
            left, right = _speeds_of(value) if moves else one_wheel
            make_move(node, left, right, times[at], no)
