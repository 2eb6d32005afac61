"""Tileworld (thesis 5.4). One trial is a pass over all its worlds."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from msgspec import Meta, Struct, structs

from pmbgnp.common.documents import fields, items, read_text, text
from pmbgnp.common.errors import errors_from
from pmbgnp.evolution.programs.graphs import Graphs, Signature, Variable
from pmbgnp.evolution.tasks.base import (
    Context,
    Estimate,
    GraphTask,
    Scores,
    Seeds,
    fresh_seeds,
)
from pmbgnp.evolution.tasks.settings import TaskSettings
from pmbgnp.sim.paths import PASSAGES_A_STEP, Episodes, Paths
from pmbgnp.sim.tileworld import board as boards
from pmbgnp.sim.tileworld.kernel import TilePrograms
from pmbgnp.sim.tileworld.rules import ACTIONS, SENSOR_COUNT, SENSORS
from pmbgnp.sim.tileworld.scatter import scattered
from pmbgnp.sim.tileworld.simulator import TileSimulator, scores

SIGNATURE = Signature(
    inputs=tuple(Variable.one_of(name, answers) for name, answers in SENSORS.items()),
    actions=(Variable.one_of("move", ACTIONS),),
    allows_instant_nodes=False,
)
WorldEntry = int | str | dict[str, Any]  # a number, a path, or a name with the rows of a grid
_RANDOM_BOARDS = 10_000  # Table 5.6 has ten worlds a thousand times
_BOARDS_AT_ONCE = 1_000


class TileworldSettings(Struct, TaskSettings, frozen=True, kw_only=True):
    PRESETS: ClassVar = {"standard": {}, "thesis": {"push_reward": 0.0}}
    PRINTED_PRESET: ClassVar = "thesis"

    preset: str
    worlds: Annotated[tuple[WorldEntry, ...], Meta(min_length=1, max_length=200)] = tuple(
        boards.SHIPPED_WORLDS
    )
    steps: Annotated[int, Meta(ge=1, le=10_000)] = 60  # ST
    scatter: Literal["nothing", "tiles", "tiles-and-holes"] = "nothing"  # anew in each trial
    # Not part of the fitness: what Sarsa gets for a cell of progress, where a dropped tile gives 1.
    push_reward: Annotated[float, Meta(ge=0, le=100)] = 0.2
    from_policy: str = ""  # a policy file to improve on

    def map_files(self, change: Callable[[str], str]) -> Self:
        named = (each if isinstance(each, dict) else str(each) for each in self.worlds)
        worlds = (change(w) if isinstance(w, str) and boards.is_world_file(w) else w for w in named)
        return TaskSettings.map_files(structs.replace(self, worlds=tuple(worlds)), change)


class Tileworld(GraphTask):
    settings: TileworldSettings
    signature = SIGNATURE

    def __init__(self, settings: TileworldSettings, context: Context) -> None:
        super().__init__(settings, context)
        self._entries, grids = zip(*map(_read_world, settings.worlds), strict=True)
        self.worlds = np.stack(grids)
        self.distinct_trials = 1 if settings.scatter == "nothing" else None
        farthest = self.worlds["rows"] + self.worlds["columns"]
        self.ceiling = float(
            (self.worlds["tiles"] * (100 + 20 * farthest) + 3 * settings.steps).sum()
        )
        self.path_capacity = int(self.worlds["agents"].sum()) * settings.steps * PASSAGES_A_STEP
        self.simulator = TileSimulator(settings.steps, settings.push_reward, context.threads)

    def boards(self, seeds: Seeds, scatter: str | None = None) -> boards.Boards:
        """Give every world for the first seed, then for the second, and so on."""
        scatter = scatter or self.settings.scatter
        if scatter == "nothing":
            return self.worlds if len(seeds) == 1 else np.tile(self.worlds, len(seeds))
        return scattered(self.worlds, seeds, holes=scatter == "tiles-and-holes")

    def score(self, graphs: Graphs, seeds: Seeds, counting: bool = True) -> Scores:
        return self._play(graphs, seeds, self.settings.scatter, counting)[0]

    def _play(
        self, graphs: Graphs, seeds: Seeds, scatter: str, counting: bool = False
    ) -> tuple[Scores, float]:
        """Give the scores, and the share of tiles dropped."""
        programs, parts = programs_of(graphs), -(-len(seeds) * len(self.worlds) // _BOARDS_AT_ONCE)
        first, *others = (
            self.simulator.run(programs, self.boards(some, scatter), counting)
            for some in np.array_split(seeds, min(parts, len(seeds)))
        )
        outcomes = np.hstack([first.outcomes, *(part.outcomes for part in others)])
        outcomes = outcomes.reshape(len(graphs), len(seeds), -1)
        visits = sum((part.visits for part in others), first.visits)
        dropped = outcomes["dropped"].sum(axis=-1) / self.worlds["tiles"].sum()
        by_world, steps = scores(outcomes), int(outcomes["steps"].sum())
        fitness = by_world.sum(axis=-1)  # Eq. 5.12
        return Scores(fitness, visits, steps, dropped == 1, by_world.sum(axis=1)), dropped.mean()

    def paths(self, graphs: Graphs, seeds: Seeds) -> tuple[Paths, int]:
        records = self.simulator.paths(programs_of(graphs), self.boards(seeds))
        return records.paths, int(records.outcomes["steps"].sum())

    def episodes(self, seeds: Seeds) -> Episodes:
        return self.simulator.episodes(self.boards(seeds))

    def _measure(
        self, graph: Graphs, scatter: str, rng: np.random.Generator
    ) -> tuple[Estimate, float]:
        trials = 1 if scatter == "nothing" else _RANDOM_BOARDS // len(self.worlds)
        result, dropped = self._play(graph, fresh_seeds(trials, rng), scatter)
        return Estimate.of(result.fitness), float(dropped)

    def estimate_fitness(self, graph: Graphs, rng: np.random.Generator) -> Estimate:
        return self._measure(graph, self.settings.scatter, rng)[0]

    def further_measures(self, graph: Graphs, rng: np.random.Generator) -> dict[str, float]:
        return {
            "tiles_dropped": self._measure(graph, self.settings.scatter, rng)[1],
            "random_tiles": self._measure(graph, "tiles", rng)[0].fitness,
            "random_tiles_and_holes": self._measure(graph, "tiles-and-holes", rng)[0].fitness,
        }

    def remembered(self) -> dict[str, Any]:
        values = super().remembered()
        return values | {"worlds": self._entries} if "worlds" in values else values

    def world_names(self) -> list[str]:
        return [str(each["name"] if isinstance(each, dict) else each) for each in self._entries]

    def description(self) -> str:
        return f"{super().description()}; in the worlds {', '.join(self.world_names())}"


def _read_world(entry: WorldEntry) -> tuple[WorldEntry, boards.Boards]:
    """Give a world's board, with its number or else its name and rows."""
    if isinstance(entry, dict):
        table = fields(entry, ("name", "rows"))
        rows = [text(row, "a row") for row in items(table["rows"], "rows", 1, 1000)]
        with errors_from(text(table["name"], "name")):
            return entry, boards.parse_board("\n".join(rows))
    board, path = boards.load_board(str(entry)), Path(str(entry))
    if not boards.is_world_file(str(entry)):
        return entry, board
    rows = ["".join(line.split()) for line in read_text(path).splitlines() if line.strip()]
    return {"name": path.stem, "rows": rows}, board


def programs_of(graphs: Graphs) -> TilePrograms:
    functions = graphs["function"]
    codes = functions + (functions == SENSOR_COUNT) * graphs["value"].astype(np.int16)
    return TilePrograms(
        codes, graphs["time"].copy(), graphs["links"].copy(), graphs["start"].copy()
    )
