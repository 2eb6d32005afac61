"""Running the graphs: the runtime's `Controller`, for all lanes at once."""

from typing import Any

from numpy import float32, uint32
from numpy.typing import NDArray
from pmbgnp.common.jit import inlined
from pmbgnp.controllers.gnp_controller.runtime.graph import STEP_TIME
from pmbgnp.sim.paths import Paths, add_passage
from pmbgnp.sim.robot.lanes import lanes
from pmbgnp.sim.robot.records import ADD, MAX, MIN, SET


@inlined
def derive(state: Any, inputs: NDArray[Any], terms: NDArray[Any]) -> None:
    """Work out the derived rows of `inputs`. A count stays at 0 until its trial's first step."""
    for place in range(len(terms)):
        term = terms[place]
        target, source, weight, level = term.target, term.source, term.weight, term.level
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
        else:
            for lane in lanes(state):
                anew = (weight * inputs[source, lane] >= level) | (state.step[lane] < 0)
                later = inputs[target, lane] + float32(1)
                inputs[target, lane] = float32(0) if anew else later


@inlined
def run_node(node: Any, inputs: NDArray[Any], wheels: NDArray[Any]) -> int:
    """Carry out one node, and give the branch that it takes."""
    branch = 1 if inputs[node.input] >= node.threshold else 0  # first, since the next node waits
    wheels[node.wheels[0]], wheels[node.wheels[1]] = node.speeds[0], node.speeds[1]
    return branch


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
            branch = run_node(node, state.inputs[:, lane], state.wheels[:, lane])
            elapsed = state.elapsed[lane] + node.time
            state.node[lane] = node.next[branch]
            state.elapsed[lane] = elapsed
            if len(visits):
                visits[2 * at + branch] += 1
            if len(paths.lengths):
                add_passage(paths, state.trial[lane], 2 * at + branch)
            state.queue[waiting] = lane
            waiting = uint32(waiting + uint32(elapsed < STEP_TIME))
