"""The contract that every algorithm in the registry keeps."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pmbgnp.algorithms import contract
from pmbgnp.evolution import presets
from pmbgnp.evolution.programs.walks import reachable
from pmbgnp.evolution.runs.opening import task_of
from pmbgnp.evolution.runs.registry import ALGORITHMS, algorithms_for
from pmbgnp.sim.robot.simulator import Programs
from tests.helpers import finish, new_search, seeds, through_a_file

each_algorithm = pytest.mark.parametrize("algorithm", algorithms_for("wall-following"))
RACED = {
    "round_trials": "1,2",
    "heats": 2,
    "heat_generations": 1,
    "node_cost": 0.01,
    "rich_nodes": True,
}
NOISELESS = ["tileworld", "max", "multiplexer", "koza-wall"]
VARIANTS = [
    *({"algorithm": name} for name in algorithms_for("wall-following")),
    *(
        {"algorithm": a, "constants": c}
        for a in algorithms_for("wall-following")
        for c in presets.names_for(a)[-1:]
    ),
    {"algorithm": "racing-pmbgnp", "heat_generations": 1, "round_trials": 1},
    *({"algorithm": name, **RACED} for name in algorithms_for("wall-following") if name != "sarsa"),
    *({"algorithm": "good-bad-pmbgnp", "method": method} for method in (1, 2, 3)),
    *({"algorithm": "xedp", "type": kind} for kind in "ABCD"),
]
each_variant = pytest.mark.parametrize(
    "variant", VARIANTS, ids=lambda v: "-".join(map(str, v.values()))
)


def small(algorithm, size):
    known = ALGORITHMS[algorithm].settings.__struct_fields__
    values = {"population_size": size, "elites": 2, "episodes": size, "trials": 2}
    return {key: value for key, value in values.items() if key in known}


def test_every_algorithm_of_the_contract_is_there():
    assert set(ALGORITHMS) == {
        *("racing-pmbgnp", "gnp", "pmbgnp", "hpmbgnp", "good-bad-pmbgnp", "boltzmann-pmbgnp"),
        *("rpmbgnp", "pmbgnp-ac", "pbilc", "gp", "pipe", "edp", "xedp", "sarsa"),
        "refining-pmbgnp",
    }


@each_algorithm
def test_it_clearly_beats_random_sampling_and_its_export_drives_as_it_did(algorithm):
    search, graph, _, policy = contract.check_learning({"algorithm": algorithm})
    task, policy = search.task, through_a_file(policy)
    assert len(policy.nodes) == reachable(graph, task.signature).sum()
    run = task.trials.simulator.run(Programs.of(policy), seeds(50))
    assert np.allclose(run.outcomes["reward"] / 100, task.score(graph, seeds(50)).fitness)


@pytest.mark.parametrize("algorithm", algorithms_for("multiplexer"))
def test_a_tree_algorithm_clearly_beats_random_trees(algorithm):
    search = new_search(task="multiplexer", algorithm=algorithm, evaluations=20_000)
    trees = search.algorithm._sample(search.algorithm.space.prior, 20_000)
    assert finish(search).estimate.fitness >= search.task.score(trees, seeds(1)).fitness.max() + 4


@each_variant
@settings(max_examples=3)
@given(seed=st.integers(0, 2**32), level=st.sampled_from([0, -1, 1e9]))
def test_programs_stay_legal_and_states_finite_whatever_the_scores(variant, seed, level):
    values = {"seed": seed} | small(variant["algorithm"], 12)
    if "judgment_nodes" in ALGORITHMS[variant["algorithm"]].settings.__struct_fields__:
        values |= {"judgment_nodes": 1 + seed % 12, "processing_nodes": 1 + seed % 7}
    contract.check_legal(variant | values, level)


@each_variant
def test_a_search_restored_on_the_way_ends_like_an_unbroken_one(variant):
    contract.check_repeating(variant | small(variant["algorithm"], 30))


@each_algorithm
@pytest.mark.parametrize("budget", [1, 150, 9000])
def test_every_trial_is_paid_for_within_the_budget(algorithm, budget):
    search = new_search(algorithm=algorithm, evaluations=budget, steps=10, mazes=["room"])
    assert len(finish(search).program) == 1
    assert search.evaluations <= budget
    replays = "paths" in ALGORITHMS[algorithm].needs
    assert 10 * search.evaluations <= search.steps <= (10 + 10 * replays) * search.evaluations


@pytest.mark.parametrize(
    ("task", "algorithm"),
    [(task, name) for task in NOISELESS for name in algorithms_for(task)],
)
def test_it_runs_on_every_task_that_it_fits_and_its_export_scores_the_same(task, algorithm):
    search = new_search(task=task, algorithm=algorithm, evaluations=600, **small(algorithm, 60))
    result = finish(search)
    stored = through_a_file(result.policy)
    fitness = task_of(stored, "test").measure(stored, 1, 0)["fitness"]
    assert fitness == result.estimate.fitness == max(row[2] for row in search.history)


@pytest.mark.parametrize("name", presets.NAMES)
def test_printed_constants_fit_both_tasks_and_bring_the_thesis_trial(name):
    for task in "wall-following", "tileworld":
        for algorithm in algorithms_for(task):
            if name in presets.names_for(algorithm) and (task, algorithm) != ("tileworld", "sarsa"):
                search = new_search(task=task, algorithm=algorithm, preset=name)
                assert search.settings.task.preset == "thesis"
                assert search.settings.run.evaluations == 300_000
                assert not getattr(search.settings.algorithm, "model_floor", 0)
