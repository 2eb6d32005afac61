"""A decision graph of any task, in the words that listings and charts use."""

from typing import NamedTuple

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.policy import Signal, StoredPolicy


class Box(NamedTuple):
    id: int
    time: int
    links: tuple[int, ...]  # positions in the outline
    subject: str  # a judgment's input, or a whole action
    threshold: float | None = None
    answers: tuple[str, ...] = ()  # of a judgment that has no threshold

    @property
    def is_judgment(self) -> bool:
        return len(self.links) > 1

    def describe(self, comparison: str = ">=") -> str:
        test = "" if self.threshold is None else f" {comparison} {self.threshold:g}"
        return self.subject + test

    def exits(self) -> list[tuple[str, int]]:
        """Give each link with its answers as a label. The link with the most comes last."""
        if not self.answers:
            return list(zip(("no", "yes") if self.is_judgment else ("",), self.links, strict=True))
        groups: dict[int, list[str]] = {}
        for answer, link in zip(self.answers, self.links, strict=True):
            groups.setdefault(link, []).append(answer)
        *named, others = sorted(groups, key=lambda link: len(groups[link]))
        return [*((" or ".join(groups[link]), link) for link in named), ("else", others)]


class Outline(NamedTuple):
    boxes: list[Box]
    start: int
    reading_order: list[int]


def policy_outline(policy: StoredPolicy) -> Outline:
    if not policy.nodes:
        raise InputError(f"a policy for {policy.task} is an expression; print it instead")
    boxes, testable = [], policy.testable
    for node in policy.nodes:
        name, _, _, answers = testable[node.input]
        if node.is_judgment:
            boxes.append(
                Box(
                    node.id,
                    node.time,
                    node.next,
                    name,
                    None if answers else node.threshold,
                    answers,
                )
            )
        else:
            actions = (_action(policy.outputs[place], value) for place, value in sorted(node.sets))
            boxes.append(Box(node.id, node.time, node.next, ", ".join(actions)))
    return Outline(boxes, policy.start, policy.reading_order())


def _action(output: Signal, value: float) -> str:
    return f"{output.name} = {output.choices[int(value)] if output.choices else f'{value:g}'}"
