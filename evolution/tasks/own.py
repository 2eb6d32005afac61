"""A user's own task: `module:name`, or an object given to `pmbgnp.evolve`."""

from typing import ClassVar

from msgspec import Struct

from pmbgnp.common.errors import InputError
from pmbgnp.evolution.tasks.base import Context
from pmbgnp.evolution.tasks.definitions import Task
from pmbgnp.evolution.tasks.settings import TaskSettings
from pmbgnp.evolution.tasks.stepped import SteppedTask


class SteppedSettings(Struct, TaskSettings, frozen=True, kw_only=True):
    preset: str
    from_policy: str = ""  # a policy file to improve on

    def traits(self) -> list[str]:
        return ["stepped"]


class OwnSettings(SteppedSettings, frozen=True, kw_only=True):
    CODE_KEYS: ClassVar = ("task", "source")

    source: str = ""  # the module's file, which runs and studies copy like any other input


def own_task(settings: OwnSettings, context: Context) -> SteppedTask:
    if not isinstance(context.code, Task):
        raise InputError(f"{context.name} is not a pmbgnp.Task")
    return SteppedTask(settings, context, context.code)
