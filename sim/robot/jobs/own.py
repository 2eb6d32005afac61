"""A user's reward, in the place of a job's own."""

import copy
import inspect
import math
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np
from numpy import float32, float64, int64
from numpy.typing import NDArray

from pmbgnp.common.errors import InputError
from pmbgnp.common.jit import inlined
from pmbgnp.controllers.gnp_controller.runtime.goals import has_arrived
from pmbgnp.controllers.gnp_controller.runtime.robot import MAX_SPEED, Robot
from pmbgnp.sim.mazes.maze import Maze
from pmbgnp.sim.robot.conditions import FULL_COUNT
from pmbgnp.sim.robot.deciding import believed_distance
from pmbgnp.sim.robot.grid import Floors
from pmbgnp.sim.robot.jobs.base import Job
from pmbgnp.sim.robot.jobs.own_calls import attempt, copy_of, reward_and_done, tuple_of
from pmbgnp.sim.robot.jobs.own_code import OwnCode, checked
from pmbgnp.sim.robot.lanes import lanes
from pmbgnp.sim.robot.records import MEMORY
from pmbgnp.sim.robot.starts import Site

_PROBES, _PLAIN_PROBES = 4_000, 50
_GOOD_STEP = 0.95  # the quantile of the gains over standing still that counts as 1


class Step(NamedTuple):
    """What a reward sees once the robot has moved. Places are in the maze's own coordinates."""

    left: float  # the wheel's mean speed
    right: float
    contact: bool
    x: float
    y: float
    heading: float
    goal_x: float
    goal_y: float
    number: int  # from 0
    time: float  # seconds, at the step's start
    last: bool  # whether the trial's steps are used up
    reward: float  # the task's own, which is 0 in the steps after it is done
    done: bool  # whether the task would have ended the trial by now
    readings: NDArray[np.float32]
    memory: NDArray[np.float64]


class OwnReward(Job):
    """A job whose steps are paid by a function of a Step, or of (left, right, readings, contact).

    The first kind is the whole score: a trial's fitness is its total, and nothing else ends it.
    Kernels see the second kind on the scale of Eq. 3.17, where standing still in open floor earns 0
    and a good step 1. So costs and patience mean the same, whatever scale the user chose.
    """

    cached = False

    def __init__(self, job: Job, function: Callable[..., Any], robot: Robot) -> None:
        plain = getattr(function, "py_func", function)
        if not isinstance(plain, FunctionType):
            raise InputError("is not a plain function")
        self._job, self.reads_ground, self.draws_trials = job, job.reads_ground, job.draws_trials
        self.is_whole_score = _takes_step(plain)
        self._plain, code = (OwnCode(plain, self.is_whole_score, jit) for jit in (False, True))
        self._reads_goal = self.is_whole_score and bool({"goal_x", "goal_y"} & code.names)
        self._probes = _probes(robot, job.reads_ground)
        self._count = len(self._probes[0].readings)
        self.function = _of_step(code.function, self._count, self.is_whole_score)
        try:
            self.function.compile((self.function.typeof_pyval(self._probes[0]),))
        except Exception as error:  # Numba raises many kinds
            raised = filter(None, map(self._raised, self._probes[:_PLAIN_PROBES]))
            raise InputError(next(raised, code.refusal(error))) from None
        values = np.array([attempt(self.function, step)[0] for step in self._probes])
        self.samples = tuple(values)  # these tell rewards apart
        if not self.is_whole_score:
            self.zero, self.unit = _scale(values)
        self.pay = self._stage(job.pay, robot.step_length)

    def in_place_of(self, job: Job) -> "OwnReward":
        """Give the same reward for another job of the same class."""
        other = copy.copy(self)
        other._job = job
        return other

    def suits(self, maze: Maze) -> bool:
        return not self._reads_goal or self.draws_trials or bool(maze.goal)

    def lay_out(self, site: Site) -> Floors:
        if not self.suits(site.maze):
            raise InputError("has no goal, which the reward reads; go-to-goal draws goals")
        floors = self._job.lay_out(site)
        if site.maze.goal:
            floors.starts["goal_x"], floors.starts["goal_y"] = site.maze.goal - site.floor.origin
        return floors

    def describe(self, setup: Any, robot: Robot, floors: Floors) -> None:
        self._job.describe(setup, robot, floors)

    def gaps(self, robot: Robot) -> Sequence[float]:
        return self._job.gaps(robot)

    def fitness(self, outcomes: NDArray[Any], steps: int) -> NDArray[np.float64]:
        return super().fitness(outcomes, 1 if self.is_whole_score else steps)

    def compile_for(self, compile_call: Callable[[Any, Any], None], where: str) -> None:
        try:
            compile_call(self.function, self._probes[0])
        except Exception as error:  # Numba raises many kinds
            raise InputError(self._plain.refusal(error, where)) from None

    def failure(self, setup: Any) -> str:
        """Repeat in plain Python the step that failed, which finds the line."""
        kinds = list(Step.__annotations__.values())[:-2]
        numbers = [kind(value) for kind, value in zip(kinds, setup.failed_step, strict=False)]
        readings, memory = setup.failed_readings[: self._count], setup.failed_memory
        step = Step._make([*numbers, readings.copy(), memory.copy()])
        cause = self._raised(step) or self._plain.mistake(InputError(super().failure(setup)))
        return f"{cause} (in step {step.number}, at x = {step.x:.3g}, y = {step.y:.3g})"

    def _raised(self, step: Step) -> str:
        """Describe any error that the function raises in plain Python."""
        function = self._plain.function
        try:
            with np.errstate(all="raise", under="ignore"):
                if self.is_whole_score:
                    reward_and_done(function(step))
                else:
                    seen = tuple(step.readings.tolist())
                    reward_and_done((function(step.left, step.right, seen, step.contact), False))
        except Exception as error:  # the user's code may raise anything
            return self._plain.mistake(error)
        return ""

    def _stage(self, usual: Callable[..., None], step_length: float) -> Callable[..., None]:
        function, count, zero, unit = self.function, self._count, self.zero, self.unit

        @inlined
        def pay(state: Any, setup: Any, marks: NDArray[Any], visited: NDArray[Any]) -> None:
            if setup.arrival > 0:
                _stop_on_arrival(state, setup)
            _swap_totals(state)
            usual(state, setup, marks, visited)
            _swap_totals(state)
            for lane in lanes(state):
                if state.step[lane] < 0:
                    _begin(state, lane)
                elif not state.reward_ended[lane] and state.step[lane] < setup.steps:
                    readings = copy_of(state.inputs[:, lane], count)
                    memory = copy_of(state.memory[lane], MEMORY)
                    step = _step_of(state, setup, lane, step_length, readings, memory)
                    reward, done = attempt(function, step)
                    state.earned[lane] = (reward - zero) / unit
                    failed = not math.isfinite(state.earned[lane])
                    if failed and len(state.x) > 1:  # a GPU leaves that to the CPU
                        _note_failure(step, state, setup, lane)
                    for place in range(MEMORY):
                        state.memory[lane, place] = memory[place]
                    state.reward_ended[lane] = done or failed
                state.ended[lane] = state.reward_ended[lane]

        return pay


def _takes_step(function: FunctionType) -> bool:
    """Say which of the two forms a function has."""
    signature = inspect.signature(function, follow_wrapped=False)
    needed = sum(each.default is each.empty for each in signature.parameters.values())
    if needed != 1 and not needed <= 4 <= len(signature.parameters):
        raise InputError("must take (step), or (left, right, readings, contact)")
    return needed == 1


def _of_step(function: Any, count: int, takes_step: bool) -> Any:
    """Give either form as a compiled function from a Step to (reward, done)."""

    def of_step(step: Step) -> tuple[float, bool]:
        return reward_and_done(function(step))

    def of_four(step: Step) -> tuple[float, bool]:
        readings = tuple_of(step.readings, count)
        return reward_and_done((function(step.left, step.right, readings, step.contact), False))

    return checked(of_step if takes_step else of_four)


@inlined
def _begin(state: Any, lane: int) -> None:
    state.earned[lane], state.reward_ended[lane] = 0, 0
    state.job_ended[lane], state.job_total[lane], state.stopped[lane] = 0, 0, 0
    if state.trial[lane] >= 0:
        for place in range(MEMORY):
            state.memory[lane, place] = 0


@inlined
def _swap_totals(state: Any) -> None:
    """Show a job its own total, which it may pay by, or put the user's back."""
    for lane in lanes(state):
        state.total[lane], state.job_total[lane] = state.job_total[lane], state.total[lane]


@inlined
def _stop_on_arrival(state: Any, setup: Any) -> None:
    """Hold a robot where its controller would stop it, since the trial may go on."""
    for lane in lanes(state):
        if state.stopped[lane]:
            state.mean_speed[0, lane], state.mean_speed[1, lane] = 0, 0
        distance, closest = believed_distance(state, lane), state.believed_closest[lane]
        if state.step[lane] >= 0 and has_arrived(distance, closest, setup.arrival):
            state.stopped[lane], state.gain[0, lane], state.gain[1, lane] = 1, 0, 0


@inlined
def _step_of(
    state: Any, setup: Any, lane: int, step_length: float, readings: Any, memory: Any
) -> Step:
    """Give the Step. What the job says counts until it has ended."""
    if state.job_ended[lane]:
        state.earned[lane], state.succeeded[lane] = 0, state.job_succeeded[lane]
    state.job_total[lane] += state.earned[lane]
    state.job_ended[lane] |= state.ended[lane]
    state.job_succeeded[lane] = state.succeeded[lane]
    x, y, number = state.origin_x[lane], state.origin_y[lane], int64(state.step[lane])
    return Step(
        float64(state.mean_speed[0, lane]),
        float64(state.mean_speed[1, lane]),
        state.contact[lane] != 0,
        x + state.x[lane],
        y + state.y[lane],
        float64(math.atan2(state.sin[lane], state.cos[lane])),
        x + state.goal_x[lane],
        y + state.goal_y[lane],
        number,  # type: ignore[arg-type]
        number * step_length,
        number == setup.steps - 1,
        float64(state.earned[lane]),
        state.job_ended[lane] != 0,
        readings,
        memory,
    )


@inlined
def _note_failure(step: Any, state: Any, setup: Any, lane: int) -> None:
    """Keep a Step as it was before the reward could change its arrays."""
    kept = setup.failed_step
    kept[0], kept[1], kept[2], kept[3], kept[4], kept[5], kept[6] = step[:7]
    kept[7], kept[8], kept[9], kept[10], kept[11], kept[12] = step[7:13]
    for sensor in range(len(step.readings)):
        setup.failed_readings[sensor] = state.inputs[sensor, lane]
    for place in range(MEMORY):
        setup.failed_memory[place] = state.memory[lane, place]


def _probes(robot: Robot, reads_ground: bool) -> list[Step]:
    """Give many situations, of which the first is standing still in open floor."""
    rng = np.random.RandomState(0)  # whose stream is the same in every release of NumPy
    speeds = rng.choice(np.linspace(-MAX_SPEED, MAX_SPEED, 5), (_PROBES, 2))
    ends = [
        (each.low if each.in_counts else each.nothing, each.strongest) for each in robot.sensors
    ]
    ends += [(each.curve[-1][1], each.curve[0][1]) for each in robot.ground if reads_ground]
    nothing, strongest = np.array(ends).T
    faintest = nothing + (strongest - nothing) / FULL_COUNT  # not 0, which a reward may divide by
    sees = rng.rand(_PROBES, len(ends)) < 0.25
    readings = np.where(sees, faintest + (strongest - faintest) * rng.rand(*sees.shape), faintest)
    contacts = rng.rand(_PROBES) < 0.1
    speeds[0], readings[0], contacts[0] = 0, faintest, False
    places = rng.uniform(-1, 1, (_PROBES, 5)) * 4 ** rng.uniform(-1, 2, (_PROBES, 1))
    earned, last, done = rng.rand(3, _PROBES)
    numbers = np.arange(_PROBES) % 500
    columns = [*speeds.T, contacts, *places.T, numbers, numbers * robot.step_length]
    columns += [last < 0.1, earned, done < 0.1]
    memories = np.where(numbers[:, None] % 2, rng.rand(_PROBES, MEMORY), 0)
    arrays = readings.astype(float32), memories
    return list(map(Step, *(each.tolist() for each in columns), *arrays))


def _scale(values: NDArray[np.float64]) -> tuple[float, float]:
    """Give the reward for standing still, and how much more a good step earns.

    Where nothing beats standing still, the unit is how much less a bad step earns.
    """
    values = values[np.isfinite(values)]
    zero = float(values[0]) if len(values) else 0.0
    gaps = values[values > zero] - zero if (values > zero).any() else zero - values[values < zero]
    return zero, float(np.quantile(gaps, _GOOD_STEP)) if len(gaps) else 1.0
