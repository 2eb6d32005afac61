"""The host's side of the GPU back end. Importing this module needs no CUDA."""

import math
import sys
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pmbgnp.common import extras
from pmbgnp.common.errors import InputError
from pmbgnp.sim.robot.grid import World
from pmbgnp.sim.robot.records import OUTCOME

_STEPS_PER_LAUNCH = 2**29  # keeps each launch short, for a display's watchdog


class Gpu:
    """Keeps the mazes and the robot on the device, and runs trials in them."""

    def __init__(self, world: World, setups: NDArray[Any]) -> None:
        if sys.platform == "darwin":
            raise InputError("the device cuda needs an NVIDIA GPU, and macOS supports none")
        extras.check_installed("numba_cuda", "cuda")
        from numba import cuda

        if not cuda.is_available():
            raise InputError(
                "the device cuda needs an NVIDIA GPU, its driver and CUDA's libraries; "
                f"for those, {extras.advice('cuda')}"
            )
        self._world = World(*map(cuda.to_device, world))
        self._setup_words = cuda.to_device(setups.view(np.uint32))
        self._steps = int(setups["steps"][0])

    def run(
        self, nodes: NDArray[Any], starts: NDArray[Any], seeds: NDArray[np.uint64], counting: bool
    ) -> tuple[NDArray[Any], NDArray[np.int64]]:
        """The outcomes and the visits, as `Simulator.run` gives them."""
        from numba import cuda
        from pmbgnp.sim.robot.gpu_kernel import BLOCK, run_trials

        trials = len(starts) * len(seeds)
        inputs = [
            cuda.to_device(np.ravel(array)) for array in (nodes, starts.astype(np.uint32), seeds)
        ]
        outcomes = cuda.device_array(trials, OUTCOME)
        visits = cuda.to_device(np.zeros(2 * nodes.size if counting else 0, np.int64))
        blocks = math.ceil(min(trials, _STEPS_PER_LAUNCH / self._steps) / BLOCK)
        with warnings.catch_warnings(action="ignore"):  # that a small batch leaves the GPU idle
            launch = run_trials[blocks, BLOCK]
        for first in range(0, trials, blocks * BLOCK):
            launch(self._world, self._setup_words, *inputs, first, outcomes, visits)
        return (
            outcomes.copy_to_host().reshape(len(starts), -1),
            visits.copy_to_host().reshape(-1, nodes.shape[1], 2),
        )
