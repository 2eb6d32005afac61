"""What all of a robot's tasks share."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any, ClassVar

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from pmbgnp.common.errors import errors_from
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.evolution.programs.graphs import Floats, Graphs
from pmbgnp.evolution.tasks.base import Context, Estimate, GraphTask, Scores, Seeds
from pmbgnp.evolution.tasks.robots import standouts
from pmbgnp.evolution.tasks.robots.faults import fitness_under_faults
from pmbgnp.evolution.tasks.robots.nodes import RobotNodes, Sketch, Vocabulary
from pmbgnp.evolution.tasks.robots.settings import RobotSettings
from pmbgnp.evolution.tasks.robots.trials import Measurement, RobotTrials, Shares, combine
from pmbgnp.sim.mazes.maze import Maze, is_maze_file
from pmbgnp.sim.mazes.places import MazeEntry, Place, mazes_of, name_of
from pmbgnp.sim.paths import PASSAGES_A_STEP, Paths
from pmbgnp.sim.robot.drivers import Driver, driver_of
from pmbgnp.sim.robot.jobs.base import Job
from pmbgnp.sim.robot.jobs.own import OwnReward
from pmbgnp.sim.robot.lockstep import RobotEpisodes

REPORTED_TRIALS = 500  # in each place
_SCREENING_SEEDS = np.arange(48, dtype=np.uint64)
_TRIALS_A_FAULT = 1_000  # at most, in each place


class RobotTask(GraphTask):
    """A robot at a job. A subclass gives the job, what graphs can test, and its own measures."""

    settings: RobotSettings
    duel_trials = 6_000
    subject: ClassVar[str]  # what the robot is doing, in words
    fitness_words = "fitness"  # what its measure is called
    failure_words = ""  # what a trial that failed did, if one can
    success: ClassVar[float]  # the training score that counts as one

    def __init__(self, settings: RobotSettings, context: Context) -> None:
        super().__init__(settings, context)
        self.robot = robot = settings.profile(context.policy)
        places = [self.place_of(entry) for entry in settings.mazes]
        job, reported = self.job(settings), settings.reported()
        reported_job, self._costs = self.job(reported), settings
        if settings.reward:
            with errors_from(f"the reward {settings.reward}"):
                job = OwnReward(job, context.code, robot)
                if job.is_whole_score:
                    self._costs, self.score_unit = settings.without_costs(), None
            reported_job, self.code_samples = job.in_place_of(reported_job), job.samples
            self.fitness_words = "fitness"
        self.trials = RobotTrials(
            robot, places, settings, job, None, settings.device, context.threads
        )
        self.reported_trials = replace(
            self.trials, conditions=reported, job=reported_job, device="cpu"
        )
        rich = context.rich_nodes and not self.has_printed_nodes
        # Whole moves never stop, creep or reverse, which a reward of one's own may pay for.
        moves = rich and not settings.reward
        self.nodes = RobotNodes(robot, self.vocabulary(rich), moves, context.policy)
        self.signature = self.nodes.signature
        if rich and not context.policy:
            self.given_graph = self.nodes.sketched(self.first_sketch())
        self.distinct_trials = self.trials.distinct
        self.has_success = not settings.reward
        self.path_capacity = settings.steps * PASSAGES_A_STEP

    @abstractmethod
    def job(self, settings: Any) -> Job:
        """Give what pays, under these settings or others of the task's."""

    @abstractmethod
    def vocabulary(self, rich: bool) -> Vocabulary:
        """Give what judgments can test."""

    @abstractmethod
    def first_sketch(self) -> Sketch:
        """Give the graph that a search with rich nodes grows from."""

    @abstractmethod
    def meaning(self) -> str:
        """Say what the fitness is, as the end of a sentence that names it."""

    def own_shares(
        self, trials: RobotTrials, programs: Driver, seeds: Seeds, outcomes: NDArray[Any]
    ) -> Shares:
        """Give its measures in one place, other than the fitness and the contact."""
        return self.shares_in(outcomes)

    def shares_in(self, outcomes: NDArray[Any]) -> Shares:
        """Give those of its measures that need no more than the trials' outcomes."""
        return {}

    @property
    def has_printed_nodes(self) -> bool:
        """Whether nodes are those of Tables 3.1 and 3.2."""
        return False

    def place_of(self, entry: MazeEntry) -> Place:
        return mazes_of(entry, self.robot.maze_scale, self.settings.objects)

    @cached_property
    def _training(self) -> RobotTrials:
        # A reward of one's own may well pay for staying in one place.
        headway = 0.0 if self.settings.reward else self.settings.headway
        conditions = structs.replace(self._costs, headway=headway)
        robot = replace(self.robot, radius=self.robot.radius * (1 + self._costs.margin))
        patience = self._costs.patience
        return replace(self.trials, robot=robot, conditions=conditions, patience=patience)

    def prepare(self) -> None:
        _ = self._training.simulator
        if self.given_graph is None or not self.settings.reward:
            return
        lead = self._lead_over_constants(self.given_graph)
        if lead < 0 and self.users_graph is None:
            self.given_graph = None  # the task's own first graph is of no use to this reward
        if lead > 0 and self.trials.job.is_whole_score:
            self.score_unit = lead  # a gain that is known to be within reach

    def _lead_over_constants(self, graph: Graphs) -> float:
        simulator = self._training.simulator
        own, constants = (
            simulator.run(self.nodes.programs(each), _SCREENING_SEEDS, False).outcomes
            for each in (graph, self.constant_programs())
        )
        return float(own["reward"].mean() - constants["reward"].mean(axis=1).max())

    def in_own_units(self, score: float) -> float:
        return self.trials.job.in_own_units(score)

    def score(self, graphs: Graphs, seeds: Seeds, counting: bool = True) -> Scores:
        settings, programs = self.settings, self.nodes.programs(graphs)
        outcomes, visits = self._training.simulator.run(programs, seeds, counting)
        fitness = outcomes["reward"].astype(float)
        if not self.trials.job.is_whole_score:
            earned, contacts = fitness / settings.steps, outcomes["contacts"]
            # A share and not a fixed sum, or standing still would beat every early attempt to move.
            forfeit = self.forfeits(outcomes) * np.maximum(earned, 0)
            fitness = earned - forfeit - settings.contact_cost * contacts / settings.steps
        return Scores(fitness, visits, int(outcomes["steps"].sum()), fitness >= self.success)

    def forfeits(self, outcomes: NDArray[Any]) -> Floats:
        """Give how many times its reward each training trial loses."""
        return np.asarray(self.settings.contact_forfeit * (outcomes["contacts"] > 0))

    def reported_scores(self, graphs: Graphs, seeds: Seeds) -> Floats:
        trials, programs = self.reported_trials, self.nodes.programs(graphs)
        return trials.fitness(trials.simulator.run(programs, seeds, counting=False).outcomes)

    def paths(self, graphs: Graphs, seeds: Seeds) -> tuple[Paths, int]:
        return self._training.simulator.paths(self.nodes.programs(graphs), seeds)

    def episodes(self, seeds: Seeds) -> RobotEpisodes:
        simulator, cost = self._training.simulator, self._costs.contact_cost
        return simulator.episodes(seeds, cost, self.nodes.derived, self.nodes.tested_rows)

    def estimate_fitness(self, graph: Graphs, rng: np.random.Generator) -> Estimate:
        return self.reported_trials.estimate(self.nodes.programs(graph), REPORTED_TRIALS, rng)[0]

    def further_measures(self, graph: Graphs, rng: np.random.Generator) -> dict[str, float]:
        if not (unseen := self.unseen_trials("standard")).places:
            return {}
        rows = unseen.measure(self.nodes.programs(graph), REPORTED_TRIALS, rng, self.own_shares)
        total = combine(rows)
        return {"unseen": total.fitness} | {f"unseen_{k}": v for k, v in total.shares.items()}

    def unseen_trials(self, preset: str) -> RobotTrials:
        """Give a preset's trials, in those of the task's unseen places that it has not met."""
        met = [maze for place in self.trials.places for maze in place]
        held_out = (mazes_of(name, self.robot.maze_scale) for name in self.settings.UNSEEN)
        places = [each for each in held_out if not any(map(_is_same, product(each, met)))]
        places = [each for each in places if all(map(self.trials.job.suits, each))]
        conditions = self.settings.in_preset(preset)
        return replace(self.reported_trials, places=places, conditions=conditions)

    def remembered(self) -> dict[str, Any]:
        values = super().remembered()
        if "mazes" in values:
            pairs = zip(self.settings.mazes, self.trials.places, strict=True)
            values["mazes"] = [
                place[0].document if isinstance(entry, str) and is_maze_file(entry) else entry
                for entry, place in pairs
            ]
        return values

    def policy_of(self, graph: Graphs) -> StoredPolicy:
        return self.nodes.completed(super().policy_of(graph))

    def program_of(self, policy: StoredPolicy) -> Graphs:
        return self.nodes.graph_of(policy)

    def measure(self, policy: StoredPolicy, trials: int, seed: int) -> dict[str, Any]:
        rng = np.random.default_rng(seed)
        rows = self.trials.measure(driver_of(policy), trials, rng, self.own_shares)
        places = [self._as_table(row) for row in rows]
        words = {"fitness_is": self.fitness_words, "failure_is": self.failure_words}
        return self._as_table(combine(rows)) | words | {"mazes": places}

    def _as_table(self, row: Measurement) -> dict[str, Any]:
        return row.as_table() | {
            "touched_trials": standouts.touched(row.scored),
            "failed_trials": standouts.failed(row.scored) if self.failure_words else [],
            "worst_trial": standouts.worst(row.scored),
        }

    def measure_faults(self, policy: StoredPolicy, trials: int, seed: int) -> dict[str, Any]:
        count = min(trials, _TRIALS_A_FAULT)
        return fitness_under_faults(self.trials, driver_of(policy), count, seed)

    def fitness_meaning(self) -> str:
        """Give `meaning`, or what takes its place under a reward of one's own."""
        if not self.settings.reward:
            return self.meaning()
        whole = self.trials.job.is_whole_score
        return "a trial's total reward" if whole else "the mean reward a step"

    def description(self) -> str:
        return self.describe(self.settings, self.trials.places)

    def describe(self, settings: RobotSettings, places: Sequence[Place]) -> str:
        """Say in which trial, and by which reward, the robot is measured."""
        subject = "driving" if settings.reward else self.subject
        trial = ", ".join([f"the {settings.preset} trial", *settings.changes_in_words()])
        return f"{subject} by {self.robot.name}, in {trial}; in {', '.join(map(name_of, places))}"


def _is_same(pair: tuple[Maze, Maze]) -> bool:
    one, other = pair
    return one.name == other.name if one.floor else one.space == other.space
