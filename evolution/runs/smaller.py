"""The policies that a run offers beside its result: the best of each smaller size.

They are chosen and measured outside the budget, with random numbers of their own.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from pmbgnp.common.errors import InputError
from pmbgnp.common.files import write_atomically
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.controllers.gnp_controller.runtime.policy_file import load_policy, policy_text
from pmbgnp.evolution.programs.graphs import Floats, joined
from pmbgnp.evolution.programs.pruning import shrinking
from pmbgnp.evolution.programs.walks import sizes
from pmbgnp.evolution.runs.conclusion import SMALLER, Conclusion
from pmbgnp.evolution.runs.size_records import LARGEST
from pmbgnp.evolution.tasks.base import Estimate, Seeds, fresh_seeds

SIZES, SIZES_TABLE = "sizes", "sizes.csv"  # in a run's folder
_STAGE_SHARE = 60  # each of the three stages may take this part of the run's steps
_MOST_TRIALS = 1_000


def policies_by_size(conclusion: Conclusion) -> dict[int, StoredPolicy]:
    """Give the run's result and the smaller ones, smallest first. Each origin has its estimate."""
    result = conclusion.policy
    found = {each.size: each for each in _smaller(conclusion) if each.size < result.size}
    return dict(sorted((found | {result.size: result}).items()))


def _smaller(conclusion: Conclusion) -> Iterator[StoredPolicy]:
    search, best = conclusion.search, conclusion.program
    task, signature, rng = search.task, search.signature, search.generator(SMALLER)
    size = int(sizes(best, signature)[0])
    trial_steps = task.score(best, fresh_seeds(task.distinct_trials or 1, rng), False).steps
    usual_steps = search.steps // max(search.evaluations, 1)  # a worse program may take far longer
    allowance = search.steps // _STAGE_SHARE // max(trial_steps, usual_steps, 1)

    def seeds(programs: int, least: int) -> Seeds:
        count = max(min(allowance // programs, _MOST_TRIALS), least)
        return fresh_seeds(task.distinct_trials or count, rng)

    rivals = [each for count, each in search.size_records.programs.items() if count < size]
    if signature and size <= LARGEST and size**2 // 2 <= search.evaluations:
        trials = seeds(size**2 // 2 + 1, 2)
        rivals += shrinking(best, signature, lambda graphs: task.score(graphs, trials, True))
    if not rivals:
        return
    programs = joined(rivals)
    fitness = task.score(programs, seeds(len(programs), 5), False).fitness.mean(axis=1)
    programs = programs[np.argsort(-fitness, kind="stable")]
    programs = programs[np.unique(sizes(programs, signature), return_index=True)[1]]
    trials = seeds(len(programs), conclusion.estimate.trials // 10 + 1)
    scores = task.reported_scores(joined([programs, best]), trials)
    *others, result = np.vectorize(task.in_own_units, otypes=[float])(scores)
    for at, own in enumerate(others):
        origin = conclusion.policy.origin | _beside(own, result, conclusion.estimate)._asdict()
        yield replace(task.policy_of(programs[[at]]), origin=origin)


def _beside(scores: Floats, result: Floats, known: Estimate) -> Estimate:
    """Sum up scores, less the luck that the run's `result` had on the same trials.

    Its mean is `known` from many more. Otherwise easy trials would flatter every smaller policy.
    """
    spread = result.var()
    slope = np.clip(np.mean(scores * (result - result.mean())) / spread, 0, 1) if spread else 0
    fitness, error, trials = Estimate.of(scores - slope * (result - known.fitness))
    return Estimate(fitness, math.hypot(error, slope * known.standard_error), trials)


def best_within(policies: Iterable[StoredPolicy], size: int) -> StoredPolicy:
    """Give the fittest of a run's policies that has at most `size` nodes."""
    policies = sorted(policies, key=lambda each: each.size)
    if not (fitting := [each for each in policies if each.size <= size]):
        raise InputError(f"the smallest policy of this run has {policies[0].size} nodes")
    return max(fitting, key=lambda each: each.origin.get("fitness", 0))


def write_sizes(folder: Path, policies: dict[int, StoredPolicy]) -> None:
    for earlier in _files(folder):  # of the run before it was extended
        earlier.unlink()
    rows = ["size,fitness,standard_error,trials"]
    for size, policy in policies.items():
        write_atomically(folder / SIZES / f"{size}.json", policy_text(policy))
        figures = (f"{policy.origin[key]:.6g}" for key in Estimate._fields)
        rows.append(",".join([str(size), *figures]))
    write_atomically(folder / SIZES_TABLE, "\n".join([*rows, ""]))


def read_sizes(folder: Path, result: StoredPolicy) -> dict[int, StoredPolicy]:
    """Give the policies that a run's folder holds with its `result`, smallest first."""
    policies = [*map(load_policy, _files(folder)), result]
    return dict(sorted({each.size: each for each in policies}.items()))


def _files(folder: Path) -> list[Path]:
    return [path for path in (folder / SIZES).glob("*.json") if path.stem.isdecimal()]
