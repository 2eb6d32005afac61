"""A policy of any task, for Python programs."""

import html
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pmbgnp.bundle import policy_path
from pmbgnp.common.documents import check_version, read_json
from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.common.files import json_text, write_atomically
from pmbgnp.controllers.gnp_controller.runtime import policy as runtime
from pmbgnp.controllers.gnp_controller.runtime.graph import Controller as WallController
from pmbgnp.evolution.programs import interpreter, policy_files
from pmbgnp.evolution.runs.settings import Layer
from pmbgnp.evolution.runs.stored import open_policy
from pmbgnp.evolution.tasks import definitions, user_code
from pmbgnp.reports import listing, outline

if TYPE_CHECKING:
    from matplotlib.figure import Figure

File = str | PathLike[str]


class Policy:
    """Get one from `evolve` or `load`. Printing it gives its rules as text."""

    def __init__(self, document: Any, source: str = "the policy") -> None:
        self._document, self._source, self._wall, self._graph = document, source, None, None
        with errors_from(source):
            check_version(document, runtime.FORMAT_VERSION)
            self.task: str = runtime.task_of(document)
            if self.task == runtime.TASK:
                self._wall = runtime.parse_policy(document)
            elif "tree" not in document:
                self._signature = policy_files.parse_signature(document)
                self._graph, self._ids = policy_files.parse_graph(document, self._signature)
        if "tree" in document:
            self._tree = open_policy(document, source)

    def controller(self) -> Callable[[Sequence[float]], tuple[float, ...]]:
        """A fresh run of the policy: call it with each step's inputs to get the outputs."""
        if self._wall:
            return WallController(self._wall.nodes, self._wall.start).step
        if self._graph is None:
            raise InputError(f"a policy for {self.task} is an expression, and controls nothing")
        return interpreter.Controller(self._graph, self._signature)

    def evaluate(
        self,
        task: "str | definitions.Task | None" = None,
        *,
        trials: int = 1000,
        seed: int = 0,
        threads: int | None = None,
        faults: bool = False,
        **settings: Any,
    ) -> dict[str, Any]:
        """What `pmbgnp evaluate --json` prints. A task of your own must be given again."""
        from pmbgnp.evaluation import evaluate

        layer = arguments(settings | {"task": task})
        return evaluate(self._document, self._source, [layer], trials, seed, threads, faults)

    def draw(self) -> "Figure":
        """The graph as a flow chart."""
        from pmbgnp.figures.graph import FlowChart

        return FlowChart(self._outline()).figure()

    def save(self, path: File) -> None:
        write_atomically(Path(path), json_text(self._document, rows="nodes"))

    def _outline(self) -> outline.Outline:
        if self._wall:
            return outline.policy_outline(self._wall)
        if self._graph is None:
            raise InputError(f"a policy for {self.task} is an expression; print it instead")
        return outline.graph_outline(self._signature, self._graph, self._ids)

    def __str__(self) -> str:
        from pmbgnp.reports import task_report

        is_tree = "tree" in self._document
        return task_report.listing(self._tree) if is_tree else listing.as_text(self._outline())

    def __repr__(self) -> str:
        return f"<Policy for {self.task}>"

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"


def load(path: File) -> Policy:
    """From a policy file, a run's folder, or "example". It runs no code that the file names."""
    file = policy_path(Path(path))
    with errors_from(file):
        document = read_json(file)
    return Policy(document, str(file))


def arguments(values: dict[str, Any]) -> Layer:
    """Hold a call's keywords as a settings file would, with tasks and functions as references."""
    objects: dict[str, Any] = {}

    def converted(value: Any) -> Any:
        if isinstance(value, definitions.Task) or callable(value):
            name = getattr(value, "name", None) or getattr(value, "__name__", "reward")
            objects[user_code.IN_PYTHON + name] = value
            return user_code.IN_PYTHON + name
        if hasattr(value, "tolist"):
            return value.tolist()
        if isinstance(value, list | tuple):
            return list(map(converted, value))
        return value if isinstance(value, int | float | str | dict) else str(value)

    given = {key: converted(value) for key, value in values.items() if value is not None}
    return Layer("arguments", given, objects=objects)
