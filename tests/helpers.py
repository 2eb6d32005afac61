import json
import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import shapely

from pmbgnp.controllers.gnp_controller.runtime.derived import Derived
from pmbgnp.controllers.gnp_controller.runtime.policy import Node
from pmbgnp.controllers.gnp_controller.runtime.policy_file import parse_policy, policy_text
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot, parse_robot
from pmbgnp.evolution.runs.conclusion import conclude
from pmbgnp.evolution.runs.layers import Layer
from pmbgnp.evolution.runs.search import Search
from pmbgnp.evolution.runs.settings import resolve
from pmbgnp.sim.mazes.maze import load_maze, parse_maze
from pmbgnp.sim.robot.conditions import PRESETS
from pmbgnp.sim.robot.jobs.walls import FOLLOW_WALLS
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


def random_robot_policy(rng, robot, size=12):
    """A policy of version 2, with whole moves and every kind of derived input."""
    names = robot.sensor_names
    inputs = [{"name": each.name, "range": [each.low, each.high]} for each in robot.sensors]
    levels = {
        each.name: each.nothing + (each.strongest - each.nothing) / 30 for each in robot.sensors
    }
    first, last = names[0], names[-1]
    derived = [
        {"name": "ahead", "max": [names[at] for at in robot.ahead]},
        {"name": "least", "min": names},
        {"name": "lean", "sum": {first: 1, "ahead": -0.5}},
        {"name": "blind", "steps_since": "ahead", "at_least": levels[first]},
        {"name": "near", "steps_since": last, "at_most": levels[last]},
    ]
    levels |= {"ahead": levels[first], "least": levels[last] / 3, "lean": 1, "blind": 4, "near": 2}
    nodes = []
    for id in range(size):
        time = int(rng.choice([0, 1, 2, 5, 7])) if id < size - 1 else 5
        links = rng.integers(0 if time else id + 1, size, 2).tolist()
        if rng.random() < 0.5:
            name = str(rng.choice([*rng.choice(names, 2), *list(levels)[-5:]]))
            node = {"type": "judgment", "input": name, "threshold": levels[name], "next": links}
        else:
            wheels = rng.permutation(["left wheel", "right wheel"])[: rng.integers(1, 3)]
            speeds = {str(wheel): float(rng.choice([10, 10, 10, 6.5, 0, -10])) for wheel in wheels}
            node = {"type": "processing", "set": speeds, "next": links[:1]}
        nodes.append({"id": id, "time": time, **node})
    outputs = [{"name": f"{wheel} wheel", "range": [-10, 10]} for wheel in ("left", "right")]
    signals = {"inputs": inputs, "derived": derived, "outputs": outputs}
    about = {"version": 2, "task": "wall-following", "robot": robot.to_document()}
    return {**about, **signals, "start": int(rng.integers(size)), "nodes": nodes}


def ring_robot(count):
    """A robot whose sensors are of every kind and shape of curve in turn."""
    kinds = [
        {"kind": "infra-red", "curve": [[0, 900, 0.1], [0.01, 990, 0], [0.12, 50, 0.05]]},
        {"kind": "sonar", "curve": [[0.02, 0.02, 0.01], [0.5, 0.5, 0.02]]},
        {"kind": "generic", "curve": [[0, -5], [0.1, 20], [0.3, 30]], "tilt": 0.3},
        {"kind": "infra-red", "curve": [[0, 1023], [0.08, 0]]},
    ]
    sensors = [
        {"name": f"s{at}", "x": 0.02 * np.cos(turn), "y": 0.02 * np.sin(turn), "heading": turn}
        | kinds[at % 4]
        for at, turn in enumerate(np.arange(count) * 2 * np.pi / count)
    ]
    drive = {"radius": 0.03, "track": 0.05, "speed_unit": 0.01, "step_length": 0.064}
    return parse_robot({"version": 2, "name": f"ring{count}", **drive, "sensors": sensors})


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


def painted(maze, spread=0.2):
    """The maze with a finish for each wall, from dark to bright."""
    low = np.resize([0.3, 0.8, 0.5], len(maze.walls()))
    return replace(maze, _reflectivity=np.column_stack([low, low + spread]))


def joined(programs):
    nodes, starts, derived = zip(*programs, strict=True)
    return Programs(np.concatenate(nodes), np.concatenate(starts), derived[0])


def seeds(count):
    return np.arange(count, dtype=np.uint64)


def trace(
    document, maze="room", conditions=PRESETS["standard"], trials=1, robot=KHEPERA, job=FOLLOW_WALLS
):
    maze = load_maze(maze) if isinstance(maze, str) else maze
    simulator = Simulator(robot, [maze], conditions, job=job)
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


@cache
def first_policy(task, robot="e-puck"):
    """The graph that a search for a robot's task grows from, which does the job passably."""
    maze = "loops-0" if task == "line-following" else "room"
    built = resolve([Layer("test", {"task": task, "robot": robot, "mazes": [maze]})]).build_task(1)
    return built.policy_of(built.given_graph)


def blind_seeker():
    """Heads for its goal, and into any wall that is in the way."""
    policy = first_policy("go-to-goal")
    moves = (
        Node(1, 5, (0,), sets=((0, 10.0), (1, 4.0))),
        Node(2, 5, (0,), sets=((0, 4.0), (1, 10.0))),
    )
    nodes = Node(0, 0, (1, 2), len(policy.inputs), 0.0), *moves
    return replace(policy, derived=(Derived("goal bearing", "goal_bearing"),), nodes=nodes, start=0)


def saved_first_policy(task, robot="e-puck"):
    Path("p.json").write_text(policy_text(first_policy(task, robot)))
    return "p.json"
