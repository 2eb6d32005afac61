"""The front door of the robot simulator."""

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
from pmbgnp.controllers.gnp_controller.runtime.derived import Derived
from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.sim.mazes.maze import Maze
from pmbgnp.sim.paths import NO_PATHS, Paths
from pmbgnp.sim.robot.conditions import Conditions
from pmbgnp.sim.robot.drivers import CodeDriver, Driver
from pmbgnp.sim.robot.gpu import Gpu
from pmbgnp.sim.robot.jobs.base import Job
from pmbgnp.sim.robot.jobs.walls import FOLLOW_WALLS
from pmbgnp.sim.robot.kernel import Batch, run_trials
from pmbgnp.sim.robot.lockstep import RobotEpisodes
from pmbgnp.sim.robot.programs import Programs, terms_of
from pmbgnp.sim.robot.records import FRAME, LANES, NODE, OUTCOME, frame_record
from pmbgnp.sim.robot.scene import scene_of

__all__ = ["DEVICES", "BatchResults", "Programs", "Simulator"]

DEVICES = ("cpu", "cuda")
# At most. Short calls let Ctrl-C through, and long ones spend less on their last, few trials.
_STEPS_PER_CALL = 16_000_000
_CODE_TRIALS = 4 * LANES  # that Python code drives side by side
_POSE_FIELDS = [name for name in FRAME.names or () if name.endswith(("x", "y", "heading"))]
_NO_FRAMES = np.empty((0, 0), FRAME)


class BatchResults(NamedTuple):
    outcomes: NDArray[Any]  # OUTCOME records, (programs, seeds)
    visits: NDArray[np.int64]  # branches taken over all seeds, (programs, nodes, 2)


class Simulator:
    """Runs trials. A trial depends on its program and seed alone, and seed s is in maze s % mazes.

    With `patience`, a trial ends after that many steps in a row without reward. If the conditions
    have `search_steps`, it gets that many more before its first reward. On the device "cuda", `run`
    uses the GPU and the other methods still use the CPU. The `job` says what pays.
    """

    def __init__(
        self,
        robot: Robot,
        mazes: Sequence[Maze],
        conditions: Conditions,
        patience: int | None = None,
        threads: int | None = None,
        device: str = "cpu",
        job: Job = FOLLOW_WALLS,
    ) -> None:
        self._robot, self._steps, self._job = robot, conditions.steps, job
        self._threads = threads or available_cores()
        self._pool = ThreadPoolExecutor(self._threads)
        self._scene = scene_of(robot, mazes, conditions, patience or conditions.steps, job)
        on_gpu = choice(device, "device", DEVICES) == "cuda"
        self._gpu = Gpu(self._scene, job) if on_gpu else None

    def run(
        self, programs: Driver, seeds: NDArray[np.uint64], counting: bool = True
    ) -> BatchResults:
        """Run every program on every seed. Without `counting`, the visits are empty."""
        if isinstance(programs, CodeDriver):
            return BatchResults(
                self._run_code(programs, seeds)[None], np.zeros((0, 0, 2), np.int64)
            )
        if not self._gpu:
            return self._run(programs, seeds, counting=counting)
        outcomes, visits = self._gpu.run(programs, self._terms(programs), seeds, counting)
        self._check(outcomes, programs, seeds)
        return BatchResults(outcomes, visits)

    def paths(self, programs: Programs, seeds: NDArray[np.uint64]) -> tuple[Paths, int]:
        """Give the paths of the same trials, and the steps simulated."""
        paths = Paths.blank(len(programs.starts) * len(seeds), self._steps)
        return paths, int(self._run(programs, seeds, paths=paths).outcomes["steps"].sum())

    def episodes(
        self,
        seeds: NDArray[np.uint64],
        contact_cost: float = 0.0,
        derived: tuple[Derived, ...] = (),
        shown: Sequence[int] | None = None,
    ) -> RobotEpisodes:
        """Give the same trials for the caller to drive, with any derived inputs worked out."""
        return RobotEpisodes(self._scene, self._job, seeds, contact_cost, derived, shown)

    def trace(self, programs: Driver, seeds: NDArray[np.uint64]) -> NDArray[Any]:
        """Give FRAME records of the same trials, (programs, seeds, steps + 1)."""
        if isinstance(programs, CodeDriver):
            frames = np.zeros((1, len(seeds), self._steps + 1), frame_record(self._scene.readings))
            self._run_code(programs, seeds, frames[0])
        else:
            frames = np.zeros((len(programs.starts), len(seeds), self._steps + 1), FRAME)
            self._run(programs, seeds, frames=frames.reshape(-1, self._steps + 1))
            frames = self._scene.in_mazes(frames, seeds)
        last = frames["played"].sum(axis=-1, keepdims=True) - 1
        for name in _POSE_FIELDS:
            final = np.take_along_axis(frames[name], last, axis=-1)
            np.copyto(frames[name], final, where=~frames["played"])
        return frames

    def starts(self, seeds: NDArray[np.uint64]) -> NDArray[Any]:
        """Give the FRAME in which each seed's trial begins."""
        return self.episodes(seeds).frames()

    def _run_code(
        self, code: CodeDriver, seeds: NDArray[np.uint64], frames: NDArray[Any] = _NO_FRAMES
    ) -> NDArray[Any]:
        """Give the outcomes, and fill the frames unless they are empty."""
        outcomes = []
        for first in range(0, len(seeds), _CODE_TRIALS):
            episodes = self.episodes(seeds[first : first + _CODE_TRIALS])
            for step, (rows, now) in enumerate(code.drive(episodes)):
                if len(frames):
                    frames[first + rows, step] = now[rows]
            outcomes.append(episodes.outcomes)
        return np.concatenate(outcomes)

    def _terms(self, programs: Programs) -> NDArray[Any]:
        """Give the programs' TERM records, once it is clear that the robot has their inputs."""
        count = self._scene.readings
        terms = terms_of(programs.derived, count)
        lacking = programs.nodes["input"].max() >= count + len(programs.derived)
        if lacking or (terms["source"] >= terms["target"]).any():
            raise InputError(f"the policy reads more sensors than {self._robot.name}'s {count}")
        return terms

    def _check(self, outcomes: NDArray[Any], programs: Programs, seeds: NDArray[np.uint64]) -> None:
        """Refuse a reward that is not finite. One such trial is played alone, for the cause."""
        if np.isfinite(outcomes["reward"]).all():
            return
        program, seed = np.argwhere(~np.isfinite(outcomes["reward"]))[0, :, None]
        alone = Programs(programs.nodes[program], programs.starts[program], programs.derived)
        self._play(alone, seeds[seed])
        raise InputError(self._job.failure(self._scene.setups[0]))

    def _run(self, programs: Programs, seeds: NDArray[np.uint64], **wanted: Any) -> BatchResults:
        results = self._play(programs, seeds, **wanted)
        self._check(results.outcomes, programs, seeds)
        return results

    def _play(
        self,
        programs: Programs,
        seeds: NDArray[np.uint64],
        counting: bool = False,
        frames: NDArray[Any] = _NO_FRAMES,
        paths: Paths = NO_PATHS,
    ) -> BatchResults:
        count, size = programs.nodes.shape
        offsets = np.arange(count, dtype=np.uint32) * size
        # As bytes, and a branch at a time: NumPy is slow over records and over a short last axis.
        nodes = np.ascontiguousarray(programs.nodes).view(np.uint8).copy().view(NODE)
        for branch in range(2):
            nodes["next"][..., branch] += offsets[:, None]
        trials = count * len(seeds)
        entries = (programs.starts + offsets).astype(np.uint32)
        outcomes, terms = np.zeros(trials, OUTCOME), self._terms(programs)
        order = np.argsort(seeds % np.uint64(len(self._scene.floors.grids)))  # spares the cache
        batch = Batch(nodes.ravel(), entries, terms, seeds.copy(), order, outcomes, frames, paths)
        counted = count * size if counting else 0
        rounds = math.ceil(trials * self._steps / _STEPS_PER_CALL / self._threads)
        calls = max(1, min(rounds * self._threads, math.ceil(trials / LANES)))

        def call(first: int) -> NDArray[np.int64]:
            visits = np.zeros(2 * counted, np.int64)
            run_trials(*self._scene, *self._scene.blank_blocks(), batch, first, calls, visits)
            return visits

        spread = self._pool.map if min(calls, self._threads) > 1 else map
        visits = reduce(operator.iadd, spread(call, range(calls)))
        return BatchResults(outcomes.reshape(count, -1), visits.reshape(-1, size, 2))
