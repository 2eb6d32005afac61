"""Playing programs on Tileworld boards, over several threads."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pmbgnp.common.cores import available_cores
from pmbgnp.sim.paths import NO_PATHS, Paths
from pmbgnp.sim.tileworld.board import BOARD, MAX_AGENTS, Boards
from pmbgnp.sim.tileworld.kernel import OUTCOME, PlayRecords, TilePrograms, move, play
from pmbgnp.sim.tileworld.rules import SENSOR_COUNT

_PLAYS_A_CALL = 1500
_NO_FRAMES = np.zeros(0, BOARD)


class TileSimulator:
    def __init__(self, steps: int, push_reward: float, threads: int | None = None) -> None:
        self._steps, self._push_reward = steps, push_reward
        self._threads = threads or available_cores()
        self._pool = ThreadPoolExecutor(self._threads)

    def run(self, programs: TilePrograms, boards: Boards, counting: bool = True) -> PlayRecords:
        return self._run(programs, boards, counting)

    def paths(self, programs: TilePrograms, boards: Boards) -> PlayRecords:
        episodes = len(programs.starts) * int(boards["agents"].sum())
        return self._run(programs, boards, paths=Paths.blank(episodes, self._steps))

    def frames(self, program: TilePrograms, board: Boards) -> Boards:
        """Give one program's play on one board: the start, and the board after each step."""
        records = self._run(program, board.reshape(1), frames=np.zeros(self._steps + 1, BOARD))
        return records.frames[: records.outcomes["steps"].item() + 1]

    def episodes(self, boards: Boards) -> "TileEpisodes":
        return TileEpisodes(boards, self._steps, self._push_reward)

    def _run(
        self,
        programs: TilePrograms,
        boards: Boards,
        counting: bool = False,
        paths: Paths = NO_PATHS,
        frames: Boards = _NO_FRAMES,
    ) -> PlayRecords:
        count, *shape = programs.links.shape
        outcomes = np.zeros((count, len(boards)), OUTCOME)
        records = PlayRecords(
            outcomes, np.zeros((count * counting, *shape), np.int64), paths, frames
        )
        calls = min(count, max(self._threads, outcomes.size // _PLAYS_A_CALL))

        def call(span: tuple[int, int]) -> None:
            play(
                programs, *span, boards, self._steps, self._push_reward, records, np.zeros(1, BOARD)
            )

        spread = self._pool.map if min(calls, self._threads) > 1 else map
        list(spread(call, pairwise(count * part // calls for part in range(calls + 1))))
        return records


class TileEpisodes:
    """Boards played a move at a time, as `sim.paths.Episodes`. The output is an action's number."""

    def __init__(self, boards: Boards, steps: int, push_reward: float) -> None:
        self.agents = int(boards["agents"].max())
        self.inputs = np.zeros((len(boards), SENSOR_COUNT), np.float32)
        self.rewards = np.zeros(len(boards), np.float32)
        self.running = np.ones(len(boards), np.bool_)
        self.steps = 0
        self._boards, self._push_reward = boards.copy(), push_reward
        self._moves, self._last_move = 0, steps * self.agents
        self._move(MAX_AGENTS, np.zeros((len(boards), 1), np.float32))  # only senses

    def step(self, outputs: NDArray[np.float32]) -> None:
        agent = self._moves % self.agents
        self._moves += 1
        self.steps += self._move(agent, outputs) * (agent == 0)
        if self._moves == self._last_move:
            self.running[:] = False

    def _move(self, agent: int, outputs: NDArray[Any]) -> int:
        turn = (self._boards, agent, self._moves % self.agents, self._push_reward)
        return move(*turn, outputs, self.inputs, self.rewards, self.running)


def scores(outcomes: NDArray[Any]) -> NDArray[np.float64]:
    """Score each play by Eq. 5.11."""
    terms = 100.0 * outcomes["dropped"] + 3 * outcomes["spare_steps"] + 20 * outcomes["closer"]
    return np.asarray(terms)
