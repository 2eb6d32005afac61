from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

from pmbgnp.evolution.algorithms.gnp import Gnp
from pmbgnp.evolution.algorithms.pmbgnp import Pmbgnp
from pmbgnp.evolution.programs.graphs import graph_type
from pmbgnp.evolution.rules import tables
from pmbgnp.evolution.rules.bitsets import Items, chi_squared, count, pack, read_chains, unpack
from pmbgnp.evolution.rules.conditions import Column, families_of
from pmbgnp.evolution.rules.settings import RuleSettings, resolve
from pmbgnp.evolution.rules.stage import Stage
from pmbgnp.evolution.rules.weights import Vote

seeds = st.integers(0, 2**32)


def items_from(truth, delays=1):
    truth = np.vstack([np.ones(truth.shape[1], bool), truth])
    return Items(pack(truth), np.arange(len(truth)), delays), truth


def planted(seed, rows=1200):
    rng = np.random.default_rng(seed)
    codes = rng.integers(3, size=(12, rows))
    rules = [{(at, rng.integers(3)) for at in rng.choice(12, 3, replace=False)} for _ in range(4)]
    labels = np.any([np.all([codes[at] == code for at, code in rule], 0) for rule in rules], 0)
    table = {f"c{at}": Column(row.astype(float), tuple("abc")) for at, row in enumerate(codes)}
    texts = {frozenset(f"c{at} = {'abc'[code]}" for at, code in rule) for rule in rules}
    return table, labels.astype(int), texts


def test_chi_squared_is_pearsons_and_ignores_rules_against_their_class():
    expected = chi2_contingency([[15, 5], [25, 55]], correction=False).statistic
    assert chi_squared(20, 15, 40, 100) == pytest.approx(expected)
    assert chi_squared(20, 1, 40, 100) == chi_squared(100, 40, 40, 100) == 0
    assert chi_squared(*np.array([200_000, 150_000, 400_000]), 10**6) == pytest.approx(
        1e4 * expected
    )


@given(seeds, st.integers(1, 200))
def test_chains_are_counted_as_a_walk_row_by_row_would(seed, rows):
    rng = np.random.default_rng(seed)
    items, truth = items_from(rng.random((6, rows)) < 0.7)
    member = rng.random(rows) < 0.6
    node_items = np.array([1, 2, 3, 4, 5, 6, 1, 0, 0])
    links = rng.integers(9, size=(3, 9, 2), dtype=np.int16)
    chains, covered, hits, _ = read_chains(
        links, node_items, items.bits, items.families, pack(member), 4
    )
    for graph, chain in np.ndindex(3, 2):
        node, holds, expected = links[graph, 7 + chain, 0], truth[0], []
        while len(expected) < 4:
            narrower = holds & truth[node_items[node]]
            if narrower.sum() == holds.sum() or not (narrower & member).any():
                break
            expected.append([node_items[node], narrower.sum(), (narrower & member).sum()])
            node, holds = links[graph, node, 1], narrower
        found = np.column_stack([each[graph, chain] for each in (chains, covered, hits)])
        assert found.tolist() == expected + [[0, 0, 0]] * (4 - len(expected))
    sample = rng.integers(rows, size=70)
    assert (unpack(items.sample(sample).bits[3], 70) == truth[3, sample]).all()


def test_fitness_follows_eq_2_10_and_the_pool_takes_a_rule_once():
    rng = np.random.default_rng(0)
    items, truth = items_from(rng.random((2, 400)) < 0.5)
    member = truth[1] & truth[2]
    settings = RuleSettings(min_confidence=0.9, multi_bonus=7, multi_kinds=1)
    stage = Stage(items, pack(member), settings, rng)
    graphs = np.zeros(1, graph_type(4, 2))
    graphs["function"] = [0, 0, 1, 1]
    graphs["links"] = [[1, 1], [0, 0], [0, 0], [1, 1]]  # two chains: 1 then 2, and 2 then 1
    scores = stage.score(graphs, np.array([1, 2]))
    assert scores.fitness[0, 0] == pytest.approx(400 + 10 + 150 + 7)
    assert scores.visits[0, 2, 0] == 400
    assert stage.score(graphs, np.array([1, 2])).fitness[0, 0] == pytest.approx(400 + 10 + 7)
    assert stage.rules.tolist() == [[0, 0, 1, 2]]


def test_thresholds_relax_until_rules_appear():
    rng = np.random.default_rng(0)
    items, truth = items_from(rng.random((1, 2000)) < 0.5)
    member = rng.random(2000) < np.where(truth[1], 0.7, 0.1)
    settings = RuleSettings(min_confidence=0.9, relaxation=0.8, patience=2, generations=50)
    stage = Stage(items, pack(member), settings, rng)
    stage.run(wanted=1)
    assert stage.found == [0, 0, 0, 0, 1]
    assert stage.thresholds[1:] == pytest.approx([0.9 * 0.64, 6.63 * 0.64])


def test_a_round_keeps_used_items_and_mutates_their_delays():
    rng = np.random.default_rng(0)
    items, _ = items_from(rng.random((3000, 64)) < 0.5, delays=3)
    stage = Stage(items, items.bits[1], RuleSettings(screened_share=0), rng)
    dealt = [stage.deal(np.array([[0, 0, 5, 1700], [0, 0, 0, 5]])) for _ in range(20)]
    assert all(each[:2].tolist() == [5, 1700] and len(set(each)) == 40 for each in dealt)
    assert {1005, 2005} <= {each[2] for each in dealt}


@pytest.mark.parametrize(
    ("kind", "chosen"),
    [(Gnp, {"algorithm": "gnp"}), (Pmbgnp, {"transition_weight": 0}), (Pmbgnp, {})],
)
def test_the_robots_algorithms_learn_to_link_good_items(kind, chosen, monkeypatch):
    means, tell = [], kind.tell
    monkeypatch.setattr(kind, "tell", lambda *given: means.append(tell(*given).mean))
    rng = np.random.default_rng(0)
    items, truth = items_from(rng.random((40, 1000)) < 0.5)
    settings = RuleSettings(generations=30, new_bonus=0, **chosen)
    stage = Stage(items, pack(truth[1:4].all(axis=0)), settings, rng)
    stage.run()
    assert means[-1] > 3 * means[0]
    assert len(np.unique(stage.rules, axis=0)) == len(stage.rules) == sum(stage.found)


def test_weights_reach_the_optimum_of_the_penalised_loss():
    rng = np.random.default_rng(0)
    items, truth = items_from(rng.random((2, 500)) < 0.4)
    labels = (rng.random(500) < 0.3 + 0.4 * truth[1] - 0.2 * truth[2]).astype(int)
    vote = Vote(items, labels, 2, 1)
    vote.add(np.array([[1], [2]]), 1)
    for _ in range(30):
        vote.weigh(1.0 * vote.lengths, 2.0 * vote.lengths)
    assert vote.rules[2:].tolist() == [[1]]  # the other would need a negative weight
    errors = labels - 1 / (1 + np.exp(vote.weights @ [truth[0], -1.0 * truth[0], -1.0 * truth[1]]))
    assert [errors.sum(), errors @ truth[1]] == pytest.approx(
        [0, 1 + 2 * vote.weights[2]], abs=1e-3
    )


@pytest.mark.parametrize("seed", range(12))
def test_planted_rules_are_found_and_no_others(seed):
    table, labels, texts = planted(seed)
    rules = tables.fit(table, labels, ("no", "yes"), RuleSettings(), seed).rules.rules
    assert {frozenset(map(str, rule.when)) for rule in rules} == texts
    assert {(rule.then, rule.confidence) for rule in rules} == {("yes", 1)}


def test_noise_in_a_large_table_adds_few_rules():
    table, labels, texts = planted(0, 100_000)
    labels ^= np.random.default_rng(1).random(len(labels)) < 0.05
    rules = tables.fit(table, labels, ("no", "yes"), RuleSettings(), 0).rules.rules
    assert {frozenset(map(str, rule.when)) for rule in rules[:4]} == texts
    assert len(rules) <= 6


@pytest.mark.parametrize("vote", ["many", "match"])
def test_measures_and_votes_agree_with_a_recount(vote):
    table, labels, _ = planted(0, 500)
    table["x"] = Column(labels + np.random.default_rng(0).normal(size=500))
    settings = resolve(RuleSettings, {"vote": vote, "min_support": 0.05})
    model = tables.fit(table, labels, ("0", "1"), settings, 0).rules
    sizes, degrees = Counter(rule.then for rule in model.rules), np.zeros((500, 2))
    for rule in model.rules:
        holds = np.all([each.holds(table[each.column]) for each in rule.when], axis=0)
        hits = holds & (labels == int(rule.then))
        measures = hits.mean(), hits.sum() / holds.sum()
        assert (rule.support, rule.confidence) == pytest.approx(measures, rel=1e-5)
        degrees[:, int(rule.then)] += holds * rule.confidence / sizes[rule.then]
    shares = model.probabilities(table, range(500))
    if vote == "match":  # Eq. 2.11
        some = degrees.any(axis=1)
        assert shares[some] == pytest.approx(
            degrees[some] / degrees[some].sum(1)[:, None], abs=1e-4
        )
        assert sizes == {"0": 100, "1": 100}
    else:
        assert min(rule.support for rule in model.rules) >= 0.05
        assert shares[:, 1].mean() == pytest.approx(labels.mean(), abs=0.01)


@given(st.lists(st.floats(allow_infinity=False), min_size=2, max_size=40))
def test_each_cut_parts_the_values_and_missing_cells_meet_only_their_own_condition(values):
    column = Column(np.array(values))
    known = ~np.isnan(column.values)
    for family in families_of("x", column, np.arange(len(values)) % 2):
        for condition in family:
            holds = condition.holds(column)
            assert count(pack(holds & (known if condition.test == "missing" else ~known))) == 0
            assert holds.any()
            assert condition.test not in ("<", ">=") or not holds[known].all()


def test_ids_are_told_from_measurements():
    rng = np.random.default_rng(0)
    wide = rng.integers(10**6, size=300)
    numbers = {
        "counter": rng.permutation(300),
        "Patient ID": wide,
        "customerId": wide,
        "income": wide,
        "paid": wide,
        "sorted income": np.sort(wide),
        "store_id": rng.integers(8, size=300),
        "height": rng.normal(size=300),
    }
    table = {name: Column(values.astype(float)) for name, values in numbers.items()}
    table["name"] = Column(np.arange(300.0), tuple(map(str, range(300))))
    assert tables.identifiers(table) == ["counter", "Patient ID", "customerId", "name"]
