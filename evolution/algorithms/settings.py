"""The settings that several algorithms share. Each default is as the thesis has it."""

from typing import Annotated

from msgspec import Meta, Struct

from pmbgnp.common.errors import InputError

MAX_NODES = 250  # of each kind, and of a given graph

Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=1, le=10_000)]
Trials = Annotated[int, Meta(ge=1, le=10_000)]
NodeCount = Annotated[int, Meta(ge=1, le=MAX_NODES)]
Delay = Annotated[int, Meta(ge=1, le=100)]


class ActionSettings(Struct, frozen=True, kw_only=True):
    thresholds: tuple[float, ...] = ()  # empty: the task's own
    action_levels: tuple[float, ...] = ()


class RaceSettings(ActionSettings, frozen=True, kw_only=True):
    """The ways of spending trials that every algorithm with a population has."""

    population_size: Count = 300
    rich_nodes: bool = False  # a robot's also test derived inputs, and set both wheels at once
    round_trials: Annotated[tuple[Trials, ...], Meta(max_length=8)] = ()  # empty: no racing
    doubling_generations: Annotated[int, Meta(ge=1)] = 600  # later rounds double their trials
    heats: Annotated[int, Meta(ge=1, le=100)] = 1  # fresh starts, whose best then meet in a final
    heat_generations: Annotated[int, Meta(ge=1)] = 80
    specialist_share: Share = 0.0  # of elites, chosen by lexicase where a task has separate cases
    node_cost: Annotated[float, Meta(ge=0, le=1e6)] = 0.0  # fitness paid for each node
    node_limit: Count = 1_000  # nodes beyond this cost far more

    def __post_init__(self) -> None:
        if self.rich_nodes and self.action_levels:
            raise InputError("action_levels are for single wheels, so set rich_nodes=false too")


class LayoutSettings(RaceSettings, frozen=True, kw_only=True):
    judgment_nodes: NodeCount = 40
    processing_nodes: NodeCount = 20
    node_for_each: bool = False  # more of them, if need be, so that no input or output lacks one
    judgment_time: Delay = 1
    processing_time: Delay = 5
    instant_nodes: bool = False  # judgments and half the actions take no time, if the task allows


class TreeShapeSettings(RaceSettings, frozen=True, kw_only=True):
    tree_depth: Annotated[int, Meta(ge=1, le=13)] = 6  # D_M, in edges, if the task allows it
    terminal_share: Annotated[float, Meta(ge=0, le=0.9)] = 0.0  # above the last level; 0 is FULL
    whole_actions: bool = False  # a terminal sets every output, and not just one
