"""What an algorithm may know of a task."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pmbgnp.common.documents import choice
from pmbgnp.evolution.programs.graphs import Floats, Graphs, Ints, Mask, Signature, constant_graphs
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
        """One score has no error."""
        error = float(scores.std()) / math.sqrt(max(1, scores.size - 1))
        return cls(float(scores.mean()), error, scores.size)


class Context(NamedTuple):
    """What a task is built with, beside its settings."""

    name: str
    threads: int | None = None
    code: Any = None  # the user's task or reward, if the settings name one


class Task(ABC):
    distinct_trials: int | None  # that many consecutive seeds cover all trials; None if endless
    ceiling: float | None = None  # no score is higher
    has_success = True  # whether `score` says which trials were solved
    score_unit: float | None = 1.0  # what a cost of 1 takes from a score; None if it is not known
    code_samples: tuple[float, ...] = ()  # values of the user's code, which tell it from other code

    def in_own_units(self, score: float) -> float:
        """Convert a training score to the units in which the user states the reward."""
        return score

    @abstractmethod
    def constant_programs(self) -> Graphs:
        """Give programs that always do the same, which a run must beat to have learned anything."""

    @abstractmethod
    def score(self, graphs: Graphs, seeds: Seeds, counting: bool = True) -> Scores:
        """The training score of every program on every seed. Visits matter only if `counting`."""

    @abstractmethod
    def estimate_fitness(self, graph: Graphs, rng: np.random.Generator) -> Estimate:
        """Measure one program on enough fresh trials to report the result."""

    def further_measures(self, graph: Graphs, rng: np.random.Generator) -> dict[str, float]:
        """Further measures of one program, such as its score in places that it never saw."""
        return {}

    @abstractmethod
    def export(self, graph: Graphs, origin: dict[str, Any]) -> str:
        """The text of one program's policy file."""


class GraphTask(Task):
    """Its programs are decision graphs. The registry says whether it has the last two methods."""

    signature: Signature
    given_graph: Graphs | None = None  # one to improve on, which starts at node 0
    path_room: int  # passages that `paths` sets aside for one graph and seed

    def constant_programs(self) -> Graphs:
        return constant_graphs(self.signature)

    def paths(self, graphs: Graphs, seeds: Seeds) -> tuple[Paths, int]:
        """What the graphs do in the trials that `score` would play, and the steps simulated."""
        raise NotImplementedError

    def episodes(self, seeds: Seeds) -> Episodes:
        raise NotImplementedError


class ExpressionTask(Task):
    """Its programs are expression trees."""

    symbols: dict[str, int]  # each with its number of children; functions come first
    deepest: int = 13  # edges

    def constant_programs(self) -> Graphs:
        return np.flatnonzero(np.equal(list(self.symbols.values()), 0)).astype(np.int16)[:, None]


class TaskSettings:
    """Mixed into the settings of a task."""

    __slots__ = ()
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {"standard": {}}  # the first is the default
    CODE_KEYS: ClassVar[tuple[str, str] | None] = None  # the keys of a user's code, and of its file

    @classmethod
    def defaults(cls, preset: object = None) -> Self:
        name = next(iter(cls.PRESETS)) if preset is None else choice(preset, "preset", cls.PRESETS)
        return cls(**cls.PRESETS[name] | {"preset": name})

    def usual_preset(self) -> str | None:
        """For a run with these settings that names none. None stands for the first."""
        return None

    def map_files(self, change: Callable[[str], str]) -> Self:
        """These settings, with `change` applied to each path of a user's file."""
        return self

    def budget(self, usual: int) -> int:
        """The evaluations of a run that names none."""
        return usual

    def traits(self) -> list[str]:
        """Give the names under which algorithms' presets may keep values for such a task."""
        return []


def fresh_seeds(count: int, rng: np.random.Generator) -> Seeds:
    """Consecutive, so that a task can share them evenly among its environments."""
    return rng.integers(2**63, dtype=np.uint64) + np.arange(count, dtype=np.uint64)
