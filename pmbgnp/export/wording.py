"""The names, tests and comments that exported code has in any language."""

import keyword
import math
import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise

from pmbgnp.common.errors import one_line
from pmbgnp.controllers.gnp_controller.runtime.curves import Curve, distance_at, strongest_point
from pmbgnp.controllers.gnp_controller.runtime.derived import Derived
from pmbgnp.controllers.gnp_controller.runtime.policy import Signal
from pmbgnp.machines.logic import Clause
from pmbgnp.machines.rule_lists import RuleList
from pmbgnp.export.states import state_form
from pmbgnp.machines.unfolding import Effect
from pmbgnp.export.wiring import Wiring

Cases = list[tuple[Clause, ...]]  # any one of them will do
_CLAUSES_A_LINE, _LONGEST_NAME, _WIDTH = 3, 40, 96
_C_WORDS = """auto case char const default do double enum extern float goto inline int long register
    restrict short signed sizeof static struct switch typedef union unsigned void volatile asm
    typeof alignas alignof bool constexpr false nullptr static_assert thread_local true
    typeof_unqual linux unix i386 errno stdin stdout stderr math_errhandling"""
_OUR_WORDS = "self state go step goal pose readings outputs owed max min sum largest smallest"
_RESERVED = frozenset([*keyword.kwlist, *_C_WORDS.split(), *_OUR_WORDS.split()])


def number(value: float) -> str:
    """Write a number that Python and C both read back exactly."""
    return str(int(value)) if abs(value) < 2**31 and value == int(value) else repr(float(value))


def move_in_words(left: float, right: float) -> str:
    side = "left" if right > left else "right"
    if left == right:
        return "stop" if not left else "forward" if left > 0 else "backward"
    if left == -right:
        return f"spin {side}"
    if left + right < 0:
        return f"back, turning {side}"
    return f"{'arc' if min(left, right) > 0 else 'pivot'} {side}"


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
    """A policy's state form, with words for its parts. A language's writer extends it."""

    AND, OR = "and", "or"

    def __init__(self, wiring: Wiring) -> None:
        self.wiring, self.policy = wiring, wiring.policy
        self.form, self.signals = state_form(self.policy), self.policy.testable
        taken = set(_RESERVED)
        self.names = _identifiers([each.name for each in self.signals], "input", taken)
        self.outputs = _identifiers([each.name for each in self.policy.outputs], "output", taken)
        derived = list(enumerate(self.policy.derived, len(self.policy.inputs)))
        self.used = {clause.input for rule in self.form.rules for clause in rule.clauses}
        for at, each in reversed(derived):
            self.used.update(each.sources if at in self.used else ())
        self.derived = [(at, each) for at, each in derived if at in self.used]
        self.counts = [self.names[at] for at, each in self.derived if each.kind == "steps_since"]
        self._curves: dict[int, Curve] = dict(enumerate(wiring.curves))
        for at, each in derived:
            curves = {self._curves.get(source, ()) for source in each.sources}
            if each.kind in ("max", "min") and len(curves) == 1:
                self._curves[at] = curves.pop()

    def about(self) -> list[str]:
        """Say what the policy was made for. The first two lines hold nothing of a user's."""
        robot, policy = self.policy.made_for, self.policy
        text = f"It was made for the task '{policy.task}'"
        if robot:
            text += f" and the robot {robot.name}, with steps of {1000 * robot.step_length:g} ms"
        rules = "In each step the first rule that applies sets outputs, and chooses the next state."
        lines = ["A controller exported by pmbgnp. It is yours to edit.", ""]
        lines += wrapped(" ".join([f"{text}.", *self.wiring.notes, rules]))
        if robot:
            places = zip(self.wiring.channels, self.names, robot.sensors, strict=False)
            sensors = (
                f"[{at}]\xa0{name}\xa0{math.degrees(s.heading):.0f}" for at, name, s in places
            )
            return lines + wrapped(f"Readings, with degrees left of ahead: {', '.join(sensors)}.")
        for title, names, signals in (
            ("Readings", self.names, policy.inputs),
            ("Outputs", self.outputs, policy.outputs),
        ):
            lines.append(f"{title}, in order:")
            for name, signal in zip(names, signals, strict=False):
                lines += wrapped(f"{name}: {_described(name, signal)}", "  ")
        return lines

    def branches(self, rules: RuleList) -> Iterator[tuple[str, str, Effect]]:
        """Give each test, its comment and its effect. Neighbours with one effect share a test."""
        cases: Cases = []
        for rule, following in pairwise(rules):
            cases.append(rule.clauses)
            fits = 0 < len(following.clauses) <= _CLAUSES_A_LINE - sum(map(len, cases))
            if following.effect != rule.effect or not fits:
                words = [self._meaning(clause) for case in cases for clause in case]
                comment = "; ".join(word or "-" for word in words) if any(words) else ""
                yield self._test(cases), comment, rule.effect
                cases = []
        yield "", "", rules[-1].effect

    def _test(self, cases: Cases) -> str:
        tests = []
        for case in cases:
            parts = [part for clause in case for part in self._comparisons(clause)]
            test = f" {self.AND} ".join(parts)
            tests.append(f"({test})" if parts[1:] and cases[1:] else test)
        return f" {self.OR} ".join(tests)

    def _comparisons(self, clause: Clause) -> list[str]:
        name = self.names[clause.input]
        if chosen := self._chosen(clause):
            test = f" {self.OR} ".join(f"{name} == {choice}" for choice in chosen)
            return [f"({test})" if chosen[1:] else test]
        bounds = ((">=", clause.low), ("<", clause.high))
        return [f"{name} {sign} {number(at)}" for sign, at in bounds if math.isfinite(at)]

    def _chosen(self, clause: Clause) -> list[int]:
        count = len(self.signals[clause.input].choices)
        return [choice for choice in range(count) if clause.choices >> choice & 1]

    def _meaning(self, clause: Clause) -> str:
        if choices := self.signals[clause.input].choices:
            return " or ".join(choices[at] for at in self._chosen(clause))
        if not (curve := self._curves.get(clause.input)):
            return ""
        falls = curve[strongest_point(curve)][1] >= curve[-1][1]
        words = []
        for bound, near in (clause.low, falls), (clause.high, not falls):
            if math.isfinite(bound):
                distance = min(distance_at(curve, bound), curve[-1][0])
                words.append(f"{'within' if near else 'beyond'} {1000 * distance:.0f} mm")
        return ", ".join(words)

    def restart(self, count: Derived) -> tuple[str, str]:
        """Give the test that sets a count of steps to 0, and its comment."""
        source, level = count.sources[0], count.level
        if count.weights[0] > 0:
            clause = Clause(source, low=level)
        else:
            clause = Clause(source, high=math.nextafter(-level, math.inf))
        sign, bound = (">=", level) if count.weights[0] > 0 else ("<=", -level)
        bound = math.floor(bound) if self.wiring.whole else bound
        comment = "" if self.signals[source].choices else self._meaning(clause)
        return f"{self.names[source]} {sign} {number(bound)}", comment

    def action(self, effect: Effect) -> str:
        """Say in words what an effect does, where its numbers do not."""
        outputs = self.policy.outputs
        if self.policy.made_for and len(effect.sets) == len(outputs):
            words = [move_in_words(*(speed for _, speed in effect.sets))]
        elif self.policy.made_for:
            words = [f"{outputs[at].name} {move_in_words(v, v)}" for at, v in effect.sets]
        else:
            words = [outputs[at].choices[int(v)] for at, v in effect.sets if outputs[at].choices]
        return ", ".join(words + ["on in the same step"] * effect.at_once)


def _described(identifier: str, signal: Signal) -> str:
    choices = ", ".join(f"{at} is {choice}" for at, choice in enumerate(signal.choices))
    values = choices or f"from {signal.low:g} to {signal.high:g}"
    return one_line(values if identifier == signal.name else f"'{signal.name}', {values}")
