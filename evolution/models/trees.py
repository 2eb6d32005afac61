"""Drawing, counting and changing trees in heap order (see `sim.expressions`).

A model is P[place, context, symbol]. The context is the parent's symbol, or always 0 in a model
without dependencies. Functions are numbered before terminals. `cumulative` is a model's running
sum over symbols, and `prior` is that of the model which knows nothing.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from pmbgnp.common.jit import helper, inlined, kernel
from pmbgnp.evolution.models.draws import draw_index
from pmbgnp.evolution.programs.graphs import Floats, Ints
from pmbgnp.sim.expressions import UNUSED, Trees


class Shape(NamedTuple):
    arities: Ints  # by symbol, and a last 0 that stands for UNUSED
    functions: int  # how many symbols have children
    width: int  # the greatest arity
    prior: Floats


@inlined
def _parent(tree: Any, place: int, shape: Shape) -> int:
    return int(tree[(place - 1) // shape.width]) if place else 0


@inlined
def _places(tree: Any, root: int, shape: Shape, places: Ints) -> int:
    """List the places of a subtree, parents first, and return how many there are."""
    places[0], found, index = root, 1, 0
    while index < found:
        for child in range(shape.arities[tree[places[index]]]):
            places[found] = shape.width * places[index] + 1 + child
            found += 1
        index += 1
    return found


@inlined
def _clear(tree: Any, root: int, shape: Shape, places: Ints) -> None:
    for index in range(_places(tree, root, shape, places)):
        tree[places[index]] = UNUSED


@helper
def _grow(
    tree: Any, root: int, shape: Shape, cumulative: Floats, places: Ints, rng: Generator
) -> None:
    """Draw a subtree from the root down."""
    _clear(tree, root, shape, places)
    contexts, symbols = cumulative.shape[1:]
    flat = cumulative.reshape(-1, symbols)
    places[0], found, index = root, 1, 0
    context = min(_parent(tree, root, shape), contexts - 1)
    tree[root] = draw_index(flat[root * contexts + context], rng.random())
    while index < found:
        symbol = tree[places[index]]
        for child in range(shape.arities[symbol]):
            place = places[found] = shape.width * places[index] + 1 + child
            row = place * contexts + min(symbol, contexts - 1)
            tree[place] = draw_index(flat[row], rng.random())
            found += 1
        index += 1


@helper
def _any_place(tree: Any, shape: Shape, function_share: float, places: Ints, rng: Generator) -> int:
    """Draw a function's place with this probability, and otherwise a terminal's."""
    count, wants_function = _places(tree, 0, shape, places), rng.random() < function_share
    while True:  # every tree has both kinds
        place = places[int(rng.random() * count)]
        if (tree[place] < shape.functions) == wants_function:
            return int(place)


@kernel
def sample(cumulative: Floats, count: int, shape: Shape, rng: Generator) -> Trees:
    trees = np.full((count, len(cumulative)), UNUSED, np.int16)
    places = np.empty(len(cumulative), np.int64)
    for tree in trees:
        _grow(tree, 0, shape, cumulative, places, rng)
    return trees


@kernel
def tally(trees: Trees, contexts: int, shape: Shape) -> Floats:
    counts = np.zeros((trees.shape[1], contexts, len(shape.arities) - 1))
    for tree in trees:
        counts[0, 0, tree[0]] += 1
        for place in range((len(tree) - 1) // shape.width):
            for child in range(shape.arities[tree[place]]):
                at = shape.width * place + 1 + child
                counts[at, min(tree[place], contexts - 1), tree[at]] += 1
    return counts


@kernel
def mutate_subtrees(trees: Trees, shape: Shape, function_share: float, rng: Generator) -> None:
    places = np.empty(trees.shape[1], np.int64)
    for tree in trees:
        root = _any_place(tree, shape, function_share, places, rng)
        _grow(tree, root, shape, shape.prior, places, rng)


@kernel
def mutate_points(trees: Trees, shape: Shape, rate: float, rng: Generator) -> None:
    """Give each node, at this rate, a random symbol with as many children."""
    symbols = len(shape.arities) - 1
    for tree in trees:
        place = rng.geometric(rate) - 1 if rate else len(tree)
        while place < len(tree):
            while tree[place] != UNUSED:
                symbol = int(rng.random() * symbols)
                if shape.arities[symbol] == shape.arities[tree[place]]:
                    tree[place] = symbol
                    break
            place += rng.geometric(rate)


@kernel
def cross(trees: Trees, donors: Trees, shape: Shape, one_point: bool, rng: Generator) -> None:
    """Give each tree a subtree of its donor. The points are at functions nine times in ten.

    One-point crossover takes it from the same place. Where it does not fit, nothing changes.
    """
    places, sources = np.empty(trees.shape[1], np.int64), np.empty(trees.shape[1], np.int64)
    for index, tree in enumerate(trees):
        donor, child = donors[index], tree.copy()
        root = _any_place(tree, shape, 0.9, places, rng)
        source = root if one_point else _any_place(donor, shape, 0.9, places, rng)
        if donor[source] == UNUSED or (root == 0 and donor[source] >= shape.functions):
            continue
        _clear(child, root, shape, places)
        places[0], found, fits = root, 1, True
        for at in range(_places(donor, source, shape, sources)):
            fits = places[at] < len(child)
            if not fits:
                break
            child[places[at]] = donor[sources[at]]
            for offset in range(shape.arities[donor[sources[at]]]):
                places[found] = shape.width * places[at] + 1 + offset
                found += 1
        for place in range(len(tree) if fits else 0):
            tree[place] = child[place]


class Families(NamedTuple):
    """XEDP's recursive distribution (its Eq. 1), as all the cases seen, sorted by context."""

    starts: Ints  # in `children`, by parent * functions + node; the root's parent is `functions`
    children: Trees  # (cases, width)


def families(trees: Trees, shape: Shape) -> Families:
    inner = (trees.shape[1] - 1) // shape.width
    rows, places = np.nonzero((trees[:, :inner] >= 0) & (trees[:, :inner] < shape.functions))
    parents = np.where(places > 0, trees[rows, (places - 1) // shape.width], shape.functions)
    contexts = parents.astype(int) * shape.functions + trees[rows, places]
    order = np.argsort(contexts)
    children = trees[:, 1:].reshape(len(trees), inner, shape.width)[rows[order], places[order]]
    edges = np.arange((shape.functions + 1) * shape.functions + 1)
    return Families(np.searchsorted(contexts[order], edges), children)


@kernel
def regrow(
    trees: Trees, shape: Shape, seen: Families, floor: float, whole: bool, rng: Generator
) -> None:
    """Redraw all below a random function of each tree, or below its root, a family at a time.

    A child is drawn from the prior at the rate `floor`, in a context never seen, and where the
    family's member is not allowed at its depth.
    """
    places = np.empty(trees.shape[1], np.int64)
    for tree in trees:
        root = 0 if whole else _any_place(tree, shape, 1.0, places, rng)
        symbol = tree[root]
        _clear(tree, root, shape, places)
        tree[root], places[0], found, index = symbol, root, 1, 0
        while index < found:
            place = places[index]
            parent = _parent(tree, place, shape) if place else shape.functions
            context = parent * shape.functions + tree[place]
            cases = seen.starts[context + 1] - seen.starts[context]
            case = seen.starts[context] + int(rng.random() * cases)
            for offset in range(shape.arities[tree[place]]):
                at = shape.width * place + 1 + offset
                weights = shape.prior[at, 0]
                symbol = seen.children[case, offset] if cases else 0
                allowed = weights[symbol] > (weights[symbol - 1] if symbol else 0)
                if not (cases and allowed) or rng.random() < floor:
                    symbol = draw_index(weights, rng.random())
                tree[at], places[found] = symbol, at
                found += symbol < shape.functions
            index += 1


@kernel
def learn(model: Floats, counts: Floats, rate: float) -> None:
    """Move the model towards the counts' shares by `rate`. An unseen context keeps its row."""
    rows, tallies = model.reshape(-1, model.shape[2]), counts.reshape(-1, model.shape[2])
    for row in range(len(rows)):
        total = tallies[row].sum()
        for symbol in range(rows.shape[1] if total else 0):
            rows[row, symbol] += rate * (tallies[row, symbol] / total - rows[row, symbol])
