"""The ask/tell base of every algorithm."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Annotated, Any, Generic, NamedTuple, TypeVar

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from evolution.graphs import Floats, Graphs, Ints
from evolution.layout import Layout, LayoutSettings
from evolution.tasks.base import Scores, Seeds, Task, fresh_seeds

Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=1, le=10_000)]
Trials = Annotated[int, Meta(ge=1, le=1_000)]
Settings = TypeVar("Settings", bound=LayoutSettings)
State = TypeVar("State")


class Request(NamedTuple):
    """Score every graph on every seed."""

    graphs: Graphs
    seeds: Seeds

    @property
    def evaluations(self) -> int:
        return len(self.graphs) * len(self.seeds)


class Generation(NamedTuple):
    """The training scores of a finished generation."""

    best: float
    mean: float


class Algorithm(ABC, Generic[Settings, State]):
    """Call `ask`, score the request, `tell`, and repeat. A generation may take several rounds.

    All that changes is in `state`, a dataclass of arrays and numbers, and in the generator.
    `ask` changes nothing, so a run can stop or be saved before any round.
    """

    def __init__(self, settings: Settings, task: Task, rng: np.random.Generator) -> None:
        self.settings = settings
        self.layout = Layout(task.signature, settings, task.given_graph)
        self.rng = rng
        self._distinct_trials = task.distinct_trials
        self.state = self._start()
        self._first_seed = int(fresh_seeds(1, rng)[0])

    def ask(self) -> Request:
        graphs, trials = self._ask()
        trials = self._distinct_trials or trials
        return Request(
            graphs, np.arange(self._first_seed, self._first_seed + trials, dtype=np.uint64)
        )

    def tell(self, scores: Scores) -> Generation | None:
        """Take the scores of the last request. Returns a summary if that ends a generation."""
        self._first_seed += scores.fitness.shape[1]
        return self._tell(scores)

    def save(self) -> dict[str, NDArray[Any]]:
        state = {f"state.{name}": np.asarray(value) for name, value in vars(self.state).items()}
        generator = np.array(json.dumps(self.rng.bit_generator.state))
        return {**state, "generator": generator, "first_seed": np.array(self._first_seed)}

    def restore(self, saved: Mapping[str, NDArray[Any]]) -> None:
        for name in vars(self.state):
            value = saved[f"state.{name}"]
            setattr(self.state, name, value if value.ndim else value.item())
        self.rng.bit_generator.state = json.loads(saved["generator"].item())
        self._first_seed = int(saved["first_seed"])

    @abstractmethod
    def candidates(self) -> Graphs:
        """The graphs from which to choose the export, the most promising first."""

    @abstractmethod
    def _start(self) -> State: ...

    @abstractmethod
    def _ask(self) -> tuple[Graphs, int]:
        """The graphs to score, and on how many trials."""

    @abstractmethod
    def _tell(self, scores: Scores) -> Generation | None: ...


def best_first(fitness: Floats) -> Ints:
    """Of equals, the earlier comes first."""
    return np.argsort(-fitness, kind="stable")
