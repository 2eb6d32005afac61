"""Counter-based random numbers: draw n of a trial depends on its key and on n alone."""

import numpy as np
from numpy import float32, int32, uint32, uint64

from pmbgnp.common.jit import inlined


@inlined
def stream_key(seed: np.uint64) -> np.uint32:
    return draw(uint32(draw(uint32(seed >> uint64(32)), 0) ^ uint32(seed)), 0)


@inlined
def skip(key: np.uint32, count: int) -> np.uint32:
    """Give the key whose draw 0 is this one's draw `count`."""
    return uint32(key + uint32(uint32(count) * uint32(0x9E3779B9)))


@inlined
def draw(key: np.uint32, counter: int) -> np.uint32:
    """Give 32 random bits: a Weyl sequence through the finaliser of MurmurHash3."""
    bits = skip(key, counter)
    bits = uint32(uint32(bits ^ (bits >> uint32(16))) * uint32(0x85EBCA6B))
    bits = uint32(uint32(bits ^ (bits >> uint32(13))) * uint32(0xC2B2AE35))
    return uint32(bits ^ (bits >> uint32(16)))


@inlined
def uniform(bits: np.uint32) -> np.float32:
    """Turn random bits into a number from 0 to 1."""
    return float32(int32(bits >> uint32(8))) * float32(2.0**-24)


@inlined
def symmetric(bits: np.uint32) -> np.float32:
    """Turn random bits into a number from -1 to 1."""
    return float32(int32(bits)) * float32(2.0**-31)


@inlined
def normal_and_uniform(bits: np.uint32) -> tuple[np.float32, np.float32]:
    """Give a near-normal draw (the sum of three bytes), and one from 0 to 1 (the fourth byte)."""
    byte = uint32(255)
    total = (bits & byte) + ((bits >> uint32(8)) & byte) + ((bits >> uint32(16)) & byte)
    normal = (float32(int32(total)) - float32(382.5)) * float32(1 / 128)
    return normal, float32(int32(bits >> uint32(24))) * float32(1 / 255)


@inlined
def with_normal_tails(near_normal: np.float32) -> np.float32:
    """Stretch a near-normal draw, which ends at 3, so that it is normal out to 4 deviations."""
    square = near_normal * near_normal
    sixth = square * square * square
    return near_normal * (
        float32(0.945) + float32(0.018) * square + float32(8.6e-7) * sixth * sixth
    )
