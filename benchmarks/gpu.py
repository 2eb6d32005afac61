"""GPU speed, agreement with the CPU, and quality against time: python -m benchmarks.gpu"""

import math
import sys
import time
from statistics import median

import numpy as np

from benchmarks.speed import FOUR_BOXES
from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.robot import DEFAULT_ROBOT, load_robot
from pmbgnp.evolution.runs.conclusion import conclude
from pmbgnp.evolution.runs.layers import Layer
from pmbgnp.evolution.runs.search import Search
from pmbgnp.evolution.runs.settings import resolve
from pmbgnp.sim.mazes.maze import HELD_OUT_MAZES, TRAINING_MAZES, load_maze
from pmbgnp.sim.robot.conditions import PRESETS
from pmbgnp.sim.robot.simulator import Simulator

STANDARD = PRESETS["standard"]
SEEDS, BUDGETS = range(10), (5_000_000, 15_000_000)


def settings(**values):
    return resolve([Layer("benchmark", {"device": "cuda", **values})])


def simulator(mazes, device, threads=None):
    mazes = [load_maze(str(maze)) for maze in mazes]
    return Simulator(load_robot(DEFAULT_ROBOT), mazes, STANDARD, threads=threads, device=device)


def seeds(count):
    return np.arange(count, dtype=np.uint64)


def population():
    """A whole generation from the middle of a run: elites, mutants and fresh samples."""
    search = Search(settings(evaluations=BUDGETS[0]))
    while search.evaluations < BUDGETS[0] / 2 or not search.latest:
        search.advance()
    conclude(search)  # so that nothing is left to compile
    return search.task.nodes.programs(search.algorithm.ask().graphs)


def speed(simulator, programs, trials, counting=False):
    """The median of five whole calls, with their transfers, in steps a second."""
    batch, speeds = seeds(math.ceil(trials / len(programs.starts))), []
    for _ in range(5):
        began = time.perf_counter()
        outcomes = simulator.run(programs, batch, counting).outcomes
        seconds = time.perf_counter() - began
        speeds.append(outcomes["steps"].sum() / seconds)
    return median(speeds)


def print_speeds(programs):
    gpu, core = simulator(TRAINING_MAZES, "cuda"), simulator(TRAINING_MAZES, "cpu", threads=1)
    rows = {
        "one CPU core": speed(core, programs, 10**4),
        "GPU, 10,000 trials": speed(gpu, programs, 10**4),
        "GPU, 100,000 trials": speed(gpu, programs, 10**5),
        "GPU, a million trials": speed(gpu, programs, 10**6),
        "the same, counting branches": speed(gpu, programs, 10**6, counting=True),
    }
    if FOUR_BOXES.exists():
        boxes = simulator([FOUR_BOXES], "cuda")
        rows["GPU, a million trials among four boxes"] = speed(boxes, programs, 10**6)
    print("| | G steps a second | times one core |\n|---|---|---|")
    for name, value in rows.items():
        print(f"| {name} | {value / 1e9:.3g} | {value / rows['one CPU core']:.0f} |")


def print_agreement(programs):
    cpu, gpu = (
        simulator(TRAINING_MAZES, device).run(programs, seeds(300), False).outcomes["reward"]
        / STANDARD.steps
        for device in ("cpu", "cuda")
    )
    error = cpu.mean(axis=0).std() / math.sqrt(cpu.shape[1])  # the programs share their seeds
    print(
        f"\nMean fitness over {cpu.size:,} trials: {cpu.mean():.5f} on the CPU and "
        f"{gpu.mean():.5f} on the GPU, with a standard error of {error:.5f}. "
        f"{np.mean(abs(cpu - gpu) < 0.001):.1%} of the trials agree within 0.001.\n"
    )


def timed_search(seed, evaluations, judge):
    """The chosen policy's fitness and contact share; generations; all and scoring seconds."""
    search = Search(settings(seed=seed, evaluations=evaluations))
    spent, score = [], search.task.score

    def timed_score(*arguments):
        began = time.perf_counter()
        scores = score(*arguments)
        spent.append(time.perf_counter() - began)
        return scores

    search.task.score = timed_score
    began = time.perf_counter()
    while search.advance():
        pass
    graph = conclude(search).program
    seconds = time.perf_counter() - began
    outcomes = judge.run(search.task.nodes.programs(graph), seeds(20_000), False).outcomes
    fitness = outcomes["reward"].mean() / STANDARD.steps
    return fitness, np.mean(outcomes["contacts"] > 0), search.generations, seconds, sum(spent)


def print_quality():
    judge = simulator(HELD_OUT_MAZES, "cuda")
    print("| evaluations | generations | seconds | of which scoring | fitness | range | contact |")
    print("|---" * 7 + "|")
    for budget in BUDGETS:
        runs = np.array([timed_search(seed, budget, judge) for seed in SEEDS])
        fitness, touched, generations, seconds, scoring = runs.mean(axis=0)
        print(
            f"| {budget:,} | {generations:.0f} | {seconds:.2f} | {scoring:.2f} | {fitness:.3f} "
            f"| {runs[:, 0].min():.3f} to {runs[:, 0].max():.3f} | {touched:.1%} |"
        )


def main():
    try:
        programs = population()
    except InputError as error:
        sys.exit(f"skipped: {error}")
    print_speeds(programs)
    print_agreement(programs)
    print_quality()


if __name__ == "__main__":
    main()
