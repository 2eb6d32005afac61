"""The settings of racing PMBGNP."""

from typing import Annotated

from msgspec import Meta

from pmbgnp.evolution.algorithms.base import Count, Share, Trials
from pmbgnp.evolution.programs.layout import LayoutSettings, NodeCount


class RacingSettings(LayoutSettings, frozen=True, kw_only=True):
    processing_nodes: NodeCount = 24
    instant_nodes: bool = True
    population_size: Count = 600
    elite_share: Share = 0.08  # these survive, and the model learns from them
    specialist_share: Share = 0.0  # of elites, chosen by lexicase where a task has separate cases
    round_trials: Annotated[tuple[Trials, ...], Meta(min_length=1, max_length=8)] = (1, 2, 6, 16)
    doubling_generations: Annotated[int, Meta(ge=1)] = 600  # later rounds double their trials
    heats: Annotated[int, Meta(ge=1, le=100)] = 1  # fresh starts, whose best then meet in a final
    heat_generations: Annotated[int, Meta(ge=1)] = 80
    learning_rate: Share = 0.5
    model_floor: Share = 0.005  # the share of links drawn uniformly
    sample_share: Share = 0.1  # offspring drawn whole from the model
    revalue_share: Share = 0.15  # offspring with an elite's links and the model's values
    mutate_again: Annotated[float, Meta(ge=0, le=0.95)] = 0.75
    node_cost: Annotated[float, Meta(ge=0, le=1e6)] = 0.0002  # fitness paid for each node
    node_limit: Count = 1_000  # nodes beyond this cost far more
