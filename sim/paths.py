"""What learners see of a simulation: the paths of graphs, or trials to drive step by step."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from pmbgnp.common.jit import inlined

# `branch` is a place in the flattened (programs, nodes, branches) array. A step's reward stands
# at the step's last node.
PASSAGE = np.dtype([("branch", "u4"), ("reward", "f4")])
PASSAGES_A_STEP = 12  # a path that averages more is cut short


class Paths(NamedTuple):
    """The nodes passed, in order. Each program has the same number of rows, one an episode."""

    passages: NDArray[Any]  # PASSAGE records, (episodes, capacity)
    lengths: NDArray[np.int32]  # of each row, which may exceed the capacity

    @classmethod
    def blank(cls, episodes: int, steps: int) -> "Paths":
        capacity = steps * PASSAGES_A_STEP
        return cls(np.empty((episodes, capacity), PASSAGE), np.zeros(episodes, np.int32))


NO_PATHS = Paths.blank(0, 0)


@inlined
def add_passage(paths: Paths, episode: int, branch: int) -> None:
    length = paths.lengths[episode]
    if length < paths.passages.shape[1]:
        passage = paths.passages[episode, length]
        passage.branch, passage.reward = branch, 0
    paths.lengths[episode] = length + 1


@inlined
def add_reward(paths: Paths, episode: int, reward: float) -> None:
    length = paths.lengths[episode]
    if 0 < length <= paths.passages.shape[1]:
        paths.passages[episode, length - 1].reward = reward


class Episodes(Protocol):
    """Trials that advance together, one a row, with outputs that the caller chooses."""

    agents: int  # that take turns: each call of `step` moves the next one
    inputs: NDArray[np.float32]  # what the agent to move senses, (rows, inputs)
    rewards: NDArray[np.float32]  # of the last move
    running: NDArray[np.bool_]
    steps: int  # simulated so far

    def step(self, outputs: NDArray[np.float32]) -> None:
        """Make one move in every row that is running."""
