"""A decision graph as a state machine that gives exactly the same outputs.

Each state is an ordered list of rules, "if ... then set outputs, and go to state". Rules that
several states share are written once, in a state that the others hand over to within the step.

Unreachable nodes, tests with known answers, equal branches and overwritten outputs are removed, and
equal states are merged. A move that sets one output is completed with those that it keeps, unless
that would double the machine. A graph that takes over two million operations is refused.
"""

from collections.abc import Container
from contextlib import suppress
from typing import NamedTuple

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.machines.edits import redirected
from pmbgnp.machines.logic import Logic, OutOfEffort
from pmbgnp.machines.merging import merged
from pmbgnp.machines.polishing import polished, reading_cost
from pmbgnp.machines.rule_lists import Rule, States, joined, reachable
from pmbgnp.machines.unfolding import Proportional, meeting_places, unfold

POLISHED_RULES = 60  # a longer machine is not searched for edits
_WHOLE_MOVES_WORTH = 2  # a machine of whole moves may be this many times as long
_EFFORT, _EFFORT_A_NODE, _MOST_EFFORT = 20_000, 8, 2_000_000
_Form = tuple[States, int]  # with the start


class Machine(NamedTuple):
    """A policy's states, in reading order. It starts in state 0, which people see as 1."""

    policy: StoredPolicy
    states: tuple[tuple[Rule, ...], ...]

    @property
    def rules(self) -> list[Rule]:
        return [rule for state in self.states for rule in state]

    @property
    def used_inputs(self) -> set[int]:
        """The inputs that a rule reads, and those that they are derived from."""
        used = {clause.input for rule in self.rules for case in rule.cases for clause in case}
        values = (value for rule in self.rules for _, value in rule.effect.sets)
        used.update(value.input for value in values if isinstance(value, Proportional))
        for at, each in reversed(list(enumerate(self.policy.derived, len(self.policy.inputs)))):
            used.update(each.sources if at in used else ())
        return used


def machine_of(policy: StoredPolicy) -> Machine:
    """Give the shortest machine found. Unless it is far longer, each move sets every output."""
    if not policy.nodes:
        raise InputError(f"a policy for {policy.task} is an expression, and has no states")
    cuts = meeting_places(policy)
    shared = _form(policy, cuts, False, _MOST_EFFORT)
    if shared is None:
        raise InputError(f"its graph is too tangled to simplify in {_MOST_EFFORT:,} operations")
    effort = _EFFORT + _EFFORT_A_NODE * len(policy.nodes)
    forms = [shared, _form(policy, (), False, effort)]
    # What a gain has set is not known in a later step, so it cannot be set again there.
    if not _has_whole_moves(shared, policy) and not any(node.gains for node in policy.nodes):
        forms += [_form(policy, each, True, effort) for each in (cuts, ())]

    def cost(form: _Form) -> int:
        return reading_cost(*form) * (1 if _has_whole_moves(form, policy) else _WHOLE_MOVES_WORTH)

    states, start = min((_shortened(form, policy) for form in forms if form), key=cost)
    order = reachable(states, start)
    numbered = redirected(states, {state: number for number, state in enumerate(order)})
    return Machine(policy, tuple(joined(numbered[state]) for state in order))


def _form(policy: StoredPolicy, cuts: Container[int], whole: bool, effort: int) -> _Form | None:
    with suppress(OutOfEffort):
        trees = unfold(policy, Logic(policy, effort), cuts, whole)
        return merged(trees, Logic(policy, _MOST_EFFORT))
    return None


def _shortened(form: _Form, policy: StoredPolicy) -> _Form:
    if sum(map(len, form[0].values())) <= POLISHED_RULES:
        with suppress(OutOfEffort):
            return polished(*form, Logic(policy, _EFFORT))
    return form


def _has_whole_moves(form: _Form, policy: StoredPolicy) -> bool:
    effects = (rule.effect for state in reachable(*form) for rule in form[0][state])
    return all(len(e.sets) == (0 if e.at_once else len(policy.outputs)) for e in effects)
