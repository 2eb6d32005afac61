"""The GPU's kernel against the CPU's, under Numba's CUDA simulator and on a GPU if there is one."""

import math
import os
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
from msgspec import structs

from benchmarks import gpu_compile
from benchmarks.gpu import JOBS, settings
from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.policy_file import parse_policy
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot
from pmbgnp.sim.mazes.maze import load_maze, parse_maze
from pmbgnp.sim.mazes.places import mazes_of
from pmbgnp.sim.robot.conditions import PRESETS
from pmbgnp.sim.robot.gpu import KernelFit
from pmbgnp.sim.robot.jobs.exploring import Explore
from pmbgnp.sim.robot.jobs.goals import ReachGoal
from pmbgnp.sim.robot.jobs.lines import FollowLine
from pmbgnp.sim.robot.jobs.own import OwnReward
from pmbgnp.sim.robot.jobs.walls import FollowWalls
from pmbgnp.sim.robot.simulator import Programs, Simulator
from tests.helpers import (
    KHEPERA,
    ROOT,
    box,
    follower,
    joined,
    painted,
    random_policy,
    random_robot_policy,
    ring_robot,
    seeds,
    steady,
)

needs_extra = pytest.mark.skipif(not find_spec("numba_cuda"), reason="needs numba-cuda")

# The CUDA simulator is chosen on import, so it needs a process of its own. Its limits are
# lowered, so that these few trials take several launches and overflow a block's tally.
SIMULATED = """
import pickle, sys
from pmbgnp.sim.robot import gpu
from pmbgnp.sim.robot import gpu_kernel
from tests.sim.robot.test_gpu import job_results, results, ring_results
gpu._STEPS_PER_LAUNCH, gpu_kernel.BLOCK, gpu_kernel._TALLY = 1, 8, 20
pickle.dump(
    (results("cuda", 7, 50), results("cuda", 1, 5, False), ring_results("cuda"),
     job_results("cuda")),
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


def nearer(step):
    gap = math.hypot(step.goal_x - step.x, step.goal_y - step.y)
    gained, step.memory[3] = step.memory[3] - gap, gap
    if step.done:
        return step.reward, step.number > 20
    return gained + step.readings[step.number % 8] / 1000


def job_results(device):
    """The outcomes of each other job, with a graph that steers by the goal where there is one."""
    robot, goal = load_robot("e-puck"), ReachGoal(0.02, 0.1, 0.5, 0.05)
    room = parse_maze({"arena": box(1, 2, 1.3, 2.3), "start": [1.1, 2.1, 0.3], "goal": [1.2, 2.1]})
    ahead = Programs.of(parse_policy(steady(10, 10)))
    task = settings("go-to-goal", device="cpu", mazes=[room.document]).build_task()
    seeker = task.nodes.programs(task.given_graph)
    cases = [
        (goal, room, seeker),
        (OwnReward(goal, nearer, robot), room, seeker),
        (Explore(0.03), room, ahead),
        (FollowLine(), mazes_of("unseen-loops", robot.maze_scale)[0], ahead),
    ]
    conditions = structs.replace(PRESETS["standard"], steps=30)
    return [
        Simulator(robot, [maze], conditions, device=device, job=job)
        .run(programs, seeds(4))
        .outcomes
        for job, maze, programs in cases
    ]


@needs_extra
def test_the_simulated_gpu_repeats_the_cpus_trials():
    command = [sys.executable, "-W", "ignore:overflow", "-c", SIMULATED]
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
    output = subprocess.check_output(command, cwd=ROOT, env=environment)
    gpu, uncounted, ring, jobs = pickle.loads(output)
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
    for simulated, outcomes in zip(jobs, job_results("cpu"), strict=True):
        assert outcomes["reward"].any()
        for name in outcomes.dtype.names:
            assert simulated[name] == pytest.approx(outcomes[name], abs=1e-3)
    assert all(each["succeeded"].any() and each["steps"].min() < 30 for each in jobs[:2])


@needs_extra
def test_each_jobs_kernel_has_a_cache_file_of_its_own_and_a_users_reward_has_none():
    from pmbgnp.sim.robot.gpu_kernel import trial_kernel

    fit, jobs = KernelFit(8, 0, 1, False), (FollowWalls, ReachGoal, Explore, FollowLine)
    kernels = [trial_kernel(job.pay, job.cached, fit, 0)[0] for job in jobs]
    assert len({each._cache._impl.filename_base for each in kernels}) == 4
    own = OwnReward(FollowWalls(), lambda step: 1, KHEPERA)
    assert trial_kernel(own.pay, own.cached, fit, 0)[0].stats.cache_path is None


@needs_extra
@pytest.mark.parametrize("job", JOBS)
def test_each_job_compiles_for_a_gpu_with_its_state_in_registers(job):
    from cuda.pathfinder import DynamicLibNotFoundError, load_nvidia_dynamic_lib

    try:
        list(map(load_nvidia_dynamic_lib, ("nvvm", "nvrtc")))
    except DynamicLibNotFoundError:
        pytest.skip("needs CUDA's compiler")
    task = settings(job, device="cpu").build_task()
    ptx = gpu_compile.ptx_of(task.trials.simulator._scene, task.trials.job, len(task.nodes.derived))
    assert ".entry" in ptx
    if shutil.which("ptxas"):
        assert gpu_compile.resources(ptx)[1] < 500  # the state alone is larger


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
