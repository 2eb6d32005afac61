"""Defaults: where they give way, and how tuning writes them."""

import tomllib

import pytest

from benchmarks import tune
from pmbgnp.evolution import presets
from pmbgnp.evolution.runs.layers import Layer
from pmbgnp.evolution.runs.settings import resolve


def defaults(**values):
    return resolve([Layer("test", values)]).algorithm


@pytest.mark.parametrize("algorithm", ["pmbgnp", "gp"])
def test_the_papers_algorithms_race_until_the_user_asks_for_their_nodes_or_trials(algorithm):
    usual = defaults(algorithm=algorithm)
    assert usual.rich_nodes and usual.round_trials and usual.heats > 1 and not usual.thresholds
    assert defaults(algorithm=algorithm, trials=5).round_trials == ()
    for given in {"rich_nodes": False}, {"thresholds": [99]}, {"action_levels": [10, 3]}:
        plain = defaults(algorithm=algorithm, **given)
        assert (plain.rich_nodes, plain.round_trials, plain.heats) == (False, (), 1)


def test_tuning_spends_its_budget_and_what_wins_becomes_the_default(tmp_path, monkeypatch):
    seeds = []

    def fitness(values, seed):
        seeds.append(seed)
        return values.get("model_floor", 0)

    monkeypatch.setattr(tune, "fitness", fitness)
    monkeypatch.setattr(tune, "TUNED", tmp_path / "tuned.toml")
    best, old, new = tune.tune("pmbgnp", "wall-following", 1, candidates=5, duels=2)
    assert len(seeds) == 9 and len(set(seeds)) == 7 and min(seeds) >= 1000 and new > old
    tune.TUNED.touch()
    tune.store("pmbgnp", "wall-following", best)
    read, written = presets._read, tomllib.loads(tune.TUNED.read_text())
    monkeypatch.setattr(presets, "_read", lambda name: written if name == "tuned" else read(name))
    assert {key: getattr(defaults(algorithm="pmbgnp"), key) for key in best} == best
    monkeypatch.setattr(tune, "fitness", lambda values, seed: -len(values))
    assert tune.tune("pmbgnp", "wall-following", 1, candidates=2, duels=1)[0] == {}
