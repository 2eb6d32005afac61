"""A user's reward, in the form in which kernels call it."""

from collections.abc import Callable
from typing import Any

import numba
from numba.core.errors import NumbaError
from numba.extending import is_jitted

from controllers.gnp_controller.runtime.documents import InputError
from controllers.gnp_controller.runtime.graph import SENSOR_COUNT


def compile_reward(function: Callable[..., float]) -> Any:
    """Kernels get it as a pointer, so that one cached kernel serves every reward."""
    if not callable(function):
        raise InputError("is not a function")
    plain = function.py_func if is_jitted(function) else function  # type: ignore[attr-defined]
    compiled = numba.njit(error_model="numpy")(plain)

    def call(left, right, contact, r0, r1, r2, r3, r4, r5, r6, r7):  # type: ignore[no-untyped-def]
        return compiled(left, right, (r0, r1, r2, r3, r4, r5, r6, r7), contact != 0)

    try:
        return numba.cfunc(numba.float32(*[numba.float32] * (3 + SENSOR_COUNT)))(call).ctypes
    except (NumbaError, TypeError) as error:
        cause = " ".join(str(error).split())[:400]
        raise InputError(
            f"must take (left, right, readings, contact) and suit Numba: {cause}"
        ) from None
