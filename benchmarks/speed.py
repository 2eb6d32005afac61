"""Simulator speed, as ratios from one run: python -m benchmarks.speed [POLICY]

Needs Debian or Ubuntu, and g++. The peers are installed apart, in benchmarks/.peers.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from pmbgnp.controllers.gnp_controller.runtime.policy_file import load_policy
from pmbgnp.sim.mazes.maze import parse_maze
from pmbgnp.sim.robot.conditions import PRESETS
from pmbgnp.sim.robot.simulator import Programs, Simulator

HERE = Path(__file__).parent
PEERS = HERE / ".peers"
EXAMPLE = HERE.parent / "controllers" / "gnp_controller" / "policy.json"
FOUR_BOXES = HERE / "four_boxes.json"
ROUNDS, TRIALS = 9, 40_000
# A step's arithmetic, counted from the source with a multiply-add as one operation: motion 100,
# cell 10, curves 215, sensor noise 215, reward 25, 5 nodes at 3, and 1.33 walls in reach at 145.
OPERATIONS_A_STEP = 775


def install_peers():
    run = partial(subprocess.run, check=True, cwd=PEERS, stdout=sys.stderr)
    if not (PEERS / "installed").exists():
        PEERS.mkdir(exist_ok=True)
        run([sys.executable, "-m", "venv", "."])
        run([PEERS / "bin/pip", "install", "--quiet", "kheperax==0.2.0"])
        run(["apt-get", "download", "--quiet", "libenki-dev", "libenki2"])
        for package in PEERS.glob("*.deb"):
            run(["dpkg", "--extract", package, "."])
        (PEERS / "installed").touch()
    library = next(PEERS.glob("usr/lib/**/libenki.so"))
    enki = ["-Iusr/include", library, f"-Wl,-rpath,{library.parent}"]
    for name, flags in ("enki_peer", enki), ("peak", []):
        run(["g++", "-O3", "-march=native", HERE / f"{name}.cpp", *flags, "-o", name])


def peer_timer(stack, *command):
    """Starts a program that answers each line with a speed."""
    environment = os.environ | {"XLA_FLAGS": "--xla_cpu_experimental_ynn_fusion_type="}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    peer = stack.enter_context(subprocess.Popen(map(str, command), env=environment, **pipes))

    def speed():
        print(file=peer.stdin, flush=True)
        return float(peer.stdout.readline())

    speed()
    return speed


def tiled(layout, side):
    """side x side copies of a 1 m arena, joined by doors so that starts spread over all."""
    partitions = [
        [[0, -0.005], [0.42, -0.005], [0.42, 0.005], [0, 0.005]],
        [[0.58, -0.005], [1, -0.005], [1, 0.005], [0.58, 0.005]],
    ]
    tile = np.array([*layout["obstacles"], *partitions, *np.flip(partitions, axis=2)])
    obstacles = np.concatenate([tile + corner for corner in np.ndindex(side, side)])
    return {"arena": (np.array(layout["arena"]) * side).tolist(), "obstacles": obstacles.tolist()}


def timer(policy, maze, threads=1, counting=False):
    simulator = Simulator(policy.robot, [maze], PRESETS["standard"], threads=threads)
    programs, seeds = Programs.of(policy), np.arange(TRIALS, dtype=np.uint64)

    def speed():
        began = time.perf_counter()
        steps = simulator.run(programs, seeds, counting).outcomes["steps"].sum()
        return steps / (time.perf_counter() - began)

    speed()
    return speed


def main():
    install_peers()
    policy = load_policy(Path(sys.argv[1]) if sys.argv[1:] else EXAMPLE)
    layout = json.loads(FOUR_BOXES.read_text())
    small, large = parse_maze(layout), parse_maze(tiled(layout, 10))
    boxes = np.hstack([np.min(layout["obstacles"], axis=1), np.max(layout["obstacles"], axis=1)])
    centimetres = 100 * np.append(np.max(layout["arena"]), boxes)
    two_threads = timer(policy, small, threads=2)  # its threads start now, free to use any core
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with ExitStack() as stack:
        peak = peer_timer(stack, PEERS / "peak")
        sides = {
            "pmbgnp": timer(policy, small),
            "Kheperax 0.2.0": peer_timer(
                stack, PEERS / "bin/python", HERE / "kheperax_peer.py", FOUR_BOXES
            ),
            "Enki, from C++": peer_timer(stack, PEERS / "enki_peer", *centimetres),
            "the core's arithmetic limit": lambda: peak() / OPERATIONS_A_STEP,
            "pmbgnp, counting branches as `evolve` does": timer(policy, small, counting=True),
            f"pmbgnp, {len(large.walls()):,} walls over 100 times the area": timer(policy, large),
            "pmbgnp, two threads": two_threads,
        }
        rounds = [[side() for side in sides.values()] for _ in range(ROUNDS)]
    speeds = [median(column) for column in zip(*rounds, strict=True)]
    print("| | M steps a second | against the first row |\n|---|---|---|")
    for name, speed in zip(sides, speeds, strict=True):
        ratio = speed / speeds[0]
        against = f"{ratio:.2f}" if ratio > 0.5 else f"1 / {1 / ratio:.1f}"
        print(f"| {name} | {speed / 1e6:.2f} | {against} |")


if __name__ == "__main__":
    main()
