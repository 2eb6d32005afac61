"""A Gymnasium environment as the three functions of a task."""

import os
import warnings
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pmbgnp.common.errors import InputError
from pmbgnp.common.extras import need
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.evolution.programs.graphs import Floats, Variable
from pmbgnp.evolution.tasks import user_code
from pmbgnp.evolution.tasks.definitions import Choice, Number, Task
from pmbgnp.evolution.tasks.gym_spaces import FlatSpace, Slot, agent_of, flat_spaces

PREFIX = "gym:"
DEFAULT_STEPS = 1_000  # where an environment has no time limit
_SURVEY_STEPS = 2_000
_BOUNDED = 1e6  # environments write "no bound" as infinity or as the largest float


def module_reference(task: str) -> str:
    """Give the module:ENV_ID from which Gymnasium would import for this task, or the empty text."""
    reference = task.removeprefix(PREFIX)
    return reference if task.startswith(PREFIX) and ":" in reference else ""


def is_environment(value: Any) -> bool:
    return not isinstance(value, type) and hasattr(value, "step") and hasattr(value, "action_space")


class Environments:
    """Like environments, as many as there are trials under way."""

    def __init__(self, name: str, given: Any, keywords: dict[str, Any]) -> None:
        """Start from the name gym:ENV_ID, or a `given` environment or maker of one."""
        gym, self.name = need("gymnasium", "gym"), name
        self.make: Callable[[], Any]
        if given is None:
            user_code.make_importable(user_code.find(module_reference(name)))
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", DeprecationWarning)  # an error would repeat it
                first = gym.make(name.removeprefix(PREFIX), disable_env_checker=True, **keywords)
            self.make = partial(gym.make, first.spec)  # which needs no registry in another process
        elif not is_environment(given):
            self.make = partial(given, **keywords)
            first = self.make()
            if isinstance(first, gym.Env) and self.make().unwrapped is first.unwrapped:
                self.make = partial(deepcopy, _copy_of(first))  # trials side by side need their own
        elif keywords:
            raise InputError("keywords are for making an environment, and this one is made")
        else:
            first, self.make = given, partial(deepcopy, _copy_of(given))
        if not isinstance(first, gym.Env):
            raise InputError(f"expected one Gymnasium environment, not a {type(first).__name__}")
        self._idle, (self._observations, self._actions) = [first], flat_spaces(first)
        self._steps = getattr(first.spec, "max_episode_steps", None) or DEFAULT_STEPS
        self._pass_mark = getattr(first.spec, "reward_threshold", None)
        self.frames_a_second: float = first.metadata.get("render_fps") or 10

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_idle": []}

    def definition(self) -> Task:
        return Task(
            self.name,
            inputs=list(_inputs(self._idle[-1], self._observations)),
            outputs=list(map(_output, self._actions.slots)),
            start=self._start,
            sense=self._sense,
            act=self._act,
            steps=self._steps,
            pass_mark=self._pass_mark,
        )

    def _start(self, rng: np.random.Generator) -> "_Trial":
        environment = self._idle.pop() if self._idle else self.make()
        return _Trial(self._idle, environment, _reset_seed(rng))

    def _sense(self, trial: "_Trial") -> list[float]:
        return self._observations.flattened(trial.observation)

    def _act(self, trial: "_Trial", values: list[float], _: Any) -> tuple[float, bool]:
        outcome = trial.environment.step(self._actions.sample_of(values))
        trial.observation, reward, terminated, truncated, _ = outcome
        return reward, terminated or truncated

    def film(self, policy: StoredPolicy, seed: int) -> Iterator[Callable[[], Any]]:
        """Play the trial of a seed. Before and after each step, yield what draws it as RGB."""
        environment = self.make()
        if "rgb_array" not in environment.metadata.get("render_modes", ()):
            raise InputError("the environment has no render mode rgb_array")
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        environment.unwrapped.render_mode = "rgb_array"
        agent, rng = agent_of(policy, environment), np.random.default_rng(seed)
        with environment:
            observation = environment.reset(seed=_reset_seed(rng))[0]
            yield environment.render
            for _ in range(self._steps):
                observation, _, *ends, _ = environment.step(agent(observation))
                yield environment.render
                if any(ends):
                    return


class _Trial:
    """The state of a trial. It borrows an environment, and copying it starts the trial anew."""

    def __init__(self, idle: list[Any], environment: Any, seed: int) -> None:
        self._idle, self.environment, self._seed = idle, environment, seed

    def copy(self) -> "_Trial":
        self.observation = self.environment.reset(seed=self._seed)[0]
        return self

    def __del__(self) -> None:
        self._idle.append(self.environment)


def _reset_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31))


def _copy_of(environment: Any) -> Any:
    try:
        return deepcopy(environment)
    except Exception as error:
        raise InputError(f"cannot be copied ({error}); give a function that makes it") from None


def _output(slot: Slot) -> Number | Choice | Variable:
    if slot.choices:
        return Choice(slot.name, slot.choices)
    low = slot.low if slot.low > -_BOUNDED else min(slot.high - 2, -1)
    number = Number(slot.name, low, slot.high if slot.high < _BOUNDED else low + 2)
    return _whole(number.variable(is_input=False), np.rint) if slot.is_whole else number


def _whole(variable: Variable, rounded: Callable[[Any], Floats]) -> Variable:
    levels = tuple(dict.fromkeys(rounded(variable.levels).tolist()))
    return replace(
        variable, levels=levels, grid=tuple(rounded(variable.grid).tolist()), is_whole=True
    )


def _inputs(environment: Any, observations: FlatSpace) -> Iterator[Variable]:
    """Give a variable for each number of an observation.

    Thresholds lie closest where random play sees most, since bounds are often far or absent.
    """
    environment.action_space.seed(0)
    seen = [observations.flattened(environment.reset(seed=0)[0])]
    for _ in range(_SURVEY_STEPS):
        observation, _, *ends, _ = environment.step(environment.action_space.sample())
        seen.append(observations.flattened(observation))
        if any(ends):
            seen.append(observations.flattened(environment.reset()[0]))
    if not np.isfinite(seen).all() or len(seen[0]) != len(observations.slots):
        raise InputError("its observations must be finite numbers that fit its observation_space")
    for slot, column in zip(observations.slots, np.array(seen, float).T, strict=True):
        if slot.choices:
            yield Variable.one_of(slot.name, slot.choices)
        else:
            variable = _input(slot.name, column, slot.low, slot.high)
            yield _whole(variable, np.ceil) if slot.is_counted else variable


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
