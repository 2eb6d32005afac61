"""Wall following with a wheeled robot (thesis 3.4.2)."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import structs

from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.evolution.programs.graphs import Floats, Graphs
from pmbgnp.evolution.tasks.base import Context, Estimate, GraphTask, Scores, Seeds
from pmbgnp.evolution.tasks.robots.faults import fitness_under_faults
from pmbgnp.evolution.tasks.robots.nodes import RobotNodes
from pmbgnp.evolution.tasks.robots.profiles import robot_for, robot_named
from pmbgnp.evolution.tasks.robots.settings import WALL_PRESETS, MazeEntry, WallSettings
from pmbgnp.evolution.tasks.robots.trials import WallTrials, combine
from pmbgnp.sim.mazes.maze import (
    HELD_OUT_MAZES,
    Maze,
    is_maze_file,
    load_maze,
    parse_maze,
)
from pmbgnp.sim.paths import PASSAGES_A_STEP, Episodes, Paths
from pmbgnp.sim.robot.own_reward import Reward, compile_reward
from pmbgnp.sim.robot.simulator import Programs, Simulator

REPORTED_TRIALS = 500  # in each maze
SUCCESS = 0.7  # a stand-in, since the thesis does not say what counts as one
_SCREENING_SEEDS = np.arange(48, dtype=np.uint64)
_TRIALS_A_FAULT = 1_000  # at most, in each maze


class WallFollowing(GraphTask):
    settings: WallSettings
    duel_trials = 6_000

    def __init__(self, settings: WallSettings, context: Context) -> None:
        super().__init__(settings, context)
        given = context.policy
        robot = robot_for(given, settings.robot) if given else robot_named(settings.robot)
        mazes = [maze_of(entry, robot, settings.objects) for entry in settings.mazes]
        with errors_from(f"the reward {settings.reward}"):
            reward = compile_reward(context.code, robot) if settings.reward else Reward()
        self.trials = WallTrials(robot, mazes, settings, reward, settings.device, context.threads)
        self.reported_trials = replace(self.trials, conditions=settings.reported(), device="cpu")
        printed = WALL_PRESETS[settings.preset].printed_nodes
        # Whole moves never stop, creep or reverse, which a reward of one's own may pay for.
        rich = context.rich_nodes and not printed
        self.nodes = RobotNodes(robot, printed, rich, rich and not settings.reward, given)
        self.signature = self.nodes.signature
        if rich and not given:
            self.given_graph = self.nodes.first_graph(settings.side)
        self.distinct_trials = None if settings.noisy else len(mazes)
        self.ceiling = None if settings.reward else 1.0
        self.has_success, self.code_samples = not settings.reward, reward.samples
        self.path_capacity = settings.steps * PASSAGES_A_STEP

    @cached_property
    def _simulator(self) -> Simulator:
        # A reward of one's own may well pay for staying in one place.
        headway = 0.0 if self.settings.reward else self.settings.headway
        conditions = structs.replace(self.settings, headway=headway)
        return replace(self.trials, conditions=conditions).simulator(self.settings.patience)

    def prepare(self) -> None:
        _ = self._simulator
        first = self.given_graph if self.users_graph is None else None
        if first is not None and self.settings.reward and not self._beats_constants(first):
            self.given_graph = None  # finding walls is of no use to this reward

    def _beats_constants(self, graph: Graphs) -> bool:
        own, constants = (
            self._simulator.run(self.nodes.programs(each), _SCREENING_SEEDS, False).outcomes
            for each in (graph, self.constant_programs())
        )
        return bool(own["reward"].mean() > constants["reward"].mean(axis=1).max())

    def in_own_units(self, score: float) -> float:
        return self.trials.reward.in_own_units(score)

    def score(self, graphs: Graphs, seeds: Seeds, counting: bool = True) -> Scores:
        settings = self.settings
        outcomes, visits = self._simulator.run(self.nodes.programs(graphs), seeds, counting)
        earned, contacts = self.trials.mean_rewards(outcomes), outcomes["contacts"]
        if not np.isfinite(earned).all():
            raise InputError(f"{settings.reward} gave a reward that is not a finite number")
        # A share and not a fixed sum, or standing still would beat every early attempt to move.
        forfeit = settings.contact_forfeit * np.maximum(earned, 0) * (contacts > 0)
        fitness = earned - forfeit - settings.contact_cost * contacts / settings.steps
        return Scores(fitness, visits, int(outcomes["steps"].sum()), fitness >= SUCCESS)

    def reported_scores(self, graphs: Graphs, seeds: Seeds) -> Floats:
        trials, programs = self.reported_trials, self.nodes.programs(graphs)
        return trials.mean_rewards(trials.simulator().run(programs, seeds, counting=False).outcomes)

    def paths(self, graphs: Graphs, seeds: Seeds) -> tuple[Paths, int]:
        return self._simulator.paths(self.nodes.programs(graphs), seeds)

    def episodes(self, seeds: Seeds) -> Episodes:
        return self._simulator.episodes(seeds, self.settings.contact_cost)

    def estimate_fitness(self, graph: Graphs, rng: np.random.Generator) -> Estimate:
        return self.reported_trials.estimate(self.nodes.programs(graph), REPORTED_TRIALS, rng)[0]

    def further_measures(self, graph: Graphs, rng: np.random.Generator) -> dict[str, float]:
        unseen = replace(self.reported_trials, mazes=self.unseen_mazes())
        if not unseen.mazes:
            return {}
        (standard, contact_share), (open_floor, _) = (
            replace(unseen, conditions=self.settings.in_preset(name)).estimate(
                self.nodes.programs(graph), REPORTED_TRIALS, rng
            )
            for name in ("standard", "open-floor")
        )
        return {
            "unseen": standard.fitness,
            "unseen_contact_share": contact_share,
            "unseen_open_floor": open_floor.fitness,
        }

    def unseen_mazes(self) -> list[Maze]:
        held_out = [maze_of(name, self.trials.robot) for name in HELD_OUT_MAZES]
        return [maze for maze in held_out if all(maze.space != m.space for m in self.trials.mazes)]

    def remembered(self) -> dict[str, Any]:
        values = super().remembered()
        if "mazes" in values:
            pairs = zip(self.settings.mazes, self.trials.mazes, strict=True)
            values["mazes"] = [
                maze.document if isinstance(entry, str) and is_maze_file(entry) else entry
                for entry, maze in pairs
            ]
        return values

    def policy_of(self, graph: Graphs) -> StoredPolicy:
        return self.nodes.completed(super().policy_of(graph))

    def program_of(self, policy: StoredPolicy) -> Graphs:
        return self.nodes.graph_of(policy)

    def measure(self, policy: StoredPolicy, trials: int, seed: int) -> dict[str, Any]:
        rows = self.trials.measure(Programs.of(policy), trials, np.random.default_rng(seed))
        return {**asdict(combine(rows)), "mazes": list(map(asdict, rows))}

    def measure_faults(self, policy: StoredPolicy, trials: int, seed: int) -> dict[str, Any]:
        count = min(trials, _TRIALS_A_FAULT)
        return fitness_under_faults(self.trials, Programs.of(policy), count, seed)

    def description(self) -> str:
        return describe(self.trials.robot, self.settings, self.trials.mazes)


def describe(robot: Robot, settings: WallSettings, mazes: Sequence[Maze]) -> str:
    """Say in which trial, and by which reward, a robot is measured."""
    subject = "driving" if settings.reward else "wall following"
    trial = ", ".join([f"the {settings.preset} trial", *settings.changes_in_words()])
    return f"{subject} by {robot.name}, in {trial}; in {', '.join(maze.name for maze in mazes)}"


def maze_of(entry: MazeEntry, robot: Robot, objects: Sequence[str] = ()) -> Maze:
    if isinstance(entry, str):
        return load_maze(entry, robot.maze_scale, objects)
    with errors_from("a stored maze"):
        return parse_maze(entry)
