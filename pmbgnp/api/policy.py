"""A policy of any task, for Python programs."""

import html
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pmbgnp.bundle import policy_path
from pmbgnp.common.errors import InputError
from pmbgnp.common.files import write_atomically
from pmbgnp.controllers.gnp_controller.runtime.graph import Controller
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.controllers.gnp_controller.runtime.policy_file import policy_text
from pmbgnp.evolution.runs.layers import Layer, normal_keys
from pmbgnp.evolution.runs.opening import evaluate, open_policy, task_of
from pmbgnp.evolution.tasks import definitions, gym, user_code
from pmbgnp.evolution.tasks.gym_spaces import agent_of
from pmbgnp.machines.machine import machine_of
from pmbgnp.machines.words import MachineWords
from pmbgnp.reports.listing import as_text
from pmbgnp.sim.robot.drivers import WrittenPolicy

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from pmbgnp.api.trace import Trace

File = str | PathLike[str]
TaskLike = Any  # a name, a Task, a Gymnasium environment, or a function that makes one


class Policy:
    """A policy from `evolve` or `load`. Printing it gives its rules as text."""

    def __init__(self, stored: StoredPolicy, source: str = "the policy") -> None:
        self._stored, self._source = stored, source
        self.task = stored.task

    @property
    def _evolved(self) -> StoredPolicy:
        if isinstance(self._stored, WrittenPolicy):
            raise InputError(f"{self._source}: is Python code, which can only be evaluated")
        return self._stored

    @property
    def size(self) -> int:
        """The number of its nodes."""
        return self._evolved.size

    def controller(self, goal: Sequence[float] | None = None) -> Controller:
        """Start a fresh run of the policy: call it with each step's inputs to get the outputs.

        One that seeks a `goal`, (x, y), takes the pose too: `control(readings, (x, y, heading))`.
        """
        return self._evolved.controller(goal)

    def agent(self, environment: Any) -> Callable[[Any], Any]:
        """Start an episode in a Gymnasium environment: `environment.step(agent(observation))`."""
        return agent_of(self._evolved, environment)

    def evaluate(
        self,
        task: TaskLike | None = None,
        *,
        trials: int = 1000,
        seed: int = 0,
        threads: int | None = None,
        faults: bool = False,
        **settings: Any,
    ) -> dict[str, Any]:
        """Give what `pmbgnp evaluate --json` prints. Give your own task or reward again."""
        layer = arguments(settings | {"task": task})
        return evaluate(self._stored, self._source, [layer], trials, seed, threads, faults)

    def trace(
        self,
        trial: int | str | None = None,
        *,
        start_pose: Sequence[float] | None = None,
        log: File | None = None,
        trials: int = 1000,
        seed: int = 0,
        **settings: Any,
    ) -> "Trace":
        """Play a robot's trial as `evaluate` numbers them, or the "worst"; or read a `log`."""
        from pmbgnp.api.trace import Trace
        from pmbgnp.recordings.choosing import TrialChoice, chosen_recordings

        task = task_of(self._stored, self._source, [arguments(settings)])
        file = None if log is None else Path(log)
        asked = TrialChoice(trial, start_pose, file, "mazes" in settings, trials, seed)
        return Trace(chosen_recordings(task, self._stored, asked)[0])

    def text(self, raw: bool = False) -> str:
        """Give what printing shows. With `raw`, thresholds and speeds have their figures too."""
        return as_text(self._stored, raw)

    def draw(self) -> "Figure":
        """Draw its states and rules."""
        from pmbgnp.figures.graph import StateChart

        return StateChart(MachineWords(machine_of(self._evolved)).rules()).figure()

    def save(self, path: File) -> None:
        write_atomically(Path(path), policy_text(self._evolved))

    def export(
        self,
        path: File,
        *,
        webots: bool = False,
        integer: bool = False,
        robot: File | None = None,
        goal: Sequence[float] | None = None,
        force: bool = False,
    ) -> None:
        """Write the policy as a .py or .c file, as `pmbgnp export` does."""
        from pmbgnp.export.files import export_code

        name = None if robot is None else str(robot)
        options: dict[str, Any] = {"webots": webots, "integer": integer, "force": force}
        export_code(self._evolved, Path(path), robot=name, goal=goal, **options)

    def __str__(self) -> str:
        return as_text(self._stored)

    def __repr__(self) -> str:
        return f"<Policy for {self.task}>"

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"


def load(path: File) -> Policy:
    """Read a policy file, a run's folder or "example", which runs no code; or run a .py file."""
    file = policy_path(Path(path))
    return Policy(open_policy(file), str(file))


def _name_of(code: Any) -> str:
    if gym.is_environment(code):
        return str(getattr(getattr(code, "spec", None), "id", None) or type(code).__name__)
    return str(getattr(code, "name", None) or getattr(code, "__name__", "reward"))


def arguments(values: dict[str, Any]) -> Layer:
    """Hold a call's keywords as a settings file would, with tasks and functions as references."""
    objects: dict[str, Any] = {}

    def converted(value: Any) -> Any:
        if isinstance(value, definitions.Task) or callable(value) or gym.is_environment(value):
            name = _name_of(value)
            objects[user_code.IN_PYTHON + name] = value
            return user_code.IN_PYTHON + name
        if hasattr(value, "tolist"):
            return value.tolist()
        if isinstance(value, list | tuple):
            return list(map(converted, value))
        return value if isinstance(value, int | float | str | dict) else str(value)

    given = {key: converted(value) for key, value in values.items() if value is not None}
    return Layer("arguments", normal_keys(given), objects=objects)
