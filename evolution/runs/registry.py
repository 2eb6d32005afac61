"""Algorithms and tasks by name, and which fit which."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pmbgnp.common.documents import choice
from pmbgnp.common.errors import InputError
from pmbgnp.evolution.algorithms.actor_critic import PmbgnpAc
from pmbgnp.evolution.algorithms.base import Algorithm
from pmbgnp.evolution.algorithms.boltzmann import BoltzmannPmbgnp
from pmbgnp.evolution.algorithms.edp import Edp
from pmbgnp.evolution.algorithms.gnp import Gnp
from pmbgnp.evolution.algorithms.good_bad import GoodBadPmbgnp
from pmbgnp.evolution.algorithms.gp import Gp
from pmbgnp.evolution.algorithms.hpmbgnp import HybridPmbgnp
from pmbgnp.evolution.algorithms.pbilc import Pbilc
from pmbgnp.evolution.algorithms.pipe import Pipe
from pmbgnp.evolution.algorithms.pmbgnp import Pmbgnp
from pmbgnp.evolution.algorithms.racing.algorithm import RacingPmbgnp
from pmbgnp.evolution.algorithms.refining.algorithm import RefiningPmbgnp
from pmbgnp.evolution.algorithms.rpmbgnp import Rpmbgnp
from pmbgnp.evolution.algorithms.sarsa import Sarsa
from pmbgnp.evolution.algorithms.xedp import Xedp
from pmbgnp.evolution.tasks import expressions, gym, own
from pmbgnp.evolution.tasks.base import BaseTask, Context
from pmbgnp.evolution.tasks.robots.exploration import Exploration, ExplorationSettings
from pmbgnp.evolution.tasks.robots.go_to_goal import GoalSettings, GoToGoal
from pmbgnp.evolution.tasks.robots.line_following import LineFollowing, LineSettings
from pmbgnp.evolution.tasks.robots.wall_following import WallFollowing, WallSettings
from pmbgnp.evolution.tasks.tileworld import Tileworld, TileworldSettings

# What an algorithm may need of a task. Every task can score trees.
FEATURES = {
    "graphs": "decision graphs",
    "paths": "a reward at each step",
    "episodes": "trials that it can drive step by step",
    "values": "thresholds or speeds to evolve",
    "sums": "nodes that weigh several inputs",
}


class AlgorithmEntry(NamedTuple):
    description: str
    build: type[Algorithm[Any, Any]]
    preset: str = ""  # that it trains in by default, where the task has one of this name
    # Of a user's own: whose defaults it has, and for which settings it states others.
    parent: str = ""
    own_defaults: frozenset[str] = frozenset()

    @property
    def settings(self) -> Any:
        return self.build.settings_type

    @property
    def needs(self) -> tuple[str, ...]:
        return self.build.needs


class TaskEntry(NamedTuple):
    description: str
    settings: type[Any]  # with TaskSettings mixed in
    build: Callable[[Any, Context], BaseTask]
    offers: tuple[str, ...] = ()
    algorithm: str = "xedp"  # the default
    evaluations: int = 300_000  # likewise
    runs_code: bool = False  # whether its name says which module to import


ALGORITHMS = {
    "racing-pmbgnp": AlgorithmEntry(
        "PMBGNP with racing and evolved values (the default)",
        RacingPmbgnp,
        preset="training-corners",
    ),
    "refining-pmbgnp": AlgorithmEntry(
        "Racing, and stages that tune weighted sums (the default for Gymnasium and your own tasks)",
        RefiningPmbgnp,
    ),
    "gnp": AlgorithmEntry("Standard GNP: crossover and mutation", Gnp),
    "pmbgnp": AlgorithmEntry("A model of links, from counts (ch. 2)", Pmbgnp),
    "hpmbgnp": AlgorithmEntry("Several models, crossed and mutated (ch. 3)", HybridPmbgnp),
    "good-bad-pmbgnp": AlgorithmEntry(
        "Also counts the useful parts of bad graphs (ch. 4)", GoodBadPmbgnp
    ),
    "boltzmann-pmbgnp": AlgorithmEntry(
        "A Boltzmann distribution over counts (ch. 5)", BoltzmannPmbgnp
    ),
    "rpmbgnp": AlgorithmEntry("A Boltzmann distribution over Q values (ch. 5)", Rpmbgnp),
    "pmbgnp-ac": AlgorithmEntry("rpmbgnp, with values by actor-critic (ch. 6)", PmbgnpAc),
    "pbilc": AlgorithmEntry("rpmbgnp, with values by PBILc (ch. 6)", Pbilc),
    "gp": AlgorithmEntry("Genetic programming on trees", Gp),
    "pipe": AlgorithmEntry("Trees from a model without dependencies", Pipe),
    "edp": AlgorithmEntry("Trees from a model of parent and child", Edp),
    "xedp": AlgorithmEntry("edp, with subtrees from a recursive model", Xedp),
    "sarsa": AlgorithmEntry("Tabular Sarsa", Sarsa),
}

_ROBOT = ("graphs", "paths", "episodes", "values"), "racing-pmbgnp"
TASKS = {
    "wall-following": TaskEntry(
        "A robot follows walls, fast and straight (the default)",
        WallSettings,
        WallFollowing,
        *_ROBOT,
        3_000_000,
    ),
    "go-to-goal": TaskEntry(
        "A robot finds its way to a goal, with no map", GoalSettings, GoToGoal, *_ROBOT, 5_000_000
    ),
    "exploration": TaskEntry(
        "A robot covers the floor, and touches nothing",
        ExplorationSettings,
        Exploration,
        *_ROBOT,
        600_000,
    ),
    "line-following": TaskEntry(
        "A robot follows a line on the floor", LineSettings, LineFollowing, *_ROBOT, 2_000_000
    ),
    "tileworld": TaskEntry(
        "Three agents push tiles into holes",
        TileworldSettings,
        Tileworld,
        ("graphs", "paths", "episodes"),
        "racing-pmbgnp",
    ),
    "max": TaskEntry(
        "The largest value from +, * and 0.5", expressions.MaxSettings, expressions.Max
    ),
    "multiplexer": TaskEntry(
        "The Boolean multiplexer of 6 or 11 bits",
        expressions.MultiplexerSettings,
        expressions.Multiplexer,
    ),
    "koza-wall": TaskEntry(
        "Koza's wall follower, with sonars", expressions.BenchmarkSettings, expressions.KozaWall
    ),
}


def algorithm_name(text: str) -> str:
    """Spell an algorithm's name as it is stored. A user's own has a colon, and keeps its case."""
    return text.strip() if ":" in text else choice(text, "algorithm", ALGORITHMS)


def task_name(text: str) -> str:
    """Spell a task's name as it is stored. One with a colon keeps its letter case."""
    kind, colon, name = text.strip().partition(":")
    if colon and f"{kind.lower()}:" == gym.PREFIX:
        return gym.PREFIX + name.strip()
    return text.strip() if colon else choice(text, "task", TASKS)


def task_entry(name: str) -> TaskEntry:
    if name in TASKS:
        return TASKS[name]
    common = tuple(FEATURES), "refining-pmbgnp", 10_000
    if name.startswith(gym.PREFIX):
        return TaskEntry(
            name, own.SteppedSettings, own.own_task, *common, bool(gym.module_reference(name))
        )
    return TaskEntry(name, own.OwnSettings, own.own_task, *common, True)


def algorithms_for(task: str) -> list[str]:
    offers = set(task_entry(task).offers)
    return [name for name, entry in ALGORITHMS.items() if offers.issuperset(entry.needs)]


def check_fit(algorithm: str, entry: AlgorithmEntry, task: str) -> None:
    for need in entry.needs:
        choice(need, f"need of {algorithm}", FEATURES)
        if need not in task_entry(task).offers:
            raise InputError(
                f"{algorithm} needs a task with {FEATURES[need]}, which {task} lacks; "
                f"use {', '.join(algorithms_for(task))}"
            )
