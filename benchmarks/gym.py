"""Gymnasium: default runs, and a race against fracnetics: python -m benchmarks.gym [race|quality]

fracnetics is installed apart, in benchmarks/.peers.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np

import pmbgnp
from benchmarks.gym_race import TARGETS, Race, mean_return

HERE = Path(__file__).parent
PEER = HERE / ".peers" / "fracnetics"
SEEDS, LIMIT = range(9), 30


def controllers(policy):
    def fresh():
        control = policy.controller()
        return lambda observation: control(observation)[0]

    return fresh


def ours(name, seed, **settings):
    race = Race(name, LIMIT)

    def watch(progress):
        if race.is_over(controllers(progress.policy)):
            raise StopIteration

    try:
        pmbgnp.evolve(f"gym:{name}", seed=seed, evaluations=10**7, callback=watch, **settings)
    except StopIteration:
        return race.seconds


def theirs(name, seed, limit, population):
    command = [PEER / "bin/python", HERE / "fracnetics_peer.py", name, seed, limit, population]
    return float(subprocess.run(map(str, command), check=True, stdout=subprocess.PIPE).stdout)


def race():
    if not PEER.exists():
        subprocess.run([sys.executable, "-m", "venv", PEER], check=True)
        packages = ["fracnetics==4.0.0", "gymnasium"]
        subprocess.run([PEER / "bin/pip", "install", "--quiet", *packages], check=True)
    pmbgnp.evolve("gym:CartPole-v1", evaluations=200)  # loads the kernels
    print(
        "| median CPU seconds | pmbgnp | fracnetics, 100 graphs | 1,000 graphs |\n|---|---|---|---|"
    )
    for name in TARGETS:
        own = np.median([ours(name, seed) for seed in SEEDS])
        limit = min(3 * own, LIMIT)
        peer = [np.median([theirs(name, s, limit, size) for s in SEEDS]) for size in (100, 1000)]
        cells = [f"{each:.2f}" if each < np.inf else f"over {limit:.1f}" for each in peer]
        print(f"| {name} | {own:.2f} | {' | '.join(cells)} |", flush=True)


def quality():
    print("| default run | target | returns on 100 unseen seeds |\n|---|---|---|")
    for name, target in TARGETS.items():
        policies = (pmbgnp.evolve(f"gym:{name}", seed=seed).policy for seed in SEEDS[:3])
        returns = (f"{mean_return(name, controllers(policy)):.1f}" for policy in policies)
        print(f"| {name} | {target} | {', '.join(returns)} |", flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["race", "quality"]:
        {"race": race, "quality": quality}[part]()
