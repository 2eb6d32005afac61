"""RIPPER and CBA with their default settings, run by `rules_data.py` in their own environment.

For each job on standard input it prints the predictions and the processor seconds of fitting.
"""

import json
import sys
import time
import warnings

import numpy as np
import pandas as pd
from pyarc import CBA, TransactionDB
from wittgenstein import RIPPER


def ripper(X, y, unseen):
    common, rare = pd.Series(y).value_counts().index
    model = RIPPER(random_state=0)
    began = time.process_time()
    model.fit(X, y, pos_class=rare)
    seconds = time.process_time() - began
    return np.where(model.predict(unseen), rare, common).tolist(), seconds


def cba(X, y, unseen):
    """It needs categories, so numbers are cut at their terciles, off the clock."""
    for name in X.select_dtypes("number"):
        cuts = np.unique(X[name].quantile([1 / 3, 2 / 3]))
        X[name], unseen[name] = (cuts.searchsorted(part[name]) for part in (X, unseen))
    X, unseen = (part.astype(str).assign(label=y[: len(part)]) for part in (X, unseen))
    unseen["label"] = "unknown"
    began = time.process_time()
    model = CBA().fit(TransactionDB.from_DataFrame(X))
    seconds = time.process_time() - began
    return model.predict(TransactionDB.from_DataFrame(unseen)), seconds


warnings.simplefilter("ignore")
for line in sys.stdin:
    name, seen, y, unseen = json.loads(line)
    seen, unseen = pd.DataFrame(seen), pd.DataFrame(unseen)
    usual = seen.mode().iloc[0].to_dict() | seen.median(numeric_only=True).to_dict()
    result = {"RIPPER": ripper, "CBA": cba}[name](seen.fillna(usual), y, unseen.fillna(usual))
    print(json.dumps(result), flush=True)
