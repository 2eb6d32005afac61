import numpy as np
import pytest

from pmbgnp.bundle import EXAMPLE_POLICY
from pmbgnp.evolution.programs.pruning import prune
from pmbgnp.evolution.programs.walks import reachable
from pmbgnp.evolution.runs import search as search_module
from pmbgnp.evolution.runs.conclusion import reported_fitness
from pmbgnp.evolution.runs.layers import Layer
from pmbgnp.evolution.runs.registry import algorithms_for
from pmbgnp.evolution.runs.settings import resolve
from pmbgnp.evolution.tasks.base import Scores
from tests.helpers import finish, follower, judgment, new_search, processing, save, seeds, steady


def test_table_3_3_has_the_nodes_of_tables_3_1_and_3_2():
    graphs, trial_seeds, *_ = new_search(algorithm="gnp", preset="table-3.3").algorithm.ask()
    nodes = sorted(zip(graphs["function"][0], graphs["value"][0], strict=True))
    judgments = [(sensor, 1000) for sensor in range(8)] * 5
    actions = [(wheel, speed) for wheel in (8, 9) for speed in (-10, -5, 0, 5, 10)] * 2
    assert nodes == sorted(judgments + actions)
    assert (len(graphs), len(trial_seeds)) == (300, 1)


@pytest.mark.parametrize(
    ("task", "algorithm", "size"),
    [
        ("tileworld", "rpmbgnp", 12_980),
        ("wall-following", "rpmbgnp", 5_900),
        ("tileworld", "pipe", 3_748),
        ("wall-following", "pipe", 1_144),
        ("tileworld", "edp", 29_920 + 8 * 8),  # the root's row is kept for every context
        ("wall-following", "edp", 9_088 + 8 * 8),
    ],
)
def test_table_5_3_gives_models_of_the_printed_sizes(task, algorithm, size):
    algorithm = new_search(task=task, algorithm=algorithm, preset="table-5.3").algorithm
    rows = algorithm.layout.nodes.branches if hasattr(algorithm, "layout") else ...
    assert (algorithm.state.model[rows] > 0).sum() == size


def test_sum_o_rises_to_the_limit_of_equation_3_26():
    search = new_search(
        algorithm="pmbgnp", preset="table-3.3", evaluations=6000, steps=20, population_size=20
    )
    finish(search)
    sums = [row[search.columns.index("sum_o")] for row in search.history]
    assert (sums[0], sums[-1]) == (0, 5800)


def test_a_search_stops_at_the_optimum_and_knows_which_evaluation_found_it():
    search = new_search(task="max")
    assert finish(search).estimate.fitness == 65536
    assert search.history[-2][1] < search.solved_at <= search.evaluations <= 13_200


def test_the_best_of_each_heat_meet_in_the_last():
    search = new_search(heats=3, heat_generations=2, population_size=50, elite_share=0.2, steps=30)
    winners = []
    while search.generations < 6:
        search.advance()
        if search.latest and search.generations in (2, 4):
            assert search.algorithm.state.generation == 0
            winners.append(search.algorithm.candidates()[3 * len(winners)])
    state, racing = search.algorithm.state, search.algorithm.ask().graphs
    assert (state.generation, state.elites) == (2, 16)
    assert len(racing) == 16 and list(racing[[10, 13]]) == winners
    assert search.advance() and search.latest and len(search.algorithm.ask().graphs) == 50


@pytest.mark.parametrize("algorithm", ["gnp", "pbilc", "gp"])
def test_any_algorithm_races_and_the_best_of_an_earlier_heat_can_win_the_final(algorithm):
    raced = {"round_trials": [1, 4], "heats": 2, "heat_generations": 1, "elites": 2, "node_cost": 0}
    raced |= {"newer_wins_ties": False}
    search = new_search(algorithm=algorithm, population_size=30, mazes="room", **raced).algorithm

    def play(winner):
        graphs, trial_seeds, *_ = search.ask()
        fitness = np.outer(np.arange(len(graphs)) == winner, np.ones(len(trial_seeds)))
        ended = search.tell(Scores(fitness, np.ones(graphs["links"].shape, int)))
        return graphs[winner], fitness.shape, ended and ended.measures[-1]

    (first, *_), (again, *last_round) = play(20), play(9)
    assert first == again and last_round == [(10, 4), 1]
    assert [play(0)[1:] for _ in range(2)] == [((30, 1), None), ((10, 4), 2)]
    assert play(2) == (first, (3, 30), 3) and search.candidates()[0] == first


def test_a_node_cost_makes_trees_smaller():
    free, paying = (
        finish(new_search(task="multiplexer", algorithm="gp", evaluations=4000, node_cost=cost))
        for cost in (0, 2)
    )
    assert (paying.program >= 0).sum() < (free.program >= 0).sum()


def test_with_rich_nodes_trees_and_graphs_open_as_the_first_graph_does():
    def first_moves(**values):
        search = new_search(rich_nodes=True, mazes="room", **values)
        control = search.task.policy_of(search.algorithm.ask().graphs[-1:]).controller()
        return [control([0] * 8) for _ in range(20)]

    for values in {"algorithm": "gp"}, {"algorithm": "pmbgnp", "given_share": 1}:
        assert first_moves(**values) == [(10, -10)] * 15 + [(10, 10)] * 5


def test_the_first_offspring_of_a_given_policy_are_mostly_small_changes_to_it(tmp_path):
    search = new_search(from_policy=str(save(tmp_path / "p.json", follower())))
    graphs, size = search.algorithm.ask().graphs, len(follower()["nodes"])
    changed = (graphs["links"] != graphs["links"][0])[:, :size].sum(axis=(1, 2))
    assert np.mean((changed > 0) & (changed < size)) > 0.5 and graphs["links"].min() >= 0


def test_history_is_thinned_and_does_not_grow(monkeypatch):
    monkeypatch.setattr(search_module, "MAX_HISTORY_ROWS", 8)
    search = new_search(algorithm="gnp", population_size=10, elites=1, trials=1, evaluations=450)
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


@pytest.mark.parametrize("algorithm", ["racing-pmbgnp", "gnp", "pbilc"])
def test_a_given_policy_is_scored_as_it_is(tmp_path, algorithm):
    document = follower()
    document["nodes"][0]["threshold"] = 150.123456
    search = new_search(algorithm=algorithm, from_policy=str(save(tmp_path / "p.json", document)))
    given, first = search.task.given_graph, search.algorithm.ask().graphs[:1]
    assert {150.123456, 2.5} <= set(given["value"][0])
    assert (first["value"][0, :8] == given["value"][0]).all()


@pytest.mark.parametrize("evaluations", [1, 1500, 6000])
def test_the_result_is_never_worse_than_the_given_policy(evaluations):
    search = new_search(from_policy=str(EXAMPLE_POLICY), evaluations=evaluations, mazes=["room"])
    result, given = finish(search), search.task.given_graph
    assert result.estimate.fitness > reported_fitness(search, given).fitness - 0.002
    assert ("is kept" in result.remark()) == (result.program is given)


def test_a_poor_given_policy_is_improved_on(tmp_path):
    given = str(save(tmp_path / "p.json", steady(10, 9)))
    search = new_search(from_policy=given, evaluations=40_000, mazes=["room"])
    result = finish(search)
    assert result.estimate.fitness > 0.3 and not result.remark()


@pytest.mark.parametrize("algorithm", algorithms_for("wall-following"))
def test_a_sweep_over_noise_changes_no_setting_of_the_algorithm(algorithm):
    layers = ({"algorithm": algorithm, "preset": "thesis", "sensor_noise": n} for n in (0, 1))
    quiet, noisy = (resolve([Layer("test", values)]).algorithm for values in layers)
    assert quiet == noisy
