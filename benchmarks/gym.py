"""Gymnasium: default runs beside CMA-ES, and a race against fracnetics.

python -m benchmarks.gym quality [ENV_ID ...]     LunarLander needs gymnasium[box2d]
python -m benchmarks.gym race                     installs fracnetics apart, in benchmarks/.peers
"""

import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np

import pmbgnp
from benchmarks.gym_linear import episode, linear_agent
from benchmarks.gym_race import TARGETS, Race
from pmbgnp.evolution.runs.conclusion import conclude
from pmbgnp.evolution.runs.layers import Layer
from pmbgnp.evolution.runs.search import Search
from pmbgnp.evolution.runs.settings import resolve

HERE = Path(__file__).parent
PEER = HERE / ".peers" / "fracnetics"
SEEDS, LIMIT = range(9), 30
ENVIRONMENTS = (
    *("LunarLander-v3", "Pendulum-v1", "FrozenLake-v1", "Blackjack-v1"),
    *("examples.t_maze:TMaze-v0", *TARGETS),
)


def controllers(policy):
    def fresh():
        control = policy.controller()
        return lambda observation: control(observation)[0]

    return fresh


def ours(name, seed):
    race = Race(name, LIMIT)

    def watch(progress):
        if race.is_over(controllers(progress.policy)):
            raise StopIteration

    try:
        pmbgnp.evolve(f"gym:{name}", seed=seed, evaluations=10**7, callback=watch, threads=1)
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


def default_run(name, seed):
    """Give a default run's policy, and its steps and CPU seconds."""
    began = time.process_time()
    search = Search(resolve([Layer("benchmark", {"task": f"gym:{name}", "seed": seed})]), threads=1)
    search.run()
    return pmbgnp.Policy(conclude(search).policy), search.steps, time.process_time() - began


def quality(names):
    print(
        "| | mean | worst | nodes | weights | million steps | CPU seconds | linear: mean | worst |"
    )
    print("|---" * 9 + "|")
    for name in names or ENVIRONMENTS:
        environment, rows = gymnasium.make(name), []
        for seed in range(5):
            policy, steps, seconds = default_run(name, seed)
            stored, agent = policy._stored, linear_agent(name, steps, seed)
            weights = sum(len(each.weights) for each in stored.derived)
            own = unseen_return(environment, partial(policy.agent, environment))
            rival = unseen_return(environment, lambda agent=agent: agent)
            rows.append((own, len(stored.nodes), weights, steps / 1e6, seconds, rival))
            print(f"{name}, seed {seed}: {rows[-1]}\n{policy}", file=sys.stderr, flush=True)
        own, nodes, weights, steps, seconds, rival = np.array(rows).T
        sizes = (f"{each.min():.0f}-{each.max():.0f}" for each in (nodes, weights))
        cells = [f"{own.mean():.3g}", f"{own.min():.3g}", *sizes, f"{steps.mean():.1f}"]
        cells += [f"{seconds.mean():.0f}", f"{rival.mean():.3g}", f"{rival.min():.3g}"]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def unseen_return(environment, fresh_agent):
    """Give the mean of 300 episodes; or of 30,000 where they are so short that 300 tell little."""
    returns, steps = [], 0
    while len(returns) < 300 or (steps < 3 * len(returns) and len(returns) < 30_000):
        total, length = episode(environment, fresh_agent(), 2**31 + len(returns))
        returns.append(total)
        steps += length
    return float(np.mean(returns))


if __name__ == "__main__":
    race() if sys.argv[1:] == ["race"] else quality(sys.argv[2:])
