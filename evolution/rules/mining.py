"""From items and labels to rules with weights. A class's score is its bias plus their sum."""

from dataclasses import dataclass

import numpy as np

from evolution.graphs import Floats, Ints, Mask
from evolution.rules.bitsets import ALWAYS, Items, chi_squared, count, pack
from evolution.rules.settings import RuleSettings
from evolution.rules.stage import Stage
from evolution.rules.tightening import tighten
from evolution.rules.weights import descend

_SAMPLE = 1024  # rows that a stage of the weighted vote sees
_SHORTLIST = 100  # rules of its pool that are tightened
_SWEEPS = 10


@dataclass(frozen=True)
class Mined:
    rules: Ints  # (rules, max_conditions)
    classes: Ints
    weights: Floats
    bias: Floats
    found: list[int]  # rules pooled in each generation


def mine(
    items: Items, labels: Ints, classes: int, settings: RuleSettings, rng: np.random.Generator
) -> Mined:
    return (_match if settings.vote == "match" else _weighted)(items, labels, classes, settings, rng)


def _match(
    items: Items, labels: Ints, classes: int, settings: RuleSettings, rng: np.random.Generator
) -> Mined:
    raise NotImplementedError


def _weighted(
    items: Items, labels: Ints, classes: int, settings: RuleSettings, rng: np.random.Generator
) -> Mined:
    """Each pass mines the rows that the vote so far gets wrong, then weighs all rules anew."""
    targets = pack(labels == np.arange(classes)[:, None])
    members = count(targets)
    costs = 1 + settings.length_cost * np.maximum(np.arange(settings.max_conditions + 1) - 1, 0)
    rules = np.full((classes, settings.max_conditions), ALWAYS)
    owners, weights = np.arange(classes), np.log(members + 0.5)
    odds = np.repeat(np.exp(weights)[:, None], len(labels), axis=1)
    found = []
    for _ in range(settings.passes):
        totals = odds.sum(axis=0)
        for label in range(classes):
            member = labels == label
            rows = _draw(np.abs(member - odds[label] / totals), rng)
            stage = Stage(items.sample(rows), pack(member[rows]), settings, rng)
            stage.run(earlier=rules[owners == label])
            found += stage.found
            new = _best(stage, costs)
            covers = items.covers(new)
            new = new[_important(count(covers), count(covers & targets[label]), members[label], len(labels), settings)]
            new = new[~(new[:, None] == rules[owners == label]).all(axis=2).any(axis=1)]
            new = new[: settings.rules_per_class]
            rules = np.concatenate([rules, new])
            owners = np.append(owners, np.full(len(new), label))
            weights = np.append(weights, np.zeros(len(new)))
        lengths = np.count_nonzero(rules, axis=1)
        penalty = costs[lengths] * (lengths > 0)
        descend(items.covers(rules), owners, weights, settings.lasso * penalty, settings.ridge * penalty, labels, odds, totals, _SWEEPS)
        kept = (weights > 0) | (lengths == 0)
        rules, owners, weights = rules[kept], owners[kept], weights[kept]
    return Mined(rules[classes:], owners[classes:], weights[classes:], weights[:classes], found)


def _draw(errors: Floats, rng: np.random.Generator) -> Ints:
    """Rows in proportion to their errors, at even steps, which adds the least noise."""
    edges = np.cumsum(errors)
    return np.searchsorted(edges, (rng.random() + np.arange(_SAMPLE)) / _SAMPLE * edges[-1])


def _best(stage: Stage, costs: Floats) -> Ints:
    merits = stage.strengths / costs[np.count_nonzero(stage.rules, axis=1)]
    rules = stage.rules[np.argsort(-merits, kind="stable")[:_SHORTLIST]]
    items, target = stage.items, stage.target
    merits = tighten(rules, items.bits, items.families, target, items.rows, count(target), costs)
    rules, first = np.unique(np.sort(rules), axis=0, return_index=True)
    return rules[np.argsort(-merits[first], kind="stable")]


def _important(covered: Ints, hits: Ints, members: int, rows: int, settings: RuleSettings) -> Mask:
    strength = chi_squared(covered, hits, members, rows)
    frequent = (hits >= settings.min_support * rows) & (hits >= settings.min_confidence * covered)
    return frequent & (strength >= settings.min_chi_squared) & (strength > 0)
