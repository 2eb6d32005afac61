"""A user's reward, in the form in which kernels call it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core.errors import NumbaError
from numba.extending import is_jitted
from numpy.typing import NDArray
from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.robot import MAX_SPEED
from pmbgnp.sim.robot.records import MAX_READING, SENSOR_COUNT

_PROBES = 4_000
_GOOD_STEP = 0.95  # the quantile of the gains over standing still that counts as 1


class Reward(NamedTuple):
    """How a step is paid. The defaults are Eq. 3.17.

    Kernels see every reward on that equation's scale: standing still in open floor earns 0, and a
    good step 1. So costs and patience mean the same, whatever scale and offset the user chose.
    """

    pointer: Any = None  # to the compiled function, so that one cached kernel serves every reward
    zero: float = 0.0
    unit: float = 1.0
    samples: tuple[float, ...] = ()  # its values in fixed situations, which tell rewards apart

    def in_own_units(self, mean: float) -> float:
        return self.zero + self.unit * mean


def compile_reward(function: Callable[..., float]) -> Reward:
    if not callable(function):
        raise InputError("is not a function")
    plain = function.py_func if is_jitted(function) else function  # type: ignore[attr-defined]
    compiled = numba.njit(error_model="numpy")(plain)

    def call(left, right, contact, r0, r1, r2, r3, r4, r5, r6, r7):  # type: ignore[no-untyped-def]
        earned = compiled(left, right, (r0, r1, r2, r3, r4, r5, r6, r7), contact != 0)
        return (earned - zero) / unit

    try:
        values = _probe(compiled)
        zero, unit = _scale(values)
        pointer = numba.cfunc(numba.float32(*[numba.float32] * (3 + SENSOR_COUNT)))(call).ctypes
    except (NumbaError, TypeError, ValueError) as error:
        cause = " ".join(str(error).split())[:400]
        raise InputError(
            f"must take (left, right, readings, contact) and suit Numba: {cause}"
        ) from None
    repeats = np.array_equal(values, _probe(compiled), equal_nan=True)
    return Reward(pointer, zero, unit, tuple(values) if repeats else ())


def _probe(reward: Callable[..., float]) -> NDArray[np.float64]:
    """Give the reward in many situations, of which the first is standing still in open floor."""
    rng = np.random.RandomState(0)  # whose stream is the same in every release of NumPy
    speeds = rng.choice(np.linspace(-MAX_SPEED, MAX_SPEED, 5), (_PROBES, 2))
    sees = rng.rand(_PROBES, SENSOR_COUNT) < 0.25
    readings = np.where(sees, rng.uniform(1, MAX_READING, sees.shape), 1)
    contacts = rng.rand(_PROBES) < 0.1
    speeds[0], readings[0], contacts[0] = 0, 1, False
    situations = zip(speeds.astype("f4"), readings.astype("f4"), contacts.tolist(), strict=True)
    return np.array([float(reward(*both, tuple(seen), hit)) for both, seen, hit in situations])


def _scale(values: NDArray[np.float64]) -> tuple[float, float]:
    """Give the reward for standing still, and how much more a good step earns.

    Where nothing beats standing still, the unit is how much less a bad step earns.
    """
    values = values[np.isfinite(values)]
    zero = float(values[0]) if len(values) else 0.0
    gaps = values[values > zero] - zero if (values > zero).any() else zero - values[values < zero]
    return zero, float(np.quantile(gaps, _GOOD_STEP)) if len(gaps) else 1.0
