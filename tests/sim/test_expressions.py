import json
import math
from pathlib import Path

import numpy as np
import pytest
import shapely

from pmbgnp.controllers.gnp_controller.runtime.policy_file import parse_policy
from pmbgnp.evolution.programs.conversion import nested
from pmbgnp.evolution.runs.opening import task_of
from pmbgnp.sim.expressions import koza_wall
from tests.helpers import new_search, save, seeds


def random_trees(task, **values):
    search = new_search(task=task, terminal_share=0.3, population_size=40, elites=1, **values)
    trees = search.algorithm.ask().graphs
    expressions = [nested(tree, search.task.symbols) for tree in trees]
    return zip(expressions, search.task.score(trees, seeds(1)).fitness[:, 0], strict=True)


def value(tree, inputs):
    if isinstance(tree, str):
        return inputs[tree]
    rules = {"+": np.add, "*": np.multiply, "and": np.logical_and, "or": np.logical_or}
    rules |= {"not": np.logical_not, "if": np.where}
    return rules[tree[0]](*(value(argument, inputs) for argument in tree[1:]))


def score(task, tree, **settings):
    policy = parse_policy({"task": task, "tree": tree, "settings": settings})
    return task_of(policy, "test").measure(policy, 1, 0)["fitness"]


def test_max():
    assert all(value(tree, {"0.5": 0.5}) == fitness for tree, fitness in random_trees("max"))
    best = "0.5"
    for function in "+++***":
        best = [function, best, best]
    assert score("max", best) == 65536 == new_search(task="max").task.ceiling


@pytest.mark.parametrize(("bits", "addresses"), [(6, 2), (11, 3)])
def test_multiplexer(bits, addresses):
    columns = np.indices([2] * bits).reshape(bits, -1)
    inputs = {f"a{i}" if i < addresses else f"d{i - addresses}": columns[i] for i in range(bits)}
    address = sum(inputs[f"a{bit}"] << bit for bit in range(addresses))
    answers = np.choose(address, columns[addresses:])
    for tree, fitness in random_trees("multiplexer", bits=bits):
        assert (value(tree, inputs) == answers).sum() == fitness


class Robot:
    """Koza's robot, slowly."""

    room = shapely.Polygon(koza_wall.OUTLINE)

    def __init__(self):
        self.place, self.heading, self.track = 6 * 2.3 * (1 + 1j), 9, []

    def sonar(self, number):
        end = self.place + 50 * np.exp(1j * math.radians(30 * (self.heading - number) + 75))
        ray = shapely.LineString([(each.real, each.imag) for each in (self.place, end)])
        return shapely.Point(ray.coords[0]).distance(ray.intersection(self.room.boundary))

    def run(self, tree):
        name, *arguments = [tree] if isinstance(tree, str) else tree
        if name == "iflte":
            return self.run(
                arguments[2 if self.run(arguments[0]) <= self.run(arguments[1]) + 1e-9 else 3]
            )
        if name == "progn2":
            return [self.run(argument) for argument in arguments][1]
        if name in ("msd", "edg"):
            return 2.0 if name == "msd" else 2.3
        if name[0] == "s":
            return min(map(self.sonar, range(12) if name == "ss" else [int(name[1:])]))
        self.heading += {"tl": 1, "tr": -1}.get(name, 0)
        length, side = {"mf": (1, range(6)), "mb": (-1.3, range(6, 12))}.get(name, (0, [0]))
        end = self.place + length * np.exp(1j * math.radians(30 * self.heading))
        clear = min(map(self.sonar, side)) >= 1.1 * abs(length)
        if clear and shapely.contains_xy(self.room, end.real, end.imag):
            self.place = end
        self.track.append((self.place.real, self.place.imag))
        return min(self.sonar(2), self.sonar(3))


def test_kozas_robot_drives_like_a_slow_reference():
    turn_at_walls = [
        "iflte",
        "s02",
        "edg",
        "tl",
        ["progn2", "mf", ["iflte", "ss", "msd", "mb", "s07"]],
    ]
    for tree in turn_at_walls, ["progn2", "mb", ["iflte", "s09", "mb", "tr", "mf"]]:
        policy, robot = parse_policy({"task": "koza-wall", "tree": tree}), Robot()
        track = koza_wall.drive(task_of(policy, "test").program_of(policy))[2][1:80]
        while len(robot.track) < len(track):
            robot.run(tree)
        assert len(track) > 10 and np.allclose(track, robot.track[: len(track)])


def test_kozas_room_has_56_tiles_and_only_those_touched_count():
    assert koza_wall.TILE_COUNT == 56
    assert [score("koza-wall", tree) for tree in ("tl", "mf")] == [0, 1]


@pytest.mark.parametrize("task", ["max", "multiplexer", "koza-wall"])
def test_a_run_leaves_a_policy_that_can_be_measured_and_shown(cli, task):
    assert cli("evolve", task, "--evaluations=1000", "--out=a").status == 0
    fitness = json.loads(Path("a/summary.json").read_text())["fitness"]
    assert json.loads(cli("evaluate", "a", "--json").out)["fitness"] == fitness > 0
    assert cli("show", "a").out.startswith("(")


@pytest.mark.parametrize(
    ("tree", "cause"),
    [(["+", "0.5"], "takes 2 arguments"), (["-", 0.5, 0.5], "unknown symbol"), ([], "entries")],
)
def test_a_broken_tree_gets_one_line(refusal, tree, cause):
    assert cause in refusal("evaluate", save(Path("p.json"), {"task": "max", "tree": tree}))


def test_a_tree_deeper_than_the_task_allows_is_refused(refusal):
    tree = 0.5
    for _ in range(7):
        tree = ["+", tree, 0.5]
    assert "at most 6" in refusal("evaluate", save(Path("p.json"), {"task": "max", "tree": tree}))
