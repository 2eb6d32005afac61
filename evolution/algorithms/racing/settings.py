"""The settings of racing PMBGNP."""

from typing import Annotated

from msgspec import Meta

from pmbgnp.evolution.algorithms.settings import Count, LayoutSettings, NodeCount, Share, Trials


class RacingSettings(LayoutSettings, frozen=True, kw_only=True):
    processing_nodes: NodeCount = 24
    instant_nodes: bool = True
    population_size: Count = 600
    elite_share: Share = 0.08  # these survive, and the model learns from them
    round_trials: Annotated[tuple[Trials, ...], Meta(min_length=1, max_length=8)] = (1, 2, 6, 16)
    learning_rate: Share = 0.5
    model_floor: Share = 0.005  # the share of links drawn uniformly
    sample_share: Share = 0.1  # offspring drawn whole from the model
    revalue_share: Share = 0.15  # offspring with an elite's links and the model's values
    mutate_again: Annotated[float, Meta(ge=0, le=0.95)] = 0.75
    node_cost: Annotated[float, Meta(ge=0, le=1e6)] = 0.0002
