"""Drawing from a discrete distribution inside a kernel."""

from numpy import uint32

from evolution.graphs import Floats
from sim.jit import inlined


@inlined
def pick(cumulative: Floats, uniform: float) -> int:
    """A binary search with no jumps to mispredict. The weights need not add up to 1."""
    target, low, count = uniform * cumulative[len(cumulative) - 1], uint32(0), len(cumulative)
    while count > 1:
        half = count >> 1
        low = uint32(low + half * (cumulative[uint32(low + half - 1)] <= target))
        count -= half
    return int(low)
