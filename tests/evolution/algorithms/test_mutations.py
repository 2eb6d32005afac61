import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pmbgnp.api.optimizer import _CountingController
from pmbgnp.evolution.algorithms.racing import motifs, mutations
from pmbgnp.evolution.algorithms.racing.edits import Child
from pmbgnp.evolution.algorithms.settings import LayoutSettings
from pmbgnp.evolution.programs.layout import LayoutWithStartNode
from pmbgnp.evolution.programs.walks import reachable
from pmbgnp.evolution.tasks.definitions import Choice, Number, signature_of

X, LIGHT = Number("x", 0, 1), Choice("light", ["red", "amber", "green"])
OUTPUTS = [Number("u", 0, 1), Number("v", 0, 1)]


def layout_of(inputs, outputs, judgments=8, actions=12, instant=True):
    settings = LayoutSettings(
        judgment_nodes=judgments, processing_nodes=actions, instant_nodes=instant
    )
    return LayoutWithStartNode(signature_of(inputs, outputs), settings, None)


@given(st.integers(0, 2**32), st.integers(1, 9), st.integers(1, 9), st.booleans(), st.booleans())
def test_mutants_are_legal_however_few_nodes_are_spare(seed, judgments, actions, instant, two):
    layout = layout_of([X, LIGHT], OUTPUTS[: 1 + two], judgments, actions, instant)
    rng, size = np.random.default_rng(seed), layout.size
    links = layout.without_timeless_cycles(layout.random_links(40, rng), rng)
    used = reachable(layout.graphs(links), layout.signature)
    used[:, -1] = True
    visits = (used[..., None] & layout.nodes.branches) * rng.integers(1, 9, links.shape)
    positions, drawn = rng.random((2, 40, size))
    children = Child(links, positions, used, visits, layout.random_links(40, rng), drawn)
    mutations.mutate(children, layout.nodes, 0.8, rng)
    assert 0 <= links.min() <= links.max() < size and 0 <= positions.min() <= positions.max() <= 1
    graphs = layout.graphs(layout.without_timeless_cycles(links, rng))
    runs = reachable(graphs, layout.signature)
    own_links = (graphs["links"] == np.arange(size)[:, None]) & layout.nodes.branches
    assert not runs[:, -1].any() and not own_links[runs].any()


def grown(add, seed):
    """From a graph that tests x and then sets u to 1. Gives a controller, and the nodes added."""
    layout, rng = layout_of([X], OUTPUTS), np.random.default_rng(seed)
    links, visits = layout.random_links(1, rng)[0], np.zeros((layout.size, 2), int)
    links[[-1, 0, 8]] = [0, 0], [8, 8], [0, 0]
    visits[[-1, 0, 8]] = [1, 0], [5, 5], [10, 0]
    positions = np.where(np.arange(layout.size) < 8, 0.5, 1.0)
    child = Child(links, positions, visits.any(axis=1), visits, links, positions.copy())
    add(child, layout.nodes, rng)
    graph = layout.graphs(links[None], positions[None])
    return _CountingController(graph[0], layout.signature), reachable(
        graph, layout.signature
    ).sum() - 2


def test_a_latch_sets_an_output_when_an_input_falls_and_frees_it_when_that_rises():
    control, added = grown(motifs.add_latch, 0)
    never, high, fallen, held, risen = (control([x])[1] for x in (0, 1, 0, 0, 1))
    assert (added, never, high, risen) == (5, 0, 1, 1) and 0 < fallen == held < 1


@pytest.mark.parametrize("seed", range(3))
def test_a_loop_at_the_start_runs_until_a_judgment_ends_it_and_never_again(seed):
    control, added = grown(
        lambda child, nodes, rng: motifs.add_loop(child, nodes, -1, 0, rng), seed
    )
    for _ in range(5):
        control([0])
    assert added == 3 and not any(control.visits[:2])
    control([1])
    before = control.visits.copy()
    control([0])
    assert np.flatnonzero(np.subtract(control.visits, before)).tolist() == [0, 16]
