"""A decision graph of any task, in the words that listings and charts use."""

from typing import NamedTuple

from pmbgnp.controllers.gnp_controller.runtime.graph import SENSOR_NAMES, WHEELS
from pmbgnp.controllers.gnp_controller.runtime.policy import Policy, reading_order
from pmbgnp.evolution.programs.graphs import Graphs, Signature
from pmbgnp.evolution.programs.policy_files import node_links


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
        """Each link with its label. Answers that share a link are joined; the most come last."""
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

    def reading_order(self) -> list[int]:
        return reading_order([box.links for box in self.boxes], self.start)


def policy_outline(policy: Policy) -> Outline:
    boxes = [
        Box(node_id, node.time, node.links, SENSOR_NAMES[node.sensor], node.threshold)
        if node.is_judgment
        else Box(node_id, node.time, node.links, f"{WHEELS[node.wheel]} wheel = {node.speed:g}")
        for node_id, node in zip(policy.ids, policy.nodes, strict=True)
    ]
    return Outline(boxes, policy.start)


def graph_outline(signature: Signature, graph: Graphs, ids: tuple[int, ...]) -> Outline:
    boxes = []
    for at, links in enumerate(node_links(signature, graph)):
        variable = (signature.inputs + signature.actions)[graph["function"][0, at]]
        value = float(graph["value"][0, at])
        box = Box(ids[at], int(graph["time"][0, at]), tuple(links), variable.name)
        if box.is_judgment:
            threshold = None if variable.choices else value
            boxes.append(box._replace(threshold=threshold, answers=variable.choices))
        else:
            level = variable.choices[int(value)] if variable.choices else f"{value:g}"
            boxes.append(box._replace(subject=f"{variable.name} = {level}"))
    return Outline(boxes, int(graph["start"][0]))
