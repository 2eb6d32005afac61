"""The names, tests and comments that exported code has in any language."""

import keyword
import math
import re
import textwrap
import unicodedata
from collections.abc import Sequence

from pmbgnp.common.errors import one_line
from pmbgnp.controllers.gnp_controller.runtime.derived import Derived
from pmbgnp.controllers.gnp_controller.runtime.goals import DRAWN_AWAY, THERE
from pmbgnp.controllers.gnp_controller.runtime.policy import Signal
from pmbgnp.export.wiring import Wiring
from pmbgnp.machines.logic import Clause
from pmbgnp.machines.machine import machine_of
from pmbgnp.machines.rule_lists import Rule
from pmbgnp.machines.unfolding import Proportional
from pmbgnp.machines.words import MachineWords, restart_of

GOAL_NOTE = "x and y in metres, in the frame of the pose"
_LONGEST_NAME, _WIDTH = 40, 96
_FIRST_MEMORIES = {"steps_since": 0, "lowest": math.inf, "random": 1}
_C_WORDS = """auto case char const default do double enum extern float goto inline int long register
    restrict short signed sizeof static struct switch typedef union unsigned void volatile asm
    typeof alignas alignof bool constexpr false nullptr static_assert thread_local true
    typeof_unqual linux unix i386 errno stdin stdout stderr math_errhandling"""
_OUR_WORDS = """self state go step goal pose readings outputs owed max min sum range largest
    smallest within"""
_GOAL_WORDS = (
    *("math", "x", "y", "heading", "dx", "dy", "to_front", "to_left", "distance", "nearest"),
    *("arrived", "sin", "cos", "atan2", "hypot"),
)
_RESERVED = frozenset([*keyword.kwlist, *_C_WORDS.split(), *_OUR_WORDS.split()])


def number(value: float) -> str:
    """Write a number that Python and C both read back exactly."""
    return str(int(value)) if abs(value) < 2**31 and value == int(value) else repr(float(value))


def wrapped(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(
        text, _WIDTH, initial_indent=indent, subsequent_indent=indent + " " * bool(indent)
    )


def _identifiers(names: Sequence[str], fallback: str, taken: set[str]) -> list[str]:
    """Make names that are lower-case ASCII, distinct and free in both languages."""
    made = []
    for place, name in enumerate(names):
        plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
        word = "_".join(re.findall("[a-z0-9]+", plain))[:_LONGEST_NAME] or str(place)
        word = word if word[0].isalpha() else f"{fallback}_{word}"
        while word in taken:
            word += f"_{place}"
        taken.add(word)
        made.append(word)
    return made


class Wording:
    """A policy's state machine, with words for its parts. A language's writer extends it."""

    AND, OR = "and", "or"

    def __init__(self, wiring: Wiring) -> None:
        self.wiring, self.policy = wiring, wiring.policy
        self.machine, self.signals = machine_of(self.policy), self.policy.testable
        self.words = MachineWords(self.machine, curves=wiring.curves)
        self.used = self.machine.used_inputs
        derived = enumerate(self.policy.derived, len(self.policy.inputs))
        self.derived = [(at, each) for at, each in derived if at in self.used]
        taken = {*_RESERVED, *_GOAL_WORDS * self.policy.needs_goal}
        self.names = _identifiers([each.name for each in self.signals], "input", taken)
        self.outputs = _identifiers([each.name for each in self.policy.outputs], "output", taken)
        self.memories = {  # what is kept from step to step, with its first value
            self.names[at]: _FIRST_MEMORIES[each.kind]
            for at, each in self.derived
            if each.kind in _FIRST_MEMORIES
        }

    def about(self) -> list[str]:
        """Say what the policy was made for. The first two lines hold nothing of a user's."""
        robot, policy = self.policy.made_for, self.policy
        text = f"It was made for the task '{policy.task}'"
        if robot:
            text += f" and the robot {robot.name}, with steps of {1000 * robot.step_length:g} ms"
        rules = "In each step the first rule that applies sets outputs, and chooses the next state."
        if policy.needs_goal:
            rules += " The pose is x and y in metres, and the heading in radians left of x."
        lines = ["A controller exported by pmbgnp. It is yours to edit.", ""]
        lines += wrapped(" ".join([f"{text}.", *self.wiring.notes, rules]))
        if robot:
            ways = [f"{math.degrees(each.heading):.0f}" for each in robot.sensors]
            ways += ["down"] * len(robot.ground)
            places = zip(self.wiring.channels, self.names, ways, strict=False)
            sensors = (f"[{at}]\xa0{name}\xa0{way}" for at, name, way in places)
            return lines + wrapped(f"Readings, with degrees left of ahead: {', '.join(sensors)}.")
        for title, names, signals in (
            ("Readings", self.names, policy.inputs),
            ("Outputs", self.outputs, policy.outputs),
        ):
            lines.append(f"{title}, in order:")
            for name, signal in zip(names, signals, strict=False):
                lines += wrapped(f"{name}: {_described(name, signal)}", "  ")
        return lines

    def test(self, rule: Rule) -> tuple[str, str]:
        """Give a rule's test, and its comment."""
        tests = []
        for case in rule.cases:
            parts = [part for clause in case for part in self._comparisons(clause)]
            test = f" {self.AND} ".join(parts)
            tests.append(f"({test})" if parts[1:] and rule.cases[1:] else test)
        words = [self.words.meaning(clause) for case in rule.cases for clause in case]
        comment = "; ".join(word or "-" for word in words) if any(words) else ""
        return f" {self.OR} ".join(tests), comment

    def _comparisons(self, clause: Clause) -> list[str]:
        name, choices = self.names[clause.input], self.signals[clause.input].choices
        if chosen := [at for at in range(len(choices)) if clause.holds(at)]:
            test = f" {self.OR} ".join(f"{name} == {choice}" for choice in chosen)
            return [f"({test})" if chosen[1:] else test]
        bounds = ((">=", clause.low), ("<", clause.high))
        return [f"{name} {sign} {number(at)}" for sign, at in bounds if math.isfinite(at)]

    def formula(self, value: Proportional, output: int) -> tuple[str, str, str]:
        """Give a proportional value before it is kept within its output's range, and that range."""
        _, low, high, _ = self.policy.outputs[output]
        term = f"{number(value.factor)} * " * (value.factor != 1) + self.names[value.input]
        return term + f" + {number(value.offset)}" * bool(value.offset), number(low), number(high)

    def restart(self, count: Derived) -> tuple[str, str]:
        """Give the test that sets a count of steps to 0, and its comment."""
        source, level = count.sources[0], count.level
        sign, bound = (">=", level) if count.weights[0] > 0 else ("<=", -level)
        bound = math.floor(bound) if self.wiring.whole else bound
        comment = "" if self.signals[source].choices else self.words.meaning(restart_of(count))
        return f"{self.names[source]} {sign} {number(bound)}", comment


def _described(identifier: str, signal: Signal) -> str:
    choices = ", ".join(f"{at} is {choice}" for at, choice in enumerate(signal.choices))
    values = choices or f"from {signal.low:g} to {signal.high:g}"
    return one_line(values if identifier == signal.name else f"'{signal.name}', {values}")


def arrival_distances(arrival: float) -> dict[str, str]:
    """Give the three distances of the runtime's `has_arrived`, as code."""
    shares = {"arrival": 1, "there": THERE, "away": DRAWN_AWAY}
    return {name: number(round(share * arrival, 12)) for name, share in shares.items()}
