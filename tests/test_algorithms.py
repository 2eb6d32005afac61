import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from controllers.gnp_controller.runtime.policy import parse_policy
from evolution import search as search_module
from evolution.algorithms import links
from evolution.pruning import prune
from evolution.registry import ALGORITHMS
from evolution.search import Search
from evolution.settings import Layer, resolve
from evolution.tasks.base import Scores
from evolution.walks import reachable
from sim.simulator import Programs, Simulator
from tests.helpers import follower, judgment, processing, save, seeds

each_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS)

# Four graphs of three nodes. Only branch 0 of node 0 differs: it goes to 1, 1, 1 and 2.
LINKS = np.array([[[target, 1], [0, 0], [0, 0]] for target in (1, 1, 1, 2)])
VISITS = np.zeros(LINKS.shape)
VISITS[:, 0, 0] = 0, 10, 0, 50


def new_search(**values):
    return Search(resolve([Layer("test", values)]))


def finish(search):
    while search.advance():
        pass
    return search.choose()


def test_equation_2_4():
    assert links.count_model(LINKS, VISITS, 0)[0].tolist() == [[0, 0.75, 0.25], [0, 1, 0]]


def test_equation_2_5():
    # (3 + 0.1 * 10) against (1 + 0.1 * 50)
    assert links.count_model(LINKS, VISITS, 0.1)[0, 0] == pytest.approx([0, 0.4, 0.6])


def test_equation_2_7():
    smoothed = links.smooth(links.count_model(LINKS, VISITS, 0), links.uniform_model(3), 0.1)
    assert smoothed[0, 0] == pytest.approx([0, 0.725, 0.275])


def test_branches_are_sampled_independently_and_by_their_probability():
    model = links.uniform_model(3)
    model[0, 0] = 0, 0.9, 0.1
    drawn = links.sample(model, 20_000, np.random.default_rng(0))
    assert (drawn != np.arange(3)[:, None]).all()
    assert np.mean(drawn[:10_000, 0, 0] == 1) == pytest.approx(0.9, abs=0.015)
    assert np.mean((drawn[:, 0] == 1).all(axis=1)) == pytest.approx(0.45, abs=0.015)


@each_algorithm
@given(seed=st.integers(0, 2**32), level=st.sampled_from([0, -1, 1]), nodes=st.integers(1, 12))
def test_graphs_and_models_stay_legal_whatever_the_scores(algorithm, seed, level, nodes):
    sizes = {"judgment_nodes": nodes, "processing_nodes": 1 + seed % 7, "population_size": 12}
    search = new_search(algorithm=algorithm, seed=seed, mazes=["room"], **sizes)
    rng = np.random.default_rng(seed)
    for _ in range(15):
        graphs, trial_seeds = search.algorithm.ask()
        assert (graphs["links"] != np.arange(graphs["links"].shape[1])[:, None]).all()
        parse_policy(json.loads(search.task.export(graphs[-1:], {})))
        fitness = level * rng.integers(2, size=(len(graphs), len(trial_seeds))).astype(float)
        search.algorithm.tell(Scores(fitness, rng.integers(3, size=graphs["links"].shape), 0))
        if hasattr(search.algorithm.state, "model"):
            model = search.algorithm.state.model
            assert model.min() >= 0 and np.allclose(model.sum(axis=-1), 1)


@each_algorithm
def test_it_clearly_beats_random_sampling(algorithm):
    trial = {"preset": "standard", "mazes": ["room"], "steps": 100}
    search = new_search(algorithm=algorithm, evaluations=200_000, **trial)
    evolved = search.assess(finish(search))
    layout = new_search(algorithm="gnp", **trial).algorithm.layout
    graphs = layout.graphs(layout.random_links(200_000 // 6, np.random.default_rng(0)))
    luckiest = search.task.score(graphs, seeds(6)).fitness.mean(axis=1).argmax()
    assert evolved > search.assess(graphs[[luckiest]]) + 0.1


@each_algorithm
def test_a_search_restored_before_any_round_ends_like_an_unbroken_one(algorithm):
    values = {"algorithm": algorithm, "evaluations": 3000, "population_size": 30, "mazes": ["room"]}
    unbroken, broken = new_search(**values), new_search(**values)
    while broken.advance():
        file = io.BytesIO()
        np.savez(file, allow_pickle=False, **broken.save())
        broken = new_search(**values)
        broken.restore(np.load(io.BytesIO(file.getvalue())))
    assert broken.choose() == finish(unbroken)
    assert (broken.history, broken.steps) == (unbroken.history, unbroken.steps)
    assert finish(new_search(**values, seed=1)) != finish(new_search(**values))


@each_algorithm
@pytest.mark.parametrize("budget", [1, 150, 2500, 9000])
def test_every_trial_is_paid_for_within_the_budget(algorithm, budget):
    search = new_search(algorithm=algorithm, evaluations=budget, steps=10)
    assert len(finish(search)) == 1
    assert 0.9 * budget - 1 <= search.evaluations <= budget
    assert search.steps == 10 * search.evaluations


@each_algorithm
def test_the_export_holds_the_reachable_nodes_and_scores_as_its_graph_did(algorithm):
    search = new_search(algorithm=algorithm, evaluations=20_000, preset="standard")
    graph, task = finish(search), search.task
    policy = parse_policy(json.loads(task.export(graph, {})))
    assert len(policy.nodes) == reachable(graph, task.signature).sum()
    outcomes = Simulator(task.robot, task.mazes, task.settings).run(Programs.of(policy), seeds(50))[
        0
    ]
    assert outcomes["reward"].any()
    assert np.allclose(outcomes["reward"] / 500, task.score(graph, seeds(50)).fitness)


def test_the_thesis_preset_has_the_nodes_of_tables_3_1_and_3_2():
    search = new_search(algorithm="gnp", preset="thesis")
    graphs, trial_seeds = search.algorithm.ask()
    nodes = sorted(zip(graphs["function"][0], graphs["value"][0], strict=True))
    judgments = [(sensor, 1000) for sensor in range(8)] * 5
    actions = [(wheel, speed) for wheel in (8, 9) for speed in (-10, -5, 0, 5, 10)] * 2
    assert nodes == sorted(judgments + actions)
    assert (len(graphs), len(trial_seeds)) == (300, 1)


def test_history_is_thinned_and_does_not_grow(monkeypatch):
    monkeypatch.setattr(search_module, "MAX_HISTORY_ROWS", 8)
    search = new_search(algorithm="gnp", population_size=10, trials=1, evaluations=450)
    finish(search)
    assert [row[0] for row in search.history] == [8, 16, 24, 32, 40]


def test_pruning_drops_what_earns_nothing_and_keeps_the_rest(tmp_path):
    document = follower()
    document["nodes"] += [judgment(8, 6, 1024, 9, 3, time=0), processing(9, "left", 3, 0, time=0)]
    document["nodes"][0]["next"][0] = 10
    document["nodes"] += [processing(10, "right", -4, 1, time=0)]  # always set again before a move
    document["start"] = 8
    task = new_search(from_policy=str(save(tmp_path / "p.json", document))).task
    graph = prune(task.given_graph, task.signature, lambda graphs: task.score(graphs, seeds(300)))
    assert reachable(graph, task.signature).sum() <= len(follower()["nodes"])
    before, after = (
        task.score(each, seeds(300)).fitness.mean() for each in (task.given_graph, graph)
    )
    assert after >= 0.999 * before > 0.2
