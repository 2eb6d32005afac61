"""What each kind of algorithm needs of a task. A task fits by having these members."""

from typing import Protocol

from pmbgnp.evolution.programs.graphs import Graphs, Signature
from pmbgnp.evolution.tasks.base import Seeds
from pmbgnp.sim.paths import Episodes, Paths


class Problem(Protocol):
    distinct_trials: int | None  # that many consecutive seeds cover all trials; None if endless
    ceiling: float | None  # no score is higher
    score_unit: float | None  # what a cost of 1 takes from a score; None if it is not known


class ExpressionProblem(Problem, Protocol):
    symbols: dict[str, int]  # each with its number of children; functions come first
    deepest: int  # the most edges from a tree's root to a leaf


class GraphProblem(Problem, Protocol):
    signature: Signature
    given_graph: Graphs | None  # one to improve on, which starts at node 0


class PathProblem(GraphProblem, Protocol):
    path_capacity: int  # passages that `paths` sets aside for one graph and seed

    def paths(self, graphs: Graphs, seeds: Seeds) -> tuple[Paths, int]: ...


class EpisodeProblem(GraphProblem, Protocol):
    def episodes(self, seeds: Seeds) -> Episodes: ...


class SumProblem(EpisodeProblem, Protocol):
    """One whose graphs may have weighted sums."""

    most_steps: int  # of a trial
    pass_mark: float | None  # a mean score that is good enough, if one is known
