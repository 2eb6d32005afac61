"""Running the graphs: the runtime's `Controller`, for all lanes at once."""

import math
from typing import Any

from numpy import float32, int32, uint32, uint64
from numpy.typing import NDArray

from pmbgnp.common.jit import inlined
from pmbgnp.controllers.gnp_controller.runtime import derived
from pmbgnp.controllers.gnp_controller.runtime.goals import goal_offset
from pmbgnp.controllers.gnp_controller.runtime.graph import STEP_TIME
from pmbgnp.sim.paths import Paths, add_passage
from pmbgnp.sim.robot.lanes import lanes
from pmbgnp.sim.robot.physics import Pair, degrees_of
from pmbgnp.sim.robot.records import ADD, BEARING, COUNT, DISTANCE, LOWEST, MAX, MIN, SET


@inlined
def derive(state: Any, inputs: NDArray[Any], terms: NDArray[Any]) -> None:
    """Work out the derived rows of `inputs`. Those with a past begin anew in step 0."""
    for place in range(len(terms)):
        term = terms[place]
        target, source, weight, level = term.target, term.source, term.weight, term.level
        first = term.first_value
        if term.operation == SET:
            for lane in lanes(state):
                inputs[target, lane] = weight * inputs[source, lane]
        elif term.operation == MAX:
            for lane in lanes(state):
                inputs[target, lane] = max(inputs[target, lane], weight * inputs[source, lane])
        elif term.operation == MIN:
            for lane in lanes(state):
                inputs[target, lane] = min(inputs[target, lane], weight * inputs[source, lane])
        elif term.operation == ADD:
            for lane in lanes(state):
                inputs[target, lane] += weight * inputs[source, lane]
        elif term.operation == COUNT:
            for lane in lanes(state):
                restarts = weight * inputs[source, lane] >= level
                later = _before(state, lane, inputs[target, lane], first) + float32(1)
                inputs[target, lane] = float32(0) if restarts else later
        elif term.operation == LOWEST:
            for lane in lanes(state):
                before = _before(state, lane, inputs[target, lane], first)
                inputs[target, lane] = min(before, inputs[source, lane])
        elif term.operation == BEARING:
            for lane in lanes(state):
                ahead, left = _goal_offset(state, lane)
                inputs[target, lane] = degrees_of(ahead, left)
        elif term.operation == DISTANCE:
            for lane in lanes(state):
                inputs[target, lane] = believed_distance(state, lane)
        else:
            for lane in lanes(state):
                before = _before(state, lane, inputs[target, lane], first)
                inputs[target, lane] = _next_random(before)


@inlined
def _before(state: Any, lane: int, last: float32, first: float32) -> float32:
    return last if state.step[lane] > 0 else first


@inlined
def _goal_offset(state: Any, lane: int) -> Pair:
    dx = state.goal_x[lane] - state.believed_x[lane]
    dy = state.goal_y[lane] - state.believed_y[lane]
    return goal_offset(dx, dy, state.believed_cos[lane], state.believed_sin[lane])  # type: ignore[return-value]


@inlined
def believed_distance(state: Any, lane: int) -> Any:
    ahead, left = _goal_offset(state, lane)
    return float32(math.sqrt(ahead * ahead + left * left))


@inlined
def _next_random(before: float32) -> float32:
    product = uint32(int32(before * float32(derived.RANDOM_SCALE)) * derived.RANDOM_FACTOR)
    remainder = int32(product % uint32(derived.RANDOM_MODULUS))
    return float32(remainder) * float32(1 / derived.RANDOM_SCALE)


@inlined
def run_node(state: Any, lane: int, node: Any, inputs: NDArray[Any]) -> int:
    """Carry out one node, and give the branch that it takes."""
    branch = 1 if inputs[node.input] >= node.threshold else 0  # first, since the next node waits
    state.command[lane] = state.command[lane] & node.kept | node.speeds
    return branch


@inlined
def send_commands(state: Any) -> None:
    """Give the wheels the speeds that the nodes have set."""
    for lane in lanes(state):
        state.wheels[0, lane] = uint32(state.command[lane]).view(float32)
        state.wheels[1, lane] = uint32(state.command[lane] >> uint64(32)).view(float32)


@inlined
def decide(state: Any, nodes: NDArray[Any], visits: NDArray[Any], paths: Paths) -> None:
    """Run a step of each graph, one node a lane in turn so that lanes hide each other's latency.

    `visits` and `paths` are filled unless they are empty.
    """
    waiting = uint32(0)
    for lane in lanes(state):
        state.queue[waiting] = lane
        state.elapsed[lane] = 0
        waiting = uint32(waiting + uint32(state.step[lane] >= 0))
    while waiting:
        running, waiting = waiting, uint32(0)
        for place in range(running):
            lane = state.queue[place]
            at = state.node[lane]
            node = nodes[at]
            branch = run_node(state, lane, node, state.inputs[:, lane])
            elapsed = state.elapsed[lane] + node.time
            state.node[lane] = node.next[branch]
            state.elapsed[lane] = elapsed
            if len(visits):
                visits[2 * at + branch] += 1
            if len(paths.lengths):
                add_passage(paths, state.trial[lane], 2 * at + branch)
            state.queue[waiting] = lane
            waiting = uint32(waiting + uint32(elapsed < STEP_TIME))
    send_commands(state)
