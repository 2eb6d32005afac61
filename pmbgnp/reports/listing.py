"""A policy as text."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from pmbgnp.common.errors import one_line
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.evolution.tasks.robots.inputs import SELF_EXPLAINING
from pmbgnp.machines.machine import Machine, machine_of
from pmbgnp.machines.words import MachineWords, WordedRule, percentage
from pmbgnp.sim.robot.drivers import WrittenPolicy

_LINE = 80
_LONG = 60  # rules; past this, the states that were never used are left out


def as_text(policy: StoredPolicy, raw: bool = False) -> str:
    """Write out a tree, or a graph as its state machine."""
    if isinstance(policy, WrittenPolicy):
        return f"The controller is the Python code in {one_line(policy.code.name)}."
    return machine_as_text(machine_of(policy), raw=raw) if policy.nodes else _tree(policy.tree)


def machine_as_text(machine: Machine, shares: Sequence[float] = (), raw: bool = False) -> str:
    """Write the derived inputs, and then a line for each rule, with its share if that is known.

    The inputs that every robot has are explained only with `raw`, which also leaves nothing out.
    """
    policy, words, used = machine.policy, MachineWords(machine, raw), machine.used_inputs
    explained = SELF_EXPLAINING if policy.made_for and not raw else ()
    derived = enumerate(policy.derived, len(policy.inputs))
    lines = [words.definition(it) for at, it in derived if at in used and it.name not in explained]
    states = [list(rules) for _, rules in groupby(words.rules(shares), lambda rule: rule.state)]
    if len(shares) > _LONG and not raw:
        states = [rules for rules in states if any(rule.share for rule in rules)]
    width = len(str(len(machine.states))) + 2
    for rules in states:
        for row, line in enumerate(_state_lines(rules)):
            lines.append(f"{'' if row else f'{rules[0].state}:':<{width}}{line}")
    if unused := len(machine.states) - len(states):
        lines.append(f"The trials never reached the other {unused} states.")
    if policy.arrival:
        lines.append(f"Within {1000 * policy.arrival:g} mm of the goal, it stops at its nearest.")
    return "\n".join(lines)


def _state_lines(rules: list[WordedRule]) -> list[str]:
    """Write a state's rules. A last one that only hands over ends the line before it."""
    lines: list[str] = []
    for rule in rules:
        if not rule.test and lines and rule.hands_over and not rule.move:
            lines[-1] += f"; else {rule.action}"
            continue
        opening = f"if {rule.test}: " if rule.test else "else: " if lines else ""
        share = "" if rule.share is None else percentage(rule.share)
        share = share and (f"({share})" if rule.hands_over else f"{share} ").rjust(6) + " "
        lines.append(f"{share}{opening}{rule.action}")
    return lines


def _tree(tree: Any, indent: int = 0) -> str:
    """Write a nested expression, as in Lisp."""
    if isinstance(tree, str):
        return tree
    parts = [_tree(part, indent + 2) for part in tree]
    line = f"({' '.join(parts)})"
    fits = "\n" not in line and indent + len(line) <= _LINE
    return line if fits else "(" + f"\n{' ' * (indent + 2)}".join(parts) + ")"
