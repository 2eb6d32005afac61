"""A worked example for each update rule."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from pmbgnp.evolution.algorithms.good_bad import good_actions
from pmbgnp.evolution.algorithms.pipe import kept_share
from pmbgnp.evolution.algorithms.selection import Ranking
from pmbgnp.evolution.models import links, q_table, temporal, trees
from pmbgnp.sim.paths import PASSAGE, Paths
from tests.helpers import new_search

# Four graphs of three nodes. Only branch 0 of node 0 differs: it goes to 1, 1, 1 and 2.
LINKS = np.array([[[target, 1], [2, 2], [0, 0]] for target in (1, 1, 1, 2)], np.int16)
VISITS = np.zeros(LINKS.shape, int)
VISITS[:, 0, 0] = 0, 10, 0, 50
UNIFORM, BRANCHES = links.uniform_model(3), np.array([[1, 1], [1, 0], [1, 0]], bool)
REWARDED = ~BRANCHES[:, 1]


def ranking(fitness, visits=VISITS):
    return Ranking(
        np.argsort(-np.array(fitness), kind="stable"),
        np.array(fitness, float),
        visits,
        np.ones(4, int),
    )


def tiny(algorithm, preset, **values):
    """Give the algorithm with the printed constants, on LINKS."""
    sizes = {"judgment_nodes": 1, "processing_nodes": 2, "population_size": 4, "elites": 0}
    algorithm = new_search(algorithm=algorithm, preset=preset, steps=5, **sizes | values).algorithm
    algorithm.state.members = LINKS.copy()
    return algorithm


def next_model(algorithm):
    return algorithm.links.updated(
        algorithm.state.model, algorithm._evidence(ranking([4, 3, 2, 1]))
    )


def path(*passages):
    """Give a path from (node, branch, reward)."""
    rows = [[(2 * node + branch, reward) for node, branch, reward in passages]]
    return Paths(np.array(rows, PASSAGE), np.array([len(passages)], np.int32))


@pytest.mark.parametrize(
    ("values", "row"),
    [
        ({"transition_weight": 0, "smoothing": 0}, [0, 0.75, 0.25]),  # Eq. 2.4
        ({"transition_weight": 0.1, "smoothing": 0}, [0, 0.4, 0.6]),  # Eq. 2.5: 3 + 1 to 1 + 5
        ({"transition_weight": 0, "smoothing": 0.1}, [0, 0.725, 0.275]),  # Eq. 2.7
        ({"transition_weight": 0, "smoothing": 0, "used_only": True}, [0, 0.5, 0.5]),
    ],
)
def test_the_model_of_chapter_2(values, row):
    algorithm = tiny("pmbgnp", "table-3.3", selected_share=1, **values)
    assert next_model(algorithm)[0, 0] == approx(row)


def test_branches_are_sampled_independently_and_by_their_probability():
    model = UNIFORM.copy()
    model[0, 0] = 0, 0.9, 0.1
    drawn = links.sample(model, BRANCHES, 20_000, np.random.default_rng(0))
    assert (drawn != np.arange(3)[:, None]).all()
    assert np.mean(drawn[:10_000, 0, 0] == 1) == approx(0.9, abs=0.015)
    assert np.mean((drawn[:, 0] == 1).all(axis=1)) == approx(0.45, abs=0.015)


@given(st.integers(0, 2**32), st.sampled_from([0.02, 1, 1e6]))
def test_any_model_is_sampled_by_its_probabilities(seed, evenness):
    rng = np.random.default_rng(seed)
    others = links.uniform_model(9)
    model = links.normalised(rng.dirichlet([evenness] * 9, (9, 2)) * others, others)
    drawn = links.sample(model, np.ones((9, 2), bool), 5000, rng)
    shares = np.eye(9)[drawn].mean(axis=0)
    assert shares == approx(model, abs=0.035) and not shares[model < 1e-12].any()


def test_the_simplified_operators_touch_only_branches_that_were_taken():
    algorithm = tiny("gnp", "table-3.3", used_only=True, mutation_rate=1, crossover_rate=1)
    algorithm.state.members[::2, 0, 1] = 2
    visits = np.zeros(LINKS.shape, int)
    visits[:, 1, 0] = 1
    children = algorithm.offspring(ranking([1, 1, 1, 1], visits), 200)
    assert {tuple(row) for row in children[:, 0]} == {(1, 2), (1, 1), (2, 1)}  # as in the parents
    assert set(children[:, 1, 0]) == {0, 2} and (children[:, 2] == 0).all()


def test_algorithms_3_and_4_swap_and_redraw_whole_rows():
    rates = {"crossover_rate": 1, "mutation_rate": 1, "populations": 3}
    models = np.stack([np.eye(3)[LINKS[0]], np.eye(3)[LINKS[3]], np.eye(3)[LINKS[0]]])
    first, second, mutant = tiny("hpmbgnp", "table-3.3", **rates)._varied(models.copy())
    assert (first == models[1]).all() and (second == models[0]).all()
    assert ((mutant > 0) == (UNIFORM > 0)).all() and mutant.sum(axis=-1) == approx(1)


def test_equation_5_2():
    q = np.zeros((3, 2, 3))
    q[2, 0, 0] = 5
    # The reward at judgment 0 does not count.
    temporal.sarsa(
        q, LINKS[:1], path((0, 0, 9), (1, 0, 2), (2, 0, 1), (0, 1, 9)), REWARDED, 0.1, 0.9
    )
    assert q[0, 0, 1] == approx(0.1 * 2)
    assert q[1, 0, 2] == approx(0.1 * (1 + 0.9 * 5))
    assert q[2, 0, 0] == approx(5 - 0.1 * 5) and np.count_nonzero(q) == 3


@pytest.mark.parametrize(
    ("method", "best_target", "row"),
    [
        ("sarsa", 1, [0, 1, 0]),  # Eq. 4.4: the two good graphs, and the bad one that links to 1
        ("sarsa", 2, [0, 2 / 3, 1 / 3]),
        (1, 1, [0, 2 / 3, 1 / 3]),  # the worst quarter joins in
        (2, 1, [0, 0.9, 0.1]),  # weighted by 4 + 3 + 2 and 1
    ],
)
def test_the_models_of_chapter_4(method, best_target, row):
    plain = {"transition_weight": 0, "smoothing": 0, "sarsa_rate": 0, "worst_share": 0.25}
    algorithm = tiny("good-bad-pmbgnp", "table-4.1", method=method, good_actions=1, **plain)
    algorithm.links.q[0, 0, best_target] = 1
    assert next_model(algorithm)[0, 0] == approx(row)
    assert good_actions(np.array([3.0, 1, 2]), 2).tolist() == [1, 0, 1]


def test_method_3_redraws_what_the_bad_model_explains_better():
    algorithm = tiny("good-bad-pmbgnp", "table-4.1", method=3, transition_weight=0, smoothing=0.5)
    children = algorithm.offspring(ranking([4, 3, 2, 1]), 400)
    # The good model has 0.25 for the link to 2, and the bad model 0.5.
    assert (children[:, 0, 0] == 1).all()
    assert algorithm.links.sample_errors == approx(400 / 3, rel=0.25)


def test_equations_5_3_and_5_10():
    algorithm = tiny(
        "boltzmann-pmbgnp", "table-5.3", selected_share=1, transition_weight=0, temperature=6
    )
    algorithm.state.generation = 2  # so T is 2, and the counts are 3 and 1
    share = math.exp(1.5) / (math.exp(1.5) + math.exp(0.5))
    assert next_model(algorithm)[0, 0] == approx([0, share, 1 - share])


def test_equations_6_8_to_6_12():
    worth, positions = np.array([1.0, 0.0, 2.0]), np.array([[0.7, 0.7, 0.7]])
    actor = temporal.Actor(np.full(3, 0.5), np.full(3, 0.1), 0.05, np.full(3, 0.01))
    passages = path((0, 0, 0), (1, 0, 1))
    temporal.criticise(worth, LINKS[:1], passages, REWARDED, 0.1, 0.9, positions, actor, True)
    assert worth == approx([1 - 0.1, 0.1 * (1 + 0.9 * 2), 2])  # δ is -1, then 2.8
    assert actor.means == approx([0.5 - 0.05 * 0.2, 0.5 + 0.05 * 0.2, 0.5])
    assert actor.deviations == approx([0.1 - 0.01 * 3, 0.1 + 0.01 * 3, 0.1])


def with_gaussians(algorithm):
    algorithm.values.means[:], algorithm.values.deviations[:] = 0.5, 0.1
    algorithm.values.positions[:] = np.array([0.7, 0.6, 0.5, 0.4])[:, None]
    return algorithm


def test_the_averaged_actor_weighs_each_graph_that_used_a_node_once():
    algorithm = with_gaussians(tiny("pmbgnp-ac", "table-6.2", actor_update="averaged"))
    algorithm.values._signals = np.array([[1.0, 1, 0], [-1, 0, 0], [0, 0, 0], [0, 0, 0]])
    algorithm.values._used = np.abs(algorithm.values._signals)
    means, deviations = algorithm.values.updated(algorithm._evidence(ranking([4, 3, 2, 1])))
    assert means == approx([0.5 + 0.05 * (0.2 - 0.1) / 2, 0.5 + 0.05 * 0.2, 0.5])
    assert deviations == approx([0.1 * (1 + 0.05 * 3 / 2), 0.1 * (1 + 0.05 * 3), 0.1])


def test_pbilc():
    algorithm = with_gaussians(tiny("pbilc", "table-6.2"))
    means, deviations = algorithm.values.updated(algorithm._evidence(ranking([4, 3, 2, 1])))
    assert means == approx(0.95 * 0.5 + 0.05 * (0.7 + 0.6 - 0.4))
    assert deviations == approx(0.95 * 0.1 + 0.05 * math.sqrt((0.04 + 0.01) / 2))


def test_pipe_repeats_its_small_step_until_the_target_is_reached():
    chances = np.array([0.5, 0.25, 0.125])
    target, raised = 1 / 64 + 63 / 64 * 0.02 * 0.5, chances
    while raised.prod() < target:
        raised = raised + 0.1 * 0.02 * (1 - raised)
    assert 1 - (1 - chances) * kept_share(chances, 0.02, 0.5) == approx(raised)
    large = np.array([1 / 8] * 156 + [1 / 4] * 625)  # whose product underflows
    assert np.prod(1 - (1 - large) * kept_share(large, 0.02, 1)) == approx(0.02, rel=0.01)


PLUS, TIMES, HALF, NONE = 0, 1, 2, -1
TREES = np.array(
    [[PLUS, TIMES, HALF, HALF, HALF, NONE, NONE], [PLUS, HALF, HALF, NONE, NONE, NONE, NONE]],
    np.int16,
)


def shape_of_max(depth):
    return new_search(task="max", tree_depth=depth, terminal_share=0.5).algorithm.space


def test_edp_learns_by_place_and_parent_and_keeps_rows_that_it_did_not_see():
    space = shape_of_max(2)
    model = space.prior.repeat(2, axis=1)
    trees.learn(model, trees.tally(TREES, 2, space.shape), 0.1)
    assert model[1, PLUS] == approx(
        0.9 * np.array([0.25, 0.25, 0.5]) + 0.1 * np.array([0, 0.5, 0.5])
    )
    assert model[1, TIMES] == approx([0.25, 0.25, 0.5])


def test_xedp_draws_whole_families_from_any_place():
    shape = shape_of_max(3).shape
    seen = np.full((1, 15), NONE, np.int16)
    seen[0, :9] = PLUS, PLUS, HALF, TIMES, HALF, NONE, NONE, HALF, HALF
    children = seen.repeat(50, axis=0)
    children[:, 1:] = NONE
    children[:, 1:3] = HALF
    trees.regrow(children, shape, trees.families(seen, shape), 0.0, True, np.random.default_rng(0))
    assert (children == seen).all()


@pytest.mark.parametrize("one_point", [False, True])
def test_gp_leaves_whole_trees(one_point):
    space, rng = (
        new_search(task="multiplexer", terminal_share=0.4).algorithm.space,
        np.random.default_rng(0),
    )
    parents, donors = (trees.sample(space.shape.prior, 300, space.shape, rng) for _ in range(2))
    children = parents.copy()
    trees.cross(children, donors, space.shape, one_point, rng)
    assert 0.2 < (children != parents).any(axis=1).mean() < 1
    trees.mutate_subtrees(children[:100], space.shape, 0.5, rng)
    trees.mutate_points(children[100:200], space.shape, 0.2, rng)
    arities = space.shape.arities[children]
    present = (children[:, 1:] >= 0).reshape(300, -1, 3)
    assert (present == (np.arange(3) < arities[:, : present.shape[1], None])).all()
    assert not arities[:, present.shape[1] :].any() and arities[:, 0].all()


def test_equation_4_2():
    q = np.array([[1.0, 0.9], [0.0, 4.0]])
    cut, actions = np.array([5], np.float32), np.array([[7], [8]], np.float32)
    table = q_table.QTable(
        q, q.argmax(axis=1), np.zeros(1, np.uint32), cut, np.ones(1, int), actions
    )
    inputs, outputs = np.array([[5], [0]], np.float32), np.zeros((2, 1), np.float32)
    last, rewards = np.array([[0, 1], [1, 1]]), np.array([2, -50], np.float32)
    running, rates = np.array([True, False]), (0.1, 0.9, 0.1)
    q_table.learn_and_choose(table, inputs, running, last, rewards, np.ones(2), rates, outputs)
    assert q == approx(np.array([[1, 0.9 + 0.1 * (2 + 0.9 * 4 - 0.9)], [0, 4 + 0.1 * (-50 - 4)]]))
    assert table.greedy.tolist() == [1, 0] and outputs[0] == 8


def test_a_greedy_table_and_its_graph_choose_alike():
    search = new_search(algorithm="sarsa", thresholds=[100, 500], inputs=[1, 2, 6], mazes=["room"])
    table, rng = search.algorithm._table(), np.random.default_rng(0)
    (graph,), _, _, _ = search.algorithm.ask()
    for readings in rng.choice([0, 100, 499, 500], (200, 8)):
        node, wheels = 0, {}
        while len(wheels) < 2:
            function, value = graph["function"][node], graph["value"][node]
            wheels |= {function: value} if function >= 8 else {}
            node = graph["links"][node, int(function < 8 and readings[function] >= value)]
        state = (table.steps * (readings[table.inputs] >= table.cuts)).sum()
        assert [wheels[8], wheels[9]] == table.actions[table.greedy[state]].tolist() and node == 0
