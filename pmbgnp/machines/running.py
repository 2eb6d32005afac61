"""Running a machine, to see which of its rules fire."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, repeat
from typing import NamedTuple

from pmbgnp.controllers.gnp_controller.runtime.graph import Controller
from pmbgnp.machines.machine import Machine
from pmbgnp.machines.unfolding import Proportional

Pose = Sequence[float] | None


class Firing(NamedTuple):
    """What a machine did in one step."""

    state: int  # in which the step began, counted from 1
    rules: tuple[int, ...]  # places in its `rules`: hand-overs, then the move; none after arrival
    outputs: tuple[float, ...]


class MachineRun(Controller):
    """A fresh run of a machine. The runtime derives its inputs, and says when it has arrived."""

    def __init__(self, machine: Machine, goal: Sequence[float] | None = None) -> None:
        policy = machine.policy
        self._held = [each.first_value for each in policy.outputs]
        super().__init__(policy.table(), self._held, policy.derived, goal, policy.arrival)
        self._states, self._state = machine.states, 0
        self._first_rules = [0, *accumulate(map(len, machine.states))]

    @property
    def derived_values(self) -> list[float]:
        """The derived inputs of the last step."""
        return self._derived_values

    def fire(self, inputs: Sequence[float], pose: Pose = None) -> Firing:
        outputs, began, fired = self(inputs, pose), self._state + 1, []
        if self.arrived:
            return Firing(began, (), outputs)
        values, going = [*inputs, *self._derived_values], True
        while going:
            number, effect = next(
                (number, effect)
                for number, (cases, effect) in enumerate(
                    self._states[self._state], self._first_rules[self._state]
                )
                if not cases or any(all(c.holds(values[c.input]) for c in case) for case in cases)
            )
            fired.append(number)
            sets, self._state, going = effect
            for at, value in sets:
                if isinstance(value, Proportional):
                    low, high = self._table.ranges[at]
                    value = min(high, max(low, value.offset + value.factor * values[value.input]))
                self._held[at] = value
        return Firing(began, tuple(fired), tuple(self._held))


def replay(
    machine: Machine,
    inputs: Iterable[Sequence[float]],
    poses: Iterable[Pose] | None = None,
    goal: Sequence[float] | None = None,
) -> list[Firing]:
    """Give what the machine did in each step of a trial, from what it sensed before each move."""
    return list(
        map(MachineRun(machine, goal).fire, inputs, repeat(None) if poses is None else poses)
    )


def shares_of(machine: Machine, firings: Iterable[Firing]) -> list[float]:
    """Give the share of the steps in which each rule fired. Those of the moves add up to 1."""
    fired = [firing.rules for firing in firings if firing.rules]
    counts = Counter(number for rules in fired for number in rules)
    return [counts[number] / max(1, len(fired)) for number in range(len(machine.rules))]
