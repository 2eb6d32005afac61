"""A machine in words, for listings, drawings, pages and the comments of exported code."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pmbgnp.common.errors import one_line
from pmbgnp.controllers.gnp_controller.runtime.curves import Curve
from pmbgnp.controllers.gnp_controller.runtime.derived import Derived
from pmbgnp.controllers.gnp_controller.runtime.robot import MAX_SPEED
from pmbgnp.machines.logic import Clause
from pmbgnp.machines.machine import Machine
from pmbgnp.machines.rule_lists import Rule
from pmbgnp.machines.unfolding import Effect, Proportional
from pmbgnp.machines.units import input_curves, units_of

_SOURCELESS = {
    "goal_bearing": "the goal's bearing, in degrees to the left",
    "goal_distance": "the goal's distance, in metres",
    "random": "a new number from 0 to 1 in each step",
}


class WordedRule(NamedTuple):
    """A rule as people see it. Its states count from 1."""

    state: int
    test: str  # empty for a state's last rule
    move: str  # empty if it sets no output
    next: int
    hands_over: bool  # the next state's rules apply in the same step
    share: float | None = None  # of the steps in which it fired, if that was measured

    @property
    def action(self) -> str:
        onward = f"{'as in' if self.hands_over else 'go to'} {self.next}"
        return f"{self.move}, {onward}" if self.move else onward


def move_in_words(left: float, right: float) -> str:
    side = "left" if right > left else "right"
    if left == right:
        return "stop" if not left else "forward" if left > 0 else "backward"
    if left == -right:
        return f"spin {side}"
    if left + right < 0:
        return f"back, turning {side}"
    return f"{'arc' if min(left, right) > 0 else 'pivot'} {side}"


def percentage(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def _sum_in_words(terms: Iterable[tuple[float, str]], offset: float = 0) -> str:
    parts = [name if weight == 1 else f"{weight:g} * {name}" for weight, name in terms]
    return " + ".join(parts + [f"{offset:g}"] * bool(offset)).replace("+ -", "- ")


def restart_of(count: Derived) -> Clause:
    """Give the test that sets a count of steps to 0."""
    if count.weights[0] > 0:
        return Clause(count.sources[0], low=count.level)
    return Clause(count.sources[0], high=math.nextafter(-count.level, math.inf))


class MachineWords:
    """Words for a machine's parts. With `raw`, the policy's own figures stand beside them."""

    def __init__(self, machine: Machine, raw: bool = False, curves: Sequence[Curve] = ()) -> None:
        self._machine, self._policy, self._raw = machine, machine.policy, raw
        self._signals = self._policy.testable
        self._units = units_of(self._policy, curves or input_curves(self._policy))

    def rules(self, shares: Sequence[float] = ()) -> list[WordedRule]:
        """Give every rule, in the order of the machine's `rules` and of `shares`."""
        placed = [(at, rule) for at, rules in enumerate(self._machine.states, 1) for rule in rules]
        return [
            WordedRule(
                *(state, self._test(rule), self.move(rule.effect)),
                *(rule.effect.state + 1, rule.effect.at_once, shares[number] if shares else None),
            )
            for number, (state, rule) in enumerate(placed)
        ]

    def _test(self, rule: Rule) -> str:
        cases = [[self._clause(clause) for clause in case] for case in rule.cases]
        return " or ".join(
            f"({' and '.join(case)})" if case[1:] and cases[1:] else " and ".join(case)
            for case in cases
        )

    def _clause(self, clause: Clause) -> str:
        name, _, _, choices = self._signals[clause.input]
        if choices:
            named = [each for at, each in enumerate(choices) if clause.holds(at)]
            others = [each for each in choices if each not in named]
            if len(others) < len(named):
                return one_line(f"{name} is not {'/'.join(others)}")
            return one_line(f"{name} is {'/'.join(named)}")
        parts = []
        for bound, sign in (clause.low, ">="), (clause.high, "<"):
            if math.isfinite(bound):
                figure = f"{sign} {bound:.10g}" if self._raw else f"{sign} {bound:.4g}"
                words = self._units[clause.input].words(bound, sign == ">=")
                parts.append(f"{words} [{figure}]" if words and self._raw else words or figure)
        return one_line(f"{name} {' but '.join(parts)}")

    def meaning(self, clause: Clause) -> str:
        """Say what a clause's figures stand for, or give "" if they speak for themselves."""
        if choices := self._signals[clause.input].choices:
            return " or ".join(each for at, each in enumerate(choices) if clause.holds(at))
        unit, bounds = self._units[clause.input], [(clause.low, True), (clause.high, False)]
        return ", ".join(filter(None, (unit.words(*at) for at in bounds if math.isfinite(at[0]))))

    def move(self, effect: Effect, figures: bool = True) -> str:
        """Name what an effect sets. Speeds are given where the name leaves them open."""
        outputs = self._policy.outputs
        values = [value for _, value in effect.sets if not isinstance(value, Proportional)]
        if self._policy.made_for and len(values) == len(outputs):
            plain = {*map(abs, values)} in ({0}, {MAX_SPEED}) and not self._raw
            speeds = " ({:g}, {:g})".format(*values)
            return move_in_words(*values) + speeds * (figures and not plain)
        words = []
        for at, value in effect.sets:
            name, _, _, choices = outputs[at]
            if isinstance(value, Proportional):
                terms = [(value.factor, self._signals[value.input].name)]
                words += [f"{name} = {_sum_in_words(terms, value.offset)}"] * figures
            elif choices:
                choice = choices[int(value)]
                words.append(
                    choice if len(outputs) == 1 and choice[:1].isalpha() else f"{name} = {choice}"
                )
            elif figures:
                words.append(f"{name} = {value:.10g}" if self._raw else f"{name} = {value:.4g}")
        return one_line(", ".join(words))

    def definition(self, derived: Derived) -> str:
        """Say how an input is derived."""
        name, kind, sources, weights, level = derived
        terms = [self._signals[source].name for source in sources]
        if kind == "steps_since":
            test = f"{terms[0]} {'>=' if weights[0] > 0 else '<='} {weights[0] * level:g}"
            meaning = self.meaning(restart_of(derived)) * bool(self._units[sources[0]].kind)
            formula = f"steps since {test}" + f" ({meaning})" * bool(meaning)
        elif kind == "sum":
            formula = _sum_in_words(zip(weights, terms, strict=True))
        elif kind == "lowest":
            formula = f"the lowest {terms[0]} so far"
        else:
            formula = _SOURCELESS.get(kind) or f"{kind}({', '.join(terms)})"
        return one_line(f"{name} = {formula}")
