"""Random policies with awkward names, and inputs for them."""

from dataclasses import replace

from pmbgnp.controllers.gnp_controller.runtime.derived import Derived
from pmbgnp.controllers.gnp_controller.runtime.policy import Gain, Node, Signal, StoredPolicy

GOAL = (0.5, -1.0)
NAMES = [
    "class",
    "int",
    "a */ b /* ??/",
    "é\\",
    "状態",
    "self",
    "a b",
    "a-b",
    'coding: rot13 """',
    "9",
]


def with_graph(policy, rng, size, thresholds, values):
    """Add random nodes. Those that take no time link only onwards."""
    nodes, signals = [], policy.testable
    for at in range(size):
        time = rng.choice([0, 0, 0, 1, 2, 5]) if at < size - 1 else 5
        links = [rng.randrange(0 if time else at + 1, size) for _ in range(3)]
        if rng.random() < 0.6:
            input = rng.randrange(len(signals))
            links = links[: len(signals[input].choices) or 2]
            nodes.append(Node(at, time, tuple(links), input, rng.choice(thresholds)))
        else:
            sets = tuple((to, rng.choice(values)) for to in rng.sample([0, 1], rng.randint(1, 2)))
            nodes.append(Node(at, rng.choice([time, 5]), (links[0],), sets=sets))
    return replace(policy, nodes=tuple(nodes))


def any_task(rng, size, goal=False):
    names = rng.sample(NAMES, len(NAMES))
    inputs = (*(Signal(name, 0, 3) for name in names[:3]), Signal(names[3], 0, 2, tuple(names[:3])))
    derived = (
        Derived(names[4], "max", (0, 1), (1, 1)),
        Derived(names[5], rng.choice(["min", "max"]), (2, 4), (1, 1)),
        Derived(names[6], "sum", (0, 3), (2.0, -1.0)),
        Derived(
            names[7],
            "steps_since",
            (rng.randrange(7),),
            (sign := rng.choice([1, -1]),),
            sign * rng.choice([1, 1.5]),
        ),
    )
    derived += (Derived("x", "lowest", (rng.randrange(8),), (1,)), Derived("range", "random"))
    if goal:
        derived += (Derived("heading", "goal_bearing"), Derived("distance", "goal_distance"))
        derived += (Derived("nearest", "lowest", (11,), (1,)),)
    outputs = (Signal(names[0], 1, 2), Signal(names[8], 0, 2, tuple(names[-3:])))
    policy = StoredPolicy(names[9], inputs, derived, outputs, arrival=goal * rng.choice([0, 0.4]))
    policy = with_graph(policy, rng, size, [0, 0.5, 1, 1.5, 2, 3], [1, 2])
    return with_gains(policy, rng) if goal else policy


def with_gains(policy, rng):
    """Make half of the nodes that set the first output add an input to it."""
    nodes = [
        node._replace(gains=(Gain(0, rng.choice([0, 3, 6, 7]), rng.choice([1, -0.25])),))
        if 0 in dict(node.sets) and rng.random() < 0.5
        else node
        for node in policy.nodes
    ]
    return replace(policy, nodes=tuple(nodes))


def any_rows(rng, values=(-1, 0, 1, 1.5, 2, 3)):
    return [[*rng.choices(values, k=3), rng.randrange(3)] for _ in range(150)]


def any_poses(rng, count=150):
    return [[rng.uniform(-3, 3) for _ in range(3)] for _ in range(count)]


def by_runtime(policy, rows, *poses):
    return list(map(policy.controller(GOAL), rows, *poses))
