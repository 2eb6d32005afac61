"""A policy in words."""

from collections import Counter
from typing import Any

from pmbgnp.controllers.gnp_controller.runtime.graph import STEP_TIME
from pmbgnp.reports.outline import Outline

_MOST_ACTIONS_A_LINE = 3
_LINE = 80


def as_text(outline: Outline) -> str:
    """Blocks of if/then lines. A block is named after its first node, and the start comes first."""
    boxes = outline.boxes
    parents = Counter(link for at in outline.reading_order() for _, link in boxes[at].exits())
    parents[outline.start] += 1
    blocks = [outline.start]
    named = {outline.start}

    def carries_on(at: int) -> bool:
        return boxes[at].is_judgment and parents[at] == 1

    def route(at: int) -> str:
        """The actions from `at` on, and the block to which they lead."""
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


def tree_as_text(tree: Any, indent: int = 0) -> str:
    """A nested expression, as in Lisp."""
    if isinstance(tree, str):
        return tree
    parts = [tree_as_text(part, indent + 2) for part in tree]
    line = f"({' '.join(parts)})"
    fits = "\n" not in line and indent + len(line) <= _LINE
    return line if fits else "(" + f"\n{' ' * (indent + 2)}".join(parts) + ")"
