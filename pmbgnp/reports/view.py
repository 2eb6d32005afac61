"""How a policy is shown: its measures in text, its pictures, and its page."""

from typing import Any, Self

import numpy as np

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.evolution.tasks.base import BaseTask
from pmbgnp.figures.canvas import render
from pmbgnp.figures.graph import FlowChart
from pmbgnp.reports.listing import as_text
from pmbgnp.reports.outline import policy_outline
from pmbgnp.reports.pages import page


class View:
    """Shows any task's policy as pages and pictures. A subclass adds that task's own pictures."""

    template = "task_report.html"

    def __init__(self, task: BaseTask, policy: StoredPolicy, seed: int = 0) -> None:
        self.task, self.policy, self.seed = task, policy, seed

    @classmethod
    def of_run(cls, task: Any, policy: StoredPolicy) -> Self:
        """Show a run's result, where `task` is the one that it trained on."""
        return cls(task, policy)

    def pictures(self) -> dict[str, bytes]:
        return {"graph.png": self._chart(".png")} if self.policy.nodes else {}

    def _chart(self, suffix: str) -> bytes:
        return render(FlowChart(policy_outline(self.policy)).figure(), suffix)

    def file(self, title: str, suffix: str) -> bytes | str:
        """Give the content of a page, an animation or a picture."""
        if suffix == ".html":
            return self.page(self.pictures(), title=title)
        if suffix != ".gif" and self.policy.nodes:
            return self._chart(suffix)
        for name, content in self.pictures().items():
            if name.endswith(suffix):
                return content
        raise InputError(f"a policy for {self.task.name} has no {suffix} picture; use .html")

    def page(self, images: dict[str, bytes], **facts: Any) -> str:
        policy = self.policy
        values = {
            "nodes": policy.size,
            "rules": as_text(policy),
            "measured": self.task.description(),
        }
        return page(self.template, images, **values | self._figures(facts.get("summary")), **facts)

    def _figures(self, summary: dict[str, Any] | None) -> dict[str, Any]:
        """Give the measurements that the template shows. A run's `summary` has some already."""
        program, rng = self.task.program_of(self.policy), np.random.default_rng(self.seed)
        estimate = summary or self.task.estimate_fitness(program, rng)._asdict()
        measures = {key: estimate[key] for key in ("fitness", "standard_error")}
        measures |= self.task.further_measures(program, rng)
        return {"measures": {name.replace("_", " "): value for name, value in measures.items()}}
