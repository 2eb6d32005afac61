"""Sets of rows as bits, 64 to a word, and the kernels that count rules on them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import types, uint64
from numba.extending import intrinsic
from numpy.typing import NDArray

from pmbgnp.common.jit import inlined, kernel
from pmbgnp.evolution.programs.graphs import Ints, Mask

Bits = NDArray[np.uint64]
ALWAYS = 0  # the item that holds in every row; it fills the spare places of a short rule


@dataclass(frozen=True)
class Items:
    """The binary attributes that judgment nodes test. A rule is a sorted row of their numbers."""

    bits: Bits  # (items, words)
    families: Ints  # rising; items that differ only in their cut share a number
    delays: int = 1  # the items after ALWAYS are this many blocks, alike but for their delay

    @property
    def rows(self) -> int:
        return int(count(self.bits[ALWAYS]))

    def covers(self, rules: Ints) -> Bits:
        """Give the rows in which each rule's conditions all hold."""
        covers: Bits = self.bits[rules[:, 0]]
        for place in rules.T[1:]:
            covers &= self.bits[place]
        return covers

    def sample(self, rows: Ints) -> "Items":
        return Items(_take_rows(self.bits, rows), self.families, self.delays)


def pack(truth: Mask) -> Bits:
    """Pack truth values into words, along the last axis."""
    rows = truth.shape[-1]
    octets = np.zeros((*truth.shape[:-1], 8 * -(-rows // 64)), np.uint8)
    octets[..., : -(-rows // 8)] = np.packbits(truth, axis=-1, bitorder="little")
    return octets.view(np.uint64)


def unpack(bits: Bits, rows: int) -> Mask:
    return np.unpackbits(bits.view(np.uint8), count=rows, bitorder="little").view(bool)


def count(bits: Bits) -> Any:
    return np.bitwise_count(bits).sum(axis=-1, dtype=np.int64)


@inlined
def chi_squared(covered: Any, hits: Any, members: Any, rows: int) -> Any:
    """Give Pearson's statistic for a rule's 2x2 table, or 0 if it speaks against its class.

    Of all `rows`, the conditions hold in `covered`, the class in `members` and both in `hits`.
    """
    excess = np.maximum(1.0 * hits * rows - 1.0 * covered * members, 0.0)
    margins = 1.0 * covered * (rows - covered) * members * (rows - members)
    return rows * excess * excess / np.maximum(margins, 1.0)


@intrinsic  # type: ignore[untyped-decorator]
def ones(_context: Any, _word: Any) -> Any:
    """Count the set bits, in one instruction."""
    return types.int64(types.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


@kernel
def _take_rows(bits: Bits, rows: Ints) -> Bits:
    taken = np.zeros((len(bits), (len(rows) + 63) // 64), np.uint64)
    for item in range(len(bits)):
        for word in range(taken.shape[1]):
            gathered = uint64(0)
            for bit in range(min(64, len(rows) - 64 * word)):
                row = uint64(rows[uint64(64 * word + bit)])
                held = bits[item, row >> uint64(6)] >> (row & uint64(63)) & uint64(1)
                gathered |= held << uint64(bit)
            taken[item, word] = gathered
    return taken


@kernel
def read_chains(
    links: Ints, node_items: Ints, bits: Bits, families: Ints, target: Bits, length: int
) -> tuple[Ints, Ints, Ints, Ints]:
    """Follow the Yes branches from each processing node, whose item is ALWAYS (thesis 2.5.2).

    Every prefix of a chain is a rule. Returns the chains' items and the rows and hits of each
    prefix, all (graphs, chains, length), and the rows that took each branch.
    """
    chains = 0
    for item in node_items:
        chains += item == ALWAYS
    items = np.zeros((len(links), chains, length), np.int64)
    covered, hits = np.zeros(items.shape, np.int64), np.zeros(items.shape, np.int64)
    visits = np.zeros(links.shape, np.int64)
    cover = np.zeros(len(target), np.uint64)
    for graph in range(len(links)):
        chain = -1
        for start in range(len(node_items)):
            if node_items[start] != ALWAYS:
                continue
            chain += 1
            rows = 0
            for word in range(len(cover)):
                cover[word] = bits[ALWAYS, word]
                rows += ones(cover[word])
            node, branch = start, 0
            for depth in range(length):
                visits[graph, node, branch] += rows
                node, branch = int(links[graph, node, branch]), 1
                item, before, right, rows = node_items[node], rows, 0, 0
                for word in range(len(cover)):
                    cover[word] &= bits[item, word]
                    rows += ones(cover[word])
                    right += ones(cover[word] & target[word])
                adds_nothing = rows == before  # so also a processing node, or a loop
                for earlier in range(depth):
                    adds_nothing |= families[items[graph, chain, earlier]] == families[item]
                if adds_nothing or right == 0:
                    break
                items[graph, chain, depth] = item
                covered[graph, chain, depth], hits[graph, chain, depth] = rows, right
    return items, covered, hits, visits
