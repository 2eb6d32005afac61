"""The front door of the Khepera simulator."""

import math
import operator
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pmbgnp.common.cores import available_cores
from pmbgnp.common.documents import choice
from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.graph import STEP_TIME
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.sim.mazes.maze import Maze
from pmbgnp.sim.paths import NO_PATHS, Paths
from pmbgnp.sim.robot.conditions import Conditions
from pmbgnp.sim.robot.gpu import Gpu
from pmbgnp.sim.robot.grid import World, build_world
from pmbgnp.sim.robot.kernel import Batch, run_trials
from pmbgnp.sim.robot.lockstep import KheperaEpisodes
from pmbgnp.sim.robot.records import FRAME, LANES, NO_WHEEL, NODE, OUTCOME, SETUP, STATE

DEVICES = ("cpu", "cuda")
_STEPS_PER_CALL = 4_000_000  # keeps each call short, for Ctrl-C and for balance between threads
_NO_RAMP = 1e30  # so quick that the mean speed of a step rounds to the command
_NO_FRAMES = np.empty((0, 0), FRAME)


class Programs(NamedTuple):
    """Graphs of one size."""

    nodes: NDArray[Any]  # NODE records, (programs, nodes)
    starts: NDArray[np.integer[Any]]  # (programs,)

    @classmethod
    def of(cls, policy: StoredPolicy) -> "Programs":
        if policy.derived:
            raise InputError("the simulator has no derived inputs")
        records = [
            (node.next, node.time, node.input, node.threshold, NO_WHEEL, 0)
            if node.is_judgment
            else (node.next * 2, node.time, 0, np.inf, *node.sets[0])
            for node in policy.with_single_outputs().nodes
        ]
        return cls(np.array([records], NODE), np.array([policy.start]))


class Results(NamedTuple):
    outcomes: NDArray[Any]  # OUTCOME records, (programs, seeds)
    visits: NDArray[np.int64]  # branches taken over all seeds, (programs, nodes, 2)


class Simulator:
    """Runs trials. A trial depends on its program and seed alone, and seed s is in maze s % mazes.

    With `patience`, a trial ends after that many steps in a row without reward. If the conditions
    have `search_steps`, it gets that many more before its first reward. On the device "cuda", `run`
    uses the GPU and the other methods still use the CPU. `own_reward` is from `compile_reward`, and
    takes the place of Eq. 3.17.
    """

    def __init__(
        self,
        robot: Robot,
        mazes: Sequence[Maze],
        conditions: Conditions,
        patience: int | None = None,
        threads: int | None = None,
        device: str = "cpu",
        own_reward: Any = None,
    ) -> None:
        self._steps = conditions.steps
        self._threads = threads or available_cores()
        self._pool = ThreadPoolExecutor(self._threads)
        self._world, self._setup = prepare(robot, mazes, conditions, patience or conditions.steps)
        on_gpu = choice(device, "device", DEVICES) == "cuda"
        if on_gpu and own_reward:
            raise InputError("a reward of your own runs only on the CPU")
        self._own_reward = own_reward
        self._gpu = Gpu(self._world, self._setup) if on_gpu else None

    def run(self, programs: Programs, seeds: NDArray[np.uint64], counting: bool = True) -> Results:
        """Run every program on every seed. Without `counting`, the visits are empty."""
        if self._gpu:
            return Results(*self._gpu.run(*programs, seeds, counting))
        return self._run(programs, seeds, counting)

    def paths(self, programs: Programs, seeds: NDArray[np.uint64]) -> tuple[Paths, int]:
        """The paths of the same trials, and the steps simulated."""
        paths = Paths.blank(len(programs.starts) * len(seeds), self._steps)
        return paths, int(self._run(programs, seeds, paths=paths).outcomes["steps"].sum())

    def episodes(self, seeds: NDArray[np.uint64], contact_cost: float = 0.0) -> KheperaEpisodes:
        return KheperaEpisodes(self._world, self._setup, seeds, contact_cost, self._own_reward)

    def trace(self, programs: Programs, seeds: NDArray[np.uint64]) -> NDArray[Any]:
        """FRAME records of the same trials, (programs, seeds, steps + 1)."""
        frames = np.zeros((len(programs.starts), len(seeds), self._steps + 1), FRAME)
        self._run(programs, seeds, frames=frames.reshape(-1, self._steps + 1))
        origins = self._world.origins[seeds % len(self._world.origins)]
        frames["x"] += origins[:, :1]
        frames["y"] += origins[:, 1:]
        return frames

    def starts(self, seeds: NDArray[np.uint64]) -> NDArray[Any]:
        """The FRAME in which each seed's trial begins."""
        idle = np.array([[((0, 0), STEP_TIME, 0, np.inf, NO_WHEEL, 0)]], NODE)
        return self.trace(Programs(idle, np.zeros(1, int)), seeds)[0, :, 0]

    def _run(
        self,
        programs: Programs,
        seeds: NDArray[np.uint64],
        counting: bool = False,
        frames: NDArray[Any] = _NO_FRAMES,
        paths: Paths = NO_PATHS,
    ) -> Results:
        count, size = programs.nodes.shape
        offsets = np.arange(count, dtype=np.uint32) * size
        # As bytes, and a branch at a time: NumPy is slow over records and over a short last axis.
        nodes = np.ascontiguousarray(programs.nodes).view(np.uint8).copy().view(NODE)
        for branch in range(2):
            nodes["next"][..., branch] += offsets[:, None]
        trials = count * len(seeds)
        entries = (programs.starts + offsets).astype(np.uint32)
        outcomes = np.zeros(trials, OUTCOME)
        batch = Batch(nodes.ravel(), entries, seeds.copy(), outcomes, frames, paths)
        counted = count * size if counting else 0
        rounds = math.ceil(trials * self._steps / _STEPS_PER_CALL / self._threads)
        calls = max(1, min(rounds * self._threads, math.ceil(trials / LANES)))

        def call(first: int) -> NDArray[np.int64]:
            visits = np.zeros(2 * counted, np.int64)
            run_trials(
                self._world,
                self._setup,
                batch,
                first,
                calls,
                blank_state(),
                visits,
                self._own_reward,
            )
            return visits

        spread = self._pool.map if min(calls, self._threads) > 1 else map
        visits = reduce(operator.iadd, spread(call, range(calls)))
        return Results(outcomes.reshape(count, -1), visits.reshape(-1, size, 2))


def prepare(
    robot: Robot, mazes: Sequence[Maze], conditions: Conditions, patience: int
) -> tuple[World, NDArray[Any]]:
    """The world and the SETUP record that a kernel takes."""
    largest_scale = 1 + conditions.scale_spread + conditions.extra_scale_spread
    sight = max(
        math.hypot(sensor.x, sensor.y) + sensor.curve[-1][0] * largest_scale
        for sensor in robot.sensors
    )
    return build_world(mazes, robot.radius, sight, conditions), _setup(robot, conditions, patience)


def blank_state() -> NDArray[Any]:
    """Aligned to a cache line, so that no SIMD load straddles two."""
    memory = np.zeros(STATE.itemsize + 64, np.uint8)
    return memory[-memory.ctypes.data % 64 :][: STATE.itemsize].view(STATE)


def _setup(robot: Robot, conditions: Conditions, patience: int) -> NDArray[Any]:
    setups = np.zeros(1, SETUP)
    setup = setups[0]
    for name in set(conditions.__struct_fields__) & set(SETUP.names or ()):
        setup[name] = getattr(conditions, name)
    setup["patience"] = patience
    setup["sensor_noise"] *= robot.noise_scale
    setup["radius"], setup["track"] = robot.radius, robot.track
    setup["unit_travel"] = robot.speed_unit * robot.step_length
    setup["acceleration"] = (robot.acceleration or _NO_RAMP) * robot.step_length
    setup["delay"] = robot.command_delay / robot.step_length
    setup["pieces"] = 1 + max(len(sensor.curve) for sensor in robot.sensors)
    for index, sensor in enumerate(robot.sensors):
        setup["sensor_x"][index], setup["sensor_y"][index] = sensor.x, sensor.y
        setup["sensor_heading"][index] = sensor.heading
        distances, readings = np.array(sensor.curve).T
        # Piece n is the line that holds from `curve_distance` n on. The first and last are level.
        slopes = np.diff(readings) / np.diff(distances)
        pieces = slice(len(distances) + 1)
        setup["curve_distance"][index] = np.inf
        setup["curve_distance"][index, pieces] = -np.inf, *distances
        setup["curve_slope"][index, pieces] = 0, *slopes, 0
        intercepts = readings[:-1] - slopes * distances[:-1]
        setup["curve_intercept"][index, pieces] = readings[0], *intercepts, readings[-1]
    return setups
