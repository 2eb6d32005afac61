"""The settings of the miner and of the vote."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct

from pmbgnp.evolution.algorithms.settings import Count, Share
from pmbgnp.evolution.runs.layers import Layer, changed, normal_keys

Amount = Annotated[float, Meta(ge=0, le=1e9)]
Nodes = Annotated[int, Meta(ge=2, le=250)]
VoteKind = Literal["auto", "few", "many", "match"]  # match is Eq. 2.11


class RuleSettings(Struct, frozen=True, kw_only=True):
    vote: VoteKind = "auto"
    algorithm: Literal["pmbgnp", "gnp"] = "pmbgnp"
    max_conditions: Annotated[int, Meta(ge=1, le=10)] = 4
    passes: Count = 6  # of a weighted vote, at most
    lasso: Amount = 1.0  # the penalty on the weights of `many`; a higher one keeps fewer rules

    min_support: Share = 0.0
    min_confidence: Share = 0.0
    min_chi_squared: Amount = 6.63
    relaxation: Annotated[float, Meta(gt=0, le=1)] = 0.9  # s of Eq. 2.9
    patience: Count = 5  # generations without a new rule, before the thresholds are relaxed
    rules_per_class: Count = 10  # N_f; in a weighted vote, for each pass

    new_bonus: Amount = 150.0  # α_new of Eq. 2.10
    multi_bonus: Amount = 0.0  # α_multi
    multi_kinds: Count = 2  # ω

    rounds: Count = 1  # of a stage, at most
    generations: Count = 5  # of a round
    population_size: Annotated[int, Meta(ge=4, le=10_000)] = 60
    judgment_nodes: Nodes = 40
    processing_nodes: Nodes = 10
    screened_share: Share = 0.5  # of the nodes, which get the items that are best alone
    transition_weight: Annotated[float, Meta(ge=0, le=1e6)] = 0.02  # η; 0 is Method 1
    smoothing: Share = 0.5  # α of Eq. 2.7


class SeriesSettings(RuleSettings, frozen=True, kw_only=True):
    vote: VoteKind = "many"
    passes: Count = 2
    lasso: Amount = 3.0
    generations: Count = 3
    population_size: Annotated[int, Meta(ge=4, le=10_000)] = 30
    steps: Annotated[int, Meta(ge=1, le=100)] = 3  # predict from 1 to this many rows ahead
    history: Annotated[int, Meta(ge=1, le=100)] = 6  # rows that a prediction may look at
    neighbours: Count = 5  # sensors that a sensor's rules may use, itself included


# Table 2.3 and the text beside it, which are the defaults under Eq. 2.11.
_THESIS: dict[str, Any] = {
    "min_support": 0.03,
    "min_confidence": 0.9,
    "rules_per_class": 100,
    "multi_bonus": 10.0,
    "rounds": 5,
    "generations": 100,
    "population_size": 100,
    "judgment_nodes": 100,
    "screened_share": 0.0,
    "transition_weight": 1 / 200,
    "smoothing": 0.1,
}


def resolve(kind: type[RuleSettings], given: Mapping[str, Any]) -> Any:
    """Give the settings of that kind, with the values given."""
    plain = {key: it.item() if isinstance(it, np.generic) else it for key, it in given.items()}
    layer = Layer("settings", normal_keys(plain))
    settings = changed(kind(), layer)
    return changed(kind(**_THESIS), layer) if settings.vote == "match" else settings
