import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from pmbgnp import RuleClassifier


@parametrize_with_checks([RuleClassifier(settings={"passes": 2, "generations": 2})])
@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")  # of its own infinite y
def test_estimator_checks(estimator, check):
    check(estimator)


def test_it_learns_in_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), RuleClassifier())
    assert cross_val_score(pipeline, *load_wine(return_X_y=True), cv=3).mean() > 0.9


def test_a_mixed_frame_gives_rules_in_its_own_terms():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "id": np.arange(600),
            "age": rng.integers(20, 80, 600),
            "town": pd.Categorical(rng.choice(["Åre", "Bern", "Cork"], 600)),
            "test": pd.array(rng.choice([1, 2, None], 600, p=[0.45, 0.45, 0.1]), "Int64"),
            "member": rng.random(600) < 0.5,
        }
    )
    y = np.where(((X.age >= 50) & (X.town == "Åre")) | X.test.isna(), "ill", "well")
    model = RuleClassifier().fit(X, y)
    assert model.identifiers_ == ["id"]
    assert sorted(map(str, model.rules_)) == [
        "if age >= 50 and town = Åre then ill",
        "if test is missing then ill",
    ]
    new = X[:3].assign(age=70, town=["Åre", "never seen", None], test=1)
    assert model.predict(new).tolist() == ["ill", "well", "well"]
    assert [[len(rule.when) for rule in row] for row in model.explain(new)] == [[2], [], []]
    assert (RuleClassifier().fit(X.values.tolist(), y).predict(X.values.tolist()) == y).all()


def test_weights_count_as_repeated_rows():
    X, y = load_wine(return_X_y=True)
    weights = np.random.default_rng(0).integers(4, size=len(y))
    model = RuleClassifier(max_conditions=np.int64(2), settings={"lasso": np.float32(2)})
    repeated = model.fit(X.repeat(weights, axis=0), y.repeat(weights)).rules_
    assert model.fit(X, y, sample_weight=weights).rules_ == repeated
    tilted = model.fit(np.zeros((200, 1)), [0, 1] * 100, sample_weight=[0.001, 0.003] * 100)
    assert tilted.predict_proba([[0]])[0] == pytest.approx([0.25, 0.75], abs=0.05)


@pytest.mark.parametrize("smoker", [["Y", "N"], [2, 3], [None, None]])
def test_a_column_of_unknown_values_is_refused(smoker):
    X = pd.DataFrame({"smoker": [0, 1] * 50})
    for mined in X, X.map(["no", "yes"].__getitem__):
        with pytest.raises(ValueError, match="smoker"):
            RuleClassifier().fit(mined, X.smoker).predict(pd.DataFrame({"smoker": smoker}))


def test_dates_and_years_get_cuts():
    y = np.arange(100) >= 60
    for values, cut in [
        (pd.date_range("2024-01-01", periods=100), "2024-03-01"),
        (np.arange(1900, 2000), "1960"),
    ]:
        model = RuleClassifier().fit(X := pd.DataFrame({"when": values}), y)
        assert list(map(str, model.rules_)) == [f"if when >= {cut} then True"]
        assert (model.predict(X) == y).all()


def test_a_wrong_setting_is_named():
    with pytest.raises(ValueError, match="did you mean 'min_support'"):
        RuleClassifier(settings={"min_suport": 0.1}).fit([[0], [1]], [0, 1])
