"""Each feature on a small input and one ten times larger: python -m benchmarks.features

Commands are timed from the start of their process. Python calls are timed after a warm-up.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np

import pmbgnp
from pmbgnp.evolution.runs.folder import start_run
from pmbgnp.evolution.runs.layers import Layer
from pmbgnp.evolution.runs.registry import algorithms_for
from pmbgnp.evolution.runs.search import Search
from pmbgnp.evolution.runs.settings import resolve

ROOT = Path(__file__).parents[1]
FOLDERS = (f"out{number}" for number in count())


def seconds(call):
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def command(text, **environment):
    arguments = [sys.executable, "-m", "pmbgnp", *text.split()]
    environment = os.environ | environment | {"PYTHONPATH": str(ROOT)}
    return partial(subprocess.run, arguments, check=True, capture_output=True, env=environment)


def micromouse(side):
    """A maze of 18 cm cells, in which each cell lacks its north or its east wall."""
    rng, obstacles = np.random.default_rng(0), []
    for x, y in np.ndindex(side - 1, side - 1):
        left, bottom = 0.18 * np.array([x, y + 1] if (east := rng.random() < 0.5) else [x + 1, y])
        right, top = np.add([left, bottom], [0.192, 0.012] if east else [0.012, 0.192])
        obstacles.append([[left, bottom], [right, bottom], [right, top], [left, top]])
    arena = (0.18 * side * np.array([[0, 0], [1, 0], [1, 1], [0, 1]])).tolist()
    Path(f"mouse{side}.json").write_text(json.dumps({"arena": arena, "obstacles": obstacles}))
    return f"mouse{side}.json"


def chain(size):
    links = np.random.default_rng(0).integers(size, size=size).tolist()
    test = {"type": "judgment", "sensor": 2, "threshold": 100, "time": 1}
    nodes = [{"id": at, **test, "next": [(at + 1) % size, links[at]]} for at in range(size)]
    Path(f"chain{size}.json").write_text(json.dumps({"start": 0, "nodes": nodes}))
    return f"chain{size}.json"


def checkpoint(size):
    search = Search(resolve([Layer("benchmark", {"population_size": size})]))
    with start_run(search, Path(next(FOLDERS))) as run:
        return lambda: (run._save(0), run.restore())


def searches(task, evaluations):
    """Every algorithm that fits, one after another."""

    def run():
        for name in algorithms_for(task):
            search = Search(
                resolve([Layer("", {"task": task, "algorithm": name, "evaluations": evaluations})]),
                1,
            )
            search.task.ceiling = (
                search.task.ceiling and search.task.ceiling + 1
            )  # never stop early
            while search.advance():
                pass

    return run


def world_file(side):
    command(f"maze convert {micromouse(side)} mouse{side}.wbt")()
    return command(f"maze convert mouse{side}.wbt back{side}.json")


def evolve(text):
    return command(f"evolve {text} --out {next(FOLDERS)}")


# Each feature, with its unit, its two sizes and what to time for a size.
FEATURES = [
    (
        "`evolve`, with its report",
        "evaluations",
        30_000,
        300_000,
        lambda n: evolve(f"--evaluations {n}"),
    ),
    (
        "`pmbgnp.evolve`",
        "evaluations",
        30_000,
        300_000,
        lambda n: partial(pmbgnp.evolve, evaluations=n),
    ),
    (
        "`evolve` in a micromouse maze",
        "cells a side",
        5,
        16,
        lambda n: evolve(f"--evaluations 100000 --maze {micromouse(n)}"),
    ),
    (
        "`evolve tileworld`, with its report",
        "evaluations",
        5_000,
        50_000,
        lambda n: evolve(f"tileworld --evaluations {n}"),
    ),
    (
        "`evolve parking:task`, in Numba",
        "evaluations",
        2_000,
        20_000,
        lambda n: evolve(f"parking:task --evaluations {n}"),
    ),
    *(
        (
            f"every algorithm on `{task}`",
            "evaluations each",
            size,
            10 * size,
            partial(searches, task),
        )
        for task, size in [
            ("wall-following", 3000),
            ("tileworld", 1000),
            ("max", 2000),
            ("multiplexer", 2000),
            ("koza-wall", 1000),
        ]
    ),
    ("saving and restoring a checkpoint", "graphs", 600, 6_000, checkpoint),
    (
        "`evaluate`",
        "trials a maze",
        2_000,
        20_000,
        lambda n: command(f"evaluate example --trials {n}"),
    ),
    (
        "`Policy.evaluate`",
        "trials a maze",
        2_000,
        20_000,
        lambda n: partial(pmbgnp.load("example").evaluate, trials=n),
    ),
    ("`maze convert` from `.wbt`", "cells a side", 16, 51, world_file),
    (
        "`show`, the graph",
        "nodes",
        20,
        200,
        lambda n: command(f"show {chain(n)} --maze room --out a.png"),
    ),
    (
        "`Policy.draw`, saved",
        "nodes",
        20,
        200,
        lambda n: lambda: pmbgnp.load(chain(n)).draw().savefig("a.png"),
    ),
    (
        "`show`, the animation",
        "steps",
        500,
        5_000,
        lambda n: command(f"show example --maze room --set steps={n} --out a.gif"),
    ),
]


def main():
    shutil.copy(ROOT / "examples/parking.py", ".")
    cold = seconds(command("evolve --evaluations 3000 --out cold", NUMBA_CACHE_DIR="cache"))
    warm = seconds(command("evolve --evaluations 3000 --out warm", NUMBA_CACHE_DIR="cache"))
    print(f"The first run's compiling: {cold - warm:.1f} s.")
    print(f"--help: {seconds(command('--help')):.2f} s.\n")
    print("| feature | sizes | seconds | ratio |\n|---|---|---|---|")
    for name, unit, *sizes, prepare in FEATURES:
        if not name.startswith("`") or "." in name.split("`")[1]:
            prepare(sizes[0])()
        small, large = (seconds(prepare(size)) for size in sizes)
        print(
            f"| {name} | {sizes[0]:,} and {sizes[1]:,} {unit} "
            f"| {small:.2f}, {large:.2f} | {large / small:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main()
