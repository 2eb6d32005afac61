"""Rotations, as matrices of three rows."""

import math


def matrix(rotation):
    *axis, angle = rotation
    x, y, z = (each / math.hypot(*axis) for each in axis)
    c, s, t = math.cos(angle), math.sin(angle), 1 - math.cos(angle)
    return [
        [t * x * x + c, t * x * y - s * z, t * x * z + s * y],
        [t * x * y + s * z, t * y * y + c, t * y * z - s * x],
        [t * x * z - s * y, t * y * z + s * x, t * z * z + c],
    ]


def applied(rows, vector):
    return [row[0] * vector[0] + row[1] * vector[1] + row[2] * vector[2] for row in rows]


def product(first, second):
    return [applied(list(zip(*second, strict=True)), row) for row in first]
