"""A stored policy together with the task that it is for. Wall followers have their own reader."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pmbgnp.common.documents import check_version
from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.controllers.gnp_controller.runtime import policy as runtime
from pmbgnp.evolution.programs import policy_files
from pmbgnp.evolution.programs.graphs import Graphs
from pmbgnp.evolution.runs.settings import Layer, resolve
from pmbgnp.evolution.tasks import gym
from pmbgnp.evolution.tasks.base import ExpressionTask, GraphTask, Task


class TaskPolicy(NamedTuple):
    name: str  # of the task
    task: Task
    program: Graphs  # a population of one graph or tree
    ids: tuple[int, ...]  # of a graph's nodes in the file


def open_policy(
    document: Any, source: str, changes: Sequence[Layer] = (), threads: int | None = None
) -> TaskPolicy:
    """`changes` override the task's settings that the file holds.

    A file alone never makes code run: a task from a module must be named among the changes.
    """
    with errors_from(source):
        check_version(document, runtime.FORMAT_VERSION)
        runtime.origin_of(document)
        stored = document.get("settings", {})
        if not isinstance(stored, dict):
            raise InputError("settings must be an object in { }")
        name = runtime.task_of(document)
        names_code = ":" in name.removeprefix(gym.PREFIX)
        if names_code and not any("task" in layer.values for layer in changes):
            raise InputError(f"its task is Python code; to run that, add --task {name}")
        if "source" in stored:
            raise InputError("settings may not name a source file")
    settings = resolve([Layer(source, stored | {"task": name}), *changes])
    task = settings.build_task(threads)
    with errors_from(source):
        return attach(document, settings.run.task, task)


def attach(document: Any, name: str, task: Task) -> TaskPolicy:
    if isinstance(task, ExpressionTask):
        tree = policy_files.parse_tree(document, task.symbols, task.deepest)
        return TaskPolicy(name, task, tree, ())
    assert isinstance(task, GraphTask)
    return TaskPolicy(name, task, *policy_files.parse_graph(document, task.signature))
