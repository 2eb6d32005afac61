"""Any Gymnasium environment with vector observations, and discrete or box actions."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.common.extras import need
from pmbgnp.controllers.gnp_controller.runtime.policy_file import MAX_SIGNALS
from pmbgnp.evolution.programs.graphs import Floats, Variable
from pmbgnp.evolution.tasks.base import Context
from pmbgnp.evolution.tasks.definitions import Choice, Number, Task
from pmbgnp.evolution.tasks.own import SteppedSettings
from pmbgnp.evolution.tasks.stepped import SteppedTask

PREFIX = "gym:"
DEFAULT_STEPS = 1_000  # where an environment has no time limit
_SURVEY_STEPS = 2_000
_BOUNDED = 1e6  # environments write "no bound" as infinity or as the largest float


class _Trial:
    """The state of a trial. It borrows an environment, and copying it starts the trial anew."""

    def __init__(self, idle: list[Any], environment: Any, seed: int) -> None:
        self._idle, self.environment, self._seed = idle, environment, seed

    def copy(self) -> "_Trial":
        self.observation = self.environment.reset(seed=self._seed)[0]
        return self

    def __del__(self) -> None:
        self._idle.append(self.environment)


def module_reference(task: str) -> str:
    """Give the module:ENV_ID from which Gymnasium would import for this task, or the empty text."""
    reference = task.removeprefix(PREFIX)
    return reference if task.startswith(PREFIX) and ":" in reference else ""


def gym_task(settings: SteppedSettings, context: Context) -> SteppedTask:
    gym, name = need("gymnasium", "gym"), context.name

    def make() -> Any:
        return gym.make(name.removeprefix(PREFIX), disable_env_checker=True)

    with errors_from(name):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", DeprecationWarning)  # the error repeats it
                environment = make()
            actions, idle = environment.action_space, [environment]
            outputs, inputs = _outputs(gym.spaces, actions), _inputs(gym.spaces, environment)
        except Exception as error:  # environments raise what they like for what they lack
            raise InputError(str(error) or type(error).__name__) from None
    discrete = isinstance(actions, gym.spaces.Discrete)
    first_action = int(actions.start) if discrete else 0
    whole = actions.dtype.kind != "f"

    def start(rng: np.random.Generator) -> _Trial:
        return _Trial(idle, idle.pop() if idle else make(), int(rng.integers(2**31)))

    def act(trial: _Trial, values: list[float], _: Any) -> tuple[float, bool]:
        if discrete:
            action: Any = int(values[0]) + first_action
        else:
            action = np.array(np.rint(values) if whole else values, actions.dtype)
            action = action.reshape(actions.shape)
        trial.observation, reward, terminated, truncated, _ = trial.environment.step(action)
        return reward, terminated or truncated

    definition = Task(
        name,
        inputs=inputs,
        outputs=outputs,
        start=start,
        sense=lambda trial: trial.observation.tolist(),
        act=act,
        steps=environment.spec.max_episode_steps or DEFAULT_STEPS,
    )
    return SteppedTask(settings, context, definition)


def _outputs(spaces: Any, space: Any) -> list[Number | Choice | Variable]:
    if isinstance(space, spaces.Discrete):
        return [Choice("action", [str(space.start + offset) for offset in range(space.n)])]
    if not isinstance(space, spaces.Box):
        raise InputError(f"its actions must be Discrete or a Box, not {type(space).__name__}")
    lows = np.where(space.low > -_BOUNDED, space.low, np.minimum(space.high - 2, -1))
    highs = np.where(space.high < _BOUNDED, space.high, lows + 2)
    ends = zip(lows.ravel().tolist(), highs.ravel().tolist(), strict=True)
    numbers = [Number(f"action {index}", low, high) for index, (low, high) in enumerate(ends)]
    return list(numbers if space.dtype.kind == "f" else map(_whole_number, numbers))


def _whole_number(output: Number) -> Variable:
    """Let an output take whole values only, so that its policy gives what the action holds."""
    variable = output.variable(is_input=False)
    levels = tuple(dict.fromkeys(np.rint(variable.levels).tolist()))
    return replace(variable, levels=levels, grid=tuple(np.rint(variable.grid).tolist()))


def _inputs(spaces: Any, environment: Any) -> list[Variable]:
    """Give a variable for each observation.

    Thresholds lie closest where random play sees most, since bounds are often far or absent.
    """
    space = environment.observation_space
    if not isinstance(space, spaces.Box) or len(space.shape) != 1 or space.shape[0] > MAX_SIGNALS:
        raise InputError(
            f"its observations must be a vector (a Box) of up to {MAX_SIGNALS} numbers"
        )
    environment.action_space.seed(0)
    seen = [environment.reset(seed=0)[0]]
    for _ in range(_SURVEY_STEPS):
        observation, _, terminated, truncated, _ = environment.step(
            environment.action_space.sample()
        )
        seen += [observation, environment.reset()[0]] if terminated or truncated else [observation]
    columns = zip(np.array(seen, float).T, space.low.tolist(), space.high.tolist(), strict=True)
    return [_input(f"observation {index}", *column) for index, column in enumerate(columns)]


def _input(name: str, seen: Floats, low: float, high: float) -> Variable:
    reach = np.ptp(seen) or 1.0
    low, high = max(low, seen.min() - reach), min(high, seen.max() + reach)
    middle = 0.0 if seen.min() < 0 < seen.max() else np.median(seen)  # a sign often matters most
    levels = _rounded([middle, *np.quantile(seen, [0.3, 0.7, 0.08, 0.92])])
    grid = _rounded(
        [*levels, *np.quantile(seen, np.linspace(0, 1, 41)), *np.linspace(low, high, 21)]
    )
    return Variable(name, min(grid), max(grid), levels, tuple(sorted(set(grid))))


def _rounded(values: list[Any]) -> tuple[float, ...]:
    return tuple(float(f"{value:.3g}") for value in values)
