"""The one interface of every task: it scores programs, and stores, loads and measures policies."""

import math
import time
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.evolution.algorithms.settings import MAX_NODES
from pmbgnp.evolution.programs import conversion
from pmbgnp.evolution.programs.graphs import Floats, Graphs, Ints, Mask, Signature, constant_graphs
from pmbgnp.evolution.tasks.settings import TaskSettings
from pmbgnp.sim.paths import Episodes, Paths

Seeds = NDArray[np.uint64]
NO_VISITS = np.zeros((0, 0, 0), np.int64)


class Scores(NamedTuple):
    fitness: Floats  # (programs, trials); higher is better
    visits: Ints = NO_VISITS  # branches taken, summed over the trials, (graphs, nodes, branches)
    steps: int = 0  # really simulated
    solved: Mask | None = None  # like `fitness`, where the task defines success
    parts: Floats | None = None  # (programs, cases), if the fitness is a sum over separate cases


class Estimate(NamedTuple):
    """A program's mean score, in the task's own units."""

    fitness: float
    standard_error: float
    trials: int

    @classmethod
    def of(cls, scores: Floats) -> "Estimate":
        """Sum up the scores of some trials. One score has no error."""
        error = float(scores.std()) / math.sqrt(max(1, scores.size - 1))
        return cls(float(scores.mean()), error, scores.size)


class Context(NamedTuple):
    """What a task is built with, beside its settings."""

    name: str
    threads: int | None = None
    code: Any = None  # the user's task or reward, if the settings name one
    policy: StoredPolicy | None = None  # the one to measure, or to start a run from
    rich_nodes: bool = False  # whether the algorithm asks for them


class BaseTask(ABC):
    distinct_trials: int | None  # that many consecutive seeds cover all trials; None if endless
    ceiling: float | None = None  # no score is higher
    has_success = True  # whether `score` says which trials were solved
    score_unit: float | None = 1.0  # what a cost of 1 takes from a score; None if it is not known
    code_samples: tuple[float, ...] = ()  # values of the user's code, which tell it from other code
    given_graph: Graphs | None = None  # one to improve on, which starts at node 0
    users_graph: Graphs | None = None  # the same, if it is the user's policy
    trials_a_cut = 300  # the fewest that can show that a node is not needed
    duel_trials = 200  # on which that one meets the best that the search found

    @property
    def prunable(self) -> Signature | None:
        """The signature of its programs, if they are graphs to prune on fresh trials."""
        return None

    def __init__(self, settings: TaskSettings, context: Context) -> None:
        self.settings, self.name = settings, context.name

    @abstractmethod
    def score(self, graphs: Graphs, seeds: Seeds, counting: bool = True) -> Scores:
        """Give every program's training score on every seed. Visits matter only if `counting`."""

    def reported_scores(self, graphs: Graphs, seeds: Seeds) -> Floats:
        """Give scores that rank programs as a reported fitness does, with no training costs."""
        return self.score(graphs, seeds, counting=False).fitness

    def in_own_units(self, score: float) -> float:
        """Convert a training score to the units in which the user states the reward."""
        return score

    def start_from(self, policy: StoredPolicy) -> None:
        """Give the search a policy to improve on, whose nodes are in reading order."""
        self.given_graph = self.users_graph = self.program_of(policy)
        if (size := self.given_graph["time"].size) > MAX_NODES:
            raise InputError(f"has {size} nodes, and a run can start from at most {MAX_NODES}")

    def prepare(self) -> None:
        """Do what training needs done first, so that bad input is refused before a run begins."""
        return

    def close(self) -> None:
        """End any processes that it has started. It can still be used afterwards."""
        return

    @abstractmethod
    def constant_programs(self) -> Graphs:
        """Give programs that always do the same, which a run must beat to have learned anything."""

    @abstractmethod
    def estimate_fitness(self, graph: Graphs, rng: np.random.Generator) -> Estimate:
        """Measure one program on enough fresh trials to report the result."""

    def further_measures(self, graph: Graphs, rng: np.random.Generator) -> dict[str, float]:
        """Measure one program in other ways, such as in places that it never saw."""
        return {}

    def remembered(self) -> dict[str, Any]:
        """Give the settings that a policy keeps, with the contents of the user's own worlds."""
        return self.settings.remembered()

    @abstractmethod
    def policy_of(self, graph: Graphs) -> StoredPolicy:
        """Give one program as a policy, with what it was made for."""

    @abstractmethod
    def program_of(self, policy: StoredPolicy) -> Graphs:
        """Give a policy as a population of one."""

    def measure(self, policy: StoredPolicy, trials: int, seed: int) -> dict[str, Any]:
        """Give what `evaluate` prints."""
        program, rng = self.program_of(policy), np.random.default_rng(seed)
        seeds = fresh_seeds(self.distinct_trials or trials, rng)
        self.score(program, seeds[:1], counting=False)  # loads kernels, outside the timing
        began = time.perf_counter()
        scores = self.score(program, seeds, counting=False)
        cost = {"steps": scores.steps, "seconds": time.perf_counter() - began}
        return Estimate.of(scores.fitness)._asdict() | self.further_measures(program, rng) | cost

    def measure_faults(self, policy: StoredPolicy, trials: int, seed: int) -> dict[str, Any]:
        """Give the fitness at each level of each thing that can go wrong."""
        raise InputError("faults can be measured only for a robot")

    def description(self) -> str:
        """Say what `measure` measures, and where."""
        return ", ".join([self.name, *self.settings.changes_in_words()])


class GraphTask(BaseTask):
    """A task whose programs are decision graphs."""

    signature: Signature
    path_capacity: int  # passages that `paths` sets aside for one graph and seed

    @property
    def prunable(self) -> Signature | None:
        return None if self.distinct_trials else self.signature

    def constant_programs(self) -> Graphs:
        return constant_graphs(self.signature)

    def policy_of(self, graph: Graphs) -> StoredPolicy:
        policy = StoredPolicy(self.name, settings=self.remembered())
        return conversion.with_graph(policy, graph, self.signature)

    def program_of(self, policy: StoredPolicy) -> Graphs:
        return conversion.graph_of(policy, self.signature)

    @abstractmethod
    def paths(self, graphs: Graphs, seeds: Seeds) -> tuple[Paths, int]:
        """Give what the graphs do in the trials that `score` would play, and the steps taken."""

    @abstractmethod
    def episodes(self, seeds: Seeds) -> Episodes:
        """Start trials that the caller drives step by step."""


class ExpressionTask(BaseTask):
    """A task whose programs are expression trees."""

    symbols: dict[str, int]  # each with its number of children; functions come first
    deepest: int = 13  # edges

    def constant_programs(self) -> Graphs:
        return np.flatnonzero(np.equal(list(self.symbols.values()), 0)).astype(np.int16)[:, None]

    def policy_of(self, graph: Graphs) -> StoredPolicy:
        tree = conversion.nested(graph[0], self.symbols)
        return StoredPolicy(self.name, tree=tree, settings=self.remembered())

    def program_of(self, policy: StoredPolicy) -> Graphs:
        return conversion.tree_of(policy, self.symbols, self.deepest)


def fresh_seeds(count: int, rng: np.random.Generator) -> Seeds:
    """Draw consecutive seeds, which a task can share evenly among its places."""
    return rng.integers(2**63, dtype=np.uint64) + np.arange(count, dtype=np.uint64)
