"""The contract that every algorithm in the registry keeps."""

import functools
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pmbgnp.evolution import presets
from pmbgnp.evolution.programs.walks import reachable
from pmbgnp.evolution.runs.conclusion import reported_fitness
from pmbgnp.evolution.runs.opening import task_of
from pmbgnp.evolution.runs.registry import ALGORITHMS, TASKS, algorithms_for
from pmbgnp.evolution.tasks.base import Scores
from pmbgnp.sim.robot.simulator import Programs
from tests.helpers import finish, new_search, seeds, through_a_file

each_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS)
RACED = {
    "round_trials": "1,2",
    "heats": 2,
    "heat_generations": 1,
    "node_cost": 0.01,
    "rich_nodes": True,
}
VARIANTS = [
    *({"algorithm": name} for name in ALGORITHMS),
    *({"algorithm": a, "constants": c} for a in ALGORITHMS for c in presets.names_for(a)[-1:]),
    {"algorithm": "racing-pmbgnp", "heat_generations": 1, "round_trials": 1},
    *({"algorithm": name, **RACED} for name in ALGORITHMS if name != "sarsa"),
    *({"algorithm": "good-bad-pmbgnp", "method": method} for method in (1, 2, 3)),
    *({"algorithm": "xedp", "type": kind} for kind in "ABCD"),
]
each_variant = pytest.mark.parametrize(
    "variant", VARIANTS, ids=lambda v: "-".join(map(str, v.values()))
)
SMALL_TASK = {"preset": "standard", "mazes": ["room"], "steps": 100}
SMALL_BUDGET = 100_000


def small(algorithm, size):
    known = ALGORITHMS[algorithm].settings.__struct_fields__
    values = {"population_size": size, "elites": 2, "episodes": size, "trials": 2}
    return {key: value for key, value in values.items() if key in known}


def test_every_algorithm_of_the_contract_is_there():
    assert set(ALGORITHMS) == {
        *("racing-pmbgnp", "gnp", "pmbgnp", "hpmbgnp", "good-bad-pmbgnp", "boltzmann-pmbgnp"),
        *("rpmbgnp", "pmbgnp-ac", "pbilc", "gp", "pipe", "edp", "xedp", "sarsa"),
    }


@functools.cache
def luck():
    """What the same budget buys in random graphs, with the default nodes of `gnp`."""
    search = new_search(algorithm="gnp", **SMALL_TASK)
    layout, rng = search.algorithm.layout, np.random.default_rng(0)
    links = layout.without_timeless_cycles(layout.random_links(SMALL_BUDGET // 6, rng), rng)
    graphs = layout.graphs(links)
    return reported_fitness(
        search, graphs[[search.task.score(graphs, seeds(6)).fitness.mean(1).argmax()]]
    )[0]


@each_algorithm
def test_it_clearly_beats_random_sampling_and_its_export_drives_as_it_did(algorithm):
    search = new_search(algorithm=algorithm, evaluations=SMALL_BUDGET, **SMALL_TASK)
    (_, graph, estimate, policy), task = finish(search), search.task
    assert estimate.fitness > luck() + 0.1
    policy = through_a_file(policy)
    assert len(policy.nodes) == reachable(graph, task.signature).sum()
    run = task.trials.simulator.run(Programs.of(policy), seeds(50))
    assert np.allclose(run.outcomes["reward"] / 100, task.score(graph, seeds(50)).fitness)


@pytest.mark.parametrize("algorithm", algorithms_for("multiplexer"))
def test_a_tree_algorithm_clearly_beats_random_trees(algorithm):
    search = new_search(task="multiplexer", algorithm=algorithm, evaluations=20_000)
    trees = search.algorithm._sample(search.algorithm.space.prior, 20_000)
    assert finish(search).estimate.fitness >= search.task.score(trees, seeds(1)).fitness.max() + 4


@each_variant
@settings(max_examples=5)
@given(seed=st.integers(0, 2**32), level=st.sampled_from([0, -1, 1e9]))
def test_programs_stay_legal_and_states_finite_whatever_the_scores(variant, seed, level):
    values = {"seed": seed, "mazes": ["room"], "steps": 20} | small(variant["algorithm"], 12)
    if "judgment_nodes" in ALGORITHMS[variant["algorithm"]].settings.__struct_fields__:
        values |= {"judgment_nodes": 1 + seed % 12, "processing_nodes": 1 + seed % 7}
    search, rng = new_search(**variant, **values), np.random.default_rng(seed)
    for _ in range(12):
        graphs, trial_seeds, *_ = search.algorithm.ask()
        through_a_file(search.task.policy_of(graphs[-1:]))
        fitness = level * rng.integers(2, size=(len(graphs), len(trial_seeds))).astype(float)
        search.algorithm.tell(Scores(fitness, rng.integers(3, size=graphs["links"].shape)))
        saved = search.algorithm.save()
        state = {key.partition(".")[2]: saved[key] for key in saved if key != "generator"}
        assert all(np.isfinite(value).all() for name, value in state.items() if name != "leaders")
        if "model" in state:
            assert state["model"].min() >= 0 and np.allclose(state["model"].sum(axis=-1), 1)
        if hasattr(search.algorithm, "layout"):
            assert (graphs["links"] != np.arange(graphs["links"].shape[1])[:, None]).all()


@each_variant
def test_a_search_restored_on_the_way_ends_like_an_unbroken_one(variant):
    values = variant | {"evaluations": 600, "mazes": ["room"], "steps": 30}
    values |= small(variant["algorithm"], 30)
    unbroken, broken = new_search(**values), new_search(**values)
    for _ in range(3):
        assert broken.advance()
        file = io.BytesIO()
        np.savez(file, allow_pickle=False, **broken.save())
        broken = new_search(**values)
        broken.restore(np.load(io.BytesIO(file.getvalue())))
    assert finish(broken).policy == finish(unbroken).policy
    assert (broken.history, broken.steps) == (unbroken.history, unbroken.steps)
    other = new_search(**values, seed=1)
    finish(other)
    assert other.history != unbroken.history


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
    [(task, name) for task in TASKS if task != "wall-following" for name in algorithms_for(task)],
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
