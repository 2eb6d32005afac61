"""Writing a policy as Python 3.8."""

import math
from collections.abc import Iterator

from pmbgnp.common.errors import one_line
from pmbgnp.controllers.gnp_controller.runtime.derived import (
    RANDOM_FACTOR,
    RANDOM_MODULUS,
    RANDOM_SCALE,
    Derived,
)
from pmbgnp.export.wording import GOAL_NOTE, Wording, arrival_distances, number, wrapped
from pmbgnp.machines.rule_lists import Rule
from pmbgnp.machines.unfolding import Proportional, Value

_GO = '''
    def go(self, state, **changes):
        """Set these outputs, keep the others, and go to that state."""
        self.state = state
        self.outputs.update(changes)
        return tuple(self.outputs.values())

    def step(self, readings, pose=None):
        """Take one step's readings, and give the outputs."""'''
_TAKE_GOAL = """\
        self.goal = GOAL if goal is None else goal
        if self.goal is None:
            raise ValueError("this controller needs a goal, as (x, y)")"""
_LOCATE = """\
        x, y, heading = pose
        dx, dy = self.goal[0] - x, self.goal[1] - y
        to_front = dx * math.cos(heading) + dy * math.sin(heading)  # of the goal, in metres
        to_left = dy * math.cos(heading) - dx * math.sin(heading)"""
_ARRIVE = """\
        distance = math.hypot(to_front, to_left)
        if self.arrived or distance <= {there} or (
            self.nearest <= {arrival} and distance > self.nearest + {away}
        ):
            self.arrived = True  # it is there, or was near enough and draws away
            return self.go(self.state{sets})
        self.nearest = min(self.nearest, distance)"""


def _line(depth: int, code: str, comment: str = "") -> str:
    return "    " * depth + code + (f"  # {one_line(comment)}" if comment else "")


class PythonWriter(Wording):
    def lines(self) -> Iterator[str]:
        yield from (f"# {one_line(line)}".rstrip() for line in self.about())
        if self.policy.needs_goal:
            yield from ("", "import math", "", _line(0, f"GOAL = {self.wiring.goal}", GOAL_NOTE))
        yield from ("", "", "class Controller:", _line(1, "def __init__(self, goal=None):"))
        yield from [_TAKE_GOAL] * self.policy.needs_goal
        yield _line(2, "self.state = 1")
        firsts = zip(self.outputs, self.policy.outputs, strict=True)
        entries = ", ".join(f'"{name}": {number(each.first_value)}' for name, each in firsts)
        yield _line(2, f"self.outputs = {{{entries}}}")
        for name, first in self.memories.items():
            value = 'float("inf")' if first == math.inf else number(first)
            yield _line(2, f"self.{name} = {value}")
        if self.policy.arrival:
            yield _line(2, "self.nearest, self.arrived = math.inf, False")
        yield _GO
        yield from self._inputs()
        yield from self._states()

    def _inputs(self) -> Iterator[str]:
        yield from [_LOCATE] * self.policy.needs_goal
        if arrival := self.policy.arrival:
            firsts = zip(self.outputs, self.policy.outputs, strict=True)
            sets = "".join(f", {name}={number(each.first_value)}" for name, each in firsts)
            yield _ARRIVE.format(**arrival_distances(arrival), sets=sets)
        given = self.names[: len(self.policy.inputs)]
        yield from wrapped(f"[{', '.join(given)}] = readings", " " * 8)
        for at, levels in self.wiring.levels.items():
            if at in self.used:
                name = self.names[at]
                steps = (f"{mark} if {name} >= {number(least)} else " for least, mark in levels)
                yield _line(2, f"{name} = {''.join(steps)}0", "on the policy's scale")
        for at, each in self.derived:
            yield from self._derived(self.names[at], each)

    def _derived(self, name: str, derived: Derived) -> Iterator[str]:
        terms, kept = [self.names[source] for source in derived.sources], f"self.{name}"
        match derived.kind:
            case "steps_since":
                test, comment = self.restart(derived)
                yield _line(2, f"{kept} = 0 if {test} else {kept} + 1", comment)
                value = kept
            case "lowest":
                value = f"{kept} = min({terms[0]}, {kept})"
            case "random":
                yield _line(2, f"{kept} = {kept} * {RANDOM_FACTOR} % {RANDOM_MODULUS}")
                value = f"{kept} / {RANDOM_SCALE}"
            case "goal_bearing":
                value = "math.degrees(math.atan2(to_left, to_front))"
            case "goal_distance":
                value = "math.hypot(to_front, to_left)"
            case "sum":
                weighted = zip(derived.weights, terms, strict=True)
                value = f"sum([{', '.join(f'{weight!r} * {term}' for weight, term in weighted)}])"
            case _:
                value = f"{derived.kind}([{', '.join(terms)}])"
        yield _line(2, f"{name} = {value}")

    def _states(self) -> Iterator[str]:
        states = self.machine.states
        hands_over = any(rule.effect.at_once for rule in self.machine.rules)
        if hands_over:
            note = "a rule that does not return hands over to another state"
            yield _line(2, f"for _ in range({len(states)}):", note)
        for state, rules in enumerate(states, 1):
            yield _line(2 + hands_over, f"if self.state == {state}:")
            for rule in rules:
                yield from self._rule(3 + hands_over, rule)
        yield _line(2, 'raise ValueError(f"no rule gave outputs in state {self.state}")')

    def _value(self, value: Value, output: int) -> str:
        if not isinstance(value, Proportional):
            return number(value)
        formula, low, high = self.formula(value, output)
        return f"min({high}, max({low}, {formula}))"

    def _rule(self, depth: int, rule: Rule) -> Iterator[str]:
        cases, effect = rule
        if cases:
            test, comment = self.test(rule)
            yield _line(depth, f"if {test}:", comment)
            depth += 1
        sets = "".join(
            f", {self.outputs[to]}={self._value(value, to)}" for to, value in effect.sets
        )
        call = f"{'' if effect.at_once else 'return '}self.go({effect.state + 1}{sets})"
        yield _line(depth, call, self.words.move(effect, figures=False))
        if cases and effect.at_once:
            yield _line(depth, "continue")
