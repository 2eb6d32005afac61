"""How users describe a task of their own. `pmbgnp` exports these three names."""

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from pmbgnp.common.documents import number, text, whole
from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.policy_file import MAX_CHOICES, MAX_SIGNALS
from pmbgnp.evolution.programs.graphs import Signature, Variable


@dataclass(frozen=True)
class Number:
    """An input or output that is a quantity.

    Nodes start at `levels`, and evolve their values between `low` and `high`.
    """

    name: str
    low: float
    high: float
    levels: Sequence[float] = ()

    def variable(self, is_input: bool) -> Variable:
        if not -math.inf < self.low < self.high < math.inf:
            raise InputError(f"{self.name}: low must be under high, and both finite")
        shares = (0.5, 0.35, 0.65, 0.2, 0.8) if is_input else (1, 0, 0.5, 0.75, 0.25)
        levels = (
            self.levels if len(self.levels) else np.interp(shares, (0, 1), (self.low, self.high))
        )
        for level in levels:
            number(float(level), f"each level of {self.name}", self.low, self.high)
        grid = np.union1d(np.linspace(self.low, self.high, 61), levels)
        return Variable(self.name, self.low, self.high, tuple(map(float, levels)), tuple(grid))


@dataclass(frozen=True)
class Choice:
    """One of several named options. Your functions see it as the option's number, from 0."""

    name: str
    options: Sequence[str]

    def variable(self, is_input: bool) -> Variable:
        if not 2 <= len(self.options) <= MAX_CHOICES or isinstance(self.options, str):
            raise InputError(f"{self.name}: needs a list of 2 to {MAX_CHOICES} options")
        return Variable.one_of(self.name, _distinct(list(map(str, self.options)), "option"))


def _distinct(names: list[str], what: str) -> list[str]:
    if len({name.strip().lower() for name in names}) < len(names):
        raise InputError(f"each {what} needs a name of its own")
    return [text(name, f"the name of an {what}") for name in names]


def signature_of(
    inputs: Sequence[Number | Choice | Variable], outputs: Sequence[Number | Choice | Variable]
) -> Signature:
    groups = []
    for group, what in (inputs, "input"), (outputs, "output"):
        if not 1 <= len(group) <= MAX_SIGNALS:
            raise InputError(f"a task needs 1 to {MAX_SIGNALS} {what}s, not {len(group)}")
        if not all(isinstance(each, Number | Choice | Variable) for each in group):
            raise InputError(f"each {what} must be a pmbgnp.Number or a pmbgnp.Choice")
        _distinct([each.name for each in group], what)
        groups.append(
            tuple(v if isinstance(v, Variable) else v.variable(what == "input") for v in group)
        )
    return Signature(groups[0], groups[1], allows_instant_nodes=True, allows_sums=True)


@dataclass(frozen=True)
class Task:
    """A problem of your own. A trial's score is the sum of its rewards.

    If `sense` and `act` are both compiled with `numba.njit`, so is the loop around them.

    Attributes:
        start: `start(rng)` gives a trial's state: any object. One with a `copy()` of its own class
            is copied by that, and any other deeply.
        sense: `sense(state)` gives the inputs' values, in order.
        act: `act(state, outputs, rng)` changes the state, and gives `(reward, done)`.
        steps: After this many, a trial ends even if it is not done.
        pass_mark: A mean score that is good enough. A search tries harder until it has that.
    """

    name: str
    _: KW_ONLY
    inputs: Sequence[Number | Choice | Variable]
    outputs: Sequence[Number | Choice | Variable]
    start: Callable[[np.random.Generator], Any]
    sense: Callable[[Any], Any]
    act: Callable[[Any, Any, np.random.Generator], tuple[float, bool]]
    steps: int
    pass_mark: float | None = None

    def __post_init__(self) -> None:
        signature_of(self.inputs, self.outputs)
        whole(self.steps, "steps", 1, 1_000_000)
        if self.pass_mark is not None:
            number(float(self.pass_mark), "pass_mark", -1e300, 1e300)
