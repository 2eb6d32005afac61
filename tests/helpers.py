import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import shapely
from pmbgnp.controllers.gnp_controller.runtime.policy_file import parse_policy, policy_text
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot
from pmbgnp.evolution.runs.conclusion import conclude
from pmbgnp.evolution.runs.layers import Layer
from pmbgnp.evolution.runs.search import Search
from pmbgnp.evolution.runs.settings import resolve
from pmbgnp.sim.mazes.maze import load_maze, parse_maze
from pmbgnp.sim.robot.conditions import PRESETS
from pmbgnp.sim.robot.simulator import Programs, Simulator

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
KHEPERA = load_robot("khepera1")
SQUARE = [[0, 0], [1, 0], [1, 1], [0, 1]]
COMMAND = [sys.executable, "-m", "pmbgnp"]


def judgment(id, sensor, threshold, no, yes, time=1):
    function = {"type": "judgment", "sensor": sensor, "threshold": threshold}
    return {"id": id, **function, "time": time, "next": [no, yes]}


def processing(id, wheel, speed, then, time=5):
    function = {"type": "processing", "wheel": wheel, "speed": speed}
    return {"id": id, **function, "time": time, "next": [then]}


def follower():
    """Keeps the wall on its right."""
    nodes = [
        judgment(0, 3, 150, 1, 3),
        judgment(1, 4, 250, 2, 3),
        judgment(2, 5, 200, 5, 4),
        processing(3, "left", -10, 6, time=0),
        processing(4, "left", 10, 6, time=0),
        processing(5, "left", 10, 7, time=0),
        processing(6, "right", 10, 0),
        processing(7, "right", 2.5, 0),
    ]
    return {"start": 0, "nodes": nodes}


def steady(left, right):
    nodes = [processing(0, "left", left, 1, time=0), processing(1, "right", right, 0)]
    return {"start": 0, "nodes": nodes}


def random_policy(rng, size=12):
    """Nodes that take no time link only onwards, so they form no cycle."""
    nodes = []
    for id in range(size):
        time = int(rng.choice([0, 1, 2, 5, 7])) if id < size - 1 else 5
        no, yes = rng.integers(0 if time else id + 1, size, 2).tolist()
        if rng.random() < 0.5:
            nodes.append(judgment(id, int(rng.integers(8)), int(rng.integers(400)), no, yes, time))
        else:
            speed = float(rng.choice([10, 10, 10, 6.5, 0, -10]))
            nodes.append(processing(id, str(rng.choice(["left", "right"])), speed, no, time))
    return {"start": int(rng.integers(size)), "nodes": nodes}


def box(left, bottom, right, top):
    return [[left, bottom], [right, bottom], [right, top], [left, top]]


def random_maze(rng, thinnest=1e-5):
    """Slanting walls, up to 30 mm thick, that cross and form wedges."""
    obstacles = []
    for _ in range(rng.integers(1, 7)):
        line = shapely.linestrings([rng.uniform(0, 0.6, 2), rng.uniform(-0.1, 0.7, 2)])
        wall = line.buffer(np.geomspace(thinnest, 0.03)[rng.integers(50)] / 2, cap_style="flat")
        obstacles.append(shapely.get_coordinates(wall).tolist())
    return parse_maze({"arena": box(0, 0, 0.6, 0.6), "obstacles": obstacles})


def joined(programs):
    nodes, starts, derived = zip(*programs, strict=True)
    return Programs(np.concatenate(nodes), np.concatenate(starts), derived[0])


def seeds(count):
    return np.arange(count, dtype=np.uint64)


def trace(document, maze="room", conditions=PRESETS["standard"], trials=1, robot=KHEPERA):
    maze = load_maze(maze) if isinstance(maze, str) else maze
    simulator = Simulator(robot, [maze], conditions)
    return simulator.trace(Programs.of(parse_policy(document)), seeds(trials))[0]


def shared(name):
    """A file from outside the project. Where it is missing, the test is skipped."""
    if not (SHARED / name).exists():
        pytest.skip(f"needs ../shared/{name}")
    return SHARED / name


def save(path, document):
    path.write_text(json.dumps(document))
    return path


def run_process(*arguments, **options):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def new_search(**values):
    return Search(resolve([Layer("test", values)]))


def finish(search):
    search.run()
    return conclude(search)


def through_a_file(policy):
    return parse_policy(json.loads(policy_text(policy)))
