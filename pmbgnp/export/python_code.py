"""Writing a policy as Python 3.8."""

from collections.abc import Iterator

from pmbgnp.common.errors import one_line
from pmbgnp.machines.rule_lists import RuleList
from pmbgnp.export.wording import Wording, number, wrapped

_LONGEST_CHAIN = 100  # Python nests each elif, and cannot compile thousands of them
_GO = '''
    def go(self, state, **changes):
        """Set these outputs, keep the others, and go to that state."""
        self.state = state
        self.outputs.update(changes)
        return tuple(self.outputs.values())

    def step(self, readings, pose=None):
        """Take one step's readings, and give the outputs."""'''


def _line(depth: int, code: str, comment: str = "") -> str:
    return "    " * depth + code + (f"  # {one_line(comment)}" if comment else "")


class PythonWriter(Wording):
    def lines(self) -> Iterator[str]:
        yield from (f"# {one_line(line)}".rstrip() for line in self.about())
        yield from ("", "", "class Controller:", _line(1, "def __init__(self, goal=None):"))
        yield _line(2, f"self.state = {self.form.start + 1}")
        firsts = zip(self.outputs, self.policy.outputs, strict=True)
        entries = ", ".join(f'"{name}": {number(each.first_value)}' for name, each in firsts)
        yield _line(2, f"self.outputs = {{{entries}}}")
        yield from (_line(2, f"self.{name} = 0") for name in self.counts)
        yield _GO
        yield from self._inputs()
        for state, rules in enumerate(self.form.states, 1):
            yield from self._state(state, rules)

    def _inputs(self) -> Iterator[str]:
        given = self.names[: len(self.policy.inputs)]
        yield from wrapped(f"[{', '.join(given)}] = readings", " " * 8)
        for at, levels in self.wiring.levels.items():
            if at in self.used:
                name = self.names[at]
                steps = (f"{mark} if {name} >= {number(least)} else " for least, mark in levels)
                yield _line(2, f"{name} = {''.join(steps)}0", "on the policy's scale")
        for at, each in self.derived:
            name, terms = self.names[at], [self.names[source] for source in each.sources]
            if each.kind == "steps_since":
                test, comment = self.restart(each)
                yield _line(2, f"{name} = self.{name} = 0 if {test} else self.{name} + 1", comment)
                continue
            if each.kind == "sum":
                terms = [f"{w!r} * {term}" for w, term in zip(each.weights, terms, strict=True)]
            yield _line(2, f"{name} = {each.kind}([{', '.join(terms)}])")

    def _state(self, state: int, rules: RuleList) -> Iterator[str]:
        """Write a state. A rule that hands over does not return, and falls to a later state."""
        hands_over = any(rule.effect.at_once for rule in rules[:-1])
        for at, (test, comment, effect) in enumerate(self.branches(rules)):
            first = at % _LONGEST_CHAIN == 0 if hands_over else at == 0
            if first:
                yield _line(2, f"if self.state == {state}:")
            chained = hands_over and not first
            if test or chained:
                opening = f"{'elif' if chained else 'if'} {test}:" if test else "else:"
                yield _line(3, opening, comment)
            sets = "".join(f", {self.outputs[to]}={number(value)}" for to, value in effect.sets)
            call = f"{'' if effect.at_once else 'return '}self.go({effect.state + 1}{sets})"
            yield _line(4 if test or chained else 3, call, self.action(effect))
