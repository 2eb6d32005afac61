"""Tabular Sarsa over many episodes at once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pmbgnp.common.jit import inlined, kernel
from pmbgnp.evolution.programs.graphs import Floats, Ints, Mask

NO_STATE = -1
Singles = NDArray[np.float32]


class QTable(NamedTuple):
    q: Floats  # (states, actions)
    greedy: Ints  # each state's best action
    # A state's number is the sum of the `steps` of those `cuts` that their `inputs` reach.
    inputs: Ints
    cuts: Singles
    steps: Ints
    actions: Singles  # (actions, outputs)


@kernel
def learn_and_choose(
    table: QTable, inputs: Singles, running: Mask, last: Ints, rewards: Singles, uniforms: Floats,
    rates: tuple[float, float, float], outputs: Singles,
) -> None:  # fmt: skip
    """For each row, choose an action, and learn from `last` (state, action) and its reward."""
    rate, discount, exploration = rates
    q, action_count = table.q, table.q.shape[1]
    for row in range(len(inputs)):
        state, action, onward = NO_STATE, 0, 0.0
        if running[row]:
            state = 0
            for cut in range(len(table.cuts)):
                state += table.steps[cut] * (inputs[row, table.inputs[cut]] >= table.cuts[cut])
            explores = uniforms[row] < exploration
            action = table.greedy[state]
            if explores:
                action = min(int(uniforms[row] / exploration * action_count), action_count - 1)
            onward = q[state, action]
            for output in range(outputs.shape[1]):
                outputs[row, output] = table.actions[action, output]
        if last[row, 0] != NO_STATE:
            _update(table, last[row, 0], last[row, 1], rewards[row] + discount * onward, rate)
        last[row, 0], last[row, 1] = state, action


@inlined
def _update(table: QTable, state: int, action: int, target: float, rate: float) -> None:
    values, best = table.q[state], table.greedy[state]
    highest = values[best]
    values[action] += rate * (target - values[action])  # Eq. 4.2
    if values[action] >= highest:
        table.greedy[state] = action
    elif action == best:
        highest = values[action]
        for other in range(len(values)):
            best = other if values[other] > highest else best
            highest = max(highest, values[other])
        table.greedy[state] = best
