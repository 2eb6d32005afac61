"""The probabilistic model of links (thesis 2.3): P[i, b, j] for branch b of node i and target j."""

import numpy as np

from pmbgnp.common.jit import kernel
from pmbgnp.evolution.models.draws import fill_alias_table
from pmbgnp.evolution.programs.graphs import Floats, Ints, Mask


def uniform_model(nodes: int, width: int = 2) -> Floats:
    """Give the model in which a node links alike to all but itself (Eq. 2.3)."""
    return np.repeat((1 - np.eye(nodes))[:, None, :], width, axis=1) / (nodes - 1)


@kernel
def tally(
    links: Ints, visits: Ints, which: Ints, weights: Floats, per_visit: Floats, used_only: bool
) -> Floats:
    """Give the sums of δ + ησ in Eq. 2.5, over the graphs `which`, each with its weight.

    `per_visit` is each one's η, and at 0 these are the counts of Eq. 2.4. `visits` may then be
    empty, unless `used_only` leaves out the branches that a graph never took.
    """
    _, nodes, width = links.shape
    counts = np.zeros((nodes, width, nodes))
    for index, graph in enumerate(which):
        for node in range(nodes):
            for branch in range(width):
                taken = visits[graph, node, branch] if len(visits) else 0
                weight = weights[index] * ((taken > 0 or not used_only) + per_visit[index] * taken)
                counts[node, branch, links[graph, node, branch]] += weight
    return counts


def normalised(counts: Floats, fallback: Floats) -> Floats:
    """Give each entry's share of its row. A row with no weight takes its fallback."""
    totals = counts.sum(axis=-1, keepdims=True)
    return np.where(totals > 0, counts / np.maximum(totals, 1e-300), fallback)


def smooth(estimated: Floats, previous: Floats, smoothing: float) -> Floats:
    """Blend two models by Eq. 2.7. As printed, α is the weight of the previous model."""
    return (1 - smoothing) * estimated + smoothing * previous


def boltzmann(energies: Floats, temperature: float, relative: bool) -> Floats:
    """Give the model of Eq. 5.3. If `relative`, a branch's largest energy is its unit."""
    others = uniform_model(*energies.shape[:2]) > 0
    highest = np.where(others, energies, -np.inf).max(axis=-1, keepdims=True)
    unit = np.abs(energies).max(axis=-1, keepdims=True) + 1e-30 if relative else 1
    weights = np.exp(np.clip((energies - highest) / (unit * temperature), -600, 0)) * others
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def zero_count(model: Floats, branches: Mask) -> int:
    """Count the probabilities that have vanished: SUM(o) of Eq. 3.20 and 3.21."""
    return int(np.count_nonzero(model[branches] < 1e-6) - branches.sum())  # less the self-links


def log_likelihood(model: Floats, links: Ints, branches: Mask) -> Floats:
    """Give each graph's log probability (Eq. 2.6). A link that the model lacks has 10^-300."""
    rows = np.log(np.maximum(model[branches], 1e-300))
    return np.asarray(rows[np.arange(len(rows)), links[:, branches]].sum(axis=1))


def sample(model: Floats, branches: Mask, count: int, rng: np.random.Generator) -> Ints:
    """Draw every branch's target, for `count` graphs (Algorithm 1)."""
    bits = rng.bit_generator.random_raw((int(branches.sum()), (count + 1) // 2))
    by_branch = _sample(model, branches, np.asarray(bits).view(np.uint32), count)
    return by_branch.T.copy().reshape(count, *branches.shape)


@kernel
def _sample(model: Floats, branches: Mask, bits: Ints, count: int) -> Ints:
    nodes, width = branches.shape
    links, row = np.empty((nodes * width, count), np.int16), 0
    keep, stack = np.empty(nodes), np.empty(nodes, np.uint32)
    targets = np.empty((2, nodes), np.int16)  # each node, and its alias
    for node in range(nodes):
        targets[0, node] = node
    for at in range(len(links)):
        node, branch = divmod(at, width)
        if not branches[node, branch]:
            for graph in range(count):
                links[at, graph] = links[at - 1, graph]
            continue
        fill_alias_table(model[node, branch], keep, targets[1], stack)
        for graph in range(count):
            place = bits[row, graph] * (nodes / 2**32)
            index = np.uint32(place)
            side = np.uint8(int(place - index + 1 - keep[index]))  # a comparison would mispredict
            links[at, graph] = targets[side, index]
        row += 1
    return links
