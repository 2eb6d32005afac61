"""Accuracy of rules with their defaults: python -m benchmarks.rules_accuracy uci|others|planted"""

import sys

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from benchmarks.rules_data import example, folds, peers, planted, print_row
from pmbgnp import RuleClassifier


def prepared(model):
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    words = make_pipeline(
        SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore")
    )
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=words
    )
    return make_pipeline(columns, model)


def compare(tables, shuffles, peer=None, variants=()):
    models = {
        "rules": RuleClassifier(),
        "rules, `few`": RuleClassifier(vote="few"),
        **dict(variants),
        "decision tree": prepared(DecisionTreeClassifier(random_state=0)),
        "logistic regression": prepared(LogisticRegression(max_iter=1000)),
    }
    names = [*models, *(("RIPPER", "CBA") if peer else ())]
    print_row("% right (rules)", *names, header=True)
    for title, (X, y) in tables.items():
        X, cells = pd.DataFrame(X), []
        for name in names:
            right, sizes = [], []
            for seen, unseen in folds(y, shuffles):
                if name in models:
                    model = models[name].fit(X.iloc[seen], y[seen])
                    predicted = model.predict(X.iloc[unseen])
                    sizes += [len(model.rules_)] if hasattr(model, "rules_") else []
                else:
                    predicted, _ = peer(name, X.iloc[seen], y[seen], X.iloc[unseen])
                right.append(np.mean(predicted == y[unseen]))
            cells.append(
                f"{100 * np.mean(right):.1f}" + (f" ({np.mean(sizes):.0f})" if sizes else "")
            )
        print_row(title, *cells)


def uci():
    with peers() as peer:
        tables = {"Cleveland": example("cleveland"), "Wisconsin": example("wisconsin")}
        unevolved = RuleClassifier(settings={"generations": 1})
        compare(tables, 5, peer, {"rules, one generation": unevolved})


def others():
    generated = {"n_features": 20, "n_informative": 5, "random_state": 7}
    tables = {
        "iris": datasets.load_iris(return_X_y=True),
        "wine": datasets.load_wine(return_X_y=True),
        "breast cancer, diagnostic": datasets.load_breast_cancer(return_X_y=True),
        "digits": datasets.load_digits(return_X_y=True),
        "generated, 20% random labels": datasets.make_classification(1000, flip_y=0.2, **generated),
        "generated, 95% in one class": datasets.make_classification(
            5000, weights=[0.95], **generated
        ),
        "planted rules, 10% wrong labels": planted(2000, 12, 3, 5, seed=7, noise=0.1)[:2],
    }
    compare(tables, 1)


def planted_rules():
    print_row(
        "rows, columns, levels, rules", "% right", "planted rules found", "others", header=True
    )
    for shape in ((1000, 10, 3, 3), (2000, 20, 2, 4), (2000, 15, 4, 5), (10_000, 40, 5, 8)):
        right, found, extra = [], [], []
        for seed in range(100, 105):
            X, y, rules = planted(*shape, seed)
            for seen, unseen in folds(y, 1):
                model = RuleClassifier().fit(X.iloc[seen], y[seen])
                mined = [
                    {(each.column, each.value) for each in rule.when if each.test == "="}
                    for rule in model.rules_
                ]
                right.append(model.score(X.iloc[unseen], y[unseen]))
                found.append(np.mean([rule in mined for rule in rules]))
                extra.append(sum(rule not in rules for rule in mined))
        means = f"{100 * np.mean(right):.2f}", f"{np.mean(found):.1%}", f"{np.mean(extra):.2f}"
        print_row(", ".join(map(str, shape)), *means)


if __name__ == "__main__":
    {"uci": uci, "others": others, "planted": planted_rules}[sys.argv[1]]()
