import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pmbgnp.evolution.algorithms.lexicase import specialists
from pmbgnp.evolution.algorithms.model_based import LinkModel, ModelBased, ModelSettings
from pmbgnp.evolution.algorithms.selection import tournaments
from pmbgnp.evolution.tasks.base import Scores
from tests.helpers import new_search


def obvious_lexicase(parts, cases):
    left = range(len(parts))
    for case in cases:
        best = max(parts[row, case] for row in left)
        left = [row for row in left if parts[row, case] == best]
    return left[0]


@given(st.integers(0, 2**32), st.integers(1, 12), st.integers(1, 5))
def test_lexicase_keeps_the_best_on_each_case_in_turn(seed, programs, cases):
    parts = np.random.default_rng(seed).integers(-1, 2, (programs, cases)).astype(float)
    orders = np.random.default_rng(seed).permuted(np.tile(np.arange(cases), (20, 1)), axis=1)
    chosen = specialists(parts, 20, np.random.default_rng(seed))
    assert chosen.tolist() == [obvious_lexicase(parts, order) for order in orders]


def test_lexicase_gives_each_case_a_like_chance_and_an_all_rounder_none():
    parts = np.vstack([np.full(3, 0.9), np.eye(3)])
    counts = np.bincount(specialists(parts, 3000, np.random.default_rng(0)))
    assert counts[0] == 0 and abs(counts[1:] - 1000).max() < 100


def elites_in_tileworld(**values):
    """Give the members that survive, if 0 to 19 do well in all worlds and 50 to 59 best in one."""
    search = new_search(task="tileworld", **values)
    graphs, seeds, *_ = search.algorithm.ask()
    scores = search.task.score(graphs, seeds)
    assert (scores.parts.sum(axis=1) == scores.fitness[:, 0]).all() and scores.parts.any()
    parts = np.zeros_like(scores.parts)
    parts[:20], parts[50:60] = 50 - np.arange(20)[:, None], 60 * np.eye(10)
    search.algorithm.tell(scores._replace(fitness=parts.sum(axis=1)[:, None], parts=parts))
    return [int((graphs == elite).argmax()) for elite in search.algorithm.candidates()]


def test_racing_in_tileworld_keeps_graphs_that_are_best_in_one_world_whatever_their_total():
    best, *others = elites_in_tileworld()
    assert best == 0 and set(others) <= set(range(50, 60)) and len(set(others)) > 4
    assert elites_in_tileworld(specialist_share=0) == list(range(15))


class CopyOfOne(LinkModel):
    saved, needs_visits = ("copied",), False

    def start(self):
        self.copied = -1

    def updated(self, model, evidence):
        self.copied = evidence.selected[0]
        return np.eye(self.layout.size)[evidence.links[self.copied]]


def test_a_new_model_composes_with_a_way_of_selecting_and_its_state_is_saved():
    class OfBest(ModelBased):
        link_model = CopyOfOne

    class OfTournaments(OfBest):
        select = staticmethod(tournaments)

    task, copied = new_search(task="tileworld").task, []
    for kind in OfBest, OfTournaments:
        algorithm, restored = (
            kind(ModelSettings(), task, np.random.default_rng(0)) for _ in range(2)
        )
        before = algorithm.ask().graphs["links"]
        algorithm.tell(Scores(np.arange(300.0)[:, None]))
        restored.restore(algorithm.save())
        copied.append(restored.links.copied)
        offspring = restored.ask().graphs["links"][1:]
        assert (offspring == before[copied[-1]])[:, restored.layout.nodes.branches].all()
    assert copied[0] == 299 != copied[1]
