"""An environment of your own, which needs memory. Run: pmbgnp evolve gym:t_maze:TMaze-v0

A sign at the start says which way to turn at the end of a corridor (after Bakker, 2002).
"""

import gymnasium
from gymnasium.spaces import Dict, Discrete

FORWARD, BACK, LEFT, RIGHT = range(4)


class TMaze(gymnasium.Env):
    def __init__(self, length=10):
        self.length = length
        self.observation_space = Dict(sign=Discrete(3), junction=Discrete(2))  # no sign is 0
        self.action_space = Discrete(4)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.turn = 0, self.np_random.integers(LEFT, RIGHT + 1)
        return {"sign": int(self.turn - 1), "junction": 0}, {}

    def step(self, action):
        turned = self.place == self.length and action in (LEFT, RIGHT)
        reward = (1 if action == self.turn else -1) * turned
        self.place = min(max(self.place + (action == FORWARD) - (action == BACK), 0), self.length)
        return {"sign": 0, "junction": int(self.place == self.length)}, reward, turned, False, {}


gymnasium.register("TMaze-v0", TMaze, max_episode_steps=30)
