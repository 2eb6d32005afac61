"""The loops that play Tileworld: under decision graphs, or a move at a time."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pmbgnp.common.jit import inlined, kernel
from pmbgnp.controllers.gnp_controller.runtime.graph import STEP_TIME
from pmbgnp.sim.paths import Paths, add_passage, add_reward
from pmbgnp.sim.tileworld.board import MAX_AGENTS, Boards
from pmbgnp.sim.tileworld.rules import SENSOR_COUNT, act, copy_board, remaining_distance, sense

# The three terms of Eq. 5.11, and the steps really simulated.
OUTCOME = np.dtype([(name, "i4") for name in ("dropped", "spare_steps", "closer", "steps")])


class TilePrograms(NamedTuple):
    """Decision graphs as the arrays that `play` reads."""

    codes: NDArray[np.int16]  # (programs, nodes): a sensor, or SENSOR_COUNT plus an action
    times: NDArray[np.int16]
    links: NDArray[np.int16]  # (programs, nodes, 5)
    starts: NDArray[np.int16]


class PlayRecords(NamedTuple):
    """What a play fills in. All but the outcomes may be empty."""

    outcomes: NDArray[Any]  # (programs, boards)
    visits: NDArray[np.int64]  # like the links
    paths: Paths  # an episode for each program, board and agent
    frames: Boards  # the board before each step and at the end, for a single play


@kernel
def play(
    programs: TilePrograms,
    first: int,
    last: int,
    boards: Boards,
    steps: int,
    push_reward: float,
    records: PlayRecords,
    scratch: Boards,
) -> None:
    """Play each of the programs from `first` up to `last` on every board."""
    board = scratch[0]
    nodes, marks = np.zeros(MAX_AGENTS, np.uint32), np.zeros(MAX_AGENTS + 1, np.int64)
    for program in range(max(first, 0), last):  # known to be positive, it indexes faster
        episode = program * (len(records.paths.lengths) // len(programs.starts))
        for index in range(len(boards)):
            copy_board(boards[index], board)
            nodes[:], marks[-1] = programs.starts[program], -1
            outcome = records.outcomes[program, index]
            used, outcome.steps = _play_board(
                programs, program, board, nodes, marks, steps, push_reward, records, episode
            )
            outcome.dropped, outcome.spare_steps = boards[index].tiles - board.tiles, steps - used
            outcome.closer = remaining_distance(boards[index]) - remaining_distance(board)
            episode += board.agents


@inlined
def _play_board(
    programs: TilePrograms, program: int, board: Any, nodes: Any, marks: Any, steps: int,
    push_reward: float, records: PlayRecords, episode: int,
) -> tuple[int, int]:  # fmt: skip
    """Play one board, and give the steps used and the steps simulated.

    Most plays end in a loop. Once one is found (Brent's method), one lap stands for all that fit.
    """
    seeking_loop = len(records.paths.lengths) + len(records.frames) == 0
    used = simulated = marked = lap_end = 0
    laps, mark_interval = 1, 2
    while used < steps and board.tiles:
        if len(records.frames):
            copy_board(board, records.frames[used])
        for agent in range(board.agents):
            reward = _take_turn(
                programs, program, board, agent, nodes, laps, push_reward, records, episode
            )
            if len(records.paths.lengths):
                add_reward(records.paths, episode + agent, reward)
            if not board.tiles:
                break
        used, simulated = used + laps, simulated + 1
        if simulated == lap_end:
            laps = 1
        elif seeking_loop and _is_marked_state(board, nodes, marks, False):
            lap = simulated - marked
            laps, lap_end, seeking_loop = max((steps - used) // lap, 1), simulated + lap, False
        elif seeking_loop and simulated - marked >= mark_interval:
            _is_marked_state(board, nodes, marks, True)
            marked, mark_interval = simulated, min(2 * mark_interval, 12)
    if len(records.frames):
        copy_board(board, records.frames[used])
    return used, simulated


@inlined
def _is_marked_state(board: Any, nodes: Any, marks: Any, mark: bool) -> bool:
    """Tell whether the state is the marked one. With `mark`, it becomes so."""
    same = marks[MAX_AGENTS] == board.pushes
    for agent in range(board.agents):
        state = np.int64(nodes[agent] << 16 | board.agent_cell[agent] << 2 | board.heading[agent])
        same &= marks[agent] == state
        if mark:
            marks[agent], marks[MAX_AGENTS] = state, board.pushes
    return bool(same)


@inlined
def _take_turn(
    programs: TilePrograms, program: int, board: Any, agent: int, nodes: Any, laps: int,
    push_reward: float, records: PlayRecords, episode: int,
) -> float:  # fmt: skip
    """Play one agent's step, which ends at its first action or when the time is spent."""
    _, size, width = programs.links.shape
    elapsed = 0
    while elapsed < STEP_TIME:
        node = nodes[agent]
        code = programs.codes[program, node]
        branch = (sense(board, agent, code) if code < SENSOR_COUNT else 0) & 7
        nodes[agent] = programs.links[program, node, branch]
        elapsed += programs.times[program, node]
        if len(records.visits):
            records.visits[program, node, branch] += laps
        if len(records.paths.lengths):
            add_passage(records.paths, episode + agent, (program * size + node) * width + branch)
        if code >= SENSOR_COUNT:
            return act(board, agent, code - SENSOR_COUNT, push_reward)
    return 0.0


@kernel
def move(
    boards: Boards,
    agent: int,
    next_agent: int,
    push_reward: float,
    actions: NDArray[np.float32],
    inputs: NDArray[np.float32],
    rewards: NDArray[np.float32],
    running: NDArray[np.bool_],
) -> int:
    """Move one agent on each running board that has it, and let the next sense."""
    moved = 0
    for row in range(len(boards)):
        board, rewards[row] = boards[row], 0
        moved += running[row]
        if running[row] and agent < board.agents:
            rewards[row] = act(board, agent, int(actions[row, 0]), push_reward)
            running[row] = board.tiles > 0
        if running[row] and next_agent < board.agents:
            for sensor in range(SENSOR_COUNT):
                inputs[row, sensor] = sense(board, next_agent, sensor)
    return moved
