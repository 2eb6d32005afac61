"""The robots' tasks against scripted baselines, in unseen places: python -m benchmarks.tasks OUT

Each seed is a real `pmbgnp evolve` on one thread, in OUT/ROBOT/TASK/SEED, and so is a run of wall
following to compare costs with. A finished run is used as it is. Further flags go to `evolve`.
Unix only.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks import baselines
from pmbgnp.common.cores import available_cores
from pmbgnp.controllers.gnp_controller.runtime.policy_file import load_policy
from pmbgnp.evolution.runs.layers import Layer
from pmbgnp.evolution.runs.settings import resolve
from pmbgnp.evolution.tasks.base import fresh_seeds
from pmbgnp.sim.mazes.places import name_of
from pmbgnp.sim.robot.simulator import Programs

YARDSTICK = "wall-following"
COST_FILE = "cost.json"  # written last, so it also marks a run as finished
ROUNDS = 3
COLUMNS = {
    "fitness": ".3f",
    "touched a wall": ".2%",
    "arrived": ".1%",
    "arrived on odometry": ".1%",
    "SPL on odometry": ".3f",
    "lost the line": ".2%",
    "nodes": ".3g",
    "CPU seconds": ".0f",
    "seconds against wall following": ".2f",
    "M steps a second": ".1f",
    "steps against wall following": ".0%",
}


def evolve(folder, flags):
    """Give the CPU seconds of a whole command, which is run unless it has been."""
    if not folder.exists():
        command = [sys.executable, "-m", "pmbgnp", "evolve", *flags, "--threads=1", "--out", folder]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"failed: {' '.join(map(str, command))}")
        (folder / COST_FILE).write_text(json.dumps([flags, usage.ru_utime + usage.ru_stime]))
    if (folder / COST_FILE).exists():
        its_flags, seconds = json.loads((folder / COST_FILE).read_text())
        if its_flags == flags:
            return seconds
    sys.exit(f"{folder} is unfinished or had other flags; remove it, or give another OUT")


def run_programs(programs, simulator, seeds):
    return simulator.run(programs, seeds, counting=False).outcomes[0]


def measures(name, play, trials, drifting, seeds):
    """Give a controller's measures in one set of places. `play` gives its outcomes."""
    outcomes = play(trials.simulator, seeds)
    row = {"fitness": trials.fitness(outcomes), "touched a wall": outcomes["contacts"] > 0}
    if name == "line-following":
        row["lost the line"] = outcomes["succeeded"] == 0
    if name == "go-to-goal":
        on_odometry = play(drifting.simulator, seeds)
        row |= {"arrived": outcomes["succeeded"], "arrived on odometry": on_odometry["succeeded"]}
        row["SPL on odometry"] = drifting.fitness(on_odometry)
    return {key: each.mean() for key, each in row.items()}


def steps_a_second(trials, policy, seeds):
    simulator, programs, began = trials.simulator, Programs.of(policy), time.process_time()
    steps = run_programs(programs, simulator, seeds)["steps"].sum()
    return steps / (time.process_time() - began)


def mean_of(rows):
    rows = list(rows)
    return {key: np.mean([row[key] for row in rows]) for key in rows[0]}


def costs_of(task, policy, seconds, yardstick, seeds):
    """Give a run's costs. The two kernels are timed in turn, so a busy machine slows them alike."""
    wall_task, wall_policy, wall_seconds = yardstick
    sides = (task, policy), (wall_task, wall_policy)
    timers = [partial(steps_a_second, t.reported_trials, p, seeds) for t, p in sides]
    speed, wall_speed = np.max([[timer() for timer in timers] for _ in range(ROUNDS)], axis=0)
    return {
        "nodes": len(policy.nodes),
        "CPU seconds": seconds,
        "seconds against wall following": seconds / wall_seconds,
        "M steps a second": speed / 1e6,
        "steps against wall following": speed / wall_speed,
    }


def print_task(name, task, runs, yardstick, count):
    """Print a task's rows: for each set of places, and then for them all."""
    seeds = fresh_seeds(count, np.random.default_rng(0))
    policies = {f"seed {seed}": policy for seed, (policy, _) in runs.items()}
    costs = {f"seed {seed}": costs_of(task, *run, yardstick, seeds) for seed, run in runs.items()}
    evolved = list(policies)
    policies["first graph"] = task.policy_of(task.given_graph)
    costs |= {"mean": mean_of(costs.values())}
    costs["first graph"] = {"nodes": len(policies["first graph"].nodes)}
    plays = {label: partial(run_programs, Programs.of(each)) for label, each in policies.items()}
    if task.robot == baselines.ROBOT:
        plays[f"scripted `{baselines.BASELINES[name].__name__}`"] = partial(baselines.play, name)
    unseen, tables = task.unseen_trials("standard"), {}
    for place in unseen.places:
        trials = replace(unseen, places=[place])
        drifts = name == "go-to-goal"
        drifting = drifts and replace(trials, job=replace(trials.job, drift_share=1.0))
        rows = {key: measures(name, play, trials, drifting, seeds) for key, play in plays.items()}
        own = {label: rows.pop(label) for label in evolved}
        tables[name_of(place)] = own | {"mean": mean_of(own.values())} | rows
    tables["all"] = {
        label: mean_of(table[label] for table in tables.values()) | costs.get(label, {})
        for label in next(iter(tables.values()))
    }
    for places, table in tables.items():
        for label, row in table.items():
            cells = (format(row[key], form) if key in row else "" for key, form in COLUMNS.items())
            print("|", " | ".join([name, places, label, *cells]), "|", flush=True)


def task_of(name, robot):
    return resolve([Layer("benchmark", {"task": name, "robot": robot})]).build_task(threads=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    names = list(baselines.BASELINES)
    parser.add_argument("out", type=Path)
    parser.add_argument("--tasks", nargs="+", choices=names, default=names)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument("--robot", default="e-puck", help="the baselines are for the e-puck alone")
    parser.add_argument("--trials", type=int, default=4000, help="in each set of places")
    options, flags = parser.parse_known_args()
    tasks = {name: task_of(name, options.robot) for name in (YARDSTICK, *options.tasks)}

    def run(name, seed, folder, *more):
        flagged = [name, f"--robot={options.robot}", f"--seed={seed}", *flags, *more]
        seconds = evolve(folder, flagged)
        return load_policy(folder / "policy.json"), seconds

    def timed_run(key):
        return run(*key, options.out.joinpath(Path(options.robot).stem, *map(str, key)))

    wanted = [(YARDSTICK, options.seeds[0]), *product(options.tasks, options.seeds)]
    with tempfile.TemporaryDirectory() as folder:
        for name in tasks:  # so that no timed run compiles
            run(name, 0, Path(folder, name), "--evaluations=20000")
    with ThreadPoolExecutor(available_cores()) as pool:
        runs = dict(zip(wanted, pool.map(timed_run, wanted), strict=True))
    yardstick = tasks.pop(YARDSTICK), *runs[wanted[0]]
    print(f"Wall following took {yardstick[2]:.0f} CPU seconds.\n")
    print("| task | places | controller |", " | ".join(COLUMNS), "|")
    print("|---" * (len(COLUMNS) + 3) + "|")
    for name, task in tasks.items():
        own = {seed: runs[name, seed] for seed in options.seeds}
        print_task(name, task, own, yardstick, options.trials)


if __name__ == "__main__":
    main()
