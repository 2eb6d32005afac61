"""From items and labels to rules with weights. A class's score is its bias plus their sum."""

from typing import NamedTuple

import numpy as np

from evolution.graphs import Floats, Ints
from evolution.rules.bitsets import Items, count, pack
from evolution.rules.settings import RuleSettings
from evolution.rules.stage import Stage, importance, thresholds_of
from evolution.rules.tightening import tighten
from evolution.rules.weights import Vote

_SAMPLE = 1024  # rows that a stage of a weighted vote sees
_SHORTLIST = 100  # rules of its pool that are tightened
_LENGTH_COST = 0.25  # each further condition must raise a rule's χ² by about this share
_LASSO, _LASSO_PER_JOIN, _RIDGE = 1.0, 3.0, 4.0  # the penalties on many rules
_SPARSITY = 1.5  # the penalty on few, for each condition


class Mined(NamedTuple):
    rules: Ints  # (rules, max_conditions)
    classes: Ints
    weights: Floats
    bias: Floats


class Miner:
    def __init__(
        self,
        items: Items,
        labels: Ints,
        classes: int,
        settings: RuleSettings,
        rng: np.random.Generator,
    ) -> None:
        self.items, self.labels, self.settings, self.rng = items, labels, settings, rng
        self.targets = pack(labels == np.arange(classes)[:, None])
        self.found: list[int] = []  # rules pooled, for each generation of each stage
        self._naming_cost = np.log(len(items.bits))  # of one condition, in nats

    def mine(self) -> Mined:
        if self.settings.vote == "match":
            return self.match(*self.pool())
        if self.settings.vote == "many":
            return self._many(None)[1]
        few = self._few()
        if self.settings.vote == "few":
            return few[1]
        return min(few, self._many(few[1]), key=lambda scored: scored[0])[1]

    def pool(self) -> tuple[Ints, Ints]:
        """Extraction at stages: N_f rules for each class in turn, and their classes."""
        wanted, pools = self.settings.rules_per_class, []
        for target in self.targets:
            stage = Stage(self.items, target, self.settings, self.rng)
            stage.run(wanted)
            self.found += stage.found
            pools.append(stage.rules[np.argsort(-stage.strengths, kind="stable")[:wanted]])
        return np.concatenate(pools), np.repeat(np.arange(len(pools)), list(map(len, pools)))

    def match(self, rules: Ints, classes: Ints) -> Mined:
        """Eq. 2.11. The biases only break ties, for the commoner class."""
        covers = self.items.covers(rules)
        confidences = count(covers & self.targets[classes]) / count(covers)
        bias = 1e-12 * count(self.targets) / len(self.labels)
        return Mined(rules, classes, confidences / np.bincount(classes)[classes], bias)

    def _few(self) -> tuple[float, Mined]:
        """Strong rules, for as long as they shorten the description of the labels, in nats."""
        vote = self._empty_vote()
        best, idle = (vote.loss(), _mined(vote)), 0
        for _ in range(self.settings.passes):
            self._extend(vote)
            vote.weigh(np.sqrt(vote.lengths), np.zeros(len(vote.rules)))
            for _ in range(2):  # a penalty of log w, which spares heavy rules and ends light ones
                lasso = _SPARSITY * vote.lengths / (0.5 + np.abs(vote.weights))
                vote.weigh(lasso, np.zeros(len(lasso)))
            description = vote.loss() + self._naming_cost * vote.lengths.sum()
            idle = 0 if description < 0.995 * best[0] else idle + 1
            if description < best[0]:
                best = description, _mined(vote)
            if idle == 2:
                break
        return best

    def _many(self, start: Mined | None) -> tuple[float, Mined]:
        """Weak rules with shrunken weights, and a description length that compares with `_few`'s."""
        vote = self._empty_vote()
        family_sizes = np.bincount(self.items.families)[self.items.families]

        def penalties() -> tuple[Floats, Floats]:
            is_rule = vote.lengths > 0
            lasso = _LASSO + _LASSO_PER_JOIN * (vote.lengths - 1)
            ridge = _RIDGE * np.sqrt(family_sizes[vote.rules].max(axis=1))  # cuts share a column
            return lasso * is_rule, ridge * is_rule

        if start:
            vote.add(start.rules, start.classes)
            vote.weigh(*penalties())
        for _ in range(-(-self.settings.passes // 2) if start else self.settings.passes):
            self._extend(vote)
            vote.weigh(*penalties())
        lasso, ridge = penalties()
        penalty = vote.weights @ (lasso + ridge * vote.weights / 2)
        joins = np.maximum(vote.lengths - 1, 0) @ np.minimum(vote.weights, 1)
        return vote.loss() + penalty + self._naming_cost * joins, _mined(vote)

    def _empty_vote(self) -> Vote:
        return Vote(self.items, self.labels, len(self.targets), self.settings.max_conditions)

    def _extend(self, vote: Vote) -> None:
        """One pass: a stage for each class, on rows that the vote so far gets wrong."""
        settings, totals = self.settings, vote.odds.sum(axis=0)
        for label, target in enumerate(self.targets):
            member = self.labels == label
            rows = _draw(np.abs(member - vote.odds[label] / totals), self.rng)
            stage = Stage(self.items.sample(rows), pack(member[rows]), settings, self.rng)
            own = vote.rules[vote.classes == label]
            stage.run(earlier=own)
            self.found += stage.found
            new = _best(stage)
            covers = self.items.covers(new)
            counts = count(covers), count(covers & target), count(target), len(member)
            important = importance(*counts, thresholds_of(settings)) > 0
            known = (new[:, None] == own).all(axis=2).any(axis=1)
            new = new[important & ~known][: settings.rules_per_class]
            vote.add(new, np.full(len(new), label))


def _mined(vote: Vote) -> Mined:
    first = len(vote.odds)
    bias, weights = np.split(vote.weights.copy(), [first])
    return Mined(vote.rules[first:], vote.classes[first:], weights, bias - bias.min())


def _draw(errors: Floats, rng: np.random.Generator) -> Ints:
    """Rows in proportion to their errors, at even steps, which adds the least noise."""
    edges = np.cumsum(errors)
    return np.searchsorted(edges, (rng.random() + np.arange(_SAMPLE)) / _SAMPLE * edges[-1])


def _best(stage: Stage) -> Ints:
    """The head of a stage's pool, tightened, the best first."""
    costs = 1 + _LENGTH_COST * (np.arange(stage.settings.max_conditions + 1) - 1.0)
    merits = stage.strengths / costs[np.count_nonzero(stage.rules, axis=1)]
    rules = stage.rules[np.argsort(-merits, kind="stable")[:_SHORTLIST]]
    items, target = stage.items, stage.target
    merits = tighten(rules, items.bits, items.families, target, items.rows, count(target), costs)
    rules, first = np.unique(np.sort(rules), axis=0, return_index=True)
    return rules[np.argsort(-merits[first], kind="stable")]
