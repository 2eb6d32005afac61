"""A task that users bring: gym:ENV_ID, `module:name`, or an object given to `pmbgnp.evolve`."""

from dataclasses import replace
from typing import Any, ClassVar

import tomli_w
from msgspec import Struct

from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.evolution.tasks import gym
from pmbgnp.evolution.tasks.base import Context
from pmbgnp.evolution.tasks.definitions import Task
from pmbgnp.evolution.tasks.settings import TaskSettings
from pmbgnp.evolution.tasks.stepped import SteppedTask


class SteppedSettings(Struct, TaskSettings, frozen=True, kw_only=True):
    preset: str
    from_policy: str = ""  # a policy file to improve on
    keywords: dict[str, Any] = {}  # for making an environment
    input_names: tuple[str, ...] = ()  # empty: the task's own

    def __post_init__(self) -> None:
        try:
            tomli_w.dumps(self.keywords)
        except TypeError:
            raise InputError(
                "keywords may hold only numbers, text, True, False, lists and dicts; "
                "for others, give a function that makes the environment"
            ) from None

    def traits(self) -> list[str]:
        return ["stepped"]


class OwnSettings(SteppedSettings, frozen=True, kw_only=True):
    CODE_KEYS: ClassVar = ("task", "source")

    source: str = ""  # the module's file, which runs and studies copy like any other input


class GymTask(SteppedTask):
    def __init__(self, settings: SteppedSettings, context: Context) -> None:
        with errors_from(context.name):
            try:
                self.environments = gym.Environments(context.name, context.code, settings.keywords)
                definition = self.environments.definition()
            except Exception as error:  # environments raise what they like for what they lack
                raise InputError(str(error) or type(error).__name__) from None
        super().__init__(settings, context, _renamed(definition, settings.input_names))


def own_task(settings: SteppedSettings, context: Context) -> SteppedTask:
    code = context.code
    if isinstance(code, Task):
        if settings.keywords:
            raise InputError(f"keywords are for making an environment, and {context.name} is none")
        return SteppedTask(settings, context, _renamed(code, settings.input_names))
    if context.name.startswith(gym.PREFIX) or gym.is_environment(code) or callable(code):
        return GymTask(settings, context)
    raise InputError(
        f"{context.name} is not a pmbgnp.Task, an environment or a function that makes one"
    )


def _renamed(task: Task, names: tuple[str, ...]) -> Task:
    if not names:
        return task
    if len(names) != len(task.inputs):
        raise InputError(f"input_names needs {len(task.inputs)} names, not {len(names)}")
    pairs = zip(task.inputs, names, strict=True)
    return replace(task, inputs=[replace(each, name=name) for each, name in pairs])
