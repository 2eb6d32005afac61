"""A user's own task: `module:name`, or an object given to `pmbgnp.evolve`."""

from collections.abc import Callable
from typing import Self

from msgspec import Struct, structs

from controllers.gnp_controller.runtime.documents import InputError
from evolution import user_code
from evolution.definitions import Task
from evolution.tasks.base import TaskSettings
from evolution.tasks.stepped import SteppedTask


class SteppedSettings(Struct, TaskSettings, frozen=True, kw_only=True):
    preset: str

    def traits(self) -> list[str]:
        return ["stepped"]


class OwnSettings(SteppedSettings, frozen=True, kw_only=True):
    source: str = ""  # the module's file, which runs and studies copy like any other input

    def map_files(self, change: Callable[[str], str]) -> Self:
        return structs.replace(self, source=self.source and change(self.source))

    def for_task(self, name: str) -> Self:
        return structs.replace(self, source=user_code.source_of(name, self.source))


def own_task(name: str, settings: OwnSettings, threads: int | None = None) -> SteppedTask:
    definition = user_code.load(name, settings.source)
    if not isinstance(definition, Task):
        raise InputError(f"{name} is not a pmbgnp.Task")
    return SteppedTask(name, definition)
