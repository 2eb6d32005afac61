"""A user's own task: `module:name`, or an object given to `pmbgnp.evolve`."""

from collections.abc import Callable
from typing import ClassVar, Self

from msgspec import Struct, structs
from pmbgnp.common.errors import InputError
from pmbgnp.evolution.tasks.base import Context, TaskSettings
from pmbgnp.evolution.tasks.definitions import Task
from pmbgnp.evolution.tasks.stepped import SteppedTask


class SteppedSettings(Struct, TaskSettings, frozen=True, kw_only=True):
    preset: str

    def traits(self) -> list[str]:
        return ["stepped"]


class OwnSettings(SteppedSettings, frozen=True, kw_only=True):
    CODE_KEYS: ClassVar = ("task", "source")

    source: str = ""  # the module's file, which runs and studies copy like any other input

    def map_files(self, change: Callable[[str], str]) -> Self:
        return structs.replace(self, source=self.source and change(self.source))


def own_task(settings: OwnSettings, context: Context) -> SteppedTask:
    if not isinstance(context.code, Task):
        raise InputError(f"{context.name} is not a pmbgnp.Task")
    return SteppedTask(context.name, context.code)
