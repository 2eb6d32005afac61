"""A user's reward, in the place of a job's own."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaError
from numba.extending import is_jitted
from numba.np.unsafe.ndarray import to_fixed_tuple
from numpy.typing import NDArray

from pmbgnp.common.errors import InputError
from pmbgnp.common.jit import inlined
from pmbgnp.controllers.gnp_controller.runtime.robot import MAX_SPEED, Robot
from pmbgnp.sim.robot.conditions import FULL_COUNT
from pmbgnp.sim.robot.grid import Floors
from pmbgnp.sim.robot.jobs.base import Job
from pmbgnp.sim.robot.lanes import lanes
from pmbgnp.sim.robot.starts import Site

_PROBES = 4_000
_GOOD_STEP = 0.95  # the quantile of the gains over standing still that counts as 1


class OwnReward(Job):
    """A job whose steps are paid by a function of (left, right, readings, contact).

    Kernels see every reward on the scale of Eq. 3.17: standing still in open floor earns 0, and a
    good step 1. So costs and patience mean the same, whatever scale and offset the user chose.
    """

    cached = False

    def __init__(self, job: Job, function: Callable[..., float], robot: Robot) -> None:
        if not callable(function):
            raise InputError("is not a function")
        plain = function.py_func if is_jitted(function) else function  # type: ignore[attr-defined]
        self.function = compiled = numba.njit(error_model="numpy")(plain)
        self._job, self.reads_ground, self.draws_trials = job, job.reads_ground, job.draws_trials
        try:
            values = _probe(compiled, robot)
        except (NumbaError, TypeError, ValueError) as error:
            cause = " ".join(str(error).split())[:400]
            raise InputError(
                f"must take (left, right, readings, contact) and suit Numba: {cause}"
            ) from None
        self.zero, self.unit = zero, unit = _scale(values)
        repeats = np.array_equal(values, _probe(compiled, robot), equal_nan=True)
        self.samples = tuple(values) if repeats else ()  # these tell rewards apart
        count, usual = len(robot.sensors), job.pay

        @inlined
        def pay(state: Any, setup: Any, marks: NDArray[Any], visited: NDArray[Any]) -> None:
            usual(state, setup, marks, visited)
            for lane in lanes(state):
                left, right = state.mean_speed[0, lane], state.mean_speed[1, lane]
                readings = to_fixed_tuple(state.inputs[:, lane], count)
                earned = compiled(left, right, readings, state.contact[lane] != 0)
                state.earned[lane] = (earned - zero) / unit if state.step[lane] >= 0 else 0.0

        self.pay = pay

    def in_place_of(self, job: Job) -> "OwnReward":
        """Give the same reward for another job of the same class."""
        other = copy.copy(self)
        other._job = job
        return other

    def lay_out(self, site: Site) -> Floors:
        return self._job.lay_out(site)

    def describe(self, setup: Any, robot: Robot, floors: Floors) -> None:
        self._job.describe(setup, robot, floors)

    def gaps(self, robot: Robot) -> Sequence[float]:
        return self._job.gaps(robot)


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
