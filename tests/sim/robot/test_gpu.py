"""The GPU's kernel against the CPU's, under Numba's CUDA simulator and on a GPU if there is one."""

import os
import pickle
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
from msgspec import structs

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.policy_file import parse_policy
from pmbgnp.sim.mazes.maze import load_maze
from pmbgnp.sim.robot.conditions import PRESETS
from pmbgnp.sim.robot.jobs.walls import FollowWalls
from pmbgnp.sim.robot.simulator import Programs, Simulator
from tests.helpers import (
    KHEPERA,
    ROOT,
    follower,
    joined,
    painted,
    random_policy,
    random_robot_policy,
    ring_robot,
    seeds,
)

needs_extra = pytest.mark.skipif(not find_spec("numba_cuda"), reason="needs numba-cuda")

# The CUDA simulator is chosen on import, so it needs a process of its own. Its limits are
# lowered, so that these few trials take several launches and overflow a block's tally.
SIMULATED = """
import pickle, sys
from pmbgnp.sim.robot import gpu
from pmbgnp.sim.robot import gpu_kernel
from tests.sim.robot.test_gpu import results, ring_results
gpu._STEPS_PER_LAUNCH, gpu_kernel.BLOCK, gpu_kernel._TALLY = 1, 8, 20
pickle.dump(
    (results("cuda", 7, 50), results("cuda", 1, 5, False), ring_results("cuda")),
    sys.stdout.buffer,
)
"""


def results(device, trials, steps, counting=True):
    """Varied programs on a robot with ramps and curves of two lengths, in two mazes."""
    rng = np.random.default_rng(0)
    documents = [follower(), *(random_policy(rng, size=8) for _ in range(5))]
    each = [Programs.of(parse_policy(document)) for document in documents]
    programs = joined(each)
    linear = replace(KHEPERA.sensors[0], curve=((0.01, 1023), (0.07, 23)))
    robot = replace(KHEPERA, sensors=(linear, *KHEPERA.sensors[1:]), acceleration=200)
    conditions = structs.replace(
        PRESETS["training"], steps=steps, spike_share=0.001, open_share=0.1
    )
    mazes = [load_maze("corridors"), load_maze("rotunda")]
    simulator = Simulator(robot, mazes, conditions, patience=30, device=device)
    return simulator.run(programs, seeds(trials)[::-1], counting)


def ring_results(device):
    """Derived inputs, whole moves and every kind of sensor, among dull walls and with a side."""
    rng, robot = np.random.default_rng(2), ring_robot(12)
    each = [Programs.of(parse_policy(random_robot_policy(rng, robot))) for _ in range(4)]
    conditions = structs.replace(PRESETS["training"], steps=25)
    simulator = Simulator(
        robot,
        [painted(load_maze("room"))],
        conditions,
        device=device,
        job=FollowWalls(side="right"),
    )
    return simulator.run(joined(each), seeds(3))


@needs_extra
def test_the_simulated_gpu_repeats_the_cpus_trials():
    command = [sys.executable, "-W", "ignore:overflow", "-c", SIMULATED]
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
    gpu, uncounted, ring = pickle.loads(subprocess.check_output(command, cwd=ROOT, env=environment))
    cpu = results("cpu", 7, 50)
    assert cpu.outcomes["contacts"].any() and cpu.outcomes["reward"].max() > 20
    assert {30, 50} < set(cpu.outcomes["steps"].flat)
    assert gpu.outcomes["reward"] == pytest.approx(cpu.outcomes["reward"], abs=1e-4)
    assert (gpu.outcomes[["steps", "contacts"]] == cpu.outcomes[["steps", "contacts"]]).all()
    assert gpu.visits.tolist() == cpu.visits.tolist()
    assert uncounted.visits.size == 0 and (uncounted.outcomes["steps"] == 5).all()
    outcomes, visits = ring_results("cpu")
    assert outcomes["reward"].any() and ring.visits.tolist() == visits.tolist()
    assert ring.outcomes["reward"] == pytest.approx(outcomes["reward"], abs=1e-4)


@needs_extra
def test_a_real_gpu_agrees_with_the_cpu_within_sampling_error():
    from numba import cuda

    if not cuda.is_available():
        pytest.skip("needs a GPU")
    gpu, cpu = results("cuda", 2000, 500), results("cpu", 2000, 500)
    for name in "reward", "contacts", "steps":
        gap = abs(gpu.outcomes[name].mean(axis=1) - cpu.outcomes[name].mean(axis=1))
        assert (gap <= cpu.outcomes[name].std(axis=1) / 2000**0.5).all()
    assert gpu.visits == pytest.approx(cpu.visits, rel=0.02, abs=100)
    assert (results("cuda", 2000, 500).outcomes == gpu.outcomes).all()


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "numba_cuda", None)
    with pytest.raises(InputError, match=r'^.*pip install "\.\[cuda\]".*$'):
        results("cuda", 1, 1)


@needs_extra
def test_a_missing_gpu_is_named(monkeypatch):
    monkeypatch.setattr("numba.cuda.is_available", lambda: False)
    with pytest.raises(InputError, match=r"^.*NVIDIA GPU.*$"):
        results("cuda", 1, 1)


def test_an_unknown_device_is_refused():
    with pytest.raises(InputError, match="device"):
        results("tpu", 1, 1)
