"""What every algorithm must do, as checks on short wall-following runs."""

import io
import json
from functools import cache
from typing import Any

import numpy as np

from pmbgnp.api.policy import arguments
from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.policy_file import parse_policy, policy_text
from pmbgnp.evolution.runs.conclusion import Conclusion, conclude, reported_fitness
from pmbgnp.evolution.runs.search import Search
from pmbgnp.evolution.runs.settings import resolve
from pmbgnp.evolution.tasks.base import Scores

Values = dict[str, Any]  # settings, among them the algorithm
_ROUNDS = 12
_TASK = {"preset": "standard", "mazes": ["room"], "steps": 100, "evaluations": 100_000}
_LEAST_LEAD = 0.1  # over random graphs, of a score from 0 to 1


class ContractError(AssertionError):
    """Raised by `check_algorithm`, with what the algorithm did wrong."""


def check_algorithm(algorithm: type | str, *, learning: bool = True, **settings: Any) -> None:
    """Check that an algorithm makes legal programs, repeats and resumes exactly, and learns.

    Args:
        algorithm: A class, a name or `module:Class`.
        learning: Whether it must clearly beat random graphs, which a control need not.
        settings: The algorithm's, where they are not to be its defaults.

    Raises:
        ContractError: At the first breach.
    """
    values = settings | {"algorithm": algorithm}
    for seed, level in enumerate([1, 0, -1, 1e9]):
        check_legal(values | {"seed": seed}, level)
    check_repeating(values)
    if learning:
        check_learning(values)


def check_legal(values: Values, level: float) -> None:
    """Tell it random scores of 0 and `level`. Its programs and its state must stay sound."""
    search = _search({"steps": 20, "mazes": ["room"]} | values)
    algorithm, rng = search.algorithm, search.generator(1)
    for _ in range(_ROUNDS):
        graphs, seeds, *_ = algorithm.ask()
        links, size = graphs["links"], graphs["time"].shape[1]
        _require(links.min() >= 0 and links.max() < size, "a link leads to no node")
        if hasattr(algorithm, "layout"):
            _require((links != np.arange(size)[:, None]).all(), "a node links to itself (Eq. 2.3)")
        try:
            parse_policy(json.loads(policy_text(search.task.policy_of(graphs[-1:]))))
        except InputError as error:
            raise ContractError(f"it made a program that no policy can hold: {error}") from None
        fitness = level * rng.integers(2, size=(len(graphs), len(seeds))).astype(float)
        try:
            algorithm.tell(Scores(fitness, rng.integers(3, size=links.shape)))
        except InputError as error:
            raise ContractError(f"with scores of 0 and {level:g}, {error}") from None
        for key, value in algorithm.save().items():
            name = key.rpartition(".")[2]
            _require(value.dtype != object, f"{name} is saved, and must be an array or a number")
            finite = value.dtype.kind != "f" or np.isfinite(value).all()
            _require(finite, f"{name} is not finite after scores of 0 and {level:g}")
        if model := algorithm.model():
            rows = model.probabilities
            _require(
                rows.min() >= 0 and np.allclose(rows.sum(axis=1), 1), "a row does not sum to 1"
            )


def check_repeating(values: Values) -> None:
    """Its seed alone must settle a run, even one that is saved and restored after every round."""
    unbroken = _search({"steps": 30, "mazes": ["room"], "evaluations": 10**9} | values)
    settings, task = unbroken.settings, unbroken.task
    again, broken = Search(settings, task=task), Search(settings, task=task)
    for _ in range(_ROUNDS):
        for search in unbroken, again, broken:
            search.advance()
        _require(_agree(unbroken, again), "one seed gave two runs; draw only from self.rng")
        file = io.BytesIO()
        np.savez(file, allow_pickle=False, **broken.save())
        broken = Search(settings, task=task)
        broken.restore(np.load(io.BytesIO(file.getvalue())))
        _require(
            _agree(unbroken, broken), "a resumed run differs; list all that changes in `saved`"
        )


def _agree(one: Search, other: Search) -> bool:
    pairs = [(one.algorithm.ask().graphs, other.algorithm.ask().graphs)]
    pairs += zip(one.save().values(), other.save().values(), strict=True)
    return all(np.array_equal(*pair) for pair in pairs)


def check_learning(values: Values) -> Conclusion:
    """With the thesis's kind of node, it must clearly beat as many trials of random graphs."""
    known = resolve([arguments(values)]).table()
    search = _search(values | _TASK | ({"rich_nodes": False} if "rich_nodes" in known else {}))
    search.run()
    result = conclude(search)
    scores = f"it scored {result.estimate.fitness:.2f}, and random graphs {_luck():.2f}"
    _require(result.estimate.fitness > _luck() + _LEAST_LEAD, f"it learns too little: {scores}")
    return result


@cache
def _luck() -> float:
    search = _search(_TASK | {"algorithm": "gnp", "rich_nodes": False})
    layout, rng = vars(search.algorithm)["layout"], np.random.default_rng(0)
    seeds = np.arange(6, dtype=np.uint64)
    links = layout.random_links(search.evaluations_left // len(seeds), rng)
    graphs = layout.graphs(layout.without_timeless_cycles(links, rng))
    best = search.task.score(graphs, seeds, False).fitness.mean(axis=1).argmax()
    return reported_fitness(search, graphs[[best]]).fitness


def _search(values: Values) -> Search:
    return Search(resolve([arguments(values)]))


def _require(holds: object, breach: str) -> None:
    if not holds:
        raise ContractError(breach)
