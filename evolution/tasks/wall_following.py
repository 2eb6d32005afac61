"""Wall following with a Khepera (thesis 3.4.2)."""

from pathlib import Path
from typing import Any

import numpy as np

from controllers.gnp_controller.runtime import graph as runtime
from controllers.gnp_controller.runtime.documents import InputError, blame
from controllers.gnp_controller.runtime.policy import Policy, load_policy
from controllers.gnp_controller.runtime.robot import DEFAULT_ROBOT, load_robot
from evolution.graphs import Graphs, Signature, Variable, graph_type
from evolution.layout import MAX_NODES
from evolution.tasks.base import Scores, Seeds, Task, fresh_seeds
from evolution.tasks.wall_settings import WallSettings
from sim.maze import load_maze
from sim.records import NODE
from sim.simulator import Programs, Simulator

ASSESSMENT_TRIALS = 500  # per maze
_SPEEDS = (10.0, -10.0, 5.0, -5.0, 0.0)  # Table 3.2
# Close at the ends, where a sensor's response is flat: about equal steps of distance.
_THRESHOLD_GRID = tuple(np.round(runtime.MAX_READING / (1 + np.exp(np.linspace(3.9, -3.9, 61)))))
# Whole numbers, as a real robot takes them. Full speed comes many times, since Eq. 3.17 punishes
# the least difference between the wheels, and a nudge should seldom make one.
_SPEED_GRID = tuple(np.linspace(-14, 14, 61).round().clip(-runtime.MAX_SPEED, runtime.MAX_SPEED))


class WallFollowing(Task):
    def __init__(self, settings: WallSettings, threads: int | None = None) -> None:
        self.settings = settings
        given = load_policy(Path(settings.from_policy)) if settings.from_policy else None
        self.robot = (
            given.robot
            if given and not settings.robot
            else load_robot(settings.robot or DEFAULT_ROBOT)
        )
        self.mazes = [load_maze(reference, self.robot.maze_scale) for reference in settings.mazes]
        self.distinct_trials = None if settings.noisy else len(self.mazes)
        # Table 3.1 splits every sensor at 1000, where the reward has already stopped.
        thresholds = (
            (1000.0,) if settings.preset == "thesis" else (60.0, 150.0, 300.0, 550.0, 850.0)
        )
        self.signature = Signature(
            inputs=tuple(
                Variable(f"sensor {index}", 0, runtime.MAX_READING, thresholds, _THRESHOLD_GRID)
                for index in range(runtime.SENSOR_COUNT)
            ),
            actions=tuple(
                Variable(
                    f"the {wheel} wheel",
                    -runtime.MAX_SPEED,
                    runtime.MAX_SPEED,
                    _SPEEDS,
                    _SPEED_GRID,
                )
                for wheel in runtime.WHEELS
            ),
            allows_instant_nodes=settings.preset != "thesis",
        )
        if given:
            with blame(settings.from_policy):
                self.given_graph = _graph_of(given)
        self._threads = threads
        self._simulator = Simulator(self.robot, self.mazes, settings, settings.patience, threads)

    def score(self, graphs: Graphs, seeds: Seeds) -> Scores:
        outcomes, visits = self._simulator.run(_programs(graphs), seeds)
        earned, contacts = outcomes["reward"].astype(float), outcomes["contacts"]
        # A share and not a fixed sum, or standing still would beat every early attempt to move.
        forfeit = self.settings.touch_cost * np.maximum(earned, 0) * (contacts > 0)
        total = earned - forfeit - self.settings.contact_cost * contacts
        return Scores(total / self.settings.steps, visits, int(outcomes["steps"].sum()))  # Eq. 3.18

    def assess(self, graph: Graphs, rng: np.random.Generator) -> float:
        conditions = self.settings.assessed()
        simulator = Simulator(self.robot, self.mazes, conditions, threads=self._threads)
        seeds = fresh_seeds(ASSESSMENT_TRIALS * len(self.mazes), rng)
        outcomes = simulator.run(_programs(graph), seeds).outcomes
        return float(outcomes["reward"].mean(dtype=float) / conditions.steps)

    def export(self, graph: Graphs, origin: dict[str, Any]) -> str:
        (table,), (start,) = _programs(graph)
        nodes = []
        for record, value in zip(table, graph["value"][0].tolist(), strict=True):
            node = runtime.Node(*record.item())
            exact = {"threshold" if node.is_judgment else "speed": value + 0}  # not in float32
            nodes.append(node._replace(next=tuple(record["next"].tolist()), **exact))
        policy = Policy(tuple(nodes), int(start), tuple(range(len(nodes))), self.robot, origin)
        return policy.tidied().to_json()


def _graph_of(policy: Policy) -> Graphs:
    policy = policy.tidied()
    size = len(policy.nodes)
    if size > MAX_NODES:
        raise InputError(f"has {size} nodes, and a run can start from at most {MAX_NODES}")
    (nodes,) = Programs.of(policy).nodes
    judges = nodes["wheel"] == runtime.NO_WHEEL
    graph = np.zeros(1, graph_type(size))
    graph["function"] = np.where(judges, nodes["sensor"], runtime.SENSOR_COUNT + nodes["wheel"])
    graph["value"] = np.where(judges, nodes["threshold"], nodes["speed"]).astype(float).round(4)
    graph["time"], graph["links"] = nodes["time"], nodes["next"]
    return graph


def _programs(graphs: Graphs) -> Programs:
    function, value, links = graphs["function"], graphs["value"], graphs["links"]
    judges = function < runtime.SENSOR_COUNT
    nodes = np.zeros(function.shape, NODE)
    nodes["next"][..., 0] = links[..., 0]
    nodes["next"][..., 1] = np.where(judges, links[..., 1], links[..., 0])
    nodes["time"] = graphs["time"]
    nodes["sensor"] = function * judges
    nodes["threshold"] = np.where(judges, value, np.inf)
    nodes["wheel"] = np.where(judges, runtime.NO_WHEEL, function - runtime.SENSOR_COUNT)
    nodes["speed"] = value * ~judges
    return Programs(nodes, graphs["start"])
