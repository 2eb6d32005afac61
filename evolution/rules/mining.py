"""Mining weighted rules from items and labels. A class's score is its bias plus their sum.

A stage mines one class. Its rounds deal conditions to judgment nodes: those most used so far,
copies of them with mutated delays, those that are best alone, and random ones. `pmbgnp` or `gnp`
then evolves the links. Each processing node starts a chain of Yes branches, and each prefix of a
chain is a rule. Rules that pass the thresholds earn the fitness of Eq. 2.10 and enter the pool.
When none is new, the thresholds fall by Eq. 2.9.

The votes `few` and `many` work in passes. A pass runs a stage for each class on 1,024 rows, drawn
by how wrong the vote is on them. It tightens the best rules by adding or dropping a condition or
moving a cut, and fits all weights anew by penalised logistic regression on all rows. `auto` keeps
`few` if it fits the mined rows better. The 100 commonest categories of a column get conditions.

These depart from the thesis (section 2.5):

- The weighted votes, their passes and tightening, cuts learned from the data, and `!=` are new.
- Only links evolve within a round. Attributes and delays change between rounds, and a delay counts
  back from the predicted row. So `gnp` has no mutation of functions or delays.
- A sensor's rules use the sensors most correlated with it. A level that it never had in the mined
  rows is taken to persist.
- The thesis gives no α_new, α_multi, ω, delays or operator rates, and no details of its simulator.
  So the traffic figures here do not compare with its own.
"""

from typing import NamedTuple

import numpy as np

from pmbgnp.evolution.programs.graphs import Floats, Ints
from pmbgnp.evolution.rules.bitsets import Items, count, pack
from pmbgnp.evolution.rules.settings import RuleSettings
from pmbgnp.evolution.rules.stage import Stage, importance, thresholds_of
from pmbgnp.evolution.rules.tightening import tighten
from pmbgnp.evolution.rules.weights import Vote

_SAMPLE = 1024  # rows that a stage of a weighted vote sees
_SHORTLIST = 100  # rules of its pool that are tightened
_LENGTH_COST = 0.25  # each further condition must raise a rule's χ² by about this share
_LASSO_PER_JOIN, _RIDGE, _EXPECTED_RIDGE = 3.0, 4.0, 1.5  # the penalties on many rules
_SPARSITY = 1.5  # the penalty on few, for each condition
_NOISE = 0.1  # chance gains grow with the root of the loss, and so must that penalty
_INEXACT_PRICE, _EXACT = (
    3.0,
    0.1,
)  # see `_price_factors`; an exact vote has less loss a row than that
_CAUTION = 4.0  # see `_extend`
_PROGRESS = 0.99  # a pass that keeps more than this share of the loss was idle
_SMALL_TABLE = 400  # rows


class MinedRules(NamedTuple):
    rules: Ints  # (rules, max_conditions)
    classes: Ints
    weights: Floats
    bias: Floats
    vote: str  # few, many or match
    loss: float = np.nan


class Miner:
    """Mines the rules and weights for one set of items and labels."""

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
        self.expected: list[Ints] = []  # for each class, rules that `many` starts from and spares
        self.found: list[int] = []  # rules pooled, for each generation of each stage
        self._naming_cost = np.log(len(items.bits))  # of one condition, in nats
        self._small_table_factor = min(
            1.5, _SMALL_TABLE / max(len(labels), 1)
        )  # chance patterns abound

    def mine(self) -> MinedRules:
        if self.settings.vote == "match":
            return self.match(*self.pool())
        if self.settings.vote != "auto":
            return (self._few if self.settings.vote == "few" else self._many)()
        few, many = self._few(), self._many()
        # Unshrunken weights flatter a small table, so there the few must fit better by a margin.
        price = self._naming_cost * self._small_table_factor
        return few if few.loss + price * np.count_nonzero(few.rules) < many.loss else many

    def pool(self) -> tuple[Ints, Ints]:
        """Extract N_f rules for each class in turn, and give them with their classes."""
        wanted, pools = self.settings.rules_per_class, []
        for target in self.targets:
            stage = Stage(self.items, target, self.settings, self.rng)
            stage.run(wanted)
            self.found += stage.found
            pools.append(stage.rules[np.argsort(-stage.strengths, kind="stable")[:wanted]])
        return np.concatenate(pools), np.repeat(np.arange(len(pools)), list(map(len, pools)))

    def match(self, rules: Ints, classes: Ints) -> MinedRules:
        """Weigh rules by Eq. 2.11. The biases only break ties, for the commoner class."""
        covers = self.items.covers(rules)
        confidences = count(covers & self.targets[classes]) / count(covers)
        bias = 1e-12 * (count(self.targets) + 0.5) / (len(self.labels) + 1)
        return MinedRules(
            rules, classes, confidences / np.bincount(classes)[classes], bias, "match"
        )

    def _few(self) -> MinedRules:
        """Add strong rules, for as long as they shorten the description of the labels."""
        vote = self._empty_vote()
        best, shortest, idle = _finished(vote, "few"), np.inf, 0
        for _ in range(self.settings.passes):
            self._extend(vote, _CAUTION)
            vote.weigh(np.sqrt(vote.lengths), np.zeros(len(vote.rules)))
            sparsity = max(_SPARSITY, _NOISE * np.sqrt(vote.loss()))
            for _ in range(2):  # a penalty of log w, which spares heavy rules and ends light ones
                lasso = (
                    sparsity * vote.lengths * _price_factors(vote) / (0.5 + np.abs(vote.weights))
                )
                vote.weigh(lasso, np.zeros(len(lasso)))
            description = vote.loss() + self._naming_cost * (vote.lengths @ _price_factors(vote))
            idle = 0 if description < _PROGRESS * shortest else idle + 1
            if description < shortest:
                best, shortest = _finished(vote, "few"), description
            if idle == 2:
                break
        return best

    def _many(self) -> MinedRules:
        """Add weak rules with shrunken weights, for as long as they lower the loss."""
        vote = self._empty_vote()
        family_sizes = np.bincount(self.items.families)[self.items.families]
        for label, rules in enumerate(self.expected):
            self._offer(vote, rules, label)
        vote.weigh(np.zeros(len(vote.rules)), np.where(vote.lengths, _EXPECTED_RIDGE, 0.0))
        expected, loss = {rule.tobytes() for rule in vote.rules}, vote.loss()
        for _ in range(self.settings.passes):
            self._extend(vote, 0.0)
            is_mined = np.array([rule.tobytes() not in expected for rule in vote.rules])
            joins = (vote.lengths - 1) * (1 + self._small_table_factor / 2)
            lasso = self.settings.lasso + _LASSO_PER_JOIN * joins
            ridge = _RIDGE * np.sqrt(family_sizes[vote.rules].max(axis=1))  # cuts share a column
            ridge = np.where(is_mined, ridge, _EXPECTED_RIDGE * (vote.lengths > 0))
            vote.weigh(lasso * is_mined, ridge)
            before, loss = loss, vote.loss()
            if loss > _PROGRESS * before:
                break
        return _finished(vote, "many")

    def _empty_vote(self) -> Vote:
        return Vote(self.items, self.labels, len(self.targets), self.settings.max_conditions)

    def _extend(self, vote: Vote, others_weight: float) -> None:
        """Make one pass: a stage for each class, on rows that the vote so far gets wrong.

        `others_weight` adds rows of the other classes, so a rule must be right without the vote.
        """
        totals = vote.odds.sum(axis=0)
        for label in np.flatnonzero(count(self.targets)).tolist():
            member = self.labels == label
            errors = np.abs(member - vote.odds[label] / totals)
            rows = _draw(errors + others_weight * errors.mean() * ~member, self.rng)
            stage = Stage(self.items.sample(rows), pack(member[rows]), self.settings, self.rng)
            stage.run(earlier=vote.rules[vote.classes == label])
            self.found += stage.found
            self._offer(vote, _best_rules(stage), label)

    def _offer(self, vote: Vote, rules: Ints, label: int) -> None:
        """Add to the vote the first rules that are new and pass the thresholds on all rows."""
        covers, target = self.items.covers(rules), self.targets[label]
        counts = count(covers), count(covers & target), count(target), len(self.labels)
        important = importance(*counts, thresholds_of(self.settings)) > 0
        known = (rules[:, None] == vote.rules[vote.classes == label]).all(axis=2).any(axis=1)
        vote.add(rules[important & ~known][: self.settings.rules_per_class], label)


def _price_factors(vote: Vote) -> Floats:
    """Give factors on the rules' prices, so that among exact votes self-sufficient rules win."""
    is_exact = vote.loss() < _EXACT * len(vote.labels)
    return 1 + _INEXACT_PRICE * is_exact * (1 - vote.confidences())


def _finished(vote: Vote, kind: str) -> MinedRules:
    """Take a vote's rules out of it.

    Of two classes, "A for one" and "not A for the other" say the same, so the rarer one stays.
    """
    first, weights = len(vote.odds), vote.weights.copy()
    covers = vote.items.covers(vote.rules)
    seen: dict[tuple[bytes, int], int] = {}
    for rule in first + np.argsort(count(covers[first:]), kind="stable") if first == 2 else ():
        label = vote.classes[rule]
        opposite = seen.get(((covers[rule] ^ covers[0]).tobytes(), 1 - label))
        if opposite:
            weights[[opposite, label]] += weights[rule]
            weights[rule] = 0
        else:
            seen[covers[rule].tobytes(), label] = rule
    kept, bias = first + np.flatnonzero(weights[first:]), weights[:first]
    return MinedRules(
        vote.rules[kept], vote.classes[kept], weights[kept], bias - bias.min(), kind, vote.loss()
    )


def _draw(errors: Floats, rng: np.random.Generator) -> Ints:
    """Draw rows in proportion to their errors, at even steps, which adds the least noise."""
    edges = np.cumsum(errors)
    steps = (rng.random() + np.arange(_SAMPLE)) / _SAMPLE
    return np.asarray(np.searchsorted(edges, steps * edges[-1]))


def _best_rules(stage: Stage) -> Ints:
    """Give the head of a stage's pool, tightened, the best first."""
    costs = 1 + _LENGTH_COST * (np.arange(stage.settings.max_conditions + 1) - 1.0)
    merits = stage.strengths / costs[np.count_nonzero(stage.rules, axis=1)]
    rules = stage.rules[np.argsort(-merits, kind="stable")[:_SHORTLIST]]
    items, target = stage.items, stage.target
    merits = tighten(rules, items.bits, items.families, target, items.rows, count(target), costs)
    rules.sort()
    _, first = np.unique(rules, axis=0, return_index=True)
    return rules[first[np.argsort(-merits[first], kind="stable")]]
