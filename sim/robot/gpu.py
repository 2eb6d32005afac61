"""The host's side of the GPU back end. Importing this module needs no CUDA."""

import math
import sys
import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pmbgnp.common import extras
from pmbgnp.common.errors import InputError
from pmbgnp.sim.robot.grid import Floors
from pmbgnp.sim.robot.jobs.base import Job
from pmbgnp.sim.robot.programs import Programs
from pmbgnp.sim.robot.records import OUTCOME
from pmbgnp.sim.robot.scene import RobotScene

_STEPS_PER_LAUNCH = 2**29  # keeps each launch short, for a display's watchdog
MAX_SQUARES = 2**16  # of floor to explore, for which every thread sets aside a bit


class KernelFit(NamedTuple):
    """What a kernel is made to measure for, beside the job and the derived inputs."""

    ranges: int  # sensors
    ground: int
    visited_words: int
    drifts: bool  # whether any trial's pose comes from the wheels

    @classmethod
    def of(cls, scene: RobotScene) -> "KernelFit":
        (setup,) = scene.setups
        words = max(int(setup.visited_words), 1)
        return cls(int(setup.sensors), int(setup.ground), words, bool(setup.drift_share))


class Gpu:
    """Keeps the mazes and the robot on the device, and runs trials in them."""

    def __init__(self, scene: RobotScene, job: Job) -> None:
        self._fit = KernelFit.of(scene)
        if 32 * (self._fit.visited_words - 1) > MAX_SQUARES:
            raise InputError(f"a GPU takes at most {MAX_SQUARES} squares; --set square=METRES")
        if sys.platform == "darwin":
            raise InputError("the device cuda needs an NVIDIA GPU, and macOS supports none")
        extras.check_installed("numba_cuda", "cuda")
        from numba import cuda

        if not cuda.is_available():
            raise InputError(
                "the device cuda needs an NVIDIA GPU, its driver and CUDA's libraries; "
                f"for those, {extras.advice('cuda')}"
            )
        from pmbgnp.sim.robot.gpu_kernel import compile_checked

        job.compile_for(compile_checked, " for a GPU")
        floors = Floors(*map(cuda.to_device, scene.floors))
        self._scene = floors, *map(cuda.to_device, (scene.setups.view(np.uint32), scene.curves))
        self._steps, self._job = int(scene.setups["steps"][0]), job

    def run(
        self, programs: Programs, terms: NDArray[Any], seeds: NDArray[np.uint64], counting: bool
    ) -> tuple[NDArray[Any], NDArray[np.int64]]:
        """Give the outcomes and the visits, as `Simulator.run` gives them."""
        from numba import cuda

        from pmbgnp.sim.robot.gpu_kernel import trial_kernel

        nodes, starts, derived = programs
        job = self._job
        run_trials, block = trial_kernel(job.pay, job.cached, self._fit, len(derived))
        trials = len(starts) * len(seeds)
        inputs = [
            cuda.to_device(np.ravel(array))
            for array in (nodes, starts.astype(np.uint32), terms, seeds)
        ]
        outcomes = cuda.device_array(trials, OUTCOME)
        visits = cuda.to_device(np.zeros(2 * nodes.size if counting else 0, np.int64))
        blocks = math.ceil(min(trials, _STEPS_PER_LAUNCH / self._steps) / block)
        with warnings.catch_warnings(action="ignore"):  # that a small batch leaves the GPU idle
            launch = run_trials[blocks, block]
        for first in range(0, trials, blocks * block):
            launch(*self._scene, *inputs, first, outcomes, visits)
        return (
            outcomes.copy_to_host().reshape(len(starts), -1),
            visits.copy_to_host().reshape(-1, nodes.shape[1], 2),
        )
