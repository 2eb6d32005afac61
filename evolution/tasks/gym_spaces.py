"""Between Gymnasium's spaces, however nested, and the flat inputs and outputs of a policy."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from pmbgnp.common.errors import InputError
from pmbgnp.common.extras import need
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.controllers.gnp_controller.runtime.policy_file import MAX_CHOICES, MAX_SIGNALS

_FEW = 4


class Slot(NamedTuple):
    """One number of an observation or an action."""

    name: str
    low: float
    high: float
    is_whole: bool
    is_counted: bool  # one of several cases, which a policy may number from 0
    choices: tuple[str, ...] = ()  # if the policy does so


class FlatSpace:
    """A space as a row of slots. A counted one is a choice if it has at most `most_choices`."""

    def __init__(self, space: Any, name: str, most_choices: int) -> None:
        self._spaces, self.space = need("gymnasium", "gym").spaces, space
        slots = list(islice(self._slots_of(space, name, ""), MAX_SIGNALS + 1))
        if len(slots) > MAX_SIGNALS:
            raise InputError(f"an {name} may hold up to {MAX_SIGNALS} numbers, and these hold more")
        self.slots = [
            slot._replace(choices=tuple(map(str, range(int(slot.low), int(slot.high) + 1))))
            if slot.is_counted and 0 < slot.high - slot.low < most_choices
            else slot
            for slot in slots
        ]
        self._firsts = [int(slot.low) if slot.choices else 0 for slot in self.slots]
        self._shifted = any(self._firsts)
        self._discrete = isinstance(space, self._spaces.Discrete)

    def _slots_of(self, space: Any, kind: str, path: str) -> Iterator[Slot]:
        spaces, name = self._spaces, path or kind
        if isinstance(space, spaces.Dict):
            for key, part in space.items():
                yield from self._slots_of(part, kind, f"{path} {key}".strip())
        elif isinstance(space, spaces.Tuple):
            for index, part in enumerate(space):
                yield from self._slots_of(part, kind, f"{name} {index}")
        elif isinstance(
            space, spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary | spaces.Box
        ):
            counted = not isinstance(space, spaces.Box)
            lows, highs = (np.broadcast_to(each, space.shape).flat for each in self._ends(space))
            numbered = math.prod(space.shape) > 1 or (space.shape and not path)
            for index, (low, high) in enumerate(zip(lows, highs, strict=True)):
                label = f"{name} {index}" if numbered else name
                yield Slot(label, float(low), float(high), space.dtype.kind != "f", counted)
        else:
            raise InputError(f"an {kind} must be made of numbers, not of {type(space).__name__}")

    def _ends(self, space: Any) -> tuple[Any, Any]:
        if isinstance(space, self._spaces.Box):
            return space.low, space.high
        if isinstance(space, self._spaces.MultiBinary):
            return 0, 1
        return space.start, space.start + getattr(space, "nvec", getattr(space, "n", 0)) - 1

    def flattened(self, sample: Any) -> list[float]:
        values = self._flattened(self.space, sample)
        return (
            [v - f for v, f in zip(values, self._firsts, strict=True)] if self._shifted else values
        )

    def _flattened(self, space: Any, sample: Any) -> list[float]:
        if space.shape is not None:
            return [sample] if isinstance(sample, int) else np.asarray(sample).ravel().tolist()
        keys = space.keys() if isinstance(space, self._spaces.Dict) else range(len(space))
        return [value for key in keys for value in self._flattened(space[key], sample[key])]

    def sample_of(self, values: Sequence[float]) -> Any:
        """Give the member of the space that these flat values stand for."""
        if self._discrete:  # the usual case, made quick
            return int(values[0]) + self._firsts[0]
        return self._sample_of(self.space, map(sum, zip(values, self._firsts, strict=True)))

    def _sample_of(self, space: Any, values: Iterator[float]) -> Any:
        if space.shape is not None:
            taken = list(islice(values, math.prod(space.shape)))
            array = np.array(taken if space.dtype.kind == "f" else np.rint(taken), space.dtype)
            return (
                int(array[0])
                if isinstance(space, self._spaces.Discrete)
                else array.reshape(space.shape)
            )
        if isinstance(space, self._spaces.Dict):
            return {key: self._sample_of(part, values) for key, part in space.items()}
        return tuple(self._sample_of(part, values) for part in space)


def flat_spaces(environment: Any) -> tuple[FlatSpace, FlatSpace]:
    """Give an environment's observations and actions.

    An observation that is one Discrete has a branch for each value. As a part of one, a Discrete of
    more than a few values is more often a count or a place, so it is tested as a number.
    """
    observed = environment.observation_space
    most = MAX_CHOICES if observed.shape == () else _FEW
    actions = FlatSpace(environment.action_space, "action", MAX_CHOICES)
    return FlatSpace(observed, "observation", most), actions


def agent_of(policy: StoredPolicy, environment: Any) -> Callable[[Any], Any]:
    """Give a function from each observation of one episode to the policy's action."""
    observations, actions = flat_spaces(environment)
    for what, signals, space in (
        ("observations", policy.inputs, observations),
        ("actions", policy.outputs, actions),
    ):
        if [len(each.choices) for each in signals] != [len(each.choices) for each in space.slots]:
            raise InputError(f"this policy for {policy.task} does not fit the {what} {space.space}")
    control = policy.controller()
    return lambda observation: actions.sample_of(control(observations.flattened(observation)))
