"""Algorithms and tasks by name."""

from collections.abc import Callable
from typing import Any, NamedTuple

from evolution.algorithms.base import Algorithm
from evolution.algorithms.gnp import Gnp, GnpSettings
from evolution.algorithms.pmbgnp import Pmbgnp, PmbgnpSettings
from evolution.algorithms.racing import RacingPmbgnp, RacingSettings
from evolution.tasks.base import Task
from evolution.tasks.wall_following import WallFollowing
from evolution.tasks.wall_settings import WallSettings


class AlgorithmEntry(NamedTuple):
    description: str
    settings: type[Any]
    build: Callable[..., Algorithm[Any, Any]]  # from settings, a task and a generator


class TaskEntry(NamedTuple):
    description: str
    settings: type[Any]  # with `defaults(preset)` and `map_files(change)`
    build: Callable[..., Task]  # from settings and a number of threads


ALGORITHMS = {
    "racing-pmbgnp": AlgorithmEntry(
        "PMBGNP for noisy tasks, with racing and evolved values (the default)",
        RacingSettings,
        RacingPmbgnp,
    ),
    "gnp": AlgorithmEntry("Standard GNP: crossover and mutation", GnpSettings, Gnp),
    "pmbgnp": AlgorithmEntry("PMBGNP as in chapter 2 of the thesis", PmbgnpSettings, Pmbgnp),
}

TASKS = {
    "wall-following": TaskEntry(
        "A Khepera follows walls, fast and straight (the default)", WallSettings, WallFollowing
    ),
}
