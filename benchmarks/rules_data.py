"""Tables for the rule benchmarks, and the peers, which are installed apart in benchmarks/.peers."""

import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

HERE = Path(__file__).parent
EXAMPLES = HERE.parent / "pmbgnp" / "rules" / "examples"


def example(name):
    X = pd.read_csv(EXAMPLES / f"{name}.csv", na_values="?")
    y = X.pop(X.columns[-1]).to_numpy(str)
    return X.drop(columns="sample id", errors="ignore"), y


def planted(rows, columns, levels, count, seed, noise=0.0):
    """A class that is `count` three-item rules over categories, and those rules."""
    rng = np.random.default_rng(seed)
    words = np.array(list("abcdefgh"), object)
    X = pd.DataFrame({f"c{at}": words[rng.integers(levels, size=rows)] for at in range(columns)})
    rules = [
        {(name, words[rng.integers(levels)]) for name in rng.choice(X.columns, 3, replace=False)}
        for _ in range(count)
    ]
    y = np.any([np.all([X[name] == value for name, value in rule], axis=0) for rule in rules], 0)
    return X, np.where(y ^ (rng.random(rows) < noise), "yes", "no"), rules


def folds(y, shuffles=5):
    for shuffle in range(shuffles):
        yield from StratifiedKFold(10, shuffle=True, random_state=shuffle).split(y, y)


def print_row(*cells, header=False):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    if header:
        print("|---" * len(cells) + "|")


@contextmanager
def peers():
    """Yields a function from a peer's name and tables to its predictions and seconds of fitting."""
    home = HERE / ".peers" / "rules"
    if not (home / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        install = [home / "bin/pip", "install", "--quiet"]
        subprocess.run([*install, "wittgenstein==0.3.5", "scikit-learn", "pyfim"], check=True)
        subprocess.run([*install, "--no-deps", "pyarc==1.1.4"], check=True)  # it asks for `sklearn`
        (home / "ready").touch()
    command = [home / "bin/python", HERE / "rules_peers.py"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as peer:

        def run(name, X, y, unseen):
            job = [name, X.to_dict("list"), y.tolist(), unseen.to_dict("list")]
            print(json.dumps(job), file=peer.stdin, flush=True)
            predicted, seconds = json.loads(peer.stdout.readline())
            return np.array(predicted), seconds

        yield run
