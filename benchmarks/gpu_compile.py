"""Each job's GPU kernel, compiled without a GPU: python -m benchmarks.gpu_compile [JOB ...]

It needs CUDA's compiler library, which the `cuda` extra brings, and `ptxas` on the path.
"""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numba
import numpy as np

from benchmarks.gpu import JOBS, settings
from pmbgnp.sim.robot.records import NODE, OUTCOME, TERM

H100 = 9, 0


def ptx_of(scene, job, derived_count):
    """The kernel's PTX, from the steps that `Gpu` takes, on a stand-in for the device."""
    from numba import cuda

    from pmbgnp.sim.robot import gpu, gpu_kernel

    arrays = (np.zeros(1, kind) for kind in (NODE, np.uint32, TERM, np.uint64))
    arguments = scene.floors, scene.setups.view(np.uint32), scene.curves, *arrays
    arguments += 0, np.zeros(1, OUTCOME), np.zeros(1, np.int64)
    device = SimpleNamespace(compute_capability=H100)
    with mock.patch("numba.cuda.dispatcher.get_current_device", return_value=device):
        job.compile_for(gpu_kernel.compile_checked, " for a GPU")
        kernel, _ = gpu_kernel.trial_kernel(job.pay, False, gpu.KernelFit.of(scene), derived_count)
        types = tuple(map(numba.typeof, arguments))
        return cuda.compile_ptx(kernel.py_func, types, fastmath=True, cc=H100)[0]


def resources(ptx):
    """A thread's registers and local bytes, and a block's shared bytes, in the assembled cubin."""
    from pmbgnp.sim.robot.gpu_kernel import MAX_REGISTERS

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernel.ptx").write_text(ptx)
        command = ["ptxas", "-v", "-arch=sm_90", f"-maxrregcount={MAX_REGISTERS}", "kernel.ptx"]
        said = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, check=True
        ).stderr
    patterns = r"(\d+) registers", r"(\d+) bytes stack frame", r"(\d+) bytes smem"
    return [max(map(int, re.findall(pattern, said))) for pattern in patterns]


def main():
    print("| job | registers | local bytes | shared bytes | seconds to compile |")
    print("|---" * 5 + "|")
    for name in sys.argv[1:] or JOBS:
        task = settings(name, device="cpu").build_task()
        scene, began = task.trials.simulator._scene, time.process_time()
        ptx = ptx_of(scene, task.trials.job, len(task.nodes.derived))
        figures = *resources(ptx), round(time.process_time() - began)
        print(f"| {name} | {' | '.join(map(str, figures))} |", flush=True)


if __name__ == "__main__":
    main()
