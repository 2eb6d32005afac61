"""The ask/tell base of every algorithm."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from pmbgnp.evolution.algorithms.problems import Problem
from pmbgnp.evolution.algorithms.settings import ActionSettings
from pmbgnp.evolution.models.labelled import Model
from pmbgnp.evolution.programs.graphs import Floats, Graphs, Ints
from pmbgnp.evolution.programs.layout import Layout
from pmbgnp.evolution.tasks.base import Scores, Seeds, fresh_seeds

CANDIDATES = 16  # the leading programs, kept for choosing the export

Settings = TypeVar("Settings")
State = TypeVar("State")


class Request(NamedTuple):
    """A request to score every program on every seed."""

    graphs: Graphs  # or, for an expression task, trees
    seeds: Seeds
    counting: bool = True  # whether the algorithm needs the visits
    own_trials: int = 0  # that the algorithm will play by itself when told

    @property
    def evaluations(self) -> int:
        return len(self.graphs) * len(self.seeds) + self.own_trials


class Generation(NamedTuple):
    """The training scores of a finished generation."""

    best: float
    mean: float
    measures: tuple[float, ...] = ()  # one for each of the algorithm's `columns`


class Part(Generic[Settings]):
    """A piece of a graph algorithm that has state of its own."""

    saved: tuple[str, ...] = ()  # its attributes that change, and so go into a checkpoint

    def __init__(self, settings: Settings, layout: Layout, rng: np.random.Generator) -> None:
        self.settings, self.layout, self.rng = settings, layout, rng
        self.start()

    def start(self) -> None:
        """Give the part's state its first values."""


class Algorithm(ABC, Generic[Settings, State]):
    """A search that asks for scores and is told them. A generation may take several such rounds.

    All that changes is in `state`, a dataclass of arrays and numbers, in `parts` and in `rng`.
    `ask` changes nothing, so a run can stop or be saved before any round.
    """

    settings_type: ClassVar[Any] = ActionSettings
    needs: ClassVar[tuple[str, ...]] = ("graphs",)  # of a task: see FEATURES in the registry
    stops_itself: ClassVar[bool] = False  # whether it can tell when it is `finished`
    measures: tuple[str, ...] = ()  # logged for each generation
    parts: tuple[Part[Any], ...] = ()
    counting = False  # whether it needs the branches that programs took
    own_trials = 0

    def __init__(self, settings: Settings, task: Problem, rng: np.random.Generator) -> None:
        self.settings, self.task, self.rng = settings, task, rng
        self.own_steps = 0  # simulated during the last `tell`
        self.state = self._start()
        self._first_seed = int(fresh_seeds(1, rng)[0])

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of all that it logs for a generation, beside the scores."""
        return (*self.measures, *["entropy"] * bool(self.model()))

    @property
    def finished(self) -> bool:
        """Whether a run without a budget should end here."""
        return False

    def model(self) -> Model | None:
        """Give a copy of its probabilistic model, if it has one."""
        return None

    def ask(self) -> Request:
        graphs, trials = self._ask()
        seeds = self.seeds(self.task.distinct_trials or trials)
        return Request(graphs, seeds, self.counting, self.own_trials)

    def tell(self, scores: Scores) -> Generation | None:
        """Take the scores of the last request. Returns a summary if that ends a generation."""
        self.own_steps = 0
        generation = self._tell(scores)
        self._first_seed += scores.fitness.shape[1]
        return generation

    def seeds(self, count: int) -> Seeds:
        """Give the first seeds of the current request."""
        return np.arange(self._first_seed, self._first_seed + count, dtype=np.uint64)

    def save(self) -> dict[str, NDArray[Any]]:
        state = {key: np.asarray(getattr(*place)) for key, place in self._saved().items()}
        generator = np.array(json.dumps(self.rng.bit_generator.state))
        return {**state, "generator": generator, "first_seed": np.array(self._first_seed)}

    def restore(self, saved: Mapping[str, NDArray[Any]]) -> None:
        for key, (owner, name) in self._saved().items():
            value = saved[key]
            setattr(owner, name, value if value.ndim else value.item())
        self.rng.bit_generator.state = json.loads(saved["generator"].item())
        self._first_seed = int(saved["first_seed"])

    def _saved(self) -> dict[str, tuple[object, str]]:
        """Give each key of a checkpoint with the object and the attribute that it holds."""
        of_state = {f"state.{name}": (self.state, name) for name in vars(self.state)}
        of_parts = {
            f"part{number}.{name}": (part, name)
            for number, part in enumerate(self.parts)
            for name in part.saved
        }
        return {**of_state, **of_parts}

    def _logged(self) -> tuple[float, ...]:
        """Give the values of `columns`."""
        model = self.model()
        return (*self._measure(), *([model.entropy] if model else []))

    def _measure(self) -> tuple[float, ...]:
        """Give the values of `measures`."""
        return ()

    @abstractmethod
    def candidates(self) -> Graphs:
        """Give the programs from which to choose the export, the most promising first."""

    @abstractmethod
    def _start(self) -> State: ...

    @abstractmethod
    def _ask(self) -> tuple[Graphs, int]:
        """Give the programs to score, and on how many trials."""

    @abstractmethod
    def _tell(self, scores: Scores) -> Generation | None: ...


def best_first(fitness: Floats) -> Ints:
    """Give the indices by falling fitness, the earlier of equals first."""
    return np.argsort(-fitness, kind="stable")
