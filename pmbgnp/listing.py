"""A policy in words."""

from collections import Counter

from controllers.gnp_controller.runtime.graph import STEP_TIME, WHEELS, Node
from controllers.gnp_controller.runtime.policy import Policy

SENSOR_NAMES = (
    "left",
    "left diagonal",
    "front left",
    "front right",
    "right diagonal",
    "right",
    "rear right",
    "rear left",
)
_MOST_ACTIONS_A_LINE = 3


def describe(node: Node, comparison: str = ">=") -> str:
    if node.is_judgment:
        return f"{SENSOR_NAMES[node.sensor]} {comparison} {node.threshold:g}"
    return f"{WHEELS[node.wheel]} wheel = {node.speed:g}"


def as_text(policy: Policy) -> str:
    """Blocks of if/then lines. A block is named after its first node, and the start comes first."""
    nodes = policy.nodes
    parents = Counter(link for at in policy.reading_order() for link in nodes[at].links)
    parents[policy.start] += 1
    blocks = [policy.start]
    named = {policy.start}

    def carries_on(at: int) -> bool:
        return nodes[at].is_judgment and parents[at] == 1

    def route(at: int) -> str:
        """The actions from `at` on, and the block to which they lead."""
        words: list[str] = []
        jump = "go to"
        while not nodes[at].is_judgment and jump == "go to" and len(words) < _MOST_ACTIONS_A_LINE:
            words.append(describe(nodes[at]))
            jump = "next step at" if nodes[at].time >= STEP_TIME else jump
            at = nodes[at].next[0]
        if at not in named:
            named.add(at)
            blocks.append(at)
        return ", ".join([*words, f"{jump} {policy.ids[at]}"])

    lines = []
    width = len(str(max(policy.ids))) + 3
    for at in blocks:  # grows as routes name new blocks
        label = f"{policy.ids[at]}:"
        block = []
        going = nodes[at].is_judgment
        while going:
            no, yes = nodes[at].next
            flip = carries_on(yes) and not carries_on(no)
            test = describe(nodes[at], "<" if flip else ">=")
            block.append(f"if {test}: {route(no if flip else yes)}")
            at = yes if flip else no
            going = carries_on(at)
        block.append(f"else: {route(at)}" if block else route(at))
        lines += [f"{'' if row else label:<{width}}{line}" for row, line in enumerate(block)]
    return "\n".join(lines)
