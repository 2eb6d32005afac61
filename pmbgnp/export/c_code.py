"""Writing a policy as C99."""

import math
import re
from collections.abc import Iterator

from pmbgnp.common.errors import one_line
from pmbgnp.controllers.gnp_controller.runtime.derived import (
    GOAL_KINDS,
    RANDOM_FACTOR,
    RANDOM_MODULUS,
    RANDOM_SCALE,
    Derived,
)
from pmbgnp.export.wiring import LONGEST
from pmbgnp.export.wording import GOAL_NOTE, Wording, arrival_distances, number
from pmbgnp.machines.rule_lists import Rule
from pmbgnp.machines.unfolding import Proportional, Value

_PICKERS = {"max": ("largest", ">"), "min": ("smallest", "<")}
_PICKER = """static {type} {name}(int count, const {type} values[]) {{
    {type} best = values[0];
    for (int i = 1; i < count; i++) best = values[i] {sign} best ? values[i] : best;
    return best;
}}
"""
_WITHIN = """static double within(double value, double low, double high) {
    return value > high ? high : value > low ? value : low;
}
"""
_LOCATE = """\
    const double dx = self->goal[0] - pose[0], dy = self->goal[1] - pose[1], heading = pose[2];
    const double to_front = dx * cos(heading) + dy * sin(heading);  // of the goal, in metres
    const double to_left = dy * cos(heading) - dx * sin(heading);"""
_ARRIVE = """\
    const double distance = hypot(to_front, to_left);
    if (self->arrived || distance <= {there}
        || (self->nearest <= {arrival} && distance > self->nearest + {away})) {{
        self->arrived = 1;  // it is there, or was near enough and draws away
        {sets}
        return;
    }}
    if (distance < self->nearest) self->nearest = distance;"""


def _line(depth: int, code: str, comment: str = "") -> str:
    """Add a comment, in which no trigraph or last backslash can join the next line to it."""
    safe = re.sub(r"\?(?=\?)", "? ", one_line(comment)).rstrip()
    safe += "." * safe.endswith("\\")
    return "    " * depth + "  ".join(filter(None, [code, safe and f"// {safe}"]))


class CWriter(Wording):
    AND, OR = "&&", "||"

    @property
    def _type(self) -> str:
        return "long" if self.wiring.whole else "double"

    def _value(self, value: Value, output: int = 0) -> str:
        if isinstance(value, Proportional):
            return f"within({', '.join(self.formula(value, output))})"
        scaled = value * self.wiring.output_scale * self.wiring.output_parts
        return number(round(scaled) if self.wiring.whole else value)

    def lines(self) -> Iterator[str]:
        yield from (_line(0, "", line) or "//" for line in self.about())
        if self.policy.needs_goal or (math.inf in self.memories.values() and not self.wiring.whole):
            yield from ("", "#include <math.h>")
        if goal := self.wiring.goal:
            yield from ("", _line(0, f"#define GOAL {goal[0]!r}, {goal[1]!r}", GOAL_NOTE))
        yield from self._memory()
        for picker in sorted({each.kind for _, each in self.derived} & _PICKERS.keys()):
            name, sign = _PICKERS[picker]
            yield _PICKER.format(type=self._type, name=name, sign=sign)
        values = (value for rule in self.machine.rules for _, value in rule.effect.sets)
        yield from [_WITHIN] * any(isinstance(value, Proportional) for value in values)
        yield from self._start()
        yield from self._step()

    def _memory(self) -> Iterator[str]:
        kind, parts = self._type, self.wiring.output_parts
        yield from ("", "typedef struct {", "    long state;")
        unit = f"in 1/{parts} of a speed unit" if parts > 1 else ""
        yield _line(1, f"{kind} {', '.join(self.outputs)};", unit)
        yield from (_line(1, f"{kind} {name};") for name in self.memories)
        if parts > 1:
            owed = f"long owed[{len(self.outputs)}];"
            yield _line(1, owed, "carried on, so that the mean speeds are right")
        if self.policy.needs_goal:
            yield "    double goal[2];"
        if self.policy.arrival:
            yield from ("    double nearest;", "    int arrived;")
        yield from ("} Controller;", "")

    def _start(self) -> Iterator[str]:
        outputs = zip(self.outputs, self.policy.outputs, strict=True)
        firsts = {"state": "1"} | {name: self._value(each.first_value) for name, each in outputs}
        endless = str(LONGEST) if self.wiring.whole else "INFINITY"
        for name, first in self.memories.items():
            firsts[name] = endless if first == math.inf else number(first)
        firsts |= {"goal": "{x, y}"} if self.policy.needs_goal else {}
        firsts |= {"nearest": endless} if self.policy.arrival else {}
        goal = ", double x, double y" * self.policy.needs_goal
        yield _line(0, f"void controller_start(Controller *self{goal}) {{", goal and "the goal")
        fields = ", ".join(f".{name} = {value}" for name, value in firsts.items())
        yield from (f"    *self = (Controller){{{fields}}};", "}", "")

    def _step(self) -> Iterator[str]:
        kind, parts = self._type, self.wiring.output_parts
        given = f"const {kind} readings[{self.wiring.readings}]"
        given += ", const double pose[3]" * self.policy.needs_goal
        outputs = f"{kind} outputs[{len(self.outputs)}]"
        yield f"void controller_step(Controller *self, {given}, {outputs}) {{"
        yield from self._goal()
        yield from self._inputs()
        yield "    switch (self->state) {"
        labelled = {rule.effect.state + 1 for rule in self.machine.rules if rule.effect.at_once}
        for state, rules in enumerate(self.machine.states, 1):
            yield f"    case {state}:" + f" state_{state}:" * (state in labelled)
            for rule in rules:
                yield from self._rule(rule)
        yield "    }"
        for at, name in enumerate(self.outputs):
            owed = f"self->owed[{at}]"
            if parts > 1:
                yield f"    {owed} += self->{name};"
                yield f"    outputs[{at}] = {owed} / {parts}; {owed} %= {parts};"
            else:
                yield f"    outputs[{at}] = self->{name};"
        yield "}"

    def _goal(self) -> Iterator[str]:
        arrival = self.policy.arrival
        if arrival or any(each.kind in GOAL_KINDS for _, each in self.derived):
            yield _LOCATE
        elif self.policy.needs_goal:
            yield "    (void)pose;"
        if arrival:
            firsts = enumerate(each.first_value for each in self.policy.outputs)
            sets = " ".join(f"outputs[{at}] = {number(first)};" for at, first in firsts)
            yield _ARRIVE.format(**arrival_distances(arrival), sets=sets)

    def _inputs(self) -> Iterator[str]:
        if self.used.isdisjoint(range(len(self.policy.inputs))):
            yield "    (void)readings;"
        for at, channel in enumerate(self.wiring.channels):
            if at in self.used:
                value, comment = f"readings[{channel}]", ""
                if levels := self.wiring.levels.get(at):
                    steps = (f"{value} >= {number(least)} ? {mark} : " for least, mark in levels)
                    value, comment = f"{''.join(steps)}0", "on the policy's scale"
                yield _line(1, f"const {self._type} {self.names[at]} = {value};", comment)
        for at, each in self.derived:
            yield from self._derived(self.names[at], each)

    def _derived(self, name: str, derived: Derived) -> Iterator[str]:
        terms, whole = [self.names[source] for source in derived.sources], self.wiring.whole
        value = kept = f"self->{name}"
        match derived.kind:
            case "steps_since":
                test, comment = self.restart(derived)
                one = f"({kept} < {LONGEST})" if whole else "1"
                yield _line(1, f"{kept} = {test} ? 0 : {kept} + {one};", comment)
            case "lowest":
                yield f"    if ({terms[0]} < {kept}) {kept} = {terms[0]};"
            case "random":
                yield f"    {kept} = (long){kept} * {RANDOM_FACTOR} % {RANDOM_MODULUS};"
                value = kept if whole else f"{kept} / {RANDOM_SCALE}"
            case "goal_bearing":
                value = f"atan2(to_left, to_front) * (180 / {math.pi!r})"
            case "goal_distance":
                value = "hypot(to_front, to_left)"
            case "sum":
                weighted = zip(derived.weights, terms, strict=True)
                value = " + ".join(f"{number(weight)} * {term}" for weight, term in weighted)
            case _:
                array = f"(const {self._type}[]){{{', '.join(terms)}}}"
                value = f"{_PICKERS[derived.kind][0]}({len(terms)}, {array})"
        yield f"    const {self._type} {name} = {value};"

    def _rule(self, rule: Rule) -> Iterator[str]:
        cases, effect = rule
        sets = [f"self->{self.outputs[at]} = {self._value(to, at)};" for at, to in effect.sets]
        state = effect.state + 1
        onward = f"goto state_{state};" if effect.at_once else f"self->state = {state}; break;"
        action, move = " ".join([*sets, onward]), self.words.move(effect, figures=False)
        if cases:
            test, comment = self.test(rule)
            yield _line(2, f"if ({test})", comment)
        yield _line(3, f"{{ {action} }}", move) if cases else _line(2, action, move)
