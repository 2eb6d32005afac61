"""Seconds to solve Kheperax's target mazes, on one core: python -m benchmarks.kheperax_mazes

It installs the peers as `speed.py` does. To see our compile time, set NUMBA_CACHE_DIR to an empty
folder.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from msgspec import structs

from benchmarks.speed import HERE, PEER_ENVIRONMENT, PEERS, install_peers
from pmbgnp.controllers.gnp_controller.runtime.policy_file import policy_text
from pmbgnp.controllers.gnp_controller.runtime.robot import MAX_SPEED
from pmbgnp.evolution.runs.layers import Layer
from pmbgnp.evolution.runs.search import Search
from pmbgnp.evolution.runs.settings import resolve
from pmbgnp.sim.robot.conditions import PRESETS

HALF_WALL = 0.0001  # Kheperax's walls have no thickness, and ours must have some
# Kheperax's trial has one start and no noise, and a robot that touches a wall never moves again.
TRIAL = structs.asdict(PRESETS["thesis"]) | {"preset": "standard", "contact_ends": True}
# Both sides were tuned on seeds from 100 up. EXAMPLE is Kheperax's own, but for its batch of 2,048.
EXAMPLE = {"batch": 64, "grid": 50, "first_sigma": 0.35, "sigma": 0.2, "speed": 1}
EXAMPLE |= {"nothing": -1, "ray_gain": 1}
NETWORKS = {
    "MAP-Elites, tuned": EXAMPLE
    | {"batch": 16, "grid": 20, "sigma": 0.1, "speed": 0.8, "nothing": 0.2, "ray_gain": 20},
    "MAP-Elites, as in its example": EXAMPLE,
}
SMALL = {"population_size": 128, "round_trials": [1], "elite_share": 0.03}
GRAPHS = {
    "pmbgnp, tuned": SMALL,
    "pmbgnp, default search": {},
    "pmbgnp, from nothing": SMALL | {"rich_nodes": False},
}


class Attempt(NamedTuple):
    seconds: float  # the cap, if it is not solved
    solved: bool
    preparing: float  # seconds of compiling, and of laying out the maze
    refuted: int = 0  # graphs that arrived in our simulator and not in Kheperax


def ask(process, *request):
    print(json.dumps(request), file=process.stdin, flush=True)
    return json.loads(process.stdout.readline())


def maze_of(peer):
    walls = shapely.buffer(shapely.linestrings(peer["walls"]), HALF_WALL, cap_style="square")
    arena, *obstacles = (
        shapely.get_coordinates(each)[:-1].tolist()
        for each in (shapely.box(*np.ravel(peer["limits"])), *walls)
    )
    return {"arena": arena, "obstacles": obstacles, "start": peer["start"], "goal": peer["goal"]}


def profile_of(peer):
    """Give Kheperax's robot, whose top speed is cut to the half radius a step that we allow."""
    radius, reach = peer["radius"], peer["reach"]
    return {
        "version": 2,
        "name": "kheperax",
        "radius": radius,
        "track": 2 * radius,
        "step_length": 1,
        "speed_unit": min(peer["travel"], radius / 2) / MAX_SPEED,
        "kind": "generic",
        "curve": [[0, 0, 0], [reach, reach, 0]],
        "sensors": [
            {"name": f"ray {at}", "x": 0, "y": 0, "heading": heading}
            for at, heading in enumerate(peer["rays"])
        ],
    }


def search_in(peer, robot_file, seed, changes):
    robot_file.write_text(json.dumps(profile_of(peer)))
    place = {"mazes": [maze_of(peer)], "steps": peer["steps"], "arrival": peer["arrival"]}
    run = {"task": "go-to-goal", "robot": str(robot_file), "seed": seed}
    search = Search(resolve([Layer("Kheperax", TRIAL | place | run | changes)]), threads=1)
    search.task.prepare()
    return search


def document_of(search, graph):
    return json.loads(policy_text(search.task.policy_of(graph)))


def evolve_graph(new_search, drive, cap):
    """Search until a generation's best graph arrives, in our simulator and then in Kheperax."""
    began, refuted = time.process_time(), []
    search = new_search()
    preparing, began = time.process_time() - began, time.process_time()
    while time.process_time() - began < cap and search.advance():
        if search.latest and search.latest.best >= search.task.success:
            leader = search.algorithm.programs(slice(1))
            seconds, document = time.process_time() - began, document_of(search, leader)
            if document not in refuted:
                if drive(document):
                    return Attempt(seconds, True, preparing, len(refuted))
                refuted.append(document)
    return Attempt(cap, False, preparing, len(refuted))


def summary(attempts):
    seconds, solved, _, refuted = np.transpose(attempts)
    text = f"{np.median(seconds):.3f} ({seconds.min():.3f} to {seconds.max():.3f})"
    counts = {"capped": np.sum(solved == 0), "refuted": refuted.sum()}
    return text + "".join(f", {count:.0f} {word}" for word, count in counts.items() if count)


def print_row(name, by_maze):
    preparing = np.median([each.preparing for attempts in by_maze for each in attempts])
    print(
        f"| {name} |", *(f"{summary(each)} |" for each in by_maze), f"{preparing:.2f} |", flush=True
    )


def compare(kheperax, robot_file, seeds, cap):
    mazes = kheperax("describe")
    began = time.process_time()
    for changes in GRAPHS.values():
        search = search_in(mazes["standard"], robot_file, 0, changes)
        while search.generations < 2:
            search.advance()
    print(f"Our kernels took {time.process_time() - began:.1f} s to compile or load.", flush=True)
    for maze, peer in mazes.items():
        search = search_in(peer, robot_file, 0, {})
        steps = kheperax("drive", maze, document_of(search, search.task.given_graph))
        print(f"The first graph {'solves' if steps else 'does not solve'} {maze}.")
    print("\n| seconds |", " | ".join(mazes), "| preparing |\n" + "|---" * (len(mazes) + 2) + "|")
    for name, method in NETWORKS.items():
        rows = [[kheperax("evolve", maze, seed, cap, method) for seed in seeds] for maze in mazes]
        print_row(name, [[Attempt(*each) for each in row] for row in rows])
    for name, changes in GRAPHS.items():
        rows = []
        for maze, peer in mazes.items():
            searches = (partial(search_in, peer, robot_file, seed, changes) for seed in seeds)
            drive = partial(kheperax, "drive", maze)
            rows.append([evolve_graph(each, drive, cap) for each in searches])
        print_row(name, rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(11))
    parser.add_argument("--cap", type=float, default=5, help="CPU seconds for each search")
    options = parser.parse_args()
    install_peers()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    command = [PEERS / "bin/python", "-m", "benchmarks.kheperax_rival"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen(command, cwd=HERE.parent, env=PEER_ENVIRONMENT, **pipes) as peer,
        tempfile.TemporaryDirectory() as folder,
    ):
        compare(partial(ask, peer), Path(folder, "robot.json"), options.seeds, options.cap)


if __name__ == "__main__":
    main()
