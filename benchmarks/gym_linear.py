"""The rival in benchmarks/gym.py: a linear policy without memory, found by the package cmaes."""

from functools import partial

import gymnasium
import numpy as np
from cmaes import CMA
from gymnasium.spaces import Box, Discrete, flatdim, flatten

SAMPLE_STEPS = 100  # that each sample plays, at least; as in refining-pmbgnp
MOST_STEPS = 1_000  # of an episode


def episode(environment, agent, seed):
    """Give an episode's return and its length."""
    observation, total = environment.reset(seed=seed)[0], 0.0
    for steps in range(1, MOST_STEPS + 1):  # noqa: B007
        observation, reward, terminated, truncated, _ = environment.step(agent(observation))
        total += reward
        if terminated or truncated:
            break
    return total, steps


def linear_agent(name, budget, seed):
    """Search for `budget` steps. Discrete observations are one-hot, and numbers are scaled."""
    environment, rng = gymnasium.make(name, disable_env_checker=True), np.random.default_rng(seed)
    observed, actions = environment.observation_space, environment.action_space
    discrete, seen = isinstance(actions, Discrete), []
    actions.seed(seed)
    while len(seen) < 2_000:
        episode(environment, lambda now: seen.append(now) or actions.sample(), len(seen))
    spreads = np.std(seen, axis=0) if isinstance(observed, Box) else 0
    shape, spreads = (flatdim(actions), flatdim(observed) + 1), np.where(spreads, spreads, 1)

    def act(weights, biases, observation):
        sums = weights @ (observation if spreads.ndim else flatten(observed, observation)) + biases
        return int(sums.argmax()) if discrete else np.clip(sums, -1, 1) * actions.high

    def agent_of(point):
        rows = point.reshape(shape)
        return partial(act, rows[:, :-1] / spreads, rows[:, -1])

    size = shape[0] * shape[1]
    search = CMA(np.zeros(size), 0.5, seed=seed, population_size=round(3 * (4 + 3 * np.log(size))))
    spent, length = 0, SAMPLE_STEPS
    while spent < budget:
        points = [search.ask() for _ in range(search.population_size)]
        seeds = rng.integers(2**31, size=max(1, round(SAMPLE_STEPS / length))).tolist()
        played = np.array([[episode(environment, agent_of(p), s) for s in seeds] for p in points])
        search.tell(list(zip(points, -played[..., 0].mean(axis=1), strict=True)))
        spent, length = spent + played[..., 1].sum(), played[..., 1].mean()
    return agent_of(search.mean)
