"""What the settings of every task can do."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

from msgspec import Struct, structs

from pmbgnp.common.documents import choice

# These say how one run was carried out, or name its files, and no policy keeps them.
RUN_ONLY_KEYS = ("from_policy", "source", "reward_source", "robot", "device")


class TaskSettings:
    """The methods of every task's settings, to mix into a frozen Struct with a field `preset`."""

    __slots__ = ()
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {"standard": {}}  # the first is the default
    PRINTED_PRESET: ClassVar[str] = "standard"  # the one that goes with the papers' constants
    CODE_KEYS: ClassVar[tuple[str, str] | None] = None  # the keys of a user's code, and of its file

    @classmethod
    def defaults(cls, preset: object = None) -> Self:
        name = next(iter(cls.PRESETS)) if preset is None else choice(preset, "preset", cls.PRESETS)
        return cls(**cls.PRESETS[name] | {"preset": name})

    @classmethod
    def for_measuring(cls, remembered: dict[str, Any], preset: object) -> dict[str, Any]:
        """Give the settings that measure a policy. `preset` is the user's choice, or None."""
        return remembered

    def values(self) -> dict[str, Any]:
        assert isinstance(self, Struct)
        return structs.asdict(self)

    def remembered(self) -> dict[str, Any]:
        """Give the preset, and the settings that differ from it and that a policy keeps."""
        values = self.values()
        usual = self.defaults(values["preset"]).values()
        changed = (key for key in values if values[key] != usual[key] and key not in RUN_ONLY_KEYS)
        return {key: values[key] for key in ("preset", *changed)}

    def changes_in_words(self) -> list[str]:
        """Name the values that differ from the preset's, apart from the places."""
        changes = self.remembered().items()
        return [f"{k} = {v}" for k, v in changes if k not in ("preset", "mazes", "worlds")]

    def map_files(self, change: Callable[[str], str]) -> Self:
        """Give these settings with `change` applied to each path of a user's file."""
        assert isinstance(self, Struct)
        keys = ("from_policy", *(self.CODE_KEYS or ())[1:])
        paths = {key: change(path) for key in keys if (path := self.values().get(key))}
        return structs.replace(self, **paths)

    def for_training(self) -> Self:
        """Give these settings with what a run takes from the files that they name."""
        return self

    def budget(self, usual: int) -> int:
        """Give the evaluations of a run that names none."""
        return usual

    def traits(self) -> list[str]:
        """Give the names under which algorithms' presets may keep values for such a task."""
        return []
