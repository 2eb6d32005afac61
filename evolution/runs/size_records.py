"""The best program of each size, so that one run shows what its nodes are worth."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pmbgnp.evolution.programs.graphs import Floats, Graphs, Signature, joined
from pmbgnp.evolution.programs.walks import sizes

LARGEST = 100  # nodes; larger programs are not kept


class SizeRecords:
    """The program of each size that has had the highest training score."""

    def __init__(self, signature: Signature | None) -> None:
        self._signature = signature
        self._scores = np.full(LARGEST + 1, -np.inf)
        self.programs: dict[int, Graphs] = {}  # each a population of one

    def note(self, programs: Graphs, fitness: Floats) -> None:
        counts = sizes(programs, self._signature)
        better = (counts <= LARGEST) & (fitness > self._scores.take(counts, mode="clip"))
        for at in np.flatnonzero(better):
            if fitness[at] > self._scores[size := int(counts[at])]:
                self._scores[size], self.programs[size] = fitness[at], programs[[at]]

    def save(self) -> dict[str, Any]:
        kept = [self.programs[size] for size in sorted(self.programs)]
        programs = joined(kept) if kept else np.zeros(0)
        return {"sizes.scores": self._scores, "sizes.programs": programs}

    def restore(self, saved: Mapping[str, Any]) -> None:
        self._scores, programs = saved["sizes.scores"], saved["sizes.programs"]
        held = np.flatnonzero(self._scores > -np.inf).tolist()
        self.programs = {size: programs[[at]] for at, size in enumerate(held)}
