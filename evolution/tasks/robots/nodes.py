"""The nodes of a robot's graphs, and their form in the simulator and in a policy."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np

from pmbgnp.common.errors import InputError
from pmbgnp.common.jit import inlined, kernel
from pmbgnp.controllers.gnp_controller.runtime.derived import Derived
from pmbgnp.controllers.gnp_controller.runtime.graph import STEP_TIME
from pmbgnp.controllers.gnp_controller.runtime.policy import (
    WHEEL_SIGNALS,
    Node,
    Signal,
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
SPIN = 2.0 * MAX_SPEED


@inlined
def _speeds_of(turn: float) -> tuple[float, float]:
    return MAX_SPEED - max(turn, 0.0), MAX_SPEED + min(turn, 0.0)


class Vocabulary(NamedTuple):
    """What a task's judgments can test."""

    derived: Sequence[inputs.Formula]
    untested: Collection[str] = ()  # the names of inputs that are of no use as they stand
    key: Collection[str] = ()  # those that say most, if they are too many for a table
    longest_count: int = 120  # of steps, that a judgment can wait for
    ground: bool = False  # whether the ground sensors are read
    printed: bool = False  # whether nodes are those of Tables 3.1 and 3.2


class Test(NamedTuple):
    input: str
    at_least: float
    then: str
    otherwise: str


class Move(NamedTuple):
    turn: float  # the right wheel's speed less the left's
    then: str


Sketch = dict[str, Test | Move]  # a graph by the names of its nodes, of which the first starts


class RobotNodes:
    """The kinds of node in a search, which always include those of a `given` policy.

    The thesis's test one sensor or set one wheel. Rich ones also test derived inputs, and make
    whole `moves`.
    """

    def __init__(
        self, robot: Robot, vocabulary: Vocabulary, moves: bool, given: StoredPolicy | None
    ) -> None:
        self._robot, self._readings = robot, sensor_signals(robot, vocabulary.ground)
        own_nodes = given.nodes if given else ()
        if given and len(given.inputs) != len(self._readings):
            raise InputError(f"the policy must have {len(self._readings)} inputs, one a sensor")
        self.derived = _merged(given.derived if given else (), vocabulary.derived, self._readings)
        self._moves = moves and _is_quick(robot) and all(map(_is_move, own_nodes))
        every = [inputs.sensor_variable(sensor, robot) for sensor in robot.sensors]
        if vocabulary.printed and robot.band is None:
            every = [replace(each, levels=inputs.PRINTED_THRESHOLDS) for each in every]
        every += list(map(inputs.ground_variable, robot.ground)) * vocabulary.ground
        for each in self.derived:
            every.append(inputs.derived_variable(each, every, robot, vocabulary.longest_count))
        self._variables = {each.name: each for each in every}
        own_rows = {node.input for node in own_nodes if node.is_judgment}
        self.tested_rows = [
            row
            for row, each in enumerate(every)
            if each.name not in vocabulary.untested or row in own_rows
        ]
        tested = tuple(every[row] for row in self.tested_rows)
        self.signature = Signature(
            tested,
            (_MOVE,) if self._moves else _WHEELS,
            allows_instant_nodes=not vocabulary.printed,
            has_instant_actions=not self._moves,
            key_inputs=tuple(at for at, each in enumerate(tested) if each.name in vocabulary.key),
        )

    def wall_test(self, name: str, share: float, then: str, otherwise: str) -> Test:
        """Test for a wall within a share of a range sensor's useful distance."""
        levels = self._variables[name].levels
        level = float(f"{np.interp(share, inputs.FIRST_PLACES[::-1], levels[::-1]):.3g}")
        if inputs.like_sensors(self._robot)[0].nearer_is_higher:
            return Test(name, level, then, otherwise)
        return Test(name, level, otherwise, then)

    def sketched(self, sketch: Sketch) -> Graphs:
        labels, names = list(sketch), list(self._variables)

        def node(place: int, part: Test | Move) -> Node:
            if isinstance(part, Move):
                speeds = tuple(enumerate(_speeds_of(float(part.turn))))
                return Node(place, STEP_TIME, (labels.index(part.then),), sets=speeds)
            links = labels.index(part.otherwise), labels.index(part.then)
            return Node(place, 0, links, names.index(part.input), float(part.at_least))

        nodes = tuple(starmap(node, enumerate(sketch.values())))
        return self.graph_of(StoredPolicy("", (), self.derived, WHEEL_SIGNALS, nodes))

    def programs(self, graphs: Graphs) -> Programs:
        nodes = np.empty(graphs["function"].shape, NODE)
        fields = graphs["function"], graphs["value"], graphs["time"], graphs["links"]
        _fill(nodes, *fields, np.array(self.tested_rows), self._moves)
        return Programs(nodes, graphs["start"], self.derived)

    def completed(self, policy: StoredPolicy) -> StoredPolicy:
        """Turn a policy over the signature's variables into one over sensors and wheels."""

        def completed_node(node: Node) -> Node:
            if node.is_judgment:
                return node._replace(input=self.tested_rows[node.input])
            if self._moves:
                return node._replace(sets=tuple(enumerate(_speeds_of(node.sets[0][1]))))
            return node

        whole = replace(
            policy,
            inputs=self._readings,
            derived=self.derived,
            outputs=WHEEL_SIGNALS,
            nodes=tuple(map(completed_node, policy.nodes)),
            made_for=self._robot,
        )
        return whole.without_unused_derived()

    def graph_of(self, policy: StoredPolicy) -> Graphs:
        policy = replace(policy, inputs=self._readings)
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


def _merged(
    own: tuple[Derived, ...], usual: Sequence[inputs.Formula], readings: Sequence[Signal]
) -> tuple[Derived, ...]:
    """Give a policy's derived inputs, and after them those of the usual ones that it lacks."""
    merged = list(own)
    for formula in usual:
        names = [each.name for each in readings] + [each.name for each in merged]
        if formula.name not in names:
            merged.append(formula.placed(names))
    return tuple(merged)


@kernel
def _fill(
    nodes: Any, functions: Any, values: Any, times: Any, links: Any, rows: Any, moves: bool
) -> None:
    tested = len(rows)
    for at in np.ndindex(nodes.shape):
        node, function, value = nodes[at], functions[at], np.float64(values[at])
        no, yes = links[at[0], at[1], 0], links[at[0], at[1], 1]
        if function < tested:
            make_judgment(node, rows[function], value, times[at], no, yes)
        else:
            one_wheel = (value, KEEP) if function == tested else (KEEP, value)
            left, right = _speeds_of(value) if moves else one_wheel
            make_move(node, left, right, times[at], no)
