"""Each job's GPU speed, agreement with the CPU, and quality: python -m benchmarks.gpu [JOB ...]"""

import math
import sys
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.speed import FOUR_BOXES
from pmbgnp.common.errors import InputError
from pmbgnp.evolution.runs.conclusion import conclude
from pmbgnp.evolution.runs.layers import Layer
from pmbgnp.evolution.runs.search import Search
from pmbgnp.evolution.runs.settings import resolve

AVOIDANCE = Path(__file__).parent.parent / "examples/avoidance.py"
JOBS = {
    name: {"task": name}
    for name in ("wall-following", "go-to-goal", "exploration", "line-following")
} | {"own-reward": {"reward": f"{AVOIDANCE}:reward"}}
SEEDS, BUDGET_SHARES = range(5), (1 / 3, 1)  # of the default budget
TRIALS = 10**4, 10**5, 10**6  # in a timed batch
AGREEMENT_SEEDS, JUDGING_SEEDS = 100, 20_000


def settings(job, **values):
    return resolve([Layer("benchmark", {"device": "cuda", **JOBS[job], **values})])


def budget(job, share):
    return round(share * settings(job).run.evaluations)


def simulator(trials, device, threads=None):
    return replace(trials, device=device, threads=threads).simulator


def seeds(count):
    return np.arange(count, dtype=np.uint64)


def population(job):
    """The task, and a whole generation from the middle of a run: elites, mutants and samples."""
    evaluations = budget(job, BUDGET_SHARES[0])
    search = Search(settings(job, evaluations=evaluations))
    while (search.evaluations < evaluations / 2 or not search.latest) and search.advance():
        pass
    conclude(search)  # so that nothing is left to compile
    return search.task, search.task.nodes.programs(search.algorithm.ask().graphs)


def speed(simulator, programs, trials, counting=False):
    """The median of five whole calls, with their transfers, in steps a second."""
    batch, speeds = seeds(math.ceil(trials / len(programs.starts))), []
    for _ in range(5):
        began = time.perf_counter()
        outcomes = simulator.run(programs, batch, counting).outcomes
        seconds = time.perf_counter() - began
        speeds.append(outcomes["steps"].sum() / seconds)
    return median(speeds)


def print_speeds(job, task, programs):
    """Print the speeds in the reported trial, in the training places."""
    trials = task.reported_trials
    gpu, core = simulator(trials, "cuda"), simulator(trials, "cpu", threads=1)
    rows = {"one CPU core": speed(core, programs, TRIALS[0])}
    rows |= {f"GPU, {count:,} trials": speed(gpu, programs, count) for count in TRIALS}
    rows["the same, counting branches"] = speed(gpu, programs, TRIALS[-1], counting=True)
    if job == "wall-following" and FOUR_BOXES.exists():
        boxes = simulator(replace(trials, places=[task.place_of(str(FOUR_BOXES))]), "cuda")
        rows[f"GPU, {TRIALS[-1]:,} trials among four boxes"] = speed(boxes, programs, TRIALS[-1])
    print("| | G steps a second | times one core |\n|---|---|---|")
    for name, value in rows.items():
        print(f"| {name} | {value / 1e9:.3g} | {value / rows['one CPU core']:.0f} |")


def print_agreement(trials, programs):
    batch = seeds(AGREEMENT_SEEDS)
    cpu, gpu = (
        trials.fitness(simulator(trials, device).run(programs, batch, False).outcomes)
        for device in ("cpu", "cuda")
    )
    error = cpu.mean(axis=0).std() / math.sqrt(cpu.shape[1])  # the programs share their seeds
    print(
        f"\nMean fitness over {cpu.size:,} trials: {cpu.mean():.5f} on the CPU and "
        f"{gpu.mean():.5f} on the GPU, with a standard error of {error:.5f}. "
        f"{np.mean(abs(cpu - gpu) < 0.001):.1%} of the trials agree within 0.001.\n"
    )


def timed_search(job, seed, evaluations, judge):
    """The chosen policy's fitness and contact share; generations; all and scoring seconds."""
    search = Search(settings(job, seed=seed, evaluations=evaluations))
    search.task.score(search.task.constant_programs(), seeds(1))  # compiles a user's reward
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
    programs = search.task.nodes.programs(graph)
    outcomes = judge.simulator.run(programs, seeds(JUDGING_SEEDS), False).outcomes
    estimate, touched = judge.summed_up(outcomes)
    return estimate.fitness, touched, search.generations, seconds, sum(spent)


def print_quality(job, task):
    judge = replace(task.unseen_trials("standard"), device="cuda")
    print("| evaluations | generations | seconds | of which scoring | fitness | range | contact |")
    print("|---" * 7 + "|")
    for evaluations in (budget(job, share) for share in BUDGET_SHARES):
        runs = np.array([timed_search(job, seed, evaluations, judge) for seed in SEEDS])
        fitness, touched, generations, seconds, scoring = runs.mean(axis=0)
        print(
            f"| {evaluations:,} | {generations:.0f} | {seconds:.2f} | {scoring:.2f} "
            f"| {fitness:.3f} | {runs[:, 0].min():.3f} to {runs[:, 0].max():.3f} | {touched:.1%} |"
        )


def main():
    for job in sys.argv[1:] or JOBS:
        try:
            task, programs = population(job)
        except InputError as error:
            sys.exit(f"skipped: {error}")
        print(f"\n## {job}\n")
        print_speeds(job, task, programs)
        print_agreement(task.reported_trials, programs)
        print_quality(job, task)


if __name__ == "__main__":
    main()
