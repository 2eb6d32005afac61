"""Wall following with a Khepera (thesis 3.4.2)."""

from typing import Any

import numpy as np
from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.common.jit import kernel
from pmbgnp.controllers.gnp_controller.runtime import graph as runtime
from pmbgnp.controllers.gnp_controller.runtime.policy import Policy
from pmbgnp.evolution.programs.graphs import Floats, Graphs, Ints, Signature, Variable, graph_type
from pmbgnp.evolution.programs.layout import MAX_NODES
from pmbgnp.evolution.tasks.base import Context, Estimate, GraphTask, Scores, Seeds, fresh_seeds
from pmbgnp.evolution.tasks.wall_settings import WallSettings
from pmbgnp.sim.mazes.maze import HELD_OUT_MAZES, Maze, load_maze
from pmbgnp.sim.paths import PASSAGES_A_STEP, Episodes, Paths
from pmbgnp.sim.robot.conditions import PRESETS, Conditions
from pmbgnp.sim.robot.own_reward import Reward, compile_reward
from pmbgnp.sim.robot.records import NODE
from pmbgnp.sim.robot.simulator import Programs, Simulator

ASSESSMENT_TRIALS = 500  # per maze
SUCCESS = 0.7  # a stand-in, since the thesis does not say what counts as one
_SPEEDS = (10.0, -10.0, 5.0, -5.0, 0.0)  # Table 3.2
# Close at the ends, where a sensor's response is flat: about equal steps of distance.
_THRESHOLD_GRID = tuple(np.round(runtime.MAX_READING / (1 + np.exp(np.linspace(3.9, -3.9, 61)))))
# Whole numbers, as a real robot takes them. Full speed comes many times, since Eq. 3.17 punishes
# the least difference between the wheels, and a nudge should seldom make one.
_SPEED_GRID = tuple(np.linspace(-14, 14, 61).round().clip(-runtime.MAX_SPEED, runtime.MAX_SPEED))


class WallFollowing(GraphTask):
    def __init__(self, settings: WallSettings, context: Context) -> None:
        self.settings = settings
        given, self.robot = settings.policy_and_robot()
        self.mazes = [load_maze(reference, self.robot.maze_scale) for reference in settings.mazes]
        self.distinct_trials = None if settings.noisy else len(self.mazes)
        # Table 3.1 splits every sensor at 1000, where the reward has already stopped.
        thresholds = (
            (1000.0,) if settings.preset == "thesis" else (60.0, 150.0, 300.0, 550.0, 850.0)
        )
        self.signature = Signature(
            inputs=tuple(
                Variable(name, 0, runtime.MAX_READING, thresholds, _THRESHOLD_GRID)
                for name in runtime.SENSOR_NAMES
            ),
            actions=tuple(
                Variable(
                    f"{wheel} wheel",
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
            with errors_from(settings.from_policy):
                self.given_graph = _graph_of(given)
        self.ceiling = None if settings.reward else 1.0
        self.path_room = settings.steps * PASSAGES_A_STEP
        self._threads = context.threads
        with errors_from(f"the reward {settings.reward}"):
            self.reward = compile_reward(context.code) if settings.reward else Reward()
        self.has_success, self.code_samples = not settings.reward, self.reward.samples
        self._simulator = Simulator(
            self.robot,
            self.mazes,
            settings,
            settings.patience,
            context.threads,
            settings.device,
            self.reward.pointer,
        )

    def in_own_units(self, score: float) -> float:
        return self.reward.in_own_units(score)

    def score(self, graphs: Graphs, seeds: Seeds, counting: bool = True) -> Scores:
        outcomes, visits = self._simulator.run(_programs(graphs), seeds, counting)
        if not np.isfinite(outcomes["reward"]).all():
            raise InputError(f"{self.settings.reward} gave a reward that is not a finite number")
        earned, contacts = outcomes["reward"].astype(float), outcomes["contacts"]
        # A share and not a fixed sum, or standing still would beat every early attempt to move.
        forfeit = self.settings.touch_cost * np.maximum(earned, 0) * (contacts > 0)
        total = earned - forfeit - self.settings.contact_cost * contacts
        fitness = total / self.settings.steps  # Eq. 3.18
        return Scores(fitness, visits, int(outcomes["steps"].sum()), fitness >= SUCCESS)

    def paths(self, graphs: Graphs, seeds: Seeds) -> tuple[Paths, int]:
        return self._simulator.paths(_programs(graphs), seeds)

    def episodes(self, seeds: Seeds) -> Episodes:
        return self._simulator.episodes(seeds, self.settings.contact_cost)

    def estimate_fitness(self, graph: Graphs, rng: np.random.Generator) -> Estimate:
        return self._measure(graph, self.mazes, self.settings.assessed(), rng)[0]

    def further_measures(self, graph: Graphs, rng: np.random.Generator) -> dict[str, float]:
        mazes = self.unseen_mazes()
        if not mazes:
            return {}
        fitness, contact_share = self._measure(graph, mazes, PRESETS["standard"], rng)
        open_floor = self._measure(graph, mazes, PRESETS["open-floor"], rng)[0]
        return {
            "unseen": fitness.fitness,
            "unseen_contact_share": contact_share,
            "unseen_open_floor": open_floor.fitness,
        }

    def unseen_mazes(self) -> list[Maze]:
        held_out = [load_maze(name, self.robot.maze_scale) for name in HELD_OUT_MAZES]
        return [maze for maze in held_out if all(maze.space != seen.space for seen in self.mazes)]

    def _measure(
        self, graph: Graphs, mazes: list[Maze], conditions: Conditions, rng: np.random.Generator
    ) -> tuple[Estimate, float]:
        """Give the fitness, and the share of trials with contact."""
        simulator = Simulator(
            self.robot, mazes, conditions, threads=self._threads, own_reward=self.reward.pointer
        )
        seeds = fresh_seeds((ASSESSMENT_TRIALS if conditions.noisy else 1) * len(mazes), rng)
        outcomes = simulator.run(_programs(graph), seeds, counting=False).outcomes
        fitness = self.reward.in_own_units(outcomes["reward"].astype(float) / conditions.steps)
        return Estimate.of(np.asarray(fitness)), float(np.mean(outcomes["contacts"] > 0))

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
    graph["value"] = [node.threshold if node.is_judgment else node.speed for node in policy.nodes]
    graph["time"], graph["links"] = nodes["time"], nodes["next"]
    return graph


def _programs(graphs: Graphs) -> Programs:
    nodes = np.empty(graphs["function"].shape, NODE)
    _fill(nodes, graphs["function"], graphs["value"], graphs["time"], graphs["links"])
    return Programs(nodes, graphs["start"])


@kernel
def _fill(nodes: Any, functions: Ints, values: Floats, times: Ints, links: Ints) -> None:
    for at in np.ndindex(nodes.shape):
        node, function, value = nodes[at], functions[at], values[at]
        judges = function < runtime.SENSOR_COUNT
        node.next[0], node.next[1] = links[at[0], at[1], 0], links[at[0], at[1], int(judges)]
        node.time, node.sensor = times[at], function * judges
        node.threshold, node.speed = (value, 0.0) if judges else (np.inf, value)
        node.wheel = runtime.NO_WHEEL if judges else function - runtime.SENSOR_COUNT
