"""Simulator speed, as ratios from one run: python -m benchmarks.speed [POLICY]

With --robots it times only the robots, and needs nothing more. Otherwise it needs Debian or
Ubuntu, and g++. The peers are installed apart, in benchmarks/.peers.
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

from pmbgnp.controllers.gnp_controller.runtime.curves import reading_at
from pmbgnp.controllers.gnp_controller.runtime.policy_file import load_policy, parse_policy
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot
from pmbgnp.sim.mazes.maze import SHIPPED_MAZES, load_maze, parse_maze
from pmbgnp.sim.robot.conditions import PRESETS
from pmbgnp.sim.robot.simulator import Programs, Simulator

HERE = Path(__file__).parent
PEERS = HERE / ".peers"
PEER_ENVIRONMENT = os.environ | {"XLA_FLAGS": "--xla_cpu_experimental_ynn_fusion_type="}
EXAMPLE = HERE.parent / "controllers" / "gnp_controller" / "policy.json"
FOUR_BOXES = HERE / "four_boxes.json"
ROUNDS, TRIALS = 9, 40_000
ROBOTS = "khepera1", "e-puck", "thymio2", "webots-khepera3", "webots-khepera4", "pioneer3dx"
# A step's arithmetic, counted from the source with a multiply-add as one operation: motion 100,
# cell 10, curves 215, sensor noise 215, reward 25, 5 nodes at 3, and 1.33 walls in reach at 145.
OPERATIONS_A_STEP = 775


run = partial(subprocess.run, check=True, cwd=PEERS, stdout=sys.stderr)


def install_peers():
    if not (PEERS / "installed").exists():
        PEERS.mkdir(exist_ok=True)
        run([sys.executable, "-m", "venv", "."])
        run([PEERS / "bin/pip", "install", "--quiet", "kheperax==0.2.0"])
        run(["apt-get", "download", "--quiet", "libenki-dev", "libenki2"])
        for package in PEERS.glob("*.deb"):
            run(["dpkg", "--extract", package, "."])
        (PEERS / "installed").touch()


def build_peers():
    library = next(PEERS.glob("usr/lib/**/libenki.so"))
    enki = ["-Iusr/include", library, f"-Wl,-rpath,{library.parent}"]
    for name, flags in ("enki_peer", enki), ("peak", []):
        run(["g++", "-O3", "-march=native", HERE / f"{name}.cpp", *flags, "-o", name])


def peer_timer(stack, *command):
    """Starts a program that answers each line with a speed."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    peer = stack.enter_context(subprocess.Popen(map(str, command), env=PEER_ENVIRONMENT, **pipes))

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


def timer(policy, *mazes, threads=1, counting=False, trials=TRIALS):
    simulator = Simulator(policy.robot, mazes, PRESETS["standard"], threads=threads)
    programs, seeds = Programs.of(policy), np.arange(trials, dtype=np.uint64)

    clock = time.perf_counter if threads > 1 else time.thread_time

    def speed():
        began = clock()
        steps = simulator.run(programs, seeds, counting).outcomes["steps"].sum()
        return steps / (clock() - began)

    speed()
    return speed


def bouncer(robot):
    """A policy that suits any robot: it spins while something is near ahead, or else drives on."""
    sensor = robot.sensors[robot.front[0]]
    near = reading_at(sensor.curve, 0.8 * robot.radius)
    wheels = "left wheel", "right wheel"
    moves = [
        {"id": at, "type": "processing", "set": dict(zip(wheels, speeds, strict=True))}
        for at, speeds in enumerate([(10, 10), (-10, 10)], 1)
    ]
    test = {"id": 0, "type": "judgment", "input": "ahead", "threshold": near}
    return parse_policy(
        {
            "version": 2,
            "task": "wall-following",
            "robot": robot.to_document(),
            "inputs": [{"name": s.name, "range": [s.low, s.high]} for s in robot.sensors],
            "derived": [{"name": "ahead", "max": [robot.sensors[at].name for at in robot.ahead]}],
            "outputs": [{"name": wheel, "range": [-10, 10]} for wheel in wheels],
            "start": 0,
            "nodes": [
                test | {"time": 1, "next": [1, 2]},
                *(move | {"time": 5, "next": [0]} for move in moves),
            ],
        }
    )


def robot_timers(trials=TRIALS):
    """Each gives readings a second: sensors times steps, in the shipped mazes at their scale."""

    def readings_timer(robot):
        mazes = [load_maze(name, robot.maze_scale) for name in SHIPPED_MAZES]
        speed = timer(bouncer(robot), *mazes, trials=trials)
        return lambda: len(robot.sensors) * speed()

    return {name: readings_timer(load_robot(name)) for name in ROBOTS}


def print_table(unit, sides):
    """Times the sides in turn, so that a busy machine slows them alike."""
    rounds = [[side() for side in sides.values()] for _ in range(ROUNDS)]
    speeds = [median(column) for column in zip(*rounds, strict=True)]
    print(f"| | M {unit} a second | against the first row |\n|---|---|---|")
    for name, speed in zip(sides, speeds, strict=True):
        ratio = speed / speeds[0]
        against = f"{ratio:.2f}" if ratio > 0.5 else f"1 / {1 / ratio:.1f}"
        print(f"| {name} | {speed / 1e6:.2f} | {against} |")


def compare_with_peers():
    install_peers()
    build_peers()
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
        print_table("steps", sides)


if __name__ == "__main__":
    if sys.argv[1:] != ["--robots"]:
        compare_with_peers()
        print()
    print_table("readings", robot_timers())
