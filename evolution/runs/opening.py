"""A stored policy together with the task that it is for."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from pmbgnp.common.documents import choice, whole
from pmbgnp.common.errors import errors_from
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.evolution.runs.layers import Layer
from pmbgnp.evolution.runs.registry import task_entry, task_name
from pmbgnp.evolution.runs.remembering import read_policy, remembered_layer
from pmbgnp.evolution.runs.settings import resolve
from pmbgnp.evolution.runs.written import completed, read_controller
from pmbgnp.evolution.tasks.base import BaseTask
from pmbgnp.sim.robot.drivers import WrittenPolicy


def open_policy(path: Path) -> StoredPolicy:
    """Read a policy file, or run a controller that is written in Python."""
    return read_controller(path) if path.suffix.lower() == ".py" else read_policy(path)


def task_of(
    policy: StoredPolicy, source: str, changes: Sequence[Layer] = (), threads: int | None = None
) -> BaseTask:
    """Build the task that measures a policy. `changes` override what the policy remembers."""
    given: StoredPolicy | None = policy
    if isinstance(policy, WrittenPolicy):
        with errors_from(source):
            policy, changes, given = completed(policy, changes)
    remembered = remembered_layer(policy, source, changes, measuring=True)
    keys = ("task", *task_entry(task_name(policy.task)).settings.__struct_fields__)
    for layer in changes:
        with errors_from(layer.source):
            for key in layer.values:
                choice(key, "setting", keys)
    return resolve([remembered, *changes], training=False).build_task(threads, given)


def evaluate(
    policy: StoredPolicy,
    source: str,
    changes: Sequence[Layer],
    trials: int,
    seed: int,
    threads: int | None,
    faults: bool = False,
) -> dict[str, Any]:
    """Measure a policy for any task, and say in what."""
    whole(trials, "trials", 1, 10**9)
    task = task_of(policy, source, changes, threads)
    with errors_from(source), closing(task):
        under_faults = {"faults": task.measure_faults(policy, trials, seed)} if faults else {}
        return {
            "measured": task.description(),
            **task.measure(policy, trials, seed),
            **under_faults,
        }
