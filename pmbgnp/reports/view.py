"""How a policy is shown: its measures in text, its pictures, and its page."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Self

import numpy as np

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.evolution.tasks.base import BaseTask, GraphTask, fresh_seeds
from pmbgnp.figures.canvas import render
from pmbgnp.figures.graph import StateChart
from pmbgnp.machines.machine import Machine, machine_of
from pmbgnp.machines.running import Firing, shares_of
from pmbgnp.machines.watching import firings_in
from pmbgnp.machines.words import MachineWords
from pmbgnp.reports.listing import as_text, machine_as_text
from pmbgnp.reports.pages import page

WATCHED_TRIALS = 24  # in which the rules' shares are counted


class View:
    """Shows any task's policy as pages and pictures. A subclass adds that task's own pictures."""

    template = "task_report.html"
    idle: tuple[float, ...] | None = None  # the outputs of a step that sets none, if not the last

    def __init__(self, task: BaseTask, policy: StoredPolicy, seed: int = 0) -> None:
        self.task, self.policy, self.seed = task, policy, seed

    @classmethod
    def of_run(cls, task: Any, policy: StoredPolicy) -> Self:
        """Show a run's result, where `task` is the one that it trained on."""
        return cls(task, policy)

    @cached_property
    def machine(self) -> Machine:
        return machine_of(self.policy)

    @cached_property
    def shares(self) -> list[float]:
        """The share of the steps in which each rule fires, in trials of the task."""
        return shares_of(self.machine, self._firings())

    def _firings(self) -> Iterable[Firing]:
        assert isinstance(self.task, GraphTask)
        count, rng = self.task.distinct_trials or WATCHED_TRIALS, np.random.default_rng(self.seed)
        return firings_in(self.machine, self.task.episodes(fresh_seeds(count, rng)), self.idle)

    @cached_property
    def habits(self) -> str:
        """What the policy was seen to do, in words, if the view can tell."""
        return ""

    def text(self, raw: bool = False) -> str:
        """Give the policy's rules, with their shares."""
        if not self.policy.nodes:
            return as_text(self.policy)
        return machine_as_text(self.machine, self.shares, raw)

    def chart(self) -> StateChart:
        return StateChart(MachineWords(self.machine).rules(self.shares))

    def pictures(self) -> dict[str, bytes]:
        return {"graph.png": self._chart(".png")} if self.policy.nodes else {}

    def _chart(self, suffix: str) -> bytes:
        return render(self.chart().figure(), suffix)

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
        values = {
            "nodes": self.policy.size,
            "rules": self.text(),
            "measured": self.task.description(),
        }
        values |= {"raw_rules": self.text(raw=True), "habits": self.habits}
        return page(self.template, images, **values | self._figures(facts.get("summary")), **facts)

    def _figures(self, summary: dict[str, Any] | None) -> dict[str, Any]:
        """Give the measurements that the template shows. A run's `summary` has some already."""
        program, rng = self.task.program_of(self.policy), np.random.default_rng(self.seed)
        estimate = summary or self.task.estimate_fitness(program, rng)._asdict()
        measures = {key: estimate[key] for key in ("fitness", "standard_error")}
        measures |= self.task.further_measures(program, rng)
        return {"measures": {name.replace("_", " "): value for name, value in measures.items()}}
