"""How both sides of benchmarks/gym.py are timed. It imports nothing of pmbgnp."""

import time

import gymnasium
import numpy as np

TARGETS = {"CartPole-v1": 475, "MountainCar-v0": -110, "Acrobot-v1": -100}
UNSEEN = range(10**6, 10**6 + 100)


def mean_return(name, fresh_controller, seeds=UNSEEN):
    environment, returns = gymnasium.make(name), []
    for seed in seeds:
        control, (observation, _), over = fresh_controller(), environment.reset(seed=seed), False
        returns.append(0)
        while not over:
            observation, reward, *ends, _ = environment.step(control(observation.tolist()))
            returns[-1], over = returns[-1] + reward, any(ends)
    return np.mean(returns)


class Race:
    """CPU seconds until the best controller reaches the target. The checks are not timed."""

    def __init__(self, name, limit):
        self.name, self.limit, self.seconds = name, limit, np.inf
        self._began, self._next_check = time.process_time(), 0

    def is_over(self, fresh_controller):
        """Call it after each generation. It checks whenever the time has grown by a fifth."""
        spent, target = time.process_time() - self._began, TARGETS[self.name]
        if spent >= self._next_check:
            self._next_check = 1.2 * spent
            near = mean_return(self.name, fresh_controller, UNSEEN[:5]) > target - 0.25 * abs(
                target
            )
            if near and mean_return(self.name, fresh_controller) >= target:
                self.seconds = spent
            self._began = time.process_time() - spent
        return spent > self.limit or self.seconds < np.inf
