"""Drawing from a discrete distribution inside a kernel."""

from typing import Any

from pmbgnp.common.jit import inlined
from pmbgnp.evolution.programs.graphs import Floats


@inlined
def pick(cumulative: Floats, uniform: float) -> int:
    """For a few draws. Counting has no jumps to mispredict, and compiles to SIMD code."""
    target, below = uniform * cumulative[len(cumulative) - 1], 0
    for index in range(len(cumulative)):
        below += cumulative[index] <= target
    return below


@inlined
def fill_alias_table(chances: Floats, keep: Any, alias: Any, stack: Any) -> None:
    """For many draws (Walker's method): take k uniformly, keep it at `keep[k]`, else `alias[k]`."""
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
