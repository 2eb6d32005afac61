"""What a result shows of the model, and of smaller policies."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import pmbgnp
from pmbgnp.evolution.runs.registry import algorithms_for
from pmbgnp.evolution.runs.smaller import _beside
from pmbgnp.evolution.tasks.base import Estimate

pytestmark = pytest.mark.filterwarnings("ignore:This run learned nothing")


def dial():
    """Pays for the pedal that goes with each of four lights."""

    def act(state, outputs, rng):
        reward, state[0] = float(outputs[0] == state[0]), rng.integers(4)
        return reward, False

    signals = {
        "inputs": [pmbgnp.Choice("light", [*"wxyz"])],
        "outputs": [pmbgnp.Choice("pedal", [*"abcd"])],
    }
    return pmbgnp.Task(
        "dial", **signals, start=lambda rng: [rng.integers(4)], sense=tuple, act=act, steps=8
    )


@pytest.mark.parametrize("algorithm", algorithms_for("wall-following"))
def test_the_model_is_labelled_and_its_entropy_is_logged(algorithm):
    seen = []

    def watch(progress):
        seen.append(progress.model)
        return len(seen) == 2

    result = pmbgnp.evolve(algorithm=algorithm, mazes="room", steps=10, callback=watch)
    model = result.model
    assert (
        (model is None)
        == (algorithm in ("gnp", "gp", "sarsa"))
        == ("entropy" not in result.history)
    )
    if model:
        assert model.probabilities.shape == (len(set(model.rows)), len(set(model.columns)))
        assert model.entropy == pytest.approx(
            stats.entropy(model.probabilities, base=2, axis=1).mean(), 1e-5
        )
        assert [each.entropy for each in seen] == list(result.history["entropy"])
        assert (model.means is not None) == (algorithm in ("racing-pmbgnp", "pmbgnp-ac", "pbilc"))


def test_the_labels_say_what_was_learned():
    model = pmbgnp.evolve(dial(), algorithm="pipe", tree_depth=1, evaluations=3000).model
    likeliest = [model.columns[at] for at in model.probabilities.argmax(axis=1)]
    assert likeliest == ["light?", *(f"pedal = {name}" for name in "abcd")]
    assert model.rows == ("root", "root.1", "root.2", "root.3", "root.4")
    nodes = {"judgment_nodes": 1, "processing_nodes": 4, "instant_nodes": False}
    model = pmbgnp.evolve(dial(), algorithm="pmbgnp", evaluations=2500, **nodes).model
    row = model.probabilities[model.rows.index("0: light? y")]
    assert model.columns[row.argmax()] == "3: pedal = c"


def test_one_run_gives_the_curve_of_score_against_size():
    result = pmbgnp.evolve(dial(), algorithm="gp", tree_depth=1, evaluations=1500)
    assert list(result.sizes["size"]) == [2, 3, 4, 5] and result.policy.size == 5
    assert result.sizes["fitness"] == pytest.approx([2, 4, 6, 8], abs=0.8)
    assert result.smaller(4).evaluate(dial(), trials=300)["fitness"] == pytest.approx(6, abs=0.3)
    with pytest.raises(pmbgnp.InputError, match="has 2 nodes"):
        result.smaller(1)


def test_easy_trials_do_not_flatter_a_smaller_policy():
    easy, known = np.array([0.8, 0.9, 1.0]), Estimate(0.7, 0.01, 3000)
    assert _beside(easy - 0.1, easy, known) == pytest.approx((0.6, 0.01, 3))
    assert _beside(np.full(3, 0.2), easy, known) == pytest.approx((0.2, 0, 3))


def test_a_runs_folder_holds_them_and_export_takes_one(cli, monkeypatch):
    monkeypatch.setattr("pmbgnp.reports.run_report.write_run_report", lambda *_: None)
    pmbgnp.evolve("tileworld", worlds=[1], evaluations=300, out="a")
    Path("a/sizes/999.json").write_text("of a shorter run")
    result = pmbgnp.resume("a", evaluations=1500)
    table = np.genfromtxt("a/sizes.csv", delimiter=",", names=True)
    assert list(table["size"]) == list(result.sizes["size"]) and len(table) > 3
    for size, fitness, *_ in table[[0, len(table) // 2, -1]]:
        policy = pmbgnp.load(f"a/sizes/{size:.0f}.json")
        assert (policy.size, policy.evaluate()["fitness"]) == (size, fitness)
    limit = result.policy.size - 1
    assert cli("export", "a", f"--size={limit}", "--out=small.py").status == 0
    result.smaller(limit).export("same.py")
    assert Path("small.py").read_text() == Path("same.py").read_text()
