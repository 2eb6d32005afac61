"""Drawing from distributions."""

from typing import Any

import numpy as np

from pmbgnp.common.jit import inlined
from pmbgnp.evolution.programs.graphs import Floats


def draw_positions(means: Floats, spreads: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Draw `count` rows from Gaussians (Eq. 6.1), cut off at 0 and 1."""
    noise = rng.standard_normal((count, len(means)), np.float32)
    return np.asarray(np.clip(means + spreads * noise, 0, 1))


@inlined
def draw_index(cumulative: Floats, uniform: float) -> int:
    """Give the index at which `uniform` falls. Counting has no jumps, and compiles to SIMD code."""
    target, below = uniform * cumulative[len(cumulative) - 1], 0
    for index in range(len(cumulative)):
        below += cumulative[index] <= target
    return below


@inlined
def fill_alias_table(chances: Floats, keep: Any, alias: Any, stack: Any) -> None:
    """Prepare Walker's method: a uniform k stays with chance `keep[k]`, or becomes `alias[k]`."""
    size = len(chances)
    small, large = 0, size  # the two ends of `stack`
    for index in range(size):
        keep[index], alias[index] = chances[index] * size, index
        is_small = keep[index] < 1
        large -= not is_small
        stack[small if is_small else large] = index
        small += is_small
    donor = stack[size - 1]
    while small:
        small -= 1
        donor = stack[large] if large < size else donor
        alias[stack[small]] = donor
        keep[donor] -= 1 - keep[stack[small]]
        if keep[donor] < 1 and large < size:
            stack[small], small, large = donor, small + 1, large + 1
