"""The three benchmarks of the XEDP paper. None has noise, and each has a known best score."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

from pmbgnp.evolution.programs.graphs import Floats
from pmbgnp.evolution.tasks.base import (
    Context,
    Estimate,
    ExpressionTask,
    Scores,
    Seeds,
)
from pmbgnp.evolution.tasks.settings import TaskSettings
from pmbgnp.sim.expressions import Trees, formulas, koza_wall


class BenchmarkSettings(Struct, TaskSettings, frozen=True, kw_only=True):
    preset: str


class MaxSettings(BenchmarkSettings, frozen=True, kw_only=True):
    levels: Annotated[int, Meta(ge=4, le=10)] = 7


class MultiplexerSettings(BenchmarkSettings, frozen=True, kw_only=True):
    bits: Literal[6, 11] = 6

    def traits(self) -> list[str]:
        return [f"{self.bits}-bits"]


class Benchmark(ExpressionTask):
    distinct_trials = 1

    def _values(self, trees: Trees) -> tuple[Floats, int]:
        """Give each tree's score, and the steps simulated."""
        raise NotImplementedError

    def score(self, graphs: Trees, seeds: Seeds, counting: bool = True) -> Scores:
        values, steps = self._values(np.ascontiguousarray(graphs))
        fitness = np.repeat(values[:, None], len(seeds), axis=1)
        return Scores(fitness, steps=steps, solved=fitness == self.ceiling)

    def estimate_fitness(self, graph: Trees, rng: np.random.Generator) -> Estimate:
        return Estimate.of(self._values(graph)[0])


class Max(Benchmark):
    symbols = formulas.MAX_SYMBOLS

    def __init__(self, settings: MaxSettings, context: Context) -> None:
        super().__init__(settings, context)
        self.deepest = settings.levels - 1
        self.ceiling = 4.0 ** (2 ** (self.deepest - 3))

    def _values(self, trees: Trees) -> tuple[Floats, int]:
        return formulas.max_values(trees), len(trees)


class Multiplexer(Benchmark):
    def __init__(self, settings: MultiplexerSettings, context: Context) -> None:
        super().__init__(settings, context)
        self._circuit = formulas.MultiplexerCircuit(settings.bits)
        self.symbols, self.ceiling = self._circuit.symbols, self._circuit.cases

    def _values(self, trees: Trees) -> tuple[Floats, int]:
        return self._circuit.right_answers(trees), len(trees) * self._circuit.cases


class KozaWall(Benchmark):
    symbols, ceiling = koza_wall.SYMBOLS, koza_wall.TILE_COUNT

    def _values(self, trees: Trees) -> tuple[Floats, int]:
        return koza_wall.drive(trees)[:2]
