"""Writing a policy as C99."""

import re
from collections.abc import Iterator

from pmbgnp.common.errors import one_line
from pmbgnp.machines.rule_lists import RuleList
from pmbgnp.export.wiring import LONGEST
from pmbgnp.export.wording import Wording, number

_PICKERS = {"max": ("largest", ">"), "min": ("smallest", "<")}
_PICKER = """static {type} {name}(int count, const {type} values[]) {{
    {type} best = values[0];
    for (int i = 1; i < count; i++) best = values[i] {sign} best ? values[i] : best;
    return best;
}}
"""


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

    def _value(self, value: float) -> str:
        scaled = value * self.wiring.output_scale * self.wiring.output_parts
        return number(round(scaled) if self.wiring.whole else value)

    def lines(self) -> Iterator[str]:
        kind, parts, count = self._type, self.wiring.output_parts, len(self.outputs)
        yield from (_line(0, "", line) or "//" for line in self.about())
        yield from ("", "typedef struct {", "    long state;")
        unit = f"in 1/{parts} of a speed unit" if parts > 1 else ""
        yield _line(1, f"{kind} {', '.join(self.outputs)};", unit)
        yield from (_line(1, f"{kind} {name};") for name in self.counts)
        if parts > 1:
            yield _line(1, f"long owed[{count}];", "carried on, so that the mean speeds are right")
        yield from ("} Controller;", "")
        for picker in sorted({each.kind for _, each in self.derived} & _PICKERS.keys()):
            yield _PICKER.format(type=kind, name=_PICKERS[picker][0], sign=_PICKERS[picker][1])
        firsts = zip(self.outputs, self.policy.outputs, strict=True)
        sets = "".join(f", .{name} = {self._value(each.first_value)}" for name, each in firsts)
        yield "void controller_start(Controller *self) {"
        yield from (f"    *self = (Controller){{.state = {self.form.start + 1}{sets}}};", "}", "")
        readings = f"const {kind} readings[{self.wiring.readings}]"
        yield f"void controller_step(Controller *self, {readings}, {kind} outputs[{count}]) {{"
        yield from self._inputs()
        yield "    switch (self->state) {"
        labelled = {rule.effect.state + 1 for rule in self.form.rules if rule.effect.at_once}
        for state, rules in enumerate(self.form.states, 1):
            yield f"    case {state}:" + f" state_{state}:" * (state in labelled)
            yield from self._state(rules)
        yield "    }"
        for at, name in enumerate(self.outputs):
            owed = f"self->owed[{at}]"
            if parts > 1:
                yield f"    {owed} += self->{name};"
                yield f"    outputs[{at}] = {owed} / {parts}; {owed} %= {parts};"
            else:
                yield f"    outputs[{at}] = self->{name};"
        yield "}"

    def _inputs(self) -> Iterator[str]:
        if not self.used:
            yield "    (void)readings;"
        for at, channel in enumerate(self.wiring.channels):
            if at in self.used:
                value, comment = f"readings[{channel}]", ""
                if levels := self.wiring.levels.get(at):
                    steps = (f"{value} >= {number(least)} ? {mark} : " for least, mark in levels)
                    value, comment = f"{''.join(steps)}0", "on the policy's scale"
                yield _line(1, f"const {self._type} {self.names[at]} = {value};", comment)
        for at, each in self.derived:
            name, terms = self.names[at], [self.names[source] for source in each.sources]
            if each.kind == "steps_since":
                test, comment = self.restart(each)
                one = f"(self->{name} < {LONGEST})" if self.wiring.whole else "1"
                yield _line(1, f"self->{name} = {test} ? 0 : self->{name} + {one};", comment)
                value = f"self->{name}"
            elif each.kind == "sum":
                weighted = zip(each.weights, terms, strict=True)
                value = " + ".join(f"{number(weight)} * {term}" for weight, term in weighted)
            else:
                array = f"(const {self._type}[]){{{', '.join(terms)}}}"
                value = f"{_PICKERS[each.kind][0]}({len(terms)}, {array})"
            yield f"    const {self._type} {name} = {value};"

    def _state(self, rules: RuleList) -> Iterator[str]:
        for test, comment, effect in self.branches(rules):
            sets = [f"self->{self.outputs[at]} = {self._value(v)};" for at, v in effect.sets]
            state = effect.state + 1
            onward = f"goto state_{state};" if effect.at_once else f"self->state = {state}; break;"
            action = " ".join([*sets, onward])
            if test:
                yield _line(2, f"if ({test})", comment)
            yield _line(
                3 if test else 2, f"{{ {action} }}" if test else action, self.action(effect)
            )
