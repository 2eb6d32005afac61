"""A policy in words."""

from collections import Counter
from typing import Any

from pmbgnp.controllers.gnp_controller.runtime.derived import Derived
from pmbgnp.controllers.gnp_controller.runtime.graph import STEP_TIME
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.reports.outline import Outline, policy_outline

_MOST_ACTIONS_A_LINE = 3
_LINE = 80


def as_text(policy: StoredPolicy) -> str:
    """Write out a tree, or a graph after the inputs that it derives."""
    if not policy.nodes:
        return _tree_as_text(policy.tree)
    names = [each.name for each in policy.testable]
    derived = (f"{each.name} = {_formula(each, names)}" for each in policy.derived)
    return "\n".join([*derived, _graph_as_text(policy_outline(policy))])


def _formula(derived: Derived, names: list[str]) -> str:
    _, kind, sources, weights, level = derived
    if kind == "steps_since":
        test = f"{'>=' if weights[0] > 0 else '<='} {weights[0] * level:g}"
        return f"steps since {names[sources[0]]} {test}"
    if kind == "sum":
        return " + ".join(f"{w:g} * {names[at]}" for at, w in zip(sources, weights, strict=True))
    return f"{kind}({', '.join(names[at] for at in sources)})"


def _graph_as_text(outline: Outline) -> str:
    """Write blocks of if/then lines. Each is named after its first node; the start is first."""
    boxes = outline.boxes
    parents = Counter(link for at in outline.reading_order for _, link in boxes[at].exits())
    parents[outline.start] += 1
    blocks = [outline.start]
    named = {outline.start}

    def carries_on(at: int) -> bool:
        return boxes[at].is_judgment and parents[at] == 1

    def route(at: int) -> str:
        """Give the actions from `at` on, and the block to which they lead."""
        words: list[str] = []
        jump = "go to"
        while not boxes[at].is_judgment and jump == "go to" and len(words) < _MOST_ACTIONS_A_LINE:
            words.append(boxes[at].subject)
            jump = "next step at" if boxes[at].time >= STEP_TIME else jump
            at = boxes[at].links[0]
        if at not in named:
            named.add(at)
            blocks.append(at)
        return ", ".join([*words, f"{jump} {boxes[at].id}"])

    lines = []
    width = len(str(max(box.id for box in boxes))) + 3
    for at in blocks:  # grows as routes name new blocks
        label = f"{boxes[at].id}:"
        block = []
        going = boxes[at].is_judgment
        while going:
            box = boxes[at]
            if box.answers:
                *tests, (_, at) = box.exits()
                block += [f"if {box.subject} is {answer}: {route(link)}" for answer, link in tests]
            else:
                no, yes = box.links
                flip = carries_on(yes) and not carries_on(no)
                test = box.describe("<" if flip else ">=")
                block.append(f"if {test}: {route(no if flip else yes)}")
                at = yes if flip else no
            going = carries_on(at)
        block.append(f"else: {route(at)}" if block else route(at))
        lines += [f"{'' if row else label:<{width}}{line}" for row, line in enumerate(block)]
    return "\n".join(lines)


def _tree_as_text(tree: Any, indent: int = 0) -> str:
    """Write a nested expression, as in Lisp."""
    if isinstance(tree, str):
        return tree
    parts = [_tree_as_text(part, indent + 2) for part in tree]
    line = f"({' '.join(parts)})"
    fits = "\n" not in line and indent + len(line) <= _LINE
    return line if fits else "(" + f"\n{' ' * (indent + 2)}".join(parts) + ")"
