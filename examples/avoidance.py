"""A reward of your own: drive fast and straight, away from obstacles.

Run: pmbgnp evolve --set reward=avoidance:reward
"""

import math


def reward(left, right, readings, contact):
    """Speeds are from -10 to 10, and the eight readings from 0 to 1023."""
    fast = (left + right) / 20
    straight = 1 - math.sqrt(abs(left - right) / 20)
    clear = 1 - max(readings) / 1023
    return 0.0 if contact else fast * straight * clear
