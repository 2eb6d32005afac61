"""Ask and tell, for those who own the loop."""

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from pmbgnp.api.policy import Policy, arguments
from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.graph import Controller
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.evolution.models.labelled import Model
from pmbgnp.evolution.programs.conversion import table_of, with_graph
from pmbgnp.evolution.programs.graphs import Signature
from pmbgnp.evolution.programs.walks import reachable
from pmbgnp.evolution.runs.settings import resolve
from pmbgnp.evolution.tasks.base import Scores
from pmbgnp.evolution.tasks.definitions import Choice, Number, signature_of
from pmbgnp.evolution.tasks.user_code import IN_PYTHON

_NAME = IN_PYTHON + "ask-and-tell"


class Trial(NamedTuple):
    controller: Callable[[Sequence[float]], tuple[float, ...]]  # fresh, for this trial alone
    seed: int  # trials with equal seeds should meet the same conditions; it fits 32 bits


class _CountingController(Controller):
    """A controller that counts the branches that it takes."""

    def __init__(self, graph: Any, signature: Signature) -> None:
        table = table_of(graph, signature)
        super().__init__(table, [each.signal.first_value for each in signature.actions])
        self.visits = [0] * len(table.links)

    def __call__(
        self, inputs: Sequence[float], pose: Sequence[float] | None = None
    ) -> tuple[float, ...]:
        outputs = super().__call__(inputs, pose)
        for branch in self.passed:
            self.visits[branch] += 1
        return outputs


class Optimizer:
    """Evolves policies on trials that you play yourself.

    Call `ask`, play each trial, `tell` their scores, and repeat. Higher is better.

    Further keywords are the algorithm's settings.
    """

    def __init__(
        self,
        inputs: Sequence[Number | Choice],
        outputs: Sequence[Number | Choice],
        *,
        algorithm: str | type = "racing-pmbgnp",
        seed: int = 0,
        **settings: Any,
    ) -> None:
        named = {"task": _NAME, "algorithm": algorithm, "seed": seed}
        chosen = resolve([arguments(settings | named)])
        entry = chosen.entry
        if set(entry.needs) - {"graphs"}:
            raise InputError(
                f"{chosen.run.algorithm} plays trials by itself; give evolve a Task instead"
            )
        self._signature = signature_of(inputs, outputs)
        task = SimpleNamespace(
            signature=self._signature,
            distinct_trials=None,
            given_graph=None,
            ceiling=None,
            score_unit=None,
        )
        self._algorithm = entry.build(chosen.algorithm, task, np.random.default_rng(seed))
        self._controllers: list[_CountingController] = []
        self.evaluations = 0

    def ask(self) -> list[Trial]:
        graphs, seeds, *_ = self._algorithm.ask()
        self._graphs = graphs
        self._controllers = [_CountingController(g, self._signature) for g in graphs for _ in seeds]
        return list(map(Trial, self._controllers, (seeds % 2**32).tolist() * len(graphs)))

    def tell(self, scores: Sequence[float]) -> None:
        """Take a score for each trial of the last `ask`, in order."""
        fitness = np.array(scores, float)
        if not self._controllers:
            raise InputError("call ask before each tell")
        if fitness.shape != (len(self._controllers),) or not np.isfinite(fitness).all():
            raise InputError(f"tell needs {len(self._controllers)} finite scores, one a trial")
        graphs, shape = self._graphs, self._graphs["links"].shape
        visits = np.reshape([each.visits for each in self._controllers], (shape[0], -1, *shape[1:]))
        visits = visits.sum(axis=1)
        # A controller that ran in another process counted nothing here.
        possible = reachable(graphs, self._signature)[..., None] & self._signature.branches(
            graphs["function"]
        )
        counted = np.where(visits.any(axis=(1, 2), keepdims=True), visits, possible)
        self._algorithm.tell(Scores(fitness.reshape(len(graphs), -1), counted))
        self.evaluations += len(fitness)
        self._controllers = []

    @property
    def model(self) -> Model | None:
        """The algorithm's model just now, or None if it has none."""
        return self._algorithm.model()

    @property
    def best(self) -> Policy:
        """The most promising policy so far."""
        graph, origin = self._algorithm.candidates()[:1], {"evaluations": self.evaluations}
        return Policy(with_graph(StoredPolicy(_NAME, origin=origin), graph, self._signature))
