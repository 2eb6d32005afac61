"""A reward of your own: keep moving on to other floor, and touch nothing.

Run: pmbgnp evolve --set reward=avoidance:reward

A reward for speed alone is best earned by looping in the largest room. This one remembers places,
so a loop earns nothing after its first round unless it is about 2 m long. To cover a whole floor,
with no code of your own, there is `pmbgnp evolve exploration`.
"""

import math

SPACING = 0.25  # metres
PLACES = 7  # each takes two numbers of memory, and the next number counts them


def is_new(step, count):
    for place in range(min(count, PLACES)):
        x, y = step.memory[2 * place], step.memory[2 * place + 1]
        if math.hypot(step.x - x, step.y - y) < SPACING:
            return False
    return True


def reward(step):
    """Pay 1 for getting away from all of the last places that paid. A touch ends the trial."""
    if step.contact:
        return -1, True
    count = int(step.memory[2 * PLACES])
    if not is_new(step, count):
        return 0
    oldest = count % PLACES
    step.memory[2 * oldest], step.memory[2 * oldest + 1] = step.x, step.y
    step.memory[2 * PLACES] += 1
    return 1 if count else 0
