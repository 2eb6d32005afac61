"""fracnetics on one environment, in its own Python: NAME SEED LIMIT POPULATION.

The operators and their rates are those of its MountainCar example.
"""

import sys

import fracnetics
import gymnasium
from gym_race import Race

name, (seed, limit, size) = sys.argv[1], map(float, sys.argv[2:])
race, environment = Race(name, limit), gymnasium.make(name)
highs = (
    [4.8, 5, 0.418, 10] if name == "CartPole-v1" else environment.observation_space.high.tolist()
)
lows = (
    [-high for high in highs]
    if name == "CartPole-v1"
    else environment.observation_space.low.tolist()
)
inputs, actions = len(highs), int(environment.action_space.n)
population = fracnetics.Population(
    int(seed), int(size), inputs, inputs, actions, actions, False, nFeatureValues=[0] * inputs
)
population.setAllNodeBoundaries(lows, highs)
LIMITS = {"dMax": 20, "maxConsecutiveP": 10}


def fresh_controller():
    best.initPathTraversal()
    return lambda observation: best.act(observation, **LIMITS)


for generation in range(10**6):
    population.gymnasium(environment, [1000 * int(seed) + generation], maxSteps=500, **LIMITS)
    best = max(population.individuals, key=lambda individual: individual.fitness)
    if race.is_over(fresh_controller):
        break
    population.tournamentSelection(N=4, E=1)
    population.callAddDelNodes(lows, highs, 0.5)
    population.crossover(probability=0.1, type="uniform")
    population.callEdgeMutation(probInnerNodes=0.05, probStartNode=0.01)
    population.callBoundaryMutationUniform(0.05)
print(race.seconds)
