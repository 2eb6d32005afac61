"""A user's reward, in the form in which kernels call it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core.errors import NumbaError
from numba.extending import is_jitted
from numba.np.unsafe.ndarray import to_fixed_tuple
from numpy.typing import NDArray

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.robot import MAX_SPEED, Robot
from pmbgnp.sim.robot.conditions import FULL_COUNT
from pmbgnp.sim.robot.records import LANES

_SIGNATURE = numba.float32(*[numba.float32] * 3, numba.types.CPointer(numba.float32))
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
    function: Callable[..., float] | None = None  # the user's, compiled, to call from Python

    def in_own_units(self, mean: float) -> float:
        return self.zero + self.unit * mean


def compile_reward(function: Callable[..., float], robot: Robot) -> Reward:
    """Compile a function of (left, right, readings, contact), with a reading for each sensor."""
    if not callable(function):
        raise InputError("is not a function")
    plain = function.py_func if is_jitted(function) else function  # type: ignore[attr-defined]
    compiled = numba.njit(error_model="numpy")(plain)
    count = len(robot.sensors)

    def call(left, right, contact, first_reading):  # type: ignore[no-untyped-def]
        in_lane = numba.carray(first_reading, count * LANES)[::LANES]
        return (compiled(left, right, to_fixed_tuple(in_lane, count), contact != 0) - zero) / unit

    try:
        values = _probe(compiled, robot)
        zero, unit = _scale(values)
        pointer = numba.cfunc(_SIGNATURE)(call).ctypes
    except (NumbaError, TypeError, ValueError) as error:
        cause = " ".join(str(error).split())[:400]
        raise InputError(
            f"must take (left, right, readings, contact) and suit Numba: {cause}"
        ) from None
    repeats = np.array_equal(values, _probe(compiled, robot), equal_nan=True)
    return Reward(pointer, zero, unit, tuple(values) if repeats else (), compiled)


def _probe(reward: Callable[..., float], robot: Robot) -> NDArray[np.float64]:
    """Give the reward in many situations, of which the first is standing still in open floor."""
    rng = np.random.RandomState(0)  # whose stream is the same in every release of NumPy
    speeds = rng.choice(np.linspace(-MAX_SPEED, MAX_SPEED, 5), (_PROBES, 2))
    ends = [
        (each.low if each.in_counts else each.nothing, each.strongest) for each in robot.sensors
    ]
    nothing, strongest = np.array(ends).T
    faintest = nothing + (strongest - nothing) / FULL_COUNT  # not 0, which a reward may divide by
    sees = rng.rand(_PROBES, len(ends)) < 0.25
    readings = np.where(sees, faintest + (strongest - faintest) * rng.rand(*sees.shape), faintest)
    contacts = rng.rand(_PROBES) < 0.1
    speeds[0], readings[0], contacts[0] = 0, faintest, False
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
