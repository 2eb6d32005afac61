"""A task of your own: park a cart at 0 on a windy track. Run: pmbgnp evolve parking:task"""

import numba
import numpy as np

import pmbgnp


def start(rng):
    return np.array([rng.uniform(-1, 1), 0.0])  # position and speed


@numba.njit  # optional, on both or neither
def sense(state):
    return state[0], state[1]


@numba.njit
def act(state, outputs, rng):
    state[1] += 0.1 * outputs[0] + rng.normal(0, 0.01)
    state[0] += 0.1 * state[1]
    return 1 - min(abs(state[0]), 1), abs(state[0]) > 2  # the reward, and whether it is over


task = pmbgnp.Task(
    "parking",
    inputs=[pmbgnp.Number("position", -1, 1), pmbgnp.Number("speed", -1, 1)],
    outputs=[pmbgnp.Number("push", -1, 1)],
    start=start,
    sense=sense,
    act=act,
    steps=100,
)
