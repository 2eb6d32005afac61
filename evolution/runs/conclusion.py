"""The end of a search: choosing its program, measuring that, and saying if it gained nothing."""

import math
from dataclasses import replace
from importlib.metadata import version
from typing import NamedTuple

import numpy as np

from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.evolution.algorithms.base import best_first
from pmbgnp.evolution.programs.graphs import Graphs, Signature
from pmbgnp.evolution.programs.pruning import prune
from pmbgnp.evolution.programs.walks import reachable
from pmbgnp.evolution.runs.search import Search
from pmbgnp.evolution.tasks.base import Estimate, fresh_seeds

# Each has random numbers of its own, so that no figure rests on trials that chose the program.
_CHOOSING, _REPORTING, _FURTHER, _DUEL_TRAINING, _DUEL_REPORTING, _CONSTANTS = range(1, 7)
SMALLER = 100  # for the policies that a run offers beside its result
_DUEL_SHARE = 50  # a run is so many times as long as a duel that it can afford
_SCREENING_TRIALS = 12  # for each constant program
_ADVICE = "try more evaluations, another seed or another algorithm"


class Conclusion(NamedTuple):
    search: Search
    program: Graphs
    estimate: Estimate
    policy: StoredPolicy  # whose origin says how it was made, with the estimate

    def further_measures(self) -> dict[str, float]:
        return self.search.task.further_measures(self.program, self.search.generator(_FURTHER))

    def remark(self) -> str:
        """Say, if it is so, that the search gained nothing, and what to try."""
        task, rng = self.search.task, self.search.generator(_CONSTANTS)
        if self.program is task.users_graph:
            return f"Nothing better than the given policy was found, so it is kept; {_ADVICE}."
        if self.program is task.given_graph:
            return (
                "Nothing better than the task's hand-written first graph was found, so it is kept."
            )
        constants = task.constant_programs()
        seeds = fresh_seeds(task.distinct_trials or _SCREENING_TRIALS, rng)
        best = task.reported_scores(constants, seeds).mean(axis=1).argmax()
        constant = task.estimate_fitness(constants[[best]], rng)
        margin = 2 * math.hypot(self.estimate.standard_error, constant.standard_error)
        if self.estimate.fitness > constant.fitness + margin:
            return ""
        return (
            f"This run learned nothing: a policy that always does the same scores "
            f"{constant.fitness:.4g}. Check that the inputs show what matters and that partial "
            f"progress earns some reward, or {_ADVICE}."
        )


def conclude(search: Search) -> Conclusion:
    """Choose the result of a search that is over."""
    program, run = _best_found(search), search.settings.run
    if (given := search.task.users_graph) is not None:
        program = program if _beats(search, program, given) else given
    elif (first := search.task.given_graph) is not None and _lost_ground(search, program, first):
        program = first
    estimate = reported_fitness(search, program)
    made = {"pmbgnp": version("pmbgnp"), "task": run.task, "algorithm": run.algorithm}
    origin = made | {"seed": run.seed, "evaluations": search.evaluations} | estimate._asdict()
    policy = replace(search.task.policy_of(program), origin=origin)
    return Conclusion(search, program, estimate, policy)


def reported_fitness(search: Search, program: Graphs) -> Estimate:
    return search.task.estimate_fitness(program, search.generator(_REPORTING))


def _beats(search: Search, found: Graphs, given: Graphs) -> bool:
    """Say whether a program does better in training, and no worse as a result is reported.

    This is not charged to the budget, which may be too small to tell.
    """
    task, pair = search.task, (found, given)
    reported, earlier = (
        task.estimate_fitness(each, search.generator(_DUEL_REPORTING)) for each in pair
    )
    return bool(_training_lead(search, found, given) > 0 and reported.fitness >= earlier.fitness)


def _lost_ground(search: Search, found: Graphs, first: Graphs) -> bool:
    """Say whether noise has led a long search to a program that trains worse than its first."""
    task = search.task
    if task.distinct_trials or search.evaluations < _DUEL_SHARE * task.duel_trials:
        return False
    return _training_lead(search, found, first) < 0


def _training_lead(search: Search, found: Graphs, given: Graphs) -> float:
    """Give by how much one program's training score is ahead of another's, on the same trials."""
    task = search.task
    seeds = fresh_seeds(task.distinct_trials or task.duel_trials, search.generator(_DUEL_TRAINING))
    new, old = (task.score(each, seeds, False).fitness.mean() for each in (found, given))
    return float(new - old)


def _best_found(search: Search) -> Graphs:
    """Spend what is left of the budget on picking one program and pruning it, on fresh trials."""
    if len(search.champion):
        return search.champion
    rng, candidates = search.generator(_CHOOSING), search.algorithm.candidates()
    signature = search.task.prunable
    if not signature or not _can_prune(search, candidates, signature):
        return _pick(search, candidates, search.evaluations_left, rng)
    graph = _pick(search, candidates, search.evaluations_left // 4, rng)
    seeds = fresh_seeds(search.evaluations_left // (reachable(graph, signature).sum() + 1), rng)
    return prune(graph, signature, lambda graphs: search.score(graphs, seeds, True))


def _can_prune(search: Search, graphs: Graphs, signature: Signature) -> bool:
    """Say whether the trials can show what a rare branch is for, which few would let be cut."""
    attempts = reachable(graphs, signature).sum(axis=1).max() + 1
    return bool(search.evaluations_left * 3 // 4 >= attempts * search.task.trials_a_cut)


def _pick(search: Search, graphs: Graphs, allowance: int, rng: np.random.Generator) -> Graphs:
    """Halve the candidates until one is left."""
    totals = np.zeros(len(graphs))
    while len(graphs) > 1:
        rounds = math.ceil(math.log2(len(graphs)))
        trials = search.task.distinct_trials or max(1, allowance // rounds // len(graphs))
        if trials * len(graphs) <= allowance:
            allowance -= trials * len(graphs)
            totals += search.score(graphs, fresh_seeds(trials, rng)).fitness.sum(axis=1)
        kept = best_first(totals)[: math.ceil(len(graphs) / 2)]
        graphs, totals = graphs[kept], totals[kept]
    return graphs
