"""Simulator speed, as ratios from one run: python -m benchmarks.speed POLICY

Linux only, since it pins each side to one core. Kheperax is installed apart, in benchmarks/.peers.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import numpy as np

from controllers.gnp_controller.runtime.policy import load_policy
from sim.maze import parse_maze
from sim.presets import PRESETS
from sim.simulator import Programs, Simulator

HERE = Path(__file__).parent
FOUR_BOXES = HERE.parent.parent / "shared" / "four_boxes.json"
ROUNDS, TRIALS = 9, 40_000


def peer_python():
    home = HERE / ".peers"
    if not (home / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([home / "bin/pip", "install", "--quiet", "kheperax==0.2.0"], check=True)
        (home / "ready").touch()
    return home / "bin/python"


def tiled(layout, side):
    """side x side copies of a 1 m arena, joined by doors so that starts spread over all."""
    partitions = [
        [[0, -0.005], [0.42, -0.005], [0.42, 0.005], [0, 0.005]],
        [[0.58, -0.005], [1, -0.005], [1, 0.005], [0.58, 0.005]],
    ]
    tile = np.array([*layout["obstacles"], *partitions, *np.flip(partitions, axis=2)])
    obstacles = np.concatenate([tile + corner for corner in np.ndindex(side, side)])
    return {"arena": (np.array(layout["arena"]) * side).tolist(), "obstacles": obstacles.tolist()}


def timer(policy, maze, threads):
    simulator = Simulator(policy.robot, [maze], PRESETS["standard"], threads=threads)
    programs, seeds = Programs.of(policy), np.arange(TRIALS, dtype=np.uint64)

    def steps_a_second():
        began = time.perf_counter()
        steps = simulator.run(programs, seeds).outcomes["steps"].sum()
        return steps / (time.perf_counter() - began)

    steps_a_second()
    return steps_a_second


def main():
    if not FOUR_BOXES.exists():
        sys.exit(f"skipped: needs {FOUR_BOXES.name} in ../shared")
    policy = load_policy(Path(sys.argv[1]))
    layout = json.loads(FOUR_BOXES.read_text())
    small, large = parse_maze(layout), parse_maze(tiled(layout, 10))
    cores = os.sched_getaffinity(0)
    two_threads = timer(policy, small, 2)  # its threads start now, free to use any core
    python = peer_python()
    os.sched_setaffinity(0, {min(cores)})
    environment = os.environ | {"XLA_FLAGS": "--xla_cpu_experimental_ynn_fusion_type="}
    with subprocess.Popen(
        [python, HERE / "kheperax_peer.py", FOUR_BOXES],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=environment,
    ) as peer:

        def kheperax():
            print(file=peer.stdin, flush=True)
            return float(peer.stdout.readline())

        sides = {
            "Kheperax, one core": kheperax,
            "pmbgnp, one core": timer(policy, small, 1),
            "pmbgnp, two threads": two_threads,
            f"pmbgnp, {len(large.walls())} walls, not {len(small.walls())}": timer(
                policy, large, 1
            ),
        }
        rounds = [[side() for side in sides.values()] for _ in range(ROUNDS)]
    speeds = [median(column) for column in zip(*rounds, strict=True)]
    print("| | M steps a second | ratio |\n|---|---|---|")
    for name, speed, base in zip(sides, speeds, (0, 0, 1, 1), strict=True):
        print(f"| {name} | {speed / 1e6:.1f} | {speed / speeds[base]:.2f} |")


if __name__ == "__main__":
    main()
