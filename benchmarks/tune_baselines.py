"""Tunes the scripted controllers' constants: python -m benchmarks.tune_baselines [TASK ...]

An evolution strategy starts from those in baselines.json, and writes that file again. It uses
places that are in neither the training sets nor the unseen ones.
"""

import argparse
import json
from dataclasses import replace

import numpy as np

from benchmarks.baselines import BASELINES, CONSTANTS, ROBOT, play, stored_constants
from pmbgnp.evolution.runs.layers import Layer
from pmbgnp.evolution.runs.settings import resolve
from pmbgnp.evolution.tasks.base import fresh_seeds
from pmbgnp.sim.mazes.maze import load_maze

PLACE_SEEDS = range(2001, 2061)
SAMPLES, FIRST_SPREAD = 24, 0.25  # a constant varies by a factor, so that it keeps its sign
# The shares of trials that may touch a wall and that may fail: half of what the targets allow.
ALLOWED = {"go-to-goal": (0.005, 0.01), "exploration": (0.005, 1), "line-following": (0, 0.005)}
EXCESS_COST = 3


def tuning_trials(name):
    task = resolve([Layer("tuning", {"task": name, "robot": ROBOT.name})]).build_task(threads=1)
    places = [
        tuple(load_maze(f"{kind}-{seed}", ROBOT.maze_scale) for seed in PLACE_SEEDS)
        for kind in task.settings.mazes
    ]
    return replace(task.reported_trials, places=places)


def score(name, trials, seeds, constants):
    outcomes = play(name, trials.simulator, seeds, constants)
    shares = np.mean([outcomes["contacts"] > 0, outcomes["succeeded"] == 0], axis=1)
    excess = np.maximum(shares - ALLOWED[name], 0).sum()
    return trials.fitness(outcomes).mean() - EXCESS_COST * excess


def tune(name, constants, generations, count):
    """Move a normal distribution toward the best of its mirrored samples, on common trials."""
    trials, rng = tuning_trials(name), np.random.default_rng(0)
    mean, spread = np.log(list(constants.values())), np.full(len(constants), FIRST_SPREAD)
    weights = np.log((SAMPLES // 3 + 1) / np.arange(1, SAMPLES // 3 + 1))
    weights /= weights.sum()
    for generation in range(generations):
        draws, seeds = rng.normal(0, spread, (SAMPLES // 2, len(mean))), fresh_seeds(count, rng)
        draws = np.vstack([draws, -draws])
        samples = (dict(zip(constants, np.exp(mean + each), strict=True)) for each in draws)
        scores = np.array([score(name, trials, seeds, each) for each in samples])
        best = draws[np.argsort(-scores)[: len(weights)]]
        mean += weights @ best
        spread = np.sqrt(0.8 * spread**2 + 0.2 * weights @ best**2)
        print(f"{name}, generation {generation}: median {np.median(scores):.3f}", flush=True)
    return {key: float(f"{each:.3g}") for key, each in zip(constants, np.exp(mean), strict=True)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("tasks", nargs="*", default=list(BASELINES))
    parser.add_argument("--generations", type=int, default=30)
    parser.add_argument("--trials", type=int, default=480, help="for each sample")
    options = parser.parse_args()
    for name in options.tasks:
        tuned = tune(name, stored_constants()[name], options.generations, options.trials)
        CONSTANTS.write_text(json.dumps(stored_constants() | {name: tuned}, indent=2) + "\n")


if __name__ == "__main__":
    main()
