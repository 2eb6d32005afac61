"""One stage of extraction (thesis 2.5.2): evolve graphs, and pool their rules for one class."""

from typing import Any

import numpy as np

from pmbgnp.evolution.algorithms.base import Algorithm
from pmbgnp.evolution.algorithms.gnp import Gnp, GnpSettings
from pmbgnp.evolution.algorithms.pmbgnp import Pmbgnp, PmbgnpSettings
from pmbgnp.evolution.programs.graphs import Floats, Graphs, Ints, Signature, Variable
from pmbgnp.evolution.rules.bitsets import ALWAYS, Bits, Items, chi_squared, count, read_chains
from pmbgnp.evolution.rules.settings import RuleSettings
from pmbgnp.evolution.tasks.base import Scores

_ELITE_SHARE = 0.25  # Table 2.3
_KEPT_SHARE = 0.3  # of the nodes, which get the items most used so far


class Stage:
    """The search for one class's rules, as a task that the algorithms can work on.

    Its nodes are blank, and each round deals items to them.
    """

    signature = Signature(
        (Variable("item", 0, 1, (0,), (0,)),), (Variable("count", 0, 1, (0,), (0,)),), False
    )
    distinct_trials = 1
    given_graph = None

    def __init__(
        self, items: Items, target: Bits, settings: RuleSettings, rng: np.random.Generator
    ) -> None:
        self.items, self.target, self.settings, self.rng = items, target, settings, rng
        self.rules = np.zeros((0, settings.max_conditions), np.int64)  # the pool
        self.strengths = np.zeros(0)  # χ² of each
        self.found: list[int] = []  # new rules, for each generation
        self.thresholds = thresholds_of(settings)
        self._rows, self._members = items.rows, int(count(target))
        # A rule's key is the sum of its items' codes, so their order does not count.
        self._codes = rng.integers(2**64, size=len(items.bits), dtype=np.uint64)
        self._keys = np.array([2**64 - 1], np.uint64)  # sorted; every search ends at or before this
        self._idle = 0

    def run(self, wanted: float = np.inf, earlier: Ints | None = None) -> None:
        """Evolve until the pool holds `wanted` rules. `earlier` ones suggest the first items."""
        for _ in range(self.settings.rounds if len(self.items.bits) > 1 and self._members else 0):
            dealt = self.deal(self.rules if len(self.rules) or earlier is None else earlier)
            algorithm = _algorithm(self)
            for _ in range(self.settings.generations):
                algorithm.tell(self.score(algorithm.ask().graphs, dealt))
                if len(self.rules) >= wanted:
                    return

    def deal(self, rules: Ints) -> Ints:
        """Choose the nodes' items: the most used in `rules` (attribute accumulation), then others.

        In a series, half of the kept items come a second time, with a mutated delay.
        """
        nodes, choices = self.settings.judgment_nodes, len(self.items.bits) - 1
        uses = np.bincount(rules[rules != ALWAYS])
        kept = np.argsort(-uses, kind="stable")[: np.count_nonzero(uses)]
        kept = kept[: round(_KEPT_SHARE * nodes)]
        shifts = self.rng.integers(self.items.delays, size=len(kept) // 2)
        mutated = 1 + (kept[: len(shifts)] - 1 + shifts * (choices // self.items.delays)) % choices
        screened = self._best_alone()[: round(self.settings.screened_share * nodes)]
        candidates = np.concatenate([kept, mutated, screened, 1 + self.rng.permutation(choices)])
        return np.resize(_first_of_each(candidates, candidates), nodes)

    def _best_alone(self) -> Ints:
        bits = self.items.bits[1:]
        alone = chi_squared(count(bits), count(bits & self.target), self._members, self._rows)
        ranked = 1 + np.argsort(-alone, kind="stable")
        return _first_of_each(ranked, self.items.families[ranked])

    def score(self, graphs: Graphs, dealt: Ints) -> Scores:
        """Give the fitness of Eq. 2.10. Rules that pass the thresholds go into the pool."""
        settings = self.settings
        node_items = np.full(graphs["function"].shape[1], ALWAYS)
        node_items[graphs["function"][0] == 0] = dealt
        chains, covered, hits, visits = read_chains(
            np.ascontiguousarray(graphs["links"]),
            node_items,
            self.items.bits,
            self.items.families,
            self.target,
            settings.max_conditions,
        )
        strength = importance(covered, hits, self._members, self._rows, self.thresholds)
        at = np.flatnonzero(strength)
        keys = self._codes[chains].cumsum(axis=2).ravel()[at]
        owners = at // chains[0].size
        _, once = np.unique(keys + owners.astype(np.uint64), return_index=True)  # R is a set
        at, keys, owners = at[once], keys[once], owners[once]

        chain, depth = np.divmod(at, settings.max_conditions)
        strengths, new = strength.ravel()[at], self._keys[self._keys.searchsorted(keys)] != keys
        worth = strengths + 10 * depth + settings.new_bonus * new
        worth += settings.multi_bonus * (depth >= settings.multi_kinds)

        first = _first_of_each(np.flatnonzero(new), keys[new])
        prefix = np.arange(settings.max_conditions) <= depth[first, None]
        rules = np.where(prefix, chains.reshape(-1, settings.max_conditions)[chain[first]], ALWAYS)
        self._pool(np.sort(rules), strengths[first], keys[first])
        return Scores(np.bincount(owners, worth, len(graphs)).astype(float)[:, None], visits)

    def _pool(self, rules: Ints, strengths: Floats, keys: Bits) -> None:
        self.rules = np.concatenate([self.rules, rules])
        self.strengths = np.concatenate([self.strengths, strengths])
        self._keys = np.sort(np.concatenate([self._keys, keys]))
        self.found.append(len(rules))
        self._idle = 0 if len(rules) else self._idle + 1
        if self._idle == self.settings.patience:
            self.thresholds *= self.settings.relaxation  # Eq. 2.9
            self._idle = 0


def thresholds_of(settings: RuleSettings) -> Floats:
    return np.array([settings.min_support, settings.min_confidence, settings.min_chi_squared])


def importance(covered: Ints, hits: Ints, members: int, rows: int, thresholds: Floats) -> Floats:
    """Give the χ² of rules that reach the least support, confidence and χ², and 0 for others."""
    strength = chi_squared(covered, hits, members, rows)
    support, confidence, least = thresholds
    passes = (hits >= support * rows) & (hits >= confidence * covered) & (strength >= least)
    return np.where(passes, strength, 0)


def _first_of_each(values: Ints, keys: Any) -> Ints:
    return values[np.sort(np.unique(keys, return_index=True)[1])]


def _algorithm(stage: Stage) -> Algorithm[Any, Any]:
    settings = stage.settings
    task: Any = stage
    shared: dict[str, Any] = {
        "judgment_nodes": settings.judgment_nodes,
        "processing_nodes": settings.processing_nodes,
        "population_size": settings.population_size,
        "newer_wins_ties": False,
        "elites": round(_ELITE_SHARE * settings.population_size),
    }
    if settings.algorithm == "gnp":
        operators = GnpSettings(
            **shared,
            crossover_share=0.4,
            crossover_rate=0.2,
            mutation_rate=0.2,
            tournament_size=2,
            used_only=False,
        )
        return Gnp(operators, task, stage.rng)
    model = PmbgnpSettings(
        **shared,
        selected_share=_ELITE_SHARE,
        transition_weight=settings.transition_weight,
        smoothing=settings.smoothing,
        used_only=False,
        model_floor=0.0,
    )
    return Pmbgnp(model, task, stage.rng)
