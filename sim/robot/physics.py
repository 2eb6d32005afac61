"""One robot's rays, motion and contact, as scalar float32 functions.

A wall is given by its first corner, its unit direction and its length. Free space is on its left.
"""

from numpy import float32

from pmbgnp.common.jit import inlined

Pair = tuple[float32, float32]

FAR = float32(1000)
_SEAM = float32(1e-6)  # allows for rounding


@inlined
def rotate(x: float32, y: float32, cos: float32, sin: float32) -> Pair:
    return x * cos - y * sin, x * sin + y * cos


@inlined
def half_length(length: float32) -> float32:
    """Give half a wall's length with a little to spare, so that no ray slips through a corner."""
    return length * float32(0.500001) + _SEAM


@inlined
def ray_distance(
    dx: float32, dy: float32, x: float32, y: float32, cos: float32, sin: float32, half: float32
) -> Pair:
    """Give how far a ray from the origin runs to a wall's face, and its cosine with the normal.

    The wall's middle is (x, y). One with a `half` length of 0 is never met.
    """
    gap, closing = x * sin - y * cos, dx * sin - dy * cos
    hit = (abs(x * dy - y * dx) < closing * half) & (gap >= -_SEAM)
    distance = gap / closing
    return distance if hit else FAR, closing


@inlined
def offset_from_wall(
    x: float32, y: float32, wall_x: float32, wall_y: float32, cos: float32, sin: float32,
    length: float32,
) -> Pair:  # fmt: skip
    """Give the vector from the wall's nearest point to (x, y)."""
    dx, dy = x - wall_x, y - wall_y
    along = min(max(dx * cos + dy * sin, float32(0)), length)
    return dx - along * cos, dy - along * sin


@inlined
def drive(cos: float32, sin: float32, left: float32, right: float32, track: float32) -> tuple[
    float32, float32, float32, float32
]:  # fmt: skip
    """Give the move (dx, dy) along the mid-step heading and the new heading, from wheel travel."""
    half = (right - left) * (float32(0.5) / track)
    square = half * half
    # Taylor series: a step turns through a small angle, and calls to sin and cos would stop SIMD.
    half_cos = float32(1) - square * (float32(1 / 2) - square * float32(1 / 24))
    half_sin = half * (float32(1) - square * (float32(1 / 6) - square * float32(1 / 120)))
    mid_cos, mid_sin = rotate(cos, sin, half_cos, half_sin)
    cos, sin = rotate(mid_cos, mid_sin, half_cos, half_sin)
    unit = float32(1.5) - float32(0.5) * (cos * cos + sin * sin)  # one Newton step to length 1
    forward = (left + right) * float32(0.5)
    return forward * mid_cos, forward * mid_sin, cos * unit, sin * unit


@inlined
def degrees_of(x: float32, y: float32) -> float32:
    """Give a vector's direction to within 0.001 degrees. A call to atan2 would stop SIMD."""
    ratio = min(abs(x), abs(y)) / max(abs(x), abs(y), float32(1e-30))
    square, series = ratio * ratio, float32(0.0208351)  # Abramowitz and Stegun, 4.4.47
    series = float32(0.1801410) + square * (float32(-0.0851330) + square * series)
    series = float32(0.9998660) + square * (float32(-0.3302995) + square * series)
    angle = ratio * series * float32(57.29578)
    angle = float32(90) - angle if abs(y) > abs(x) else angle
    angle = float32(180) - angle if x < float32(0) else angle
    return -angle if y < float32(0) else angle
