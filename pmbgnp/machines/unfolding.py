"""Unfolding a decision graph into a tree for each place at which a step can begin.

A place is a node and the time that the step has taken so far, as `node * STEP_TIME + time`.
"""

from collections import Counter, deque
from collections.abc import Container
from typing import NamedTuple

from pmbgnp.controllers.gnp_controller.runtime.graph import STEP_TIME
from pmbgnp.controllers.gnp_controller.runtime.policy import Node, StoredPolicy
from pmbgnp.machines.logic import Clause, Facts, Logic


class Proportional(NamedTuple):
    """The value `offset + factor * input`, kept within its output's range."""

    offset: float
    factor: float
    input: int


Value = float | Proportional
Outputs = tuple[tuple[int, Value], ...]  # each output's place, and its value


class Effect(NamedTuple):
    """Sets some outputs, leaves the others as they are, and goes to a state."""

    sets: Outputs
    state: int
    at_once: bool = False  # that state's rules apply in this step, and not in the next

    @property
    def only_hands_over(self) -> bool:
        return self.at_once and not self.sets

    def followed_by(self, other: "Effect") -> "Effect":
        """Give what a hand-over comes to, where the next state's rule has the other effect."""
        if not self.sets:
            return other
        return other._replace(sets=tuple(sorted(dict(self.sets + other.sets).items())))


class Fork(NamedTuple):
    branches: tuple[tuple[Clause, int], ...]  # each answer, and the number of what follows it


Unfolded = list[Effect | Fork]  # a tree: its root comes first, and branches lead onwards


def unfold(
    policy: StoredPolicy, logic: Logic, cuts: Container[int] = (), whole_moves: bool = False
) -> list[Unfolded]:
    """Give the trees, the start's first. Effects name trees, and each of `cuts` gets its own.

    With `whole_moves`, a place has a tree for each set of outputs that it can be reached with.
    Then an effect that ends a step sets every output, and no other effect sets any.
    """
    answers = [len(each.choices) for each in policy.testable]
    exits = [_exits(node, answers[node.input], logic) for node in policy.nodes]

    def follow(root: int, node: int, time: int, facts: Facts, sets: dict[int, Value]) -> None:
        """Add the next fork or effect on this path to the last tree."""
        tree = trees[-1]
        while time < STEP_TIME and (
            (place := node * STEP_TIME + time) == root or place not in cuts
        ):
            logic.spend(1)
            time += policy.nodes[node].time
            sets = sets | _values_of(policy.nodes[node])
            ways = [
                (clause, link, known)
                for link, clause in exits[node].items()
                if (known := logic.narrowed(facts, [clause])) is not None
            ]
            if len(ways) > 1:
                numbered = enumerate(ways, len(tree) + len(paths) + 1)
                tree.append(Fork(tuple((way[0], number) for number, way in numbered)))
                paths.extend((link, time, known, sets) for _, link, known in ways)
                return
            node = ways[0][1] if ways else policy.nodes[node].next[0]
        at_once, outputs = time < STEP_TIME, tuple(sorted(sets.items()))
        onward = node * STEP_TIME + time * at_once, outputs if whole_moves else ()
        if numbers.setdefault(onward, len(roots)) == len(roots):
            roots.append(onward)
        tree.append(Effect(() if whole_moves and at_once else outputs, numbers[onward], at_once))

    first: Outputs = tuple(enumerate(each.first_value for each in policy.outputs))
    roots = [(policy.start * STEP_TIME, first if whole_moves else ())]
    numbers = {roots[0]: 0}
    trees: list[Unfolded] = []
    paths: deque[tuple[int, int, Facts, dict[int, Value]]] = deque()
    for root, held in roots:  # grows as effects are found
        trees.append([])
        paths.append((*divmod(root, STEP_TIME), logic.given, dict(held)))
        while paths:
            follow(root, *paths.popleft())
    return trees


def _values_of(node: Node) -> dict[int, Value]:
    offsets = dict(node.sets)
    gains = {at: Proportional(offsets[at], factor, input) for at, input, factor in node.gains}
    return offsets | gains


def _exits(node: Node, answers: int, logic: Logic) -> dict[int, Clause]:
    """Give what leads to each successor, or nothing if there is only one."""
    if len(set(node.next)) == 1:
        return {}
    if not answers:
        return dict(zip(node.next, logic.sides(node.input, node.threshold), strict=True))
    bits: Counter[int] = Counter()
    for answer, link in enumerate(node.next):
        bits[link] += 1 << answer
    return {link: Clause(node.input, choices=choices) for link, choices in bits.items()}


def meeting_places(policy: StoredPolicy) -> set[int]:
    """Give the places at which paths meet. Cut there, the trees are no larger than the graph."""
    start = policy.start * STEP_TIME
    ways_in, beginnings, pending = Counter[int](), {start}, [start]
    seen = {start}
    for place in pending:  # grows
        node, time = divmod(place, STEP_TIME)
        time += policy.nodes[node].time
        for link in set(policy.nodes[node].next):
            onward = link * STEP_TIME + (time if time < STEP_TIME else 0)
            if time < STEP_TIME:
                ways_in[onward] += 1
            else:
                beginnings.add(onward)
            if onward not in seen:
                seen.add(onward)
                pending.append(onward)

    def only_ends_the_step(place: int) -> bool:
        node, time = divmod(place, STEP_TIME)
        return not policy.nodes[node].is_judgment and time + policy.nodes[node].time >= STEP_TIME

    met = (place for place, count in ways_in.items() if count + (place in beginnings) > 1)
    return {place for place in met if not only_ends_the_step(place)}
