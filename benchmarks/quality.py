"""Default runs, scored in the mazes kept out of training: python -m benchmarks.quality OUT

Each seed is a real `pmbgnp evolve` in OUT/SEED. Further flags go to `evolve`. Unix only.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import shapely

import pmbgnp
from benchmarks.recorded_readings import read_table, recorded_fitness
from pmbgnp.controllers.gnp_controller.runtime.policy_file import load_policy
from pmbgnp.sim.mazes.maze import HELD_OUT_MAZES, load_maze

SAMPLE = Path(__file__).parents[2] / "shared" / "khepera_data" / "khepera-wall.sample"
COLUMNS = {
    "fitness": ".3f",
    "touched a wall": ".2%",
    "wall followed": ".0%",
    "open floor": ".3f",
    "recorded readings": ".3f",
    "nodes": ".0f",
    "G steps": ".2f",
    "seconds": ".0f",
    "peak MB": ".0f",
}


def evolve(folder, seed, flags):
    """Returns the whole command's seconds and peak memory."""
    command = [sys.executable, "-m", "pmbgnp", "evolve", f"--seed={seed}", "--out", folder, *flags]
    began = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def score(folder):
    policy = load_policy(folder / "policy.json")
    mazes = [load_maze(name) for name in HELD_OUT_MAZES]
    total, open_floor = (
        pmbgnp.load(folder).evaluate(trials=5000, preset=preset, mazes=HELD_OUT_MAZES)
        for preset in ("standard", "open-floor")
    )
    recorded = np.nan  # where the recording is not at hand
    if SAMPLE.exists() and policy.robot.name == "khepera1":
        table = read_table(SAMPLE)
        recorded = np.mean([recorded_fitness(policy, maze, table, 250) for maze in mazes])
    steps = json.loads((folder / "summary.json").read_text())["steps"]
    return (
        total["fitness"],
        total["contact_share"],
        total["wall_share"],
        open_floor["fitness"],
        recorded,
        len(policy.nodes),
        steps / 1e9,
    )


def turning_ceiling(maze):
    """The fitness of a robot that loses reward only by the turning that the walls force on it.

    It keeps to the middle of the rewarded band, and turns on the spot, which costs least.
    """
    forward, turn = 0.00512, 2 * 0.00512 / 0.053  # in one step
    fitness, lengths = [], []
    for ring in shapely.get_rings(shapely.get_parts(maze.space.buffer(-0.05))):
        sides = np.diff(shapely.get_coordinates(ring) @ [1, 1j])
        turning = np.abs(np.angle(sides / np.roll(sides, 1))).sum()
        fitness.append(1 / (1 + turning / turn / (ring.length / forward)))
        lengths.append(ring.length)
    return np.average(fitness, weights=lengths)


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(10))
    options, flags = parser.parse_known_args()
    # All runs come first: a child's peak memory starts from that of this process.
    costs = {seed: evolve(options.out / str(seed), seed, flags) for seed in options.seeds}
    rows = {seed: (*score(options.out / str(seed)), *cost) for seed, cost in costs.items()}
    rows["mean"] = np.mean(list(rows.values()), axis=0)
    print("| seed |", " | ".join(COLUMNS), "|\n" + "|---" * (len(COLUMNS) + 1) + "|")
    for seed, row in rows.items():
        print(f"| {seed} |", " | ".join(map(format, row, COLUMNS.values())), "|")
    ceiling = np.mean([turning_ceiling(load_maze(name)) for name in HELD_OUT_MAZES])
    print(f"\nForced turning alone allows {ceiling:.3f}.")


if __name__ == "__main__":
    main()
